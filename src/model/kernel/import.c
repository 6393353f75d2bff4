/* Batches are decoded on every core. One thread merges them by time and applies them, since what an event
 * means depends on all before it. */
#include "model/kernel/import.h"

#include "base/parallel.h"
#include "base/prefetch.h"
#include "model/kernel/kernel.h"

/* Merging and applying take turns at this many events, each in a loop that predicts well. */
#define MERGE_RUN 512

#define EXHAUSTED INT64_MAX

typedef struct {
    const KernelEvent *next, *end;
    Batch *batch;
    uint64_t lines_before;
} Stream;

typedef struct {
    Builder *builder;
    const KernelFeed *feed;
    NameCache *name_caches; /* by worker */
    Prefetch *prefetch;
    GArray *sorted; /* of Batch. If there is one, each batch is a stream of its own. */

    uint32_t stream_count, leaf_count;
    Stream *streams;
    /* A tournament: node n plays 2n against 2n + 1, and the leaves start at leaf_count. */
    int64_t *times;
    uint32_t *winners;
} Merge;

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

static bool make_batch(void *context, uint32_t stream, uint32_t index, void *slot, unsigned worker,
                       GError **error)
{
    Merge *merge = context;
    batch_reset(slot, &merge->name_caches[worker]);
    if (!merge->feed->decode(merge->feed->reader, stream, index, slot, worker, error))
        return false;
    if (merge->builder->must_sort)
        sort_batch(slot);
    return true;
}

static void clear_batch(void *slot)
{
    batch_clear(slot);
}

/* Takes a batch's types and problems into the trace. */
static void admit(Merge *merge, Batch *batch, uint64_t *lines_before)
{
    for (guint i = 0; i < batch->types->len; i++) {
        BatchType *type = &g_array_index(batch->types, BatchType, i);
        type->trace_type =
            builder_event_type(merge->builder, batch_text(batch, type->name), batch_text(batch, type->system),
                               batch_text(batch, type->buffer), type->native_id);
    }
    for (Problem problem = 0; problem < PROBLEM_COUNT; problem++)
        if (batch->problems[problem].count)
            builder_problem_at(merge->builder, problem, batch->problems[problem].count,
                               merge->feed->place_unit, *lines_before + batch->problems[problem].place);
    *lines_before += batch->lines;
}

static bool collect_sorted_batches(Merge *merge, GError **error)
{
    merge->sorted = g_array_new(false, false, sizeof(Batch));
    g_array_set_clear_func(merge->sorted, clear_batch);
    for (uint32_t stream = 0; stream < merge->feed->stream_count; stream++) {
        uint64_t lines_before = 0;
        for (uint32_t i = 0; i < merge->feed->batch_counts[stream]; i++) {
            Batch *batch = prefetch_next(merge->prefetch, stream, error);
            if (!batch)
                return false;
            admit(merge, batch, &lines_before);
            g_array_append_val(merge->sorted, *batch);
            *batch = (Batch){0};
        }
    }
    builder_problem(merge->builder, PROBLEM_OUT_OF_ORDER, 1);
    return true;
}

/* Moves the stream on to its next batch that has events, if there is one. */
static bool refill(Merge *merge, uint32_t index, GError **error)
{
    Stream *stream = &merge->streams[index];
    g_autoptr(GError) failure = NULL;
    while (stream->next == stream->end) {
        Batch *batch;
        if (merge->sorted)
            batch = stream->batch ? NULL : &g_array_index(merge->sorted, Batch, index);
        else if ((batch = prefetch_next(merge->prefetch, index, &failure)))
            admit(merge, batch, &stream->lines_before);
        if (!batch)
            break;
        stream->batch = batch;
        stream->next = batch->events;
        stream->end = batch->count ? batch->events + batch->count : batch->events;
    }
    if (!failure)
        return builder_check(merge->builder, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Replays the matches of one stream, and gives the overall winner. Of equal times the lower stream wins. */
static inline uint32_t replay(int64_t *restrict times, uint32_t *restrict winners, uint32_t leaf_count,
                              uint32_t stream, int64_t time)
{
    for (uint32_t node = leaf_count + stream; node > 1; node /= 2) {
        times[node] = time;
        winners[node] = stream;
        int64_t rival = times[node ^ 1];
        stream ^= (stream ^ winners[node ^ 1]) & -(uint32_t)(rival - (node & 1) < time);
        time = MIN(time, rival);
    }
    times[1] = time;
    return winners[1] = stream;
}

static void replay_stream(Merge *merge, uint32_t index)
{
    const Stream *stream = &merge->streams[index];
    replay(merge->times, merge->winners, merge->leaf_count, index,
           stream->next == stream->end ? EXHAUSTED : stream->next->time);
}

/* Takes events until the run is full or a batch runs out; the winner is then that batch's stream. */
static uint32_t take_run(Merge *merge, MergedEvent *run)
{
    Stream *streams = merge->streams;
    uint32_t count = 0, winner = merge->winners[1];
    while (count < MERGE_RUN) {
        Stream *stream = &streams[winner];
        const KernelEvent *event = stream->next++;
        run[count++] = (MergedEvent){event, stream->batch};
        if (G_UNLIKELY(stream->next == stream->end))
            break;
        __builtin_prefetch(event + 24);
        winner = replay(merge->times, merge->winners, merge->leaf_count, winner, event[1].time);
    }
    return count;
}

static bool merge_and_apply(Merge *merge, Kernel *kernel, GError **error)
{
    merge->stream_count = merge->sorted ? merge->sorted->len : merge->feed->stream_count;
    merge->leaf_count = merge->stream_count > 1 ? 1U << g_bit_storage(merge->stream_count - 1) : 1;
    merge->streams = g_new0(Stream, merge->leaf_count);
    merge->times = g_new(int64_t, 2 * (size_t)merge->leaf_count);
    merge->winners = g_new0(uint32_t, 2 * (size_t)merge->leaf_count);
    for (uint32_t node = 0; node < 2 * merge->leaf_count; node++)
        merge->times[node] = EXHAUSTED;
    for (uint32_t stream = 0; stream < merge->stream_count; stream++) {
        if (!refill(merge, stream, error))
            return false;
        replay_stream(merge, stream);
    }
    while (merge->times[1] != EXHAUSTED) {
        MergedEvent run[MERGE_RUN];
        if (!kernel_apply(kernel, run, take_run(merge, run))) {
            merge->builder->found_disorder = true;
            return fail(error, "events are out of order");
        }
        uint32_t winner = merge->winners[1];
        if (!refill(merge, winner, error))
            return false;
        replay_stream(merge, winner);
    }
    return true;
}

bool kernel_import(Builder *builder, const KernelFeed *feed, GError **error)
{
    unsigned jobs = builder->trace->jobs;
    g_autofree NameCache *name_caches = g_new(NameCache, jobs);
    Merge merge = {.builder = builder, .feed = feed, .name_caches = name_caches};
    PrefetchPlan plan = {feed->stream_count, feed->batch_counts, sizeof(Batch),
                         make_batch,         clear_batch,        &merge};
    merge.prefetch = prefetch_start(&plan, jobs);
    g_autoptr(Kernel) kernel = kernel_new(builder);
    bool ok = (!builder->must_sort || collect_sorted_batches(&merge, error)) &&
              merge_and_apply(&merge, kernel, error);
    prefetch_free(merge.prefetch);
    if (merge.sorted)
        g_array_unref(merge.sorted);
    g_free(merge.streams);
    g_free(merge.times);
    g_free(merge.winners);
    if (ok)
        kernel_finish(kernel, feed->saved_names, feed->lost_events);
    return ok && builder_check(builder, error);
}
