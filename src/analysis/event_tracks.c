#include "analysis/event_tracks.h"

#include "analysis/filter.h"
#include "base/map.h"
#include "base/parts.h"
#include "base/prefetch.h"
#include "model/events.h"

#define CHUNK_EVENTS 8192
#define MOST_HITS 10000000

/* A hit is an event that passes the filter of one side, and has its field. */
enum { HIT_TIME, HIT_VALUE, HIT_GROUP, HIT_SIDE = HIT_GROUP };

static const ResultColumn value_columns[] = {{"ts"}, {"value"}, {"name"}, {}};
static const ResultColumn delay_columns[] = {{"ts"}, {"dur"}, {"name"}, {}};

typedef struct {
    const Trace *trace;
    const EventField *sides;
    unsigned side_count;
    const char *by; /* NULL to have the side in place of the group */
    Filter *filters[2];
    EventReaders readers;
    uint32_t chunk_count;

    Prefetch *chunks; /* of a Result pointer */
    size_t count;
} Scan;

static void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->chunks, prefetch_free);
    for (unsigned side = 0; side < scan->side_count; side++)
        g_clear_pointer(&scan->filters[side], filter_free);
    event_readers_free(&scan->readers);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

static Cell field_cell(Result *result, const Field *field)
{
    return !field                      ? EMPTY_CELL
           : field->type == FIELD_TEXT ? result_copy_text(result, field->text)
           : field->type == FIELD_REAL ? real_cell(field->real)
           : field->type == FIELD_UNSIGNED && field->number < 0
               ? result_printf(result, "0x%" G_GINT64_MODIFIER "x", field->number)
               : integer_cell(field->number);
}

static bool scan_chunk(void *context, uint32_t sequence, uint32_t chunk, void *slot, unsigned worker,
                       GError **error)
{
    Scan *scan = context;
    const Events *events = &scan->trace->events;
    EventReader *reader = event_readers_get(&scan->readers, worker);
    Result **held = slot, *hits = *held = *held ? *held : result_new(value_columns);
    EventClock clock = {};
    result_clear(hits);
    Items rows = items_of_part(COUNT(*events), CHUNK_EVENTS, chunk);
    for (size_t event = rows.first; event < rows.end; event++) {
        const Fields *fields = NULL;
        for (unsigned side = 0; side < scan->side_count; side++) {
            Filter *filter = scan->filters[side];
            if (!filter_wants_type(filter, events->type[event]))
                continue;
            if (!fields && !event_load(reader, event, error))
                return false;
            fields = fields ? fields : event_fields(reader);
            const Field *field = fields_find(fields, text_of(scan->sides[side].field));
            if (field && (!filter_has_condition(filter) || filter_holds(filter, event, fields)))
                result_add(hits, integer_cell(event_clock_time(&clock, scan->trace, event)),
                           field_cell(hits, field),
                           !scan->by ? integer_cell(side)
                           : strcmp(scan->by, "CPU") == 0
                               ? integer_cell(events->cpu[event])
                               : field_cell(hits, fields_find(fields, text_of(scan->by))));
        }
    }
    return true;
}

static void free_hits(void *slot)
{
    result_free(*(Result **)slot);
}

static bool start_scan(Scan *scan, GError **error)
{
    scan->readers = event_readers_new(scan->trace);
    for (unsigned side = 0; side < scan->side_count; side++)
        if (!(scan->filters[side] = filter_parse(scan->trace, scan->sides[side].events, error)))
            return false;
    scan->chunk_count = part_count(COUNT(scan->trace->events), CHUNK_EVENTS);
    PrefetchPlan plan = {1, &scan->chunk_count, sizeof(Result *), scan_chunk, free_hits, scan};
    scan->chunks = prefetch_start(&plan, scan->trace->jobs);
    return true;
}

/* Those of the next chunk, of which there must be one. */
static const Result *next_hits(Scan *scan, GError **error)
{
    Result *const *hits = prefetch_next(scan->chunks, 0, error);
    return hits && ((scan->count += (*hits)->row_count) <= MOST_HITS ||
                    fail_usage(error, "more than ten million events have that field; add a condition"))
               ? *hits
               : NULL;
}

Result *field_values(const Trace *trace, EventField of, const char *by, GError **error)
{
    g_auto(Scan) scan = {trace, &of, 1, by};
    g_autoptr(Result) values = result_new(value_columns);
    if (!start_scan(&scan, error))
        return NULL;
    for (uint32_t chunk = 0; chunk < scan.chunk_count; chunk++) {
        const Result *hits = next_hits(&scan, error);
        if (!hits)
            return NULL;
        for (size_t row = 0; row < hits->row_count; row++) {
            Cell *hit = result_row(hits, row);
            double number;
            if (hit[HIT_VALUE].type == CELL_TEXT && text_to_real(cell_text(&hit[HIT_VALUE]), &number))
                hit[HIT_VALUE] = real_cell(number);
            if (hit[HIT_VALUE].type != CELL_TEXT)
                result_add_copy(values, hit);
        }
    }
    return values->row_count || fail_usage(error, "no such event has a number in a field \"%s\"", of.field)
               ? g_steal_pointer(&values)
               : NULL;
}

Result *field_delays(const Trace *trace, EventField start, EventField end, GError **error)
{
    /* An event that is both ends one delay and then starts the next. */
    enum { END, START };
    g_auto(Scan) scan = {trace, (EventField[]){end, start}, 2};
    g_autoptr(Result) delays = result_new(delay_columns);
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(int64_t));
    g_auto(Map) by_value = {};
    if (!start_scan(&scan, error))
        return NULL;
    for (uint32_t chunk = 0; chunk < scan.chunk_count; chunk++) {
        const Result *hits = next_hits(&scan, error);
        if (!hits)
            return NULL;
        for (size_t row = 0; row < hits->row_count; row++) {
            const Cell *hit = result_row(hits, row), *value = &hit[HIT_VALUE];
            uint64_t key = value->type == CELL_TEXT ? text_hash(cell_text(value)) : (uint64_t)value->integer;
            uint32_t slot = map_get(&by_value, key);
            if (slot == NONE && !map_put(&by_value, key, slot = starts->len, error))
                return NULL;
            if (slot == starts->len)
                g_array_append_vals(starts, &(int64_t){AFTER_TRACE}, 1);
            int64_t *since = &g_array_index(starts, int64_t, slot), time = hit[HIT_TIME].integer;
            if (hit[HIT_SIDE].integer == END && *since != AFTER_TRACE)
                result_add_copy(delays, (Cell[]){integer_cell(*since), integer_cell(time - *since), *value});
            *since = hit[HIT_SIDE].integer == START ? time : AFTER_TRACE;
        }
    }
    return delays->row_count ||
                   fail_usage(error, "no start is followed by an end whose \"%s\" equals its \"%s\"",
                              end.field, start.field)
               ? g_steal_pointer(&delays)
               : NULL;
}
