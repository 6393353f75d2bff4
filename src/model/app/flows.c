/* From flow points to arrows. Points are dealt into buckets by their keys, a few to each, and the buckets are
 * sorted and joined on every core. */
#include "base/parallel.h"
#include "model/app/marks.h"

#include <stdatomic.h>

#define PARTS 16
#define FEW_POINTS 8
#define POINTS_AHEAD 12

typedef struct {
    const FlowPoints *points;
    uint32_t bucket_count;
    uint32_t *bucket_ends, *dealt;
    uint32_t *sources; /* by point: the slice that its arrow comes from, plus one; or 0 */
    atomic_uint unmatched;
} Linking;

static inline uint32_t bucket_of(const Linking *linking, uint32_t point)
{
    return (uint32_t)((spread_bits(linking->points->key[point]) >> 32) * linking->bucket_count >> 32);
}

static inline gint compare_points(gconstpointer a, gconstpointer b, gpointer data)
{
    const FlowPoints *points = data;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    if (points->key[first] != points->key[second])
        return points->key[first] < points->key[second] ? -1 : 1;
    if (points->time[first] != points->time[second])
        return points->time[first] < points->time[second] ? -1 : 1;
    return points->order[first] < points->order[second] ? -1 : 1;
}

static void sort_bucket(const FlowPoints *points, uint32_t *bucket, uint32_t count)
{
    if (count > FEW_POINTS)
        g_qsort_with_data(bucket, (gint)count, sizeof *bucket, compare_points, (void *)points);
    for (uint32_t i = 1; i < count && count <= FEW_POINTS; i++) {
        uint32_t point = bucket[i], at = i;
        for (; at && compare_points(&point, &bucket[at - 1], (void *)points) < 0; at--)
            bucket[at] = bucket[at - 1];
        bucket[at] = point;
    }
}

/* The points of one key. Gives how many ends got no arrow. */
static uint32_t link_chain(Linking *linking, const uint32_t *chain, uint32_t count)
{
    const FlowPoints *points = linking->points;
    /* Where two clocks differ, as a GPU's and its host's do, an end may seem to come before its start. */
    bool is_reversed = count == 2 && points->role[chain[0]] == FLOW_END && points->role[chain[1]] != FLOW_END;
    uint32_t unmatched = 0, source = NONE;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t point = chain[i ^ is_reversed], slice = points->slice[point];
        FlowRole role = points->role[point];
        if (role != FLOW_START && source != NONE && slice != NONE)
            linking->sources[point] = points->slice[source] + 1;
        unmatched += role == FLOW_END && !linking->sources[point];
        if (role == FLOW_START || (role == FLOW_STEP && slice != NONE))
            source = point;
        else if (role == FLOW_END && source != NONE && points->role[source] == FLOW_STEP)
            source = NONE;
    }
    return unmatched;
}

static inline void expect_point(const Linking *linking, uint32_t point)
{
    __builtin_prefetch(&linking->points->key[point]);
    __builtin_prefetch(&linking->points->time[point]);
    __builtin_prefetch(&linking->points->slice[point]);
    __builtin_prefetch(&linking->points->role[point]);
}

static bool link_part(void *context, size_t part, unsigned worker, GError **error)
{
    Linking *linking = context;
    const uint64_t *keys = linking->points->key;
    uint32_t unmatched = 0, *dealt = linking->dealt;
    size_t end_bucket = linking->bucket_count * (part + 1) / PARTS;
    uint32_t last = end_bucket ? linking->bucket_ends[end_bucket - 1] : 0;
    for (size_t bucket = linking->bucket_count * part / PARTS; bucket < end_bucket; bucket++) {
        Rows rows = {bucket ? linking->bucket_ends[bucket - 1] : 0, linking->bucket_ends[bucket]};
        for (uint32_t ahead = rows.first + POINTS_AHEAD; ahead < MIN(rows.end + POINTS_AHEAD, last); ahead++)
            expect_point(linking, dealt[ahead]);
        sort_bucket(linking->points, dealt + rows.first, rows.end - rows.first);
        for (uint32_t end; rows.first < rows.end; rows.first = end) {
            for (end = rows.first + 1; end < rows.end && keys[dealt[end]] == keys[dealt[rows.first]];)
                end++;
            unmatched += link_chain(linking, dealt + rows.first, end - rows.first);
        }
    }
    linking->unmatched += unmatched;
    return true;
}

static void deal(Linking *linking, uint32_t count)
{
    uint32_t *next = linking->bucket_ends;
    for (uint32_t point = 0; point < count; point++)
        next[bucket_of(linking, point)]++;
    for (uint32_t bucket = 0, start = 0; bucket < linking->bucket_count; bucket++) {
        start += next[bucket];
        next[bucket] = start - next[bucket];
    }
    for (uint32_t point = 0; point < count; point++)
        linking->dealt[next[bucket_of(linking, point)]++] = point;
}

bool flows_link(App *app, GError **error)
{
    Builder *builder = app->builder;
    Flows *flows = &builder->trace->flows;
    uint32_t count = COUNT(app->points), buckets = count / 3 + 1;
    g_auto(Bulk) storage = {};
    if (!count || !bulk_reserve(&storage, (2 * (size_t)count + buckets) * sizeof(uint32_t), error))
        return !count;
    uint32_t *ends = storage.data;
    Linking linking = {&app->points, buckets, ends, ends + buckets, ends + buckets + count};
    deal(&linking, count);
    parallel_for(builder->trace->jobs, PARTS, link_part, &linking, NULL);
    for (uint32_t point = 0; point < count; point++) {
        if (!linking.sources[point])
            continue;
        uint32_t flow = builder_add_row(builder, &flows->table);
        flows->from[flow] = linking.sources[point] - 1;
        flows->to[flow] = app->points.slice[point];
    }
    builder_problem(builder, PROBLEM_UNMATCHED_FLOWS, linking.unmatched);
    return true;
}
