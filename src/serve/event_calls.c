/* The calls behind the event list. Each names the list by the same parameters, and the last list is kept:
 *
 *   filter                 an expression
 *   types, threads, cpus   "only:1,2" or "hide:1,2", by id
 *   sort                   a column of the list, like "cpu", or "-cpu" for descending; without one, by time
 */
#include "analysis/view.h"
#include "base/lock.h"
#include "model/events.h"
#include "serve/calls.h"

/* What a spreadsheet holds. */
#define MAX_CSV_ROWS 1048575

void event_list_state_clear(EventListState *list)
{
    g_free(list->key);
    event_set_free(list->set);
    g_free(list->note);
    event_order_clear(&list->order);
    g_free(list->search);
    event_set_free(list->matches);
    *list = (EventListState){};
}

/* Called with the lock held. */
static const EventSet *current_set(Api *api, const Call *call, GError **error)
{
    const Trace *trace = api->trace;
    g_autofree char *key = call_key(call, "types threads cpus filter");
    if (g_strcmp0(key, api->events.key) == 0)
        return api->events.set;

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
    event_list_state_clear(&api->events);
    api->events = (EventListState){g_steal_pointer(&key), set,
                                   filter && !event_set_count(set) ? filter_explain_no_match(filter) : NULL};
    return set;
}

/* Likewise. The order is borrowed. */
static bool current_order(Api *api, const Call *call, EventOrder *order, GError **error)
{
    static const char *const names[EVENT_KEYS] = {"time", "cpu", "task", "tid", "event", "flags", "info"};
    Text name = text_of(call_text(call, "sort"));
    EventOrder *kept = &api->events.order;
    *order = (EventOrder){current_set(api, call, error), .is_descending = text_take(&name, TEXT("-"))};
    if (!order->set)
        return false;
    while (!text_is_empty(name) && !text_equals(name, text_of(names[order->key])))
        if (++order->key == EVENT_KEYS)
            return fail_usage(error, "the events have no column \"%.*s\"", TEXT_ARGS(name));
    if (order->key == EVENTS_BY_TIME)
        return true;
    if (kept->key != order->key || kept->is_descending != order->is_descending) {
        event_order_clear(kept);
        *kept = *order;
        if (!event_order_sort(kept, &api->readers, error))
            event_order_clear(kept);
    }
    *order = *kept;
    return order->set;
}

/* They are decoded in order of time, which reads each block of the file once. */
static bool export_events(Api *api, Call *call, const EventOrder *order, GError **error)
{
    uint32_t count = event_set_count(order->set), event;
    if (count > MAX_CSV_ROWS)
        return fail_usage(error,
                          "that is more than a spreadsheet holds; filter the events, or run `weft events "
                          "--format csv`");
    g_autoptr(Result) all = result_new(event_columns);
    g_autoptr(GArray) rows = g_array_set_size(g_array_new(false, false, sizeof(uint32_t)), count);
    for (EventWalk walk = event_set_walk(order->set); event_walk_next(&walk, &event);)
        if (!event_list_add(api->trace, event_readers_get(&api->readers, 0), event, all, error))
            return false;
    for (uint32_t position = 0; position < count; position++)
        g_array_index(rows, uint32_t, position) =
            event_set_position(order->set, event_order_at(order, position));
    answer_csv(call, all, rows);
    return true;
}

bool call_events(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->events_lock);
    int64_t first, count;
    EventOrder order;
    EventReader *reader = event_readers_get(&api->readers, 0);
    if (!current_order(api, call, &order, error))
        return false;
    if (*call_text(call, "csv"))
        return export_events(api, call, &order, error);
    if (!call_integer(call, "first", 0, UINT32_MAX, &first, error) ||
        !call_integer(call, "count", 0, MAX_PAGE_ROWS, &count, error))
        return false;
    g_autoptr(Result) page = result_new(event_columns);
    page->note = api->events.note;
    for (int64_t position = first; position < MIN(first + count, event_set_count(order.set)); position++)
        if (!event_list_add(api->trace, reader, event_order_at(&order, (uint32_t)position), page, error))
            return false;
    g_string_append_printf(call->body, "{\"count\":%u,\"page\":", event_set_count(order.set));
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

static void answer_position(const Api *api, Call *call, const EventOrder *order, uint32_t position)
{
    if (position == NONE) {
        g_string_append(call->body, "null");
        return;
    }
    uint32_t event = event_order_at(order, position);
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
    EventOrder order;
    if (!current_order(api, call, &order, error) ||
        !(has_id ? call_integer(call, "id", 0, UINT32_MAX, &event, error)
                 : call_range(api, call, &from, &to, error)))
        return false;
    answer_position(
        api, call, &order,
        event_order_position(&order, has_id ? (uint32_t)event : event_near(api->trace, call, from, to)));
    return true;
}

/* Decoding is quick only in order of time, so for any other order all the matches are found at once. */
static const EventSet *current_matches(Api *api, const char *text, GError **error)
{
    EventListState *list = &api->events;
    if (!list->matches || strcmp(text, list->search) != 0) {
        event_set_free(list->matches);
        g_free(list->search);
        list->matches = event_set_matches(list->set, &api->readers, text, error);
        list->search = g_strdup(text);
    }
    return list->matches;
}

bool call_search(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->events_lock);
    const char *text = call_text(call, "text");
    int64_t start, backwards;
    uint32_t found;
    EventOrder order;
    if (!current_order(api, call, &order, error) ||
        !call_integer(call, "start", 0, UINT32_MAX, &start, error) ||
        !call_integer(call, "backwards", 0, 1, &backwards, error))
        return false;
    if (order.key == EVENTS_BY_TIME && !order.is_descending) {
        if (!event_set_search(order.set, &api->readers, text, (uint32_t)start, backwards, &found, error))
            return false;
    } else {
        const EventSet *matches = current_matches(api, text, error);
        if (!matches)
            return false;
        found = event_order_find(&order, matches, (uint32_t)start, backwards);
    }
    answer_position(api, call, &order, found);
    return true;
}
