#include "model/kernel/merge.h"

#include "base/prefetch.h"
#include "model/kernel/tournament.h"

#include <stdatomic.h>

#define MERGED_EVENTS 4096
#define MERGED_BATCHES 12

#define EXHAUSTED INT64_MAX

typedef struct {
    const KernelEvent *next, *end;
    int64_t time_after_next; /* kept here, as the tournament would otherwise wait for it at every step */
    const Batch *batch;
    uint64_t lines_before;
} Stream;

typedef struct {
    Batch batch;
    bool is_last;
    GError *error;
} Merged;

struct Merge {
    const KernelFeed *feed;
    bool must_sort, is_exhausted, has_ended;
    NameCache *name_caches; /* by worker */
    Prefetch *prefetch;
    unsigned spare_worker; /* the one that merge_next decodes as, while it waits for the thread */
    uint64_t lines_before;
    GArray *sorted; /* of Batch. If there is one, each batch is a stream of its own. */

    Stream *streams;
    Tournament tournament;
    Merged merged[MERGED_BATCHES], *current;
    GThread *thread;
    GAsyncQueue *empty, *full;
    atomic_bool is_stopping;
};

static gint compare_times(gconstpointer a, gconstpointer b, gpointer unused)
{
    int64_t first = ((const KernelEvent *)a)->time, second = ((const KernelEvent *)b)->time;
    return (first > second) - (first < second);
}

/* Stable, so that records stay with the events that they follow. */
static void sort_batch(Batch *batch)
{
    int64_t time = UNTIMED;
    for (uint32_t i = 0; i < batch->count && time == UNTIMED; i++)
        time = batch->events[i].time;
    for (uint32_t i = 0; i < batch->count; i++)
        time = batch->events[i].time = batch->events[i].time == UNTIMED ? time : batch->events[i].time;
    g_qsort_with_data(batch->events, (gint)batch->count, sizeof(KernelEvent), compare_times, NULL);
}

static bool decode_batch(void *context, uint32_t stream, uint32_t index, void *slot, unsigned worker,
                         GError **error)
{
    Merge *merge = context;
    batch_reset(slot, memset(&merge->name_caches[worker], 0, sizeof(NameCache)));
    if (!merge->feed->decode(merge->feed->reader, stream, index, slot, worker, error))
        return false;
    if (merge->must_sort)
        sort_batch(slot);
    /* Looking ahead reads two records past the end. */
    Batch *batch = slot;
    batch_reserve(batch, batch->count + 2);
    batch->events[batch->count].time = batch->events[batch->count + 1].time = EXHAUSTED;
    return true;
}

static void clear_batch(void *slot)
{
    batch_clear(slot);
}

static Batch *next_decoded(Merge *merge, uint32_t stream, uint64_t *lines_before, GError **error)
{
    Batch *batch = prefetch_next(merge->prefetch, stream, error);
    for (Problem problem = 0; batch && problem < PROBLEM_COUNT; problem++)
        batch->problems[problem].place += *lines_before;
    *lines_before += batch ? batch->lines : 0;
    return batch;
}

static bool collect_sorted_batches(Merge *merge, GError **error)
{
    merge->sorted = g_array_new(false, false, sizeof(Batch));
    g_array_set_clear_func(merge->sorted, clear_batch);
    for (uint32_t stream = 0; stream < merge->feed->stream_count; stream++) {
        uint64_t lines_before = 0;
        for (uint32_t i = 0; i < merge->feed->batch_counts[stream]; i++) {
            Batch *batch = next_decoded(merge, stream, &lines_before, error);
            if (!batch)
                return false;
            g_array_append_val(merge->sorted, *batch);
            *batch = (Batch){};
        }
    }
    return true;
}

static int64_t time_of_next(const Stream *stream)
{
    return stream->next == stream->end ? EXHAUSTED : stream->next->time;
}

/* If the winner's time is too far on for a key, all keys are made anew from the earliest time. */
static void settle_winner(Merge *merge)
{
    Tournament *tournament = &merge->tournament;
    if (!tournament_is_undecided(tournament))
        return;
    int64_t earliest = EXHAUSTED;
    for (uint32_t stream = 0; stream < tournament->leaf_count; stream++)
        earliest = MIN(earliest, time_of_next(&merge->streams[stream]));
    if ((merge->is_exhausted = earliest == EXHAUSTED))
        return;
    tournament->base = earliest - 1;
    for (uint32_t stream = 0; stream < tournament->leaf_count; stream++)
        tournament_replay(*tournament, stream, time_of_next(&merge->streams[stream]));
}

/* Moves the stream on to its next batch that has events, if it needs one, and replays its matches. */
static bool refill(Merge *merge, uint32_t index, Merged *out)
{
    Stream *stream = &merge->streams[index];
    while (stream->next == stream->end) {
        const Batch *batch = !merge->sorted  ? next_decoded(merge, index, &stream->lines_before, &out->error)
                             : stream->batch ? NULL
                                             : &g_array_index(merge->sorted, Batch, index);
        if (!batch)
            break;
        batch_add_problems(&out->batch, batch);
        stream->batch = batch;
        stream->next = batch->events;
        stream->end = batch->events + batch->count;
        stream->time_after_next = batch->events[1].time;
    }
    tournament_replay(merge->tournament, index, time_of_next(stream));
    return !out->error;
}

static bool start_tournament(Merge *merge, Merged *out)
{
    if (merge->must_sort && !collect_sorted_batches(merge, &out->error))
        return false;
    uint32_t count = merge->sorted ? merge->sorted->len : merge->feed->stream_count;
    merge->tournament = tournament_new(count);
    merge->streams = g_new0(Stream, merge->tournament.leaf_count);
    for (uint32_t stream = 0; stream < count; stream++)
        if (!refill(merge, stream, out))
            return false;
    settle_winner(merge);
    return true;
}

/* Takes events until `out` is full, a batch runs out or the winner is undecided. Gives the last stream. */
static uint32_t take_events(const Merge *merge, Batch *out)
{
    Stream *streams = merge->streams;
    const Tournament tournament = merge->tournament;
    KernelEvent *taken = out->events + out->count, *end = out->events + MERGED_EVENTS;
    uint32_t winner;
    for (uint64_t key = tournament.keys[1];;) {
        Stream *stream = &streams[winner = tournament_player(tournament, key)];
        const KernelEvent *event = stream->next;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a stream without events never wins
        int64_t time_later = event[2].time, next_time = stream->time_after_next;
        stream->time_after_next = time_later;
        stream->next = event + 1;
        *taken++ = *event;
        if (G_UNLIKELY(event_has_text(event)))
            taken[-1].value = batch_add_text(out, batch_text(stream->batch, event->value));
        __builtin_prefetch(event + 24);
        if (G_UNLIKELY(event + 1 == stream->end || taken == end ||
                       (key = tournament_replay(tournament, winner, next_time)) >= tournament.far_key))
            break;
    }
    out->count = (uint32_t)(taken - out->events);
    return winner;
}

static void fill(Merge *merge, Merged *out)
{
    batch_reset(&out->batch, NULL);
    batch_reserve(&out->batch, MERGED_EVENTS);
    bool ok = merge->streams || start_tournament(merge, out);
    while (ok && out->batch.count < MERGED_EVENTS && !merge->is_exhausted) {
        ok = refill(merge, take_events(merge, &out->batch), out);
        settle_winner(merge);
    }
    out->is_last = !ok || merge->is_exhausted;
}

static void *keep_filling(void *data)
{
    Merge *merge = data;
    for (bool is_last = false; !is_last;) {
        Merged *out = g_async_queue_pop(merge->empty);
        if (merge->is_stopping)
            break;
        fill(merge, out);
        is_last = out->is_last;
        g_async_queue_push(merge->full, out);
    }
    return NULL;
}

static bool is_in_order_already(const Merge *merge)
{
    return merge->feed->stream_count == 1 && !merge->must_sort;
}

Merge *merge_start(const KernelFeed *feed, bool must_sort, unsigned jobs)
{
    Merge *merge = g_new0(Merge, 1);
    merge->feed = feed;
    merge->must_sort = must_sort;
    merge->name_caches = g_new(NameCache, jobs);
    merge->empty = g_async_queue_new();
    merge->full = g_async_queue_new();
    bool has_thread = jobs > 1 && !is_in_order_already(merge);
    PrefetchPlan plan = {feed->stream_count, feed->batch_counts, sizeof(Batch),
                         decode_batch,       clear_batch,        merge};
    merge->prefetch = prefetch_start(&plan, jobs - has_thread);
    merge->spare_worker = jobs - 1;
    for (unsigned i = 0; i < MERGED_BATCHES; i++)
        g_async_queue_push(merge->empty, &merge->merged[i]);
    if (has_thread)
        merge->thread = g_thread_try_new("weft", keep_filling, merge, NULL);
    return merge;
}

const Batch *merge_next(Merge *merge, GError **error)
{
    if (is_in_order_already(merge))
        return next_decoded(merge, 0, &merge->lines_before, error);
    if (merge->has_ended)
        return NULL;
    if (merge->thread) {
        if (merge->current)
            g_async_queue_push(merge->empty, merge->current);
        while (!(merge->current = g_async_queue_try_pop(merge->full)) &&
               prefetch_help(merge->prefetch, merge->spare_worker))
            continue;
        merge->current = merge->current ? merge->current : g_async_queue_pop(merge->full);
    } else {
        fill(merge, merge->current = merge->merged);
    }
    merge->has_ended = merge->current->is_last;
    if (!merge->current->error)
        return &merge->current->batch;
    g_propagate_error(error, g_steal_pointer(&merge->current->error));
    return NULL;
}

void merge_free(Merge *merge)
{
    if (merge->thread) {
        merge->is_stopping = true;
        g_async_queue_push(merge->empty, merge->merged);
        g_thread_join(merge->thread);
    }
    prefetch_free(merge->prefetch);
    for (unsigned i = 0; i < MERGED_BATCHES; i++) {
        batch_clear(&merge->merged[i].batch);
        g_clear_error(&merge->merged[i].error);
    }
    g_clear_pointer(&merge->sorted, g_array_unref);
    g_async_queue_unref(merge->empty);
    g_async_queue_unref(merge->full);
    g_free(merge->name_caches);
    g_free(merge->streams);
    g_free(merge->tournament.keys);
    g_free(merge);
}
