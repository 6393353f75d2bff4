/* Imports `perf stat -I`. A reading runs from the log's time before it. Its value is scaled already. */
#include "read/counter_names.h"
#include "read/format.h"
#include "read/lines.h"
#include "read/logs/perf_stat_line.h"

#include <math.h>

#define EVERY_CORE UINT32_MAX
#define WITHOUT_TIMES "the output of perf stat without times; record it with -I, like `perf stat -I 100`"

/* One event, however it is spelled. Its first row gives the name and the unit. */
typedef struct {
    uint32_t name, unit; /* strings */
} Counter;

/* The rows of one spelling of an event in one place. */
typedef struct {
    uint32_t track, power; /* power: for an energy; or NONE */
    uint32_t cores;        /* a bit for each kind that it counts */
} Series;

/* The parts of a track's last reading: a hybrid CPU has one for each kind of core. */
typedef struct {
    uint32_t row, count, cores;
    int64_t end;
    double sum, unscaled, share, least_share, enabled;
    bool is_split_by_time;
} Parts;

typedef struct {
    Builder *builder;
    StatForm form;
    Map by_key, counter_by_key, names, cores, threads, devices;
    Bulk series, counters, parts;
    int64_t first_time, start, end; /* as the log has them */
    int64_t shift;                  /* of this run */
} Reader;

static bool parse(const void *context, LogPiece *piece, Text line, LogRow *row, double *values, size_t *count)
{
    if (!stat_parse_line(&((const Reader *)context)->form, piece, line, row, values))
        return false;
    row->key = spread_bits(text_hash(row->place)) + text_hash(row->event);
    *count = STAT_VALUES;
    return true;
}

static Whose whose_row(Reader *reader, const LogRow *row)
{
    Builder *builder = reader->builder;
    Text place = row->place;
    text_drop_suffix(&place, TEXT("."));
    const char *dash = text_find_last_char(place, '-');
    size_t prefix = text_length(place) > 3 && g_ascii_strncasecmp(place.start, "CPU", 3) == 0 ? 3 : 0;
    int64_t number;
    if (text_is_empty(place))
        return OF_MACHINE;
    if ((row->kind || prefix) &&
        text_to_integer(text_trim((Text){place.start + prefix, place.end}), &number) && number >= 0 &&
        number < MAX_CPUS)
        return whose_cpu(builder, (uint32_t)number);
    if (dash && text_to_integer((Text){dash + 1, place.end}, &number) && number > 0)
        return whose_thread(builder, &reader->threads, number, (Text){place.start, dash});
    if (map_get(&reader->devices, cell_key(place)) == NONE)
        builder_remember(builder, &reader->devices, cell_key(place), whose_device(builder, place).device);
    return (Whose){SCOPE_GLOBAL, 0, map_get(&reader->devices, cell_key(place))};
}

/* The number of the key, counted from 0 in the order in which keys are first asked for. */
static uint32_t number_of(Builder *builder, Map *numbers, uint64_t key)
{
    if (map_get(numbers, key) == NONE)
        builder_remember(builder, numbers, key, (uint32_t)numbers->count);
    return builder->error ? 0 : map_get(numbers, key);
}

static Counter counter_of(Reader *reader, const LogRow *row, unsigned copy)
{
    Builder *builder = reader->builder;
    g_autofree char *event = event_without_core(row->event),
                    *numbered = g_strdup_printf("%s %u", event, copy + 1);
    uint32_t index = number_of(builder, &reader->counter_by_key, event_key(text_of(event)) + copy);
    Counter *counter = builder_element(builder, &reader->counters, index, sizeof *counter);
    if (!counter->name) {
        uint32_t name = builder_string(builder, text_of(event));
        counter->name =
            map_get(&reader->names, name) == NONE ? name : builder_string(builder, text_of(numbered));
        counter->unit = builder_string(builder, cell_is(row->unit, "Joules") ? TEXT("J")
                                                : cell_is(row->unit, "msec") ? TEXT("ms")
                                                                             : row->unit);
        builder_remember(builder, &reader->names, counter->name, index);
    }
    return *counter;
}

static inline Parts *parts_of(Reader *reader, const Series *series)
{
    return builder_element(reader->builder, &reader->parts, series->track, sizeof(Parts));
}

/* Whether it would count again what its track has for that time. */
static inline bool is_repeat(Reader *reader, const Series *series, int64_t time)
{
    const Parts *parts = parts_of(reader, series);
    return parts->end == time && parts->cores & series->cores && !reader->builder->error;
}

/* Spellings of one event share a track, unless they are counted at the same time. */
static COLD Series make_series(Reader *reader, const LogRow *row, unsigned copy, int64_t time)
{
    Builder *builder = reader->builder;
    Whose whose = whose_row(reader, row);
    Text core = core_of_event(row->event);
    Series series = {.power = NONE,
                     .cores = text_is_empty(core)
                                  ? EVERY_CORE
                                  : 1U << number_of(builder, &reader->cores, cell_key(core)) % 32};
    for (;; copy++) {
        Counter counter = counter_of(reader, row, copy);
        g_autofree char *name = g_strdup(trace_string(builder->trace, counter.name)),
                        *unit = g_strdup(trace_string(builder->trace, counter.unit));
        series.track = log_track(builder, whose, TRACK_COUNT, text_of(name), text_of(unit));
        if (is_repeat(reader, &series, time))
            continue;
        if (strcmp(unit, "J") == 0) {
            g_autofree char *plain = plain_name(text_of(name));
            Text rail = text_of(plain);
            text_take(&rail, TEXT("power_energy_"));
            g_autofree char *power = g_strconcat(rail.start, "_power", NULL);
            series.power = log_track(builder, whose, TRACK_POWER, text_of(power), TEXT("W"));
        }
        return series;
    }
}

/* An event that is listed twice is two series. */
static inline const Series *series_of(Reader *reader, const LogRow *row, int64_t time)
{
    for (unsigned copy = 0;; copy++) {
        uint32_t index = map_get(&reader->by_key, row->key + copy);
        Series *series =
            builder_element(reader->builder, &reader->series,
                            index == NONE ? (uint32_t)reader->by_key.count : index, sizeof *series);
        if (G_UNLIKELY(index == NONE)) {
            *series = make_series(reader, row, copy, time);
            builder_remember(reader->builder, &reader->by_key, row->key + copy,
                             (uint32_t)reader->by_key.count);
        }
        if (G_LIKELY(!is_repeat(reader, series, time)))
            return series;
    }
}

/* For one program, each kind of core counts while it runs there, and perf scales each to the whole run. For
 * the machine, each counts its own CPUs. */
static void add_part(Reader *reader, Parts *parts, const double *values)
{
    Counters *counters = &reader->builder->trace->counters;
    double share = isnan(values[STAT_PERCENT]) ? 1 : CLAMP(values[STAT_PERCENT] / 100, 0, 1),
           enabled = values[STAT_RUN_TIME] / share;
    if (isnan(values[STAT_VALUE]))
        return;
    parts->is_split_by_time =
        parts->share + share < 1.005 &&
        (!parts->count || (parts->is_split_by_time &&
                           !(fabs(enabled - parts->enabled) > 0.02 * enabled + 0.0001 * enabled / share)));
    parts->least_share = parts->count++ ? MIN(parts->least_share, share) : share;
    parts->enabled = enabled;
    parts->sum += values[STAT_VALUE];
    parts->unscaled += values[STAT_VALUE] * share;
    parts->share += share;
    bool is_blend = parts->count > 1 && parts->is_split_by_time && parts->share > 0;
    double watched = is_blend ? MIN(parts->share, 1) : parts->least_share;
    counters->value[parts->row] = is_blend ? parts->unscaled / parts->share : parts->sum;
    if (watched < 1 || parts->count > 1)
        counters->unwatched[parts->row] = (uint16_t)lround((1 - watched) * WHOLLY_UNWATCHED);
}

/* Of a row that is earlier than the last. In a log that was sorted by event, a new event starts at the very
 * time of the first; another run starts only near it. */
static bool starts_another_run(const Reader *reader, const LogRow *row)
{
    return reader->end != reader->first_time && row->time <= reader->first_time * 3 / 2 &&
           (map_get(&reader->by_key, row->key) != NONE ||
            (row->time != reader->first_time && row->time >= reader->first_time / 3 * 2));
}

static bool apply(void *context, const LogRow *row, const double *values)
{
    Reader *reader = context;
    Builder *builder = reader->builder;
    if (G_UNLIKELY(row->time < reader->end)) {
        if (!starts_another_run(reader, row))
            return false;
        builder_problem(builder, PROBLEM_RESTARTS, 1);
        reader->shift += reader->end;
        reader->end = 0;
    }
    if (row->time != reader->end) {
        reader->first_time = reader->end ? reader->first_time : row->time;
        reader->start = reader->end;
        reader->end = row->time;
    }
    int64_t start = reader->start + reader->shift, end = reader->end + reader->shift;
    if (G_UNLIKELY(end >= MAX_TIME))
        return false;
    const Series *series = series_of(reader, row, end);
    Parts *parts = parts_of(reader, series);
    if (parts->end != end || !parts->cores)
        *parts = (Parts){builder_reading(builder, series->track, start, end, NAN), .end = end};
    parts->cores |= series->cores;
    add_part(reader, parts, values);
    if (G_UNLIKELY(series->power != NONE) && end > start)
        builder_reading(builder, series->power, start, end, values[STAT_VALUE] * 1e9 / (double)(end - start));
    builder_cover(builder, start);
    builder_cover(builder, end);
    return true;
}

/* Why the output of perf stat cannot be read, or NULL if the text is no such output. */
static const char *explain(Text head)
{
    Text start = text_trim(without_byte_order_mark(head));
    bool is_json = (text_starts_with(start, TEXT("[")) || text_starts_with(start, TEXT("{"))) &&
                   text_find(head, TEXT("\"counter-value\""));
    if (is_json && text_find(head, TEXT("\"interval\"")))
        return "the JSON of perf stat, reformatted; weft reads it as perf writes it, an object on each line "
               "(jq -c)";
    return is_json || text_find(head, TEXT(" Performance counter stats for ")) ? WITHOUT_TIMES : NULL;
}

static bool detect(Text head)
{
    return stat_form_find(head, &(StatForm){}, &(uint64_t){}) || explain(head);
}

static bool read_perf_stat(Builder *builder, const SymbolSearch *search, GError **error)
{
    Reader reader = {builder};
    LogPlan plan = {0, STAT_VALUES, parse, apply, &reader};
    g_auto(Bulk) buffer = {};
    Text head;
    if (!source_read_text(builder->trace->source, 0, HEAD_SIZE, &buffer, &head, error))
        return false;
    if (!stat_form_find(head, &reader.form, &plan.first_offset))
        return fail(error, "%s", explain(head) ? explain(head) : "it has changed while it was read");
    if (reader.form.style == STAT_JSON && !text_find(head, TEXT("\"interval\"")))
        return fail(error, WITHOUT_TIMES);
    bool ok = log_read(builder, &plan, error);
    settle_counter_names(builder);
    map_free(&reader.by_key);
    map_free(&reader.counter_by_key);
    map_free(&reader.names);
    map_free(&reader.cores);
    map_free(&reader.threads);
    map_free(&reader.devices);
    bulk_free(&reader.counters);
    bulk_free(&reader.series);
    bulk_free(&reader.parts);
    return ok;
}

const Format perf_stat_format = {"perf-stat", detect, read_perf_stat, &no_decoder};
