#include "analysis/slice_facts.h"

#include "base/parallel.h"
#include "model/spans.h"

#define SETS_PER_TASK 8192

Result *slice_arguments(const Trace *trace, EventReader *reader, uint32_t slice, GError **error)
{
    static const ResultColumn columns[] = {{"name", UNIT_TEXT}, {"value", UNIT_TEXT}, {}};
    FieldList fields;
    char digits[FIELD_DIGITS];
    if (!arguments_load(reader, slice_argument_set(trace, slice), &fields, error))
        return NULL;
    Result *result = result_new(columns);
    for (const Field *field = fields.items; field < fields.items + fields.count; field++)
        result_add(result, result_copy_text(result, argument_name(field)),
                   result_copy_text(result, field_spelling(field, digits)));
    return result;
}

/* Holds the slice and all that is inside it, and most often little else. */
static Rows rows_around(const Trace *trace, uint32_t slice)
{
    int64_t start = trace->slices.time[slice], end = start + trace->slices.duration[slice];
    Rows all = {slice, slice + 1};
    for (uint32_t lane = trace->lanes.below[lane_of_slice(trace, slice)]; lane != NONE;
         lane = trace->lanes.below[lane]) {
        Rows rows = spans_overlapping(trace, SPANS_SLICES, lane, start, end + 1);
        if (rows.first < rows.end)
            all = (Rows){MIN(all.first, rows.first), MAX(all.end, rows.end)};
    }
    return all;
}

static inline bool is_within(const Trace *trace, uint32_t slice, uint32_t outer, Rows around)
{
    const Slices *slices = &trace->slices;
    if (slice < around.first || slice >= around.end || slices->time[slice] < slices->time[outer] ||
        slices->time[slice] > slices->time[outer] + slices->duration[outer])
        return false;
    for (uint32_t lane = lane_of_slice(trace, slice); slice != outer && slice != NONE;
         lane = trace->lanes.above[lane])
        slice = parent_of_slice(trace, lane, slice);
    return slice == outer;
}

Result *slice_flows(const Trace *trace, uint32_t slice)
{
    static const ResultColumn columns[] = {
        {"direction", UNIT_TEXT},    {"other", UNIT_TEXT},   {"other_slice", UNIT_ID},
        {"delay_ns", UNIT_DURATION}, {"from_lane", UNIT_ID}, {"from_ns", UNIT_TIME},
        {"to_lane", UNIT_ID},        {"to_ns", UNIT_TIME},   {}};
    const Slices *slices = &trace->slices;
    Result *result = result_new(columns);
    for (int is_own = 1; is_own >= 0; is_own--) {
        Rows around = is_own ? (Rows){slice, slice + 1} : rows_around(trace, slice);
        for (uint32_t flow = 0; flow < COUNT(trace->flows) && result->row_count < MAX_FLOWS_SHOWN; flow++) {
            uint32_t from = trace->flows.from[flow], to = trace->flows.to[flow];
            bool leaves = is_within(trace, from, slice, around);
            if ((!leaves && !is_within(trace, to, slice, around)) ||
                (!is_own && (from == slice || to == slice)))
                continue;
            /* An arrow leaves at its slice's end, unless it arrives before that. */
            int64_t arrives = slices->time[to],
                    departs = CLAMP(arrives, slices->time[from], slices->time[from] + slices->duration[from]);
            result_add(result, text_cell(leaves ? "out" : "in"),
                       text_cell(slice_name(trace, leaves ? to : from)), integer_cell(leaves ? to : from),
                       integer_cell(arrives - slices->time[from]), integer_cell(lane_of_slice(trace, from)),
                       integer_cell(departs), integer_cell(lane_of_slice(trace, to)), integer_cell(arrives));
        }
    }
    return result;
}

enum { SET_UNUSED, SET_WANTED, SET_MATCHES };

/* Sets are decoded in their own order, which is that of the file. */
typedef struct {
    const Trace *trace;
    EventReaders *readers;
    const char *text;
    uint8_t *sets;
} Search;

static bool fields_hold(FieldList fields, const char *text, GString *line)
{
    char digits[FIELD_DIGITS];
    g_string_truncate(line, 0);
    for (const Field *field = fields.items; field < fields.items + fields.count; field++) {
        append_text(line, argument_name(field));
        append_text(g_string_append_c(line, '='), field_spelling(field, digits));
        g_string_append_c(line, '\n');
    }
    return strcasestr(line->str, text);
}

static bool search_sets(void *context, size_t task, unsigned worker, GError **error)
{
    const Search *search = context;
    g_autoptr(GString) line = g_string_new(NULL);
    FieldList fields;
    for (uint64_t set = task * SETS_PER_TASK;
         set < MIN((task + 1) * SETS_PER_TASK, argument_set_count(search->trace)); set++) {
        if (search->sets[set] != SET_WANTED)
            continue;
        if (!arguments_load(event_readers_get(search->readers, worker), set, &fields, error))
            return false;
        search->sets[set] = fields_hold(fields, search->text, line) ? SET_MATCHES : SET_UNUSED;
    }
    return true;
}

bool slices_search(const Trace *trace, const Selection *selection, EventReaders *readers, const char *text,
                   SliceMatches *matches, GError **error)
{
    g_autofree bool *processes = selected_processes(trace, selection),
                    *labels = g_new(bool, COUNT(trace->labels) + 1);
    g_auto(Bulk) sets = {}, scratch = {};
    matches->count = 0;
    if (!bulk_reserve(&sets, argument_set_count(trace) + 1, error))
        return false;
    Search search = {trace, readers, text, sets.data};
    for (uint32_t label = 0; label < COUNT(trace->labels); label++)
        labels[label] = strcasestr(trace_string(trace, trace->labels.name[label]), text) ||
                        strcasestr(trace_string(trace, trace->labels.category[label]), text);
    for (uint32_t slice = 0; slice < COUNT(trace->slices); slice++)
        if (!labels[trace->slices.label[slice]] && slice_argument_set(trace, slice) != NO_ARGUMENTS)
            search.sets[slice_argument_set(trace, slice)] = SET_WANTED;
    if (!parallel_for(trace->jobs, argument_set_count(trace) / SETS_PER_TASK + 1, search_sets, &search,
                      error))
        return false;
    for (uint32_t lane = 0; lane < COUNT(trace->lanes); lane++) {
        bool is_selected = selects_track(trace, selection, processes, trace->lanes.track[lane]);
        for (Rows rows = track_rows(&trace->slice_starts, lane); is_selected && rows.first < rows.end;
             rows.first++) {
            uint64_t set = slice_argument_set(trace, rows.first);
            if (!labels[trace->slices.label[rows.first]] &&
                (set == NO_ARGUMENTS || search.sets[set] != SET_MATCHES))
                continue;
            if (!bulk_reserve(&matches->items, (matches->count + (size_t)1) * sizeof(Keyed), error))
                return false;
            ((Keyed *)matches->items.data)[matches->count++] =
                (Keyed){key_of_time(trace->slices.time[rows.first]), rows.first};
        }
    }
    return sort_keyed(&matches->items, matches->count, &scratch, error);
}
