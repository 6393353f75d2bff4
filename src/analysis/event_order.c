#include "analysis/event_order.h"

#include "base/map.h"
#include "base/parts.h"

#include <stdlib.h>

/* Events for each task that decodes. */
#define PART 8192

/* Events are sorted by the ranks of ids: those of their CPUs, threads or kinds, or of their different texts.
 */
typedef struct {
    const EventOrder *order;
    EventReaders *readers;
    const Trace *trace;
    uint32_t id_count;
    Bulk texts, starts; /* each ends in a NUL; a size_t for each id */
    Bulk text_ids;      /* by position in the set */
    Map by_hash;
} Sorting;

static inline uint32_t id_of(const Sorting *sorting, uint32_t position, uint32_t event)
{
    const Events *events = &sorting->trace->events;
    EventKey key = sorting->order->key;
    return key >= EVENTS_BY_FLAGS  ? ((const uint32_t *)sorting->text_ids.data)[position]
           : key == EVENTS_BY_CPU  ? events->cpu[event]
           : key == EVENTS_BY_NAME ? events->type[event]
                                   : events->thread[event];
}

static const char *text_of_id(const Sorting *sorting, uint32_t id)
{
    const Trace *trace = sorting->trace;
    EventKey key = sorting->order->key;
    return key == EVENTS_BY_THREAD ? thread_name(trace, id)
           : key == EVENTS_BY_NAME
               ? trace_string(trace, trace->event_types.name[id])
               : (const char *)sorting->texts.data + ((const size_t *)sorting->starts.data)[id];
}

static int compare_ids(const void *a, const void *b, void *data)
{
    const Sorting *sorting = data;
    EventKey key = sorting->order->key;
    uint32_t first = *(const uint32_t *)(sorting->order->is_descending ? b : a),
             second = *(const uint32_t *)(sorting->order->is_descending ? a : b);
    if (key != EVENTS_BY_TID && key != EVENTS_BY_CPU)
        return strcmp(text_of_id(sorting, first), text_of_id(sorting, second));
    int64_t one = key == EVENTS_BY_TID ? sorting->trace->threads.tid[first] : first,
            other = key == EVENTS_BY_TID ? sorting->trace->threads.tid[second] : second;
    return (one > other) - (one < other);
}

/* By id; equal ones share a rank. To be freed. */
static uint32_t *rank_ids(Sorting *sorting)
{
    uint32_t count = sorting->id_count, *ranks = g_new0(uint32_t, count + 1);
    g_autofree uint32_t *ids = g_new(uint32_t, count + 1);
    for (uint32_t id = 0; id < count; id++)
        ids[id] = id;
    qsort_r(ids, count, sizeof *ids, compare_ids, sorting);
    for (uint32_t i = 1; i < count; i++)
        ranks[ids[i]] = ranks[ids[i - 1]] + (compare_ids(&ids[i - 1], &ids[i], sorting) != 0);
    return ranks;
}

static void sort_by_counting(Sorting *sorting)
{
    const EventSet *set = sorting->order->set;
    uint32_t *sorted = sorting->order->events.data, event, position = 0;
    g_autofree uint32_t *ranks = rank_ids(sorting), *next = g_new0(uint32_t, sorting->id_count + 1);
    for (EventWalk walk = event_set_walk(set); event_walk_next(&walk, &event);)
        next[ranks[id_of(sorting, position++, event)] + 1]++;
    for (uint32_t rank = 1; rank < sorting->id_count; rank++)
        next[rank] += next[rank - 1];
    position = 0;
    for (EventWalk walk = event_set_walk(set); event_walk_next(&walk, &event);)
        sorted[next[ranks[id_of(sorting, position++, event)]]++] = event;
}

static bool decode_texts(void *context, uint32_t part, unsigned worker, GString *out, GError **error)
{
    const Sorting *sorting = context;
    const EventSet *set = sorting->order->set;
    EventReader *reader = event_readers_get(sorting->readers, worker);
    Items positions = items_of_part(event_set_count(set), PART, part);
    for (uint32_t event = NONE; positions.first < positions.end; positions.first++) {
        event = event != NONE && event_set_has(set, event + 1) ? event + 1
                                                               : event_set_at(set, (uint32_t)positions.first);
        const RawEvent *raw = event_load(reader, event, error);
        if (!raw)
            return false;
        Text text = sorting->order->key == EVENTS_BY_FLAGS ? text_of(raw->flags) : event_text(reader);
        append_text(out, text_take_until(&text, '\0'));
        g_string_append_c(out, '\0');
    }
    return true;
}

/* NONE on failure. */
static uint32_t id_of_text(Sorting *sorting, Text text, GError **error)
{
    uint64_t key = text_hash(text);
    uint32_t id;
    for (; (id = map_get(&sorting->by_hash, key)) != NONE; key = next_key(key))
        if (strcmp(text_of_id(sorting, id), text.start) == 0)
            return id;
    size_t start = (id = sorting->id_count) ? ((const size_t *)sorting->starts.data)[id] : 0,
           end = start + text_length(text) + 1;
    if ((id == MAX_SORTED_TEXTS &&
         !fail_usage(error,
                     "more than ten million different texts cannot be sorted; filter the events first")) ||
        !bulk_reserve(&sorting->texts, end, error) ||
        !bulk_reserve(&sorting->starts, (id + (size_t)2) * sizeof start, error) ||
        !map_put(&sorting->by_hash, key, id, error))
        return NONE;
    memcpy((char *)sorting->texts.data + start, text.start, text_length(text));
    ((size_t *)sorting->starts.data)[++sorting->id_count] = end;
    return id;
}

static bool number_texts(void *context, uint32_t part, Text texts, GError **error)
{
    Sorting *sorting = context;
    for (uint32_t *id = (uint32_t *)sorting->text_ids.data + (size_t)part * PART; !text_is_empty(texts); id++)
        if ((*id = id_of_text(sorting, text_take_until(&texts, '\0'), error)) == NONE)
            return false;
    return true;
}

bool event_order_sort(EventOrder *order, EventReaders *readers, GError **error)
{
    const Trace *trace = readers->trace;
    uint32_t count = event_set_count(order->set);
    if (order->key == EVENTS_BY_TIME || !count)
        return true;
    Sorting sorting = {order, readers, trace,
                       order->key >= EVENTS_BY_FLAGS  ? 0
                       : order->key == EVENTS_BY_CPU  ? COUNT(trace->cpus)
                       : order->key == EVENTS_BY_NAME ? COUNT(trace->event_types)
                                                      : COUNT(trace->threads)};
    bool ok =
        bulk_reserve(&order->events, count * sizeof(uint32_t), error) &&
        (order->key < EVENTS_BY_FLAGS ||
         (bulk_reserve(&sorting.text_ids, count * sizeof(uint32_t), error) &&
          make_in_parts(trace->jobs, part_count(count, PART), decode_texts, number_texts, &sorting, error)));
    map_free(&sorting.by_hash);
    if (ok)
        sort_by_counting(&sorting);
    bulk_free(&sorting.texts);
    bulk_free(&sorting.starts);
    bulk_free(&sorting.text_ids);
    return ok;
}

/* From a position in the set to one in an order of time, and back. */
static uint32_t turned(const EventOrder *order, uint32_t position)
{
    return order->is_descending ? event_set_count(order->set) - 1 - position : position;
}

uint32_t event_order_at(const EventOrder *order, uint32_t position)
{
    return order->key == EVENTS_BY_TIME ? event_set_at(order->set, turned(order, position))
                                        : ((const uint32_t *)order->events.data)[position];
}

uint32_t event_order_position(const EventOrder *order, uint32_t event)
{
    uint32_t count = event_set_count(order->set), position = 0;
    if (!count)
        return NONE;
    uint32_t in_set = MIN(event_set_position(order->set, event), count - 1);
    if (order->key == EVENTS_BY_TIME)
        return turned(order, in_set);
    event = event_set_at(order->set, in_set);
    while (((const uint32_t *)order->events.data)[position] != event)
        position++;
    return position;
}

uint32_t event_order_find(const EventOrder *order, const EventSet *wanted, uint32_t start, bool backwards)
{
    uint32_t count = event_set_count(order->set);
    for (uint32_t steps = 0; steps < count && event_set_count(wanted); steps++) {
        uint32_t position = event_set_step(order->set, start, steps, backwards);
        if (event_set_has(wanted, event_order_at(order, position)))
            return position;
    }
    return NONE;
}
