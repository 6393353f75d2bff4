/* Imports a log that is a table, by its Layout. */
#include "read/counter_names.h"
#include "read/format.h"
#include "read/lines.h"
#include "read/logs/layout.h"

#include "model/clocks.h"
#include "model/combine/combine.h"

#include <math.h>

#define TAIL_SIZE ((size_t)64 << 10)
#define MAX_SERIES ((uint32_t)1 << 24)

/* The rows of one CPU, thread or device, or of one kind. */
typedef struct {
    Whose whose;
    uint32_t name;        /* of its one counter, if its label gives that; or 0 */
    uint32_t first_track; /* in Reader.tracks */
    uint32_t kind;
    int64_t last_time;
    double *first_values; /* until the next row tells how long they took */
} Group;

typedef struct {
    Builder *builder;
    const Layout *layout;
    GTimeZone *local;
    Map by_key, by_meaning, threads; /* groups by the spelling of their rows, and by what that stands for */
    Bulk groups, tracks;             /* tracks: for each group and column, the track plus one */
    uint32_t group_count, track_count;
    uint64_t row_count;
    Days days;
    int64_t time; /* of the row at hand */
    int64_t last_end, usual_length;
} Reader;

static bool parse(const void *context, LogPiece *piece, Text line, LogRow *row, double *values, size_t *count)
{
    const Reader *reader = context;
    return table_parse_line(reader->layout, reader->local, piece, line, row, values, count);
}

static bool is_everyone(Text id)
{
    return text_is_empty(id) || cell_is(id, "- -1 * all total sum system cpu avg average mean");
}

/* The number of the row's CPU or thread, as in "3", "cpu3" or "3.0"; or -1. */
static int64_t owner_of(const Layout *layout, const LogRow *row)
{
    Text id = row->event;
    int64_t number;
    if (is_everyone(id))
        return -1;
    while (!text_is_empty(id) && !is_digit(*id.start))
        id.start++;
    return cell_to_scaled(&layout->marks, id, 0, &number) &&
                   (layout->cpu_cell == NO_CELL || number < MAX_CPUS)
               ? number
               : -1;
}

static Text counter_label(const Layout *layout, const LogRow *row)
{
    return layout->label_count > 1 ? row->unit : row->place;
}

/* The same for rows that differ only in how they spell whose they are, and what they count. */
static uint64_t meaning_of(const Layout *layout, const LogRow *row, unsigned turn)
{
    int64_t owner = owner_of(layout, row);
    bool names_counter = layout->label_names_counter;
    const uint64_t parts[] = {row->kind,
                              turn,
                              owner < 0 ? cell_key(row->event) : (uint64_t)owner,
                              names_counter && layout->label_count == 1 ? 0 : cell_key(row->place),
                              names_counter ? event_key(counter_label(layout, row)) : cell_key(row->unit),
                              row->inner_labels ? cell_key(text_of(row->inner_labels)) : 0};
    return text_hash(text_sized(parts, sizeof parts));
}

/* A second spelling of a counter that comes at the same time as the first keeps its own name. */
static uint32_t name_counter(Builder *builder, Text label, const Group *first)
{
    g_autofree char *name = first ? plain_name(label) : counter_name_of(label),
                    *numbered = g_strconcat(name, "_2", NULL);
    uint32_t string = builder_string(builder, text_of(name));
    return first && string == first->name ? builder_string(builder, text_of(numbered)) : string;
}

static Group make_group(Reader *reader, const LogRow *row, unsigned turn, const Group *namesake)
{
    const Layout *layout = reader->layout;
    Builder *builder = reader->builder;
    Group group = {OF_MACHINE, 0, reader->track_count, row->kind, BEFORE_TRACE};
    int64_t owner = owner_of(layout, row);
    bool names_counter = layout->label_names_counter;
    Text last_label = names_counter ? TEXT("") : row->unit;
    g_autofree char *device =
        layout->turns ? g_strdup_printf("%s%u", layout->label_prefix, turn - layout->first_turn_is_machine)
                      : g_strdup_printf("%s%.*s%s%s%.*s", layout->label_prefix, TEXT_ARGS(row->place),
                                        row->inner_labels ? row->inner_labels : "",
                                        text_is_empty(last_label) ? "" : " ", TEXT_ARGS(last_label));
    if (owner >= 0)
        group.whose = layout->cpu_cell != NO_CELL ? whose_cpu(builder, (uint32_t)owner)
                                                  : whose_thread(builder, &reader->threads, owner, TEXT(""));
    else if (!is_everyone(row->event))
        group.whose = whose_device(builder, row->event);
    else if (layout->turns ? turn >= layout->first_turn_is_machine
                           : layout->label_count > names_counter && !text_equals(row->place, TEXT("-")))
        group.whose = whose_device(builder, text_of(device));
    if (names_counter)
        group.name = name_counter(builder, counter_label(layout, row), namesake);
    Rows columns = layout->kinds[row->kind].columns;
    if ((reader->track_count += columns.end - columns.first) > MAX_SERIES && !builder->error)
        (void)fail(&builder->error, "too many series: more than %u", MAX_SERIES);
    builder_element(builder, &reader->tracks, reader->track_count, sizeof(uint32_t));
    return group;
}

static COLD uint32_t make_track(Reader *reader, const Group *group, const LogColumn *column)
{
    Builder *builder = reader->builder;
    Whose whose = column->cpu != NO_CELL ? whose_cpu(builder, (uint32_t)column->cpu)
                  : column->device && group->whose.device == NONE && group->whose.scope == SCOPE_GLOBAL
                      ? whose_device(builder, text_of(column->device))
                      : group->whose;
    g_autofree char *name = g_strdup(group->name ? trace_string(builder->trace, group->name) : column->name);
    return log_track(builder, whose, group->name && names_a_count(name) ? TRACK_COUNT : column->type,
                     text_of(name), text_of(column->unit));
}

static void add_values(Reader *reader, const Group *group, int64_t start, int64_t end, const double *values)
{
    Builder *builder = reader->builder;
    Rows columns = reader->layout->kinds[group->kind].columns;
    const LogColumn *column = column_at(reader->layout, columns.first);
    uint32_t *tracks = (uint32_t *)reader->tracks.data + group->first_track;
    double seconds = (double)(end - start) / 1e9;
    bool looks_back = false;
    for (uint32_t i = 0; i < columns.end - columns.first && !builder->error; i++, column++) {
        if (G_UNLIKELY(!tracks[i])) {
            if (isnan(values[i]) || (column->needs_cpu && group->whose.scope != SCOPE_CPU))
                continue;
            tracks[i] = make_track(reader, group, column) + 1;
        }
        uint32_t track = tracks[i] - 1;
        if (column->is_level && builder->trace->tracks.type[track] != TRACK_COUNT) {
            builder_counter(builder, track, end, values[i]);
            continue;
        }
        looks_back = true;
        builder_reading(builder, track, start, end,
                        G_LIKELY(column->by_length == HOWEVER_LONG) ? values[i]
                        : column->by_length == TIMES_SECONDS        ? values[i] * seconds
                        : end > start                               ? values[i] / seconds
                                                                    : NAN);
    }
    builder_cover(builder, looks_back ? start : end);
    builder_cover(builder, end);
}

/* A first row is taken to be as long as the next. */
static void add_first_values(Reader *reader, Group *group, int64_t length)
{
    g_autofree double *values = g_steal_pointer(&group->first_values);
    if (values)
        add_values(reader, group, MAX(group->last_time - length, 1 - MAX_TIME), group->last_time, values);
}

/* A new spelling joins the group that means the same, unless that has a row for this time already. */
static COLD uint32_t find_group(Reader *reader, const LogRow *row, unsigned turn)
{
    Builder *builder = reader->builder;
    uint64_t meaning = meaning_of(reader->layout, row, turn);
    uint32_t index = map_get(&reader->by_meaning, meaning);
    const Group *namesake = index == NONE ? NULL : (const Group *)reader->groups.data + index;
    if (!namesake || namesake->last_time == reader->time) {
        Group group = make_group(reader, row, turn, namesake);
        *(Group *)builder_element(builder, &reader->groups, index = reader->group_count, sizeof group) =
            group;
        reader->group_count += !builder->error;
        if (!namesake)
            builder_remember(builder, &reader->by_meaning, meaning, index);
    }
    builder_remember(builder, &reader->by_key, row->key + turn, index);
    return index;
}

/* NULL once the builder has failed. */
static inline Group *group_of(Reader *reader, const LogRow *row)
{
    unsigned turn = reader->layout->turns ? (unsigned)(reader->row_count++ % reader->layout->turns) : 0;
    uint32_t index = map_get(&reader->by_key, row->key + turn);
    if (G_UNLIKELY(index == NONE) && !reader->builder->error)
        index = find_group(reader, row, turn);
    return reader->builder->error ? NULL : (Group *)reader->groups.data + index;
}

static int64_t period_of(const Layout *layout)
{
    return layout->time_style == TIME_IS_OF_DAY ? layout->time_period : 0;
}

static bool apply(void *context, const LogRow *row, const double *values)
{
    Reader *reader = context;
    const Layout *layout = reader->layout;
    int64_t time = reader->time = days_unwrap(&reader->days, row->time, period_of(layout));
    Group *group = group_of(reader, row);
    if (!group)
        return true;
    bool is_first = group->last_time == BEFORE_TRACE;
    if (layout->time_cell == NO_CELL)
        time = (is_first ? 0 : group->last_time) + layout->interval;
    if (time >= MAX_TIME - DAY ||
        (time < group->last_time && (!row->duration || time < group->last_time - 2 * SECOND)))
        return false;
    if (row->duration) {
        /* Times are rounded more than durations are, and no two rows were counted at once. */
        int64_t start = MAX(time - row->duration, reader->last_end);
        add_values(reader, group, start, reader->last_end = start + row->duration, values);
    } else if (is_first) {
        Rows columns = layout->kinds[row->kind].columns;
        group->first_values = g_memdup2(values, (columns.end - columns.first) * sizeof *values);
    } else {
        builder_problem(reader->builder, PROBLEM_REPEATED_TIMES, time == group->last_time);
        reader->usual_length = time - group->last_time;
        add_first_values(reader, group, layout->interval ? layout->interval : reader->usual_length);
        add_values(reader, group, group->last_time, time, values);
    }
    group->last_time = time;
    return true;
}

static void finish(Reader *reader)
{
    Builder *builder = reader->builder;
    const Layout *layout = reader->layout;
    int64_t length = layout->interval       ? layout->interval
                     : reader->usual_length ? reader->usual_length
                                            : SECOND;
    for (size_t i = 0; i < reader->group_count; i++)
        add_first_values(reader, (Group *)reader->groups.data + i, length);
    if (!layout->interval && !reader->usual_length && layout->microseconds_cell == NO_CELL &&
        builder->trace->start < builder->trace->end)
        builder_problem_about(builder, PROBLEM_ASSUMED_INTERVAL, 1, g_strdup("1 s"));
    builder_text_property(builder, PROPERTY_MADE_OF, text_of(layout->format));
    if (layout->time_style != TIME_IS_DAYS && is_real_time(builder->trace->start))
        builder_clock(builder, CLOCK_REAL);
    map_free(&reader->by_key);
    map_free(&reader->by_meaning);
    map_free(&reader->threads);
    bulk_free(&reader->groups);
    bulk_free(&reader->tracks);
}

static bool detect(Text head)
{
    g_auto(Layout) layout;
    return layout_find(&layout, head, TEXT(""));
}

static bool read_table(Builder *builder, const SymbolSearch *search, GError **error)
{
    const Source *source = builder->trace->source;
    g_auto(Bulk) head_buffer = {}, tail_buffer = {};
    g_auto(Layout) layout = {};
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    Text head, tail;
    if (!source_read_text(source, 0, HEAD_SIZE, &head_buffer, &head, error) ||
        !source_read_text(source, source->size - MIN(source->size, TAIL_SIZE), TAIL_SIZE, &tail_buffer, &tail,
                          error))
        return false;
    take_line(&tail);
    if (!layout_find(&layout, head, tail) || layout.refusal)
        return fail(error, "%s", layout.refusal ? layout.refusal : "it has changed while it was read");
    if (layout.time_cell == NO_CELL && !layout.interval) {
        layout.interval = 5 * SECOND;
        builder_problem_about(
            builder, PROBLEM_ASSUMED_INTERVAL, 1,
            g_strdup("turbostat's default of 5 s (--enable Time_Of_Day_Seconds adds times)"));
    }
    Reader reader = {builder, &layout, local, .last_end = BEFORE_TRACE};
    size_t most = 0;
    for (const RowKindOfLog *kind = layout.kinds; kind < layout.kinds + layout.kind_count; kind++)
        most = MAX(most, (size_t)kind->width + kind->columns.end - kind->columns.first);
    bool ok = log_read(
        builder, &(LogPlan){layout.first_offset, most, parse, apply, &reader, period_of(&layout)}, error);
    finish(&reader);
    return ok;
}

const Format counter_table_format = {"counter-table", detect, read_table, &no_decoder};
