#include "analysis/event_order.h"

#include "base/parallel.h"

#include <stdlib.h>

/* Events for each task that decodes. */
#define PART 8192

static uint32_t id_count(const Trace *trace, EventKey key)
{
    return key == EVENTS_BY_CPU    ? COUNT(trace->cpus)
           : key == EVENTS_BY_NAME ? COUNT(trace->event_types)
                                   : COUNT(trace->threads);
}

static inline uint32_t id_of(const Events *events, EventKey key, uint32_t event)
{
    return key == EVENTS_BY_CPU    ? events->cpu[event]
           : key == EVENTS_BY_NAME ? events->type[event]
                                   : events->thread[event];
}

typedef struct {
    const Trace *trace;
    EventKey key;
    bool is_descending;
} Ranking;

static int compare_ids(const void *a, const void *b, void *data)
{
    const Ranking *ranking = data;
    const Trace *trace = ranking->trace;
    uint32_t first = *(const uint32_t *)(ranking->is_descending ? b : a),
             second = *(const uint32_t *)(ranking->is_descending ? a : b);
    if (ranking->key == EVENTS_BY_THREAD)
        return strcmp(thread_name(trace, first), thread_name(trace, second));
    if (ranking->key == EVENTS_BY_NAME)
        return strcmp(trace_string(trace, trace->event_types.name[first]),
                      trace_string(trace, trace->event_types.name[second]));
    int64_t one = ranking->key == EVENTS_BY_TID ? trace->threads.tid[first] : first,
            other = ranking->key == EVENTS_BY_TID ? trace->threads.tid[second] : second;
    return (one > other) - (one < other);
}

/* By id; equal ones share a rank. To be freed. */
static uint32_t *rank_ids(Ranking ranking)
{
    uint32_t count = id_count(ranking.trace, ranking.key), *ranks = g_new0(uint32_t, count + 1);
    g_autofree uint32_t *ids = g_new(uint32_t, count + 1);
    for (uint32_t id = 0; id < count; id++)
        ids[id] = id;
    qsort_r(ids, count, sizeof *ids, compare_ids, &ranking);
    for (uint32_t i = 1; i < count; i++)
        ranks[ids[i]] = ranks[ids[i - 1]] + (compare_ids(&ids[i - 1], &ids[i], &ranking) != 0);
    return ranks;
}

static void sort_by_counting(const EventOrder *order, const Trace *trace)
{
    uint32_t count = id_count(trace, order->key), *sorted = order->events.data, event;
    g_autofree uint32_t *ranks = rank_ids((Ranking){trace, order->key, order->is_descending}),
                        *next = g_new0(uint32_t, count + 1);
    for (EventWalk walk = event_set_walk(order->set); event_walk_next(&walk, &event);)
        next[ranks[id_of(&trace->events, order->key, event)] + 1]++;
    for (uint32_t rank = 1; rank < count; rank++)
        next[rank] += next[rank - 1];
    for (EventWalk walk = event_set_walk(order->set); event_walk_next(&walk, &event);)
        sorted[next[ranks[id_of(&trace->events, order->key, event)]]++] = event;
}

typedef struct {
    const char *text;
    uint32_t event;
} Decoded;

typedef struct {
    const EventOrder *order;
    EventReaders *readers;
    Decoded *items; /* by position in the set */
    Bulk *texts;    /* by part */
} Decoding;

static bool decode_part(void *context, size_t part, unsigned worker, GError **error)
{
    const Decoding *job = context;
    EventReader *reader = event_readers_get(job->readers, worker);
    uint32_t first = (uint32_t)part * PART, end = MIN(first + PART, event_set_count(job->order->set));
    Bulk *texts = &job->texts[part];
    size_t size = 0;
    for (uint32_t position = first; position < end; position++) {
        uint32_t event = job->items[position].event = event_set_at(job->order->set, position);
        const RawEvent *raw = event_load(reader, event, error);
        if (!raw)
            return false;
        Text text = job->order->key == EVENTS_BY_FLAGS ? text_of(raw->flags) : event_text(reader);
        size_t length = text_is_empty(text) ? 0 : strnlen(text.start, text_length(text));
        if (!bulk_reserve(texts, size + length + 1, error))
            return false;
        if (length)
            memcpy((char *)texts->data + size, text.start, length);
        size += length + 1;
    }
    /* Only now do they stay where they are. */
    for (const char *text = texts->data; first < end; text += strlen(text) + 1)
        job->items[first++].text = text;
    return true;
}

static int compare_texts(const void *a, const void *b, void *is_descending)
{
    const Decoded *first = a, *second = b;
    int sign = *(bool *)is_descending ? strcmp(second->text, first->text) : strcmp(first->text, second->text);
    return sign ? sign : first->event < second->event ? -1 : 1;
}

static bool sort_by_text(EventOrder *order, EventReaders *readers, GError **error)
{
    uint32_t count = event_set_count(order->set), parts = (count + PART - 1) / PART;
    g_autofree Decoded *items = g_new(Decoded, count);
    g_autofree Bulk *texts = g_new0(Bulk, parts);
    bool ok = parallel_for(readers->trace->jobs, parts, decode_part,
                           &(Decoding){order, readers, items, texts}, error);
    if (ok)
        qsort_r(items, count, sizeof *items, compare_texts, &order->is_descending);
    for (uint32_t position = 0; ok && position < count; position++)
        ((uint32_t *)order->events.data)[position] = items[position].event;
    for (uint32_t part = 0; part < parts; part++)
        bulk_free(&texts[part]);
    return ok;
}

bool event_order_sort(EventOrder *order, EventReaders *readers, GError **error)
{
    uint32_t count = event_set_count(order->set);
    bool decodes = order->key >= EVENTS_BY_FLAGS;
    if (order->key == EVENTS_BY_TIME || !count)
        return true;
    if (decodes && count > MAX_DECODED_FOR_SORTING)
        return fail_usage(error,
                          "at most a million events can be sorted by their flags or info; filter them first");
    if (!bulk_reserve(&order->events, count * sizeof(uint32_t), error))
        return false;
    if (decodes)
        return sort_by_text(order, readers, error);
    sort_by_counting(order, readers->trace);
    return true;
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
