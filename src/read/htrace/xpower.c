/* xpower's reports, as rows of sheets and as tracks. The schema names no units: those here are what SmartPerf
 * shows, and an energy's is not known. Parallel arrays count as far as the shortest. */
#include "base/protobuf.h"
#include "model/sheets.h"
#include "model/slices.h"
#include "read/htrace/plugins.h"

#define MILLISECOND ((int64_t)1000000)
#define CURRENT_PERIOD (100 * MILLISECOND)
#define MAX_ARRAYS 13

enum {
    REPORT_START = 1,
    REPORT_END,
    REPORT_BUNDLE,
    REPORT_BATTERY = 5,
    REPORT_STATISTIC,
    REPORT_DETAIL,
    REPORT_TOP,
    REPORT_ABNORMAL,
    REPORT_THERMAL
};
/* Places in measure_names, after the five of the battery that come once in a report. */
enum { MEASURE_CURRENT = 5, MEASURE_FIRST_TEMPERATURE };
enum { DETAIL_CPU = 1, DETAIL_GPU, DETAIL_WIFI, DETAIL_DISPLAY, DETAIL_MODEM, DETAIL_HIGH_LOAD = 7 };

static const char *const components[] = {NULL,         "audio", "bluetooth", "camera",   "cpu",  "display",
                                         "flashlight", "gpu",   "location",  "wifiscan", "wifi", "modem"};

typedef struct {
    int64_t start, end;
    uint32_t label;
} Anomaly;

typedef struct {
    Builder *builder;
    Tally *passed_over;
    int64_t shift, start, end; /* start and end: of the report */
    Map seen, last_measures;
    GArray *anomalies;
} Reader;

/* The repeated fields of a message, by number. A string is its id. */
typedef struct {
    GArray *of[MAX_ARRAYS];
} Arrays;

static void arrays_clear(Arrays *arrays)
{
    for (size_t i = 0; i < MAX_ARRAYS; i++)
        g_array_unref(arrays->of[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arrays, arrays_clear)

static Arrays arrays_of(Reader *reader, Text message, uint32_t of_strings)
{
    Arrays arrays;
    for (size_t i = 0; i < MAX_ARRAYS; i++)
        arrays.of[i] = g_array_new(false, false, sizeof(int64_t));
    FOR_EACH_FIELD(field, message) {
        if (field.number == of_strings)
            g_array_append_vals(arrays.of[of_strings],
                                &(int64_t){builder_string(reader->builder, field.bytes)}, 1);
        else
            for (uint64_t value;
                 field.number < MAX_ARRAYS && proto_take_repeated(&field, WIRE_VARINT, &value);)
                g_array_append_val(arrays.of[field.number], value);
    }
    return arrays;
}

static guint shortest(const Arrays *arrays, uint32_t first, uint32_t last)
{
    guint length = G_MAXUINT;
    for (uint32_t number = first; number <= last; number++)
        length = MIN(length, arrays->of[number]->len);
    return length;
}

static int64_t element(const Arrays *arrays, uint32_t number, guint index)
{
    return index < arrays->of[number]->len ? g_array_index(arrays->of[number], int64_t, index) : 0;
}

static void add_row(Reader *reader, Sheet sheet, const int64_t *cells)
{
    builder_sheet_row(reader->builder, sheet, reader->start, reader->end - reader->start, cells);
}

static uint32_t named_track(Reader *reader, uint32_t parent, TrackType type, const char *name,
                            const char *unit)
{
    Builder *builder = reader->builder;
    return parent == NONE
               ? builder_track(builder, type, SCOPE_GLOBAL, 0, builder_string(builder, text_of(name)))
               : builder_child_track(builder, parent, type, text_of(name), text_of(unit));
}

static uint32_t track_in(Reader *reader, const char *device, TrackType type, const char *name,
                         const char *unit)
{
    return named_track(reader, named_track(reader, NONE, TRACK_DEVICE, device, ""), type, name, unit);
}

/* Threads of one name, and a frequency that is listed twice, are one layer. */
static void add_layer(Reader *reader, uint32_t stack, TrackType type, const char *name, int64_t amount)
{
    Builder *builder = reader->builder;
    g_autofree char *copy = g_strdup(name),
                    *unit = g_strdup(trace_string(builder->trace, builder->trace->tracks.unit[stack]));
    uint32_t track = named_track(reader, stack, type, copy, unit);
    uint64_t key = spread_bits((uint64_t)reader->start) + key_of(track + 1, 0);
    uint32_t row = map_get(&reader->seen, key);
    if (row != NONE)
        builder->trace->counters.value[row] += (double)amount;
    else
        builder_remember(builder, &reader->seen, key,
                         builder_reading(builder, track, reader->start, reader->end, (double)amount));
}

static void add_level(Reader *reader, const char *device, const char *name, double value)
{
    builder_reading(reader->builder, track_in(reader, device, TRACK_COUNTER, name, ""), reader->start,
                    reader->end, value);
}

/* A measure lasts until the next of its name. */
static void add_measure(Reader *reader, uint32_t filter, int64_t time, int64_t value)
{
    static const char *const units[] = {"mAh", "", "mAh", "%", "", "", "°C", ""};
    Builder *builder = reader->builder;
    SheetRows *rows = &builder->trace->sheet_rows;
    uint32_t last = map_get(&reader->last_measures, filter);
    if (last != NONE && !builder->error)
        rows->duration[last] = (time = MAX(time, rows->time[last])) - rows->time[last];
    builder_remember(builder, &reader->last_measures, filter, COUNT(*rows));
    builder_sheet_row(builder, SHEET_MEASURE, time, MAX(reader->end - time, 0), (int64_t[]){value, filter});
    builder_counter(
        builder,
        track_in(reader, "Battery and temperature", TRACK_COUNTER, measure_names[filter], units[filter]),
        time, strcmp(units[filter], "°C") == 0 ? (double)value / 1000 : (double)value);
    builder_cover(builder, time);
}

static void add_battery(Reader *reader, Text message)
{
    static const uint32_t numbers[MEASURE_CURRENT] = {1, 2, 4, 5, 6};
    enum { CURRENTS = 7 };
    g_auto(Arrays) arrays = arrays_of(reader, message, 0);
    for (uint32_t filter = 0; filter < G_N_ELEMENTS(numbers); filter++)
        add_measure(reader, filter, reader->start, element(&arrays, numbers[filter], 0));
    for (guint i = 0; i < arrays.of[CURRENTS]->len; i++)
        add_measure(reader, MEASURE_CURRENT, reader->start + i * CURRENT_PERIOD,
                    (int32_t)element(&arrays, CURRENTS, i));
}

static void add_statistic(Reader *reader, Text message)
{
    FOR_EACH_FIELD(component, message) {
        if (component.number >= G_N_ELEMENTS(components))
            continue;
        const char *name = components[component.number];
        int64_t energy = (int64_t)proto_find(component.bytes, 1).value;
        add_row(reader, SHEET_STATISTIC,
                (int64_t[]){builder_string(reader->builder, text_of(name)),
                            (int64_t)proto_find(component.bytes, 2).value, energy});
        add_layer(reader, track_in(reader, "Energy", TRACK_STACK, "By component", ""), TRACK_ENERGY_SPENT,
                  name, energy);
    }
}

static void add_threads(Reader *reader, Text message)
{
    enum { LOAD = 2, NAME, TIME, ENERGY };
    g_auto(Arrays) arrays = arrays_of(reader, message, NAME);
    guint count = shortest(&arrays, LOAD, ENERGY);
    for (guint i = 0; i < count; i++) {
        uint32_t name = (uint32_t)element(&arrays, NAME, i),
                 energy = track_in(reader, "Energy", TRACK_STACK, "By thread", ""),
                 load = track_in(reader, "Threads", TRACK_STACK, "Load", "%");
        add_row(reader, SHEET_CPU,
                (int64_t[]){name, element(&arrays, TIME, i), element(&arrays, LOAD, i),
                            element(&arrays, ENERGY, i)});
        add_layer(reader, energy, TRACK_ENERGY_SPENT, trace_string(reader->builder->trace, name),
                  element(&arrays, ENERGY, i));
        add_layer(reader, load, TRACK_COUNTER, trace_string(reader->builder->trace, name),
                  element(&arrays, LOAD, i));
    }
    add_level(reader, "Threads", "Threads listed", count);
}

static void add_gpu(Reader *reader, Text message)
{
    enum { FREQUENCY = 2, IDLE, RUN };
    g_auto(Arrays) arrays = arrays_of(reader, message, 0);
    guint count = shortest(&arrays, FREQUENCY, RUN);
    add_level(reader, "GPU", "Frequencies listed", count);
    for (guint i = 0; i < count; i++) {
        char digits[REAL_DIGITS];
        g_autofree char *name = g_strdup_printf(
            "%.*s MHz", TEXT_ARGS(format_real(digits, (double)element(&arrays, FREQUENCY, i) / 1e6)));
        add_row(
            reader, SHEET_GPU,
            (int64_t[]){element(&arrays, FREQUENCY, i), element(&arrays, IDLE, i), element(&arrays, RUN, i)});
        add_layer(reader, track_in(reader, "GPU", TRACK_STACK, "Run time", "ms"), TRACK_COUNT, name,
                  element(&arrays, RUN, i));
        add_layer(reader, track_in(reader, "GPU", TRACK_STACK, "Idle time", "ms"), TRACK_COUNT, name,
                  element(&arrays, IDLE, i));
    }
}

/* For a sheet whose cells are the message's fields, from 1 on. */
static void add_plain_row(Reader *reader, Sheet sheet, Text message, int64_t cells[MAX_SHEET_CELLS])
{
    const Glance glance = proto_glance(message);
    for (unsigned i = 0; i < sheet_width(sheet); i++)
        cells[i] = sheet_info[sheet].strings >> i & 1
                       ? builder_string(reader->builder, glance.field[i + 1].bytes)
                       : (int64_t)glance.field[i + 1].value;
    add_row(reader, sheet, cells);
}

static void add_detail(Reader *reader, const ProtoField *detail)
{
    int64_t cells[MAX_SHEET_CELLS] = {};
    if (detail->number == DETAIL_CPU) {
        add_threads(reader, detail->bytes);
    } else if (detail->number == DETAIL_GPU) {
        add_gpu(reader, detail->bytes);
    } else if (detail->number == DETAIL_WIFI || detail->number == DETAIL_MODEM) {
        add_plain_row(reader, detail->number == DETAIL_WIFI ? SHEET_WIFI : SHEET_MODEM, detail->bytes, cells);
        for (int i = 0; i < 4; i++)
            add_layer(reader,
                      track_in(reader, detail->number == DETAIL_WIFI ? "Wi-Fi" : "Modem", TRACK_STACK,
                               i < 2 ? "Packets" : "Bytes", i < 2 ? "" : "B"),
                      TRACK_COUNT, i % 2 ? "received" : "sent", cells[i]);
    } else if (detail->number == DETAIL_DISPLAY) {
        add_plain_row(reader, SHEET_DISPLAY, detail->bytes, cells);
        for (unsigned i = 0; i < sheet_width(SHEET_DISPLAY); i++) {
            g_autofree char *name = g_strdup_printf(
                "%u Hz", (unsigned)g_ascii_strtoull(sheet_info[SHEET_DISPLAY].columns[i] + strlen("count_"),
                                                    NULL, 10));
            add_layer(reader, track_in(reader, "Display", TRACK_STACK, "Time by refresh rate", "ms"),
                      TRACK_COUNT, name, cells[i]);
        }
    } else if (detail->number == DETAIL_HIGH_LOAD) {
        add_plain_row(reader, SHEET_HIGH_LOAD, detail->bytes, cells);
    } else {
        tally_add(reader->passed_over, "other details of xpower", 1);
    }
}

static void add_top(Reader *reader, const ProtoField *top)
{
    enum { APP = 2, TOP_CAMERA = 3, TOP_CPU, TOP_DISPLAY, TOP_GPU = 7, LOADS = 12 };
    enum { CELL_FIRST_OF_EIGHT = 2, CELL_CAMERA = 10, CELL_UID, CELL_LOAD, CELL_DURATION };
    g_auto(Arrays) arrays = arrays_of(reader, top->bytes, APP);
    bool has_id = top->number == TOP_CAMERA || top->number == TOP_CPU,
         is_brief = top->number == TOP_DISPLAY || top->number == TOP_GPU;
    uint32_t first = APP + 1 + has_id, count = is_brief ? 2 : 8;
    for (guint i = 0; top->number < G_N_ELEMENTS(components) &&
                      i < shortest(&arrays, APP, top->number == TOP_CPU ? LOADS : first + count - 1);
         i++) {
        int64_t cells[MAX_SHEET_CELLS] = {builder_string(reader->builder, text_of(components[top->number])),
                                          element(&arrays, APP, i)};
        for (uint32_t j = 0; j < count; j++)
            cells[(is_brief ? CELL_DURATION : CELL_FIRST_OF_EIGHT) + j] = element(&arrays, first + j, i);
        cells[top->number == TOP_CPU ? CELL_UID : CELL_CAMERA] = has_id ? element(&arrays, APP + 1, i) : 0;
        cells[CELL_LOAD] = top->number == TOP_CPU ? element(&arrays, LOADS, i) : 0;
        add_row(reader, SHEET_TOP, cells);
    }
}

/* False unless the two fields from 1 on hold a start and an end. */
static bool take_times(Reader *reader, Text message)
{
    uint64_t start = proto_find(message, REPORT_START).value, end = proto_find(message, REPORT_END).value;
    if (!start || !end ||
        MAX(start, end) >= (uint64_t)(MAX_TIME - MAX(reader->shift, 0)) / MILLISECOND - INT32_MAX)
        return false;
    reader->start = (int64_t)start * MILLISECOND + reader->shift;
    reader->end = (int64_t)MAX(end, start + 1) * MILLISECOND + reader->shift;
    builder_cover(reader->builder, reader->start);
    builder_cover(reader->builder, reader->end);
    return true;
}

static void add_anomalies(Reader *reader, Text message)
{
    static const char *const names[] = {"CPU_BG_HEAVY_LOAD", "CPU_FG_HEAVY_LOAD", "CPU_HIGH_FREQUENCY",
                                        "GNSS_ENERGY",       "LOCATION_COUNTER",  "WIFI_ENERGY"};
    int64_t start = reader->start, end = reader->end, cells[MAX_SHEET_CELLS] = {};
    take_times(reader, message);
    FOR_EACH_FIELD(event, message) {
        if (event.type != WIRE_BYTES)
            continue;
        add_plain_row(reader, SHEET_ABNORMAL, event.bytes, cells);
        uint32_t name = builder_string(
            reader->builder, text_of((uint64_t)cells[0] < G_N_ELEMENTS(names) ? names[cells[0]] : "other"));
        g_array_append_vals(
            reader->anomalies,
            &(Anomaly){reader->start, reader->end, builder_label(reader->builder, 0, name, -1)}, 1);
    }
    reader->start = start;
    reader->end = end;
}

/* A part that has come for the same start before is a repeat. */
static bool is_new(Reader *reader, uint32_t part)
{
    uint64_t key = spread_bits((uint64_t)reader->start) + part;
    bool is_first = map_get(&reader->seen, key) == NONE;
    builder_remember(reader->builder, &reader->seen, key, 0);
    tally_add(reader->passed_over, "repeated reports of xpower", !is_first);
    return is_first;
}

static void add_report(Reader *reader, Text report)
{
    if (!proto_is_sound(report) || !take_times(reader, report)) {
        builder_problem(reader->builder, PROBLEM_DAMAGED_RECORDS, 1);
        return;
    }
    FOR_EACH_FIELD(part, report) {
        if (part.number == REPORT_BUNDLE && !*trace_property_text(reader->builder->trace, "bundle_name") &&
            !text_is_empty(part.bytes))
            builder_text_property(reader->builder, "bundle_name", part.bytes);
        if (part.number < REPORT_BATTERY || part.number > REPORT_THERMAL || !is_new(reader, part.number))
            continue;
        if (part.number == REPORT_BATTERY)
            add_battery(reader, part.bytes);
        else if (part.number == REPORT_STATISTIC)
            add_statistic(reader, part.bytes);
        else if (part.number == REPORT_ABNORMAL)
            add_anomalies(reader, part.bytes);
        else if (part.number == REPORT_THERMAL)
            for (uint32_t number = 1; number <= 2; number++)
                add_measure(reader, MEASURE_FIRST_TEMPERATURE + number - 1, reader->start,
                            (int64_t)proto_find(part.bytes, number).value);
        else
            FOR_EACH_FIELD(inner, part.bytes)
                (part.number == REPORT_DETAIL ? add_detail : add_top)(reader, &inner);
    }
}

static Text text_of_bytes(GBytes *bytes)
{
    return g_bytes_get_size(bytes) ? text_sized(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                                   : TEXT("");
}

static gint compare_reports(gconstpointer a, gconstpointer b)
{
    uint64_t first = proto_find(text_of_bytes(*(GBytes *const *)a), REPORT_START).value,
             second = proto_find(text_of_bytes(*(GBytes *const *)b), REPORT_START).value;
    return (first > second) - (first < second);
}

static gint compare_anomalies(gconstpointer a, gconstpointer b)
{
    const Anomaly *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

void xpower_add_reports(Builder *builder, GPtrArray *reports, int64_t shift, Tally *passed_over)
{
    g_autoptr(GArray) anomalies = g_array_new(false, false, sizeof(Anomaly));
    Reader reader = {builder, passed_over, shift, .anomalies = anomalies};
    g_ptr_array_sort(reports, compare_reports);
    for (guint i = 0; i < reports->len && !builder->error; i++)
        add_report(&reader, text_of_bytes(reports->pdata[i]));
    g_array_sort(anomalies, compare_anomalies);
    for (guint i = 0; i < anomalies->len; i++) {
        const Anomaly *anomaly = &g_array_index(anomalies, Anomaly, i);
        builder_problem(builder, PROBLEM_TOO_DEEP,
                        !slice_add_on_free_lane(
                            builder, track_in(&reader, "Energy", TRACK_ASYNC_SLICES, "Abnormal events", ""),
                            anomaly->start, anomaly->end - anomaly->start, anomaly->label, MAX_LANES));
    }
    map_free(&reader.seen);
    map_free(&reader.last_measures);
}
