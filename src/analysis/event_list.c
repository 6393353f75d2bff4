#include "analysis/event_list.h"

#include "model/events.h"

Rows event_query_rows(const EventQuery *query)
{
    return (Rows){event_at(query->trace, query->selection->from),
                  event_at(query->trace, query->selection->to)};
}

/* An event is decoded only if no filter passes it on its type alone, and then once. */
static bool passes_filters(const EventQuery *query, EventReader *reader, uint32_t event, bool *passes,
                           GError **error)
{
    const Fields *fields = NULL;
    *passes = false;
    for (Filter *const *filter = query->filters; *filter && !*passes; filter++) {
        if (!filter_wants_type(*filter, query->trace->events.type[event]))
            continue;
        if (filter_has_condition(*filter) && !fields) {
            if (!event_load(reader, event, error))
                return false;
            fields = event_fields(reader);
        }
        *passes = !filter_has_condition(*filter) || filter_holds(*filter, event, fields);
    }
    return true;
}

bool event_query_match(const EventQuery *query, EventReader *reader, Rows rows, uint64_t *bits,
                       GError **error)
{
    const Events *events = &query->trace->events;
    bool has_filters = query->filters && *query->filters;
    uint32_t first = rows.first;
    if (!has_filters && !query->types && !query->selection->cpus && !query->selection->threads)
        for (; rows.end - first >= 64 && first < rows.end; first += 64)
            bits[(first - rows.first) / 64] = UINT64_MAX;
    for (uint32_t event = first; event < rows.end; event++) {
        bool matches = (int)selects_cpu(query->selection, events->cpu[event]) &
                       selects_thread(query->selection, events->thread[event]) &
                       (!query->types || query->types[events->type[event]]);
        if (has_filters && matches && !passes_filters(query, reader, event, &matches, error))
            return false;
        bits[(event - rows.first) / 64] |= (uint64_t)matches << (event - rows.first) % 64;
    }
    return true;
}

const ResultColumn event_columns[] = {
    {"time_ns", UNIT_TIME}, {"cpu", UNIT_ID},      {"pid", UNIT_ID, true},  {"tid", UNIT_ID},
    {"thread", UNIT_TEXT},  {"flags", UNIT_TEXT},  {"buffer", UNIT_TEXT},   {"event", UNIT_TEXT},
    {"info", UNIT_TEXT},    {"id", UNIT_ID, true}, {"utid", UNIT_ID, true}, {},
};

static void add_row(const Trace *trace, Result *result, uint32_t event, uint32_t thread, uint32_t type,
                    Cell flags, Cell info)
{
    const EventTypes *types = &trace->event_types;
    result_add(result, integer_cell(event_time(trace, event)), integer_cell(trace->events.cpu[event]),
               integer_cell(thread_pid(trace, thread)), integer_cell(trace->threads.tid[thread]),
               text_cell(thread_name(trace, thread)), flags,
               text_cell(types->buffer[type] ? trace_string(trace, types->buffer[type]) : NULL),
               text_cell(trace_string(trace, types->name[type])), info, integer_cell(event),
               integer_cell(thread));
}

bool event_list_add(const Trace *trace, EventReader *reader, uint32_t event, Result *result, GError **error)
{
    const RawEvent *raw = event_load(reader, event, error);
    if (!raw)
        return false;
    Cell flags = *raw->flags ? result_copy_text(result, text_of(raw->flags)) : EMPTY_CELL;
    add_row(trace, result, event, trace->events.thread[event], raw->type, flags,
            result_copy_text(result, event_text(reader)));
    return true;
}

Result *event_list_widest(const Trace *trace, EventReader *reader, GError **error)
{
    g_autoptr(Result) result = result_new(event_columns);
    if (!COUNT(trace->events))
        return g_steal_pointer(&result);
    uint32_t last = COUNT(trace->events) - 1, longest_name = IDLE_THREAD, highest_tid = IDLE_THREAD;
    if (!event_list_add(trace, reader, 0, result, error) ||
        !event_list_add(trace, reader, last, result, error))
        return NULL;
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++) {
        longest_name = strlen(thread_name(trace, thread)) > strlen(thread_name(trace, longest_name))
                           ? thread
                           : longest_name;
        highest_tid = trace->threads.tid[thread] > trace->threads.tid[highest_tid] ? thread : highest_tid;
    }
    add_row(trace, result, last, highest_tid, 0, EMPTY_CELL, EMPTY_CELL);
    result_row(result, 2)[result_column(result, "cpu")] = integer_cell(COUNT(trace->cpus) - 1);
    for (uint32_t type = 0; type < COUNT(trace->event_types); type++)
        add_row(trace, result, last, longest_name, type, EMPTY_CELL, EMPTY_CELL);
    return g_steal_pointer(&result);
}

Result *event_list_fields(EventReader *reader, uint32_t event, GError **error)
{
    static const ResultColumn columns[] = {{"name", UNIT_TEXT}, {"value", UNIT_TEXT}, {}};
    if (!event_load(reader, event, error))
        return NULL;
    Result *result = result_new(columns);
    const Fields *fields = event_fields(reader);
    for (const Field *field = fields->items; field < fields->items + fields->count; field++) {
        char digits[FIELD_DIGITS];
        result_add(result, result_copy_text(result, field->name),
                   result_copy_text(result, field_spelling(field, digits)));
    }
    return result;
}
