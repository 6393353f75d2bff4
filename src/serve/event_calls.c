/* The calls behind the event list. Each names the list by the same parameters, and the last list is kept:
 *
 *   filter                 an expression
 *   types, threads, cpus   "only:1,2" or "hide:1,2", by id
 */
#include "analysis/view.h"
#include "base/lock.h"
#include "model/events.h"
#include "serve/calls.h"
#include "write/rows.h"

/* What a spreadsheet holds. */
#define MAX_CSV_ROWS 1048575

/* Called with the lock held. */
static const EventSet *current_set(Api *api, const Call *call, GError **error)
{
    const Trace *trace = api->trace;
    g_autofree char *key = call_key(call, "types threads cpus filter");
    if (g_strcmp0(key, api->event_set_key) == 0)
        return api->event_set;

    g_auto(Selection) selection = SELECT_ALL;
    g_autofree bool *types = NULL;
    g_autoptr(Filter) filter = NULL;
    if (!call_choice(call, "types", COUNT(trace->event_types), NULL, &types, error) ||
        !call_choice(call, "threads", COUNT(trace->threads), api->selection->threads, &selection.threads,
                     error) ||
        !call_choice(call, "cpus", COUNT(trace->cpus), api->selection->cpus, &selection.cpus, error) ||
        (*call_text(call, "filter") && !(filter = filter_parse(trace, call_text(call, "filter"), error))))
        return NULL;
    drop_if_all(&types, COUNT(trace->event_types));
    drop_if_all(&selection.threads, COUNT(trace->threads));
    drop_if_all(&selection.cpus, COUNT(trace->cpus));
    EventSet *set = event_set_new(&(EventQuery){trace, &selection, types, (Filter *[]){filter, NULL}},
                                  &api->readers, error);
    if (!set)
        return NULL;
    event_set_free(api->event_set);
    g_free(api->event_set_key);
    g_free(api->event_set_note);
    api->event_set_key = g_steal_pointer(&key);
    api->event_set_note = filter && !event_set_count(set) ? filter_explain_no_match(filter) : NULL;
    return api->event_set = set;
}

static bool answer_csv(const Api *api, Call *call, const EventSet *set, EventReader *reader, GError **error)
{
    g_autoptr(Result) row = result_new(event_columns);
    g_autoptr(RowWriter) writer = row_writer_new(OUTPUT_CSV, row, 0);
    if (event_set_count(set) > MAX_CSV_ROWS)
        return fail_usage(error,
                          "that is more than a spreadsheet holds; filter the events, or run `weft events "
                          "--format csv`");
    write_start(writer, call->body);
    for (uint32_t position = 0; position < event_set_count(set); position++, result_clear(row)) {
        if (!event_list_add(api->trace, reader, event_set_at(set, position), row, error))
            return false;
        write_row(writer, row->cells, call->body);
    }
    call->content_type = CSV_TYPE;
    return true;
}

bool call_events(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->events_lock);
    int64_t first, count;
    const EventSet *set = current_set(api, call, error);
    EventReader *reader = event_readers_get(&api->readers, 0);
    if (set && *call_text(call, "csv"))
        return answer_csv(api, call, set, reader, error);
    if (!set || !call_integer(call, "first", 0, UINT32_MAX, &first, error) ||
        !call_integer(call, "count", 0, MAX_PAGE_ROWS, &count, error))
        return false;
    g_autoptr(Result) page = result_new(event_columns);
    page->note = api->event_set_note;
    for (int64_t position = first; position < MIN(first + count, event_set_count(set)); position++)
        if (!event_list_add(api->trace, reader, event_set_at(set, (uint32_t)position), page, error))
            return false;
    g_string_append_printf(call->body, "{\"count\":%u,\"page\":", event_set_count(set));
    append_table(api, call->body, page, SIZE_MAX);
    g_string_append_c(call->body, '}');
    return true;
}

bool call_event(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->events_lock);
    int64_t event;
    EventReader *reader = event_readers_get(&api->readers, 0);
    if (!call_integer(call, "id", 0, (int64_t)COUNT(api->trace->events) - 1, &event, error))
        return false;
    g_autoptr(Result) row = result_new(event_columns);
    g_autoptr(Result) fields = event_list_fields(reader, (uint32_t)event, error);
    if (!fields || !event_list_add(api->trace, reader, (uint32_t)event, row, error))
        return false;
    append_table(api, g_string_append(call->body, "{\"event\":"), row, SIZE_MAX);
    append_table(api, g_string_append(call->body, ",\"fields\":"), fields, SIZE_MAX);
    g_string_append_c(call->body, '}');
    return true;
}

/* Those of the first event of a "type". */
bool call_fields(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->events_lock);
    const Events *events = &api->trace->events;
    int64_t type;
    if (!call_integer(call, "type", 0, UINT16_MAX, &type, error))
        return false;
    for (uint32_t event = 0; event < COUNT(*events); event++) {
        if (events->type[event] != type)
            continue;
        g_autoptr(Result) fields = event_list_fields(event_readers_get(&api->readers, 0), event, error);
        return answer_table(api, call, fields, error);
    }
    return fail_usage(error, "there is no such event");
}

static void answer_position(const Api *api, Call *call, const EventSet *set, uint32_t position)
{
    if (position >= event_set_count(set)) {
        g_string_append(call->body, "null");
        return;
    }
    uint32_t event = event_set_at(set, position);
    g_string_append_printf(call->body, "{\"position\":%u,\"id\":%u,\"time\":%" G_GINT64_FORMAT "}", position,
                           event, event_time(api->trace, event) - api->trace->start);
}

/* The first of the row's events in the range, which is a few pixels; else the last event before it. */
static uint32_t event_near(const Trace *trace, const Call *call, int64_t from, int64_t to)
{
    Rows rows = {event_at(trace, from), event_at(trace, to)};
    RowId row;
    if (!row_id_parse(trace, text_of(call_text(call, "row")), &row) || row.kind > ROW_THREAD)
        return rows.first;
    Scope scope = row.kind == ROW_CPU ? SCOPE_CPU : SCOPE_THREAD;
    uint32_t event = event_first_of(trace, scope, row.id, rows);
    event = event != NONE ? event : event_last_of(trace, scope, row.id, (Rows){0, rows.first});
    return event != NONE ? event : rows.first;
}

/* Where in the list an event is, given by "id", or by "from", "to" and perhaps "row". If it is not in the
 * list, the next one that is, or the last. */
bool call_locate(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->events_lock);
    int64_t event = 0, from = 0, to = 0;
    bool has_id = *call_text(call, "id");
    const EventSet *set = current_set(api, call, error);
    if (!set || !(has_id ? call_integer(call, "id", 0, UINT32_MAX, &event, error)
                         : call_range(api, call, &from, &to, error)))
        return false;
    uint32_t position =
        event_set_position(set, has_id ? (uint32_t)event : event_near(api->trace, call, from, to));
    answer_position(api, call, set, MIN(position, event_set_count(set) - 1));
    return true;
}

bool call_search(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->events_lock);
    int64_t start, backwards;
    uint32_t found;
    const EventSet *set = current_set(api, call, error);
    if (!set || !call_integer(call, "start", 0, UINT32_MAX, &start, error) ||
        !call_integer(call, "backwards", 0, 1, &backwards, error) ||
        !event_set_search(set, &api->readers, call_text(call, "text"), (uint32_t)start, backwards, &found,
                          error))
        return false;
    answer_position(api, call, set, found);
    return true;
}
