#include "analysis/durations.h"

#define MOST_CASES 10000U
#define DECADES 18
#define STEPS 6
#define BUCKETS (1 + DECADES * STEPS)

typedef struct {
    int64_t edges[BUCKETS + 1], counts[BUCKETS], totals[BUCKETS];
} Histogram;

static void visit_cases(const DurationQuery *query, CaseVisitor visit, void *context)
{
    (query->of == OF_DELAYS ? visit_delays : visit_slice_durations)(query, visit, context);
}

static void count_case(void *context, Case found)
{
    Histogram *histogram = context;
    uint32_t bucket = lower_bound_i64(histogram->edges, (Rows){1, BUCKETS}, found.duration + 1) - 1;
    histogram->counts[bucket]++;
    histogram->totals[bucket] += found.duration;
}

Result *durations_histogram(const DurationQuery *query)
{
    static const ResultColumn columns[] = {{"least_ns", UNIT_DURATION},
                                           {"bound_ns", UNIT_DURATION},
                                           {"count", UNIT_COUNT},
                                           {"total_ns", UNIT_DURATION},
                                           {}};
    static const int tenths[STEPS] = {10, 15, 20, 30, 50, 70};
    Histogram histogram = {.edges[BUCKETS] = MAX_TIME};
    for (int64_t i = 0, power = 1; i < BUCKETS - 1; power *= ++i % STEPS ? 1 : 10)
        histogram.edges[i + 1] = (tenths[i % STEPS] * power + 9) / 10;
    visit_cases(query, count_case, &histogram);
    Result *result = result_new(columns);
    unsigned end = BUCKETS;
    while (end && !histogram.counts[end - 1])
        end--;
    for (unsigned i = 0; i < end; i++) {
        /* The empty buckets between instants and the shortest that last would fill the picture. */
        bool is_begun = result->row_count > (histogram.counts[0] > 0);
        if (histogram.counts[i] || (is_begun && histogram.edges[i] < histogram.edges[i + 1]))
            result_add(result, integer_cell(histogram.edges[i]), integer_cell(histogram.edges[i + 1]),
                       integer_cell(histogram.counts[i]), integer_cell(histogram.totals[i]));
    }
    return result;
}

typedef struct {
    int64_t least, bound, shortest_kept;
    size_t count;
    GArray *cases;
} Collection;

static gint compare_cases(gconstpointer a, gconstpointer b)
{
    const Case *first = a, *second = b;
    return (first->duration < second->duration) - (first->duration > second->duration);
}

static void keep_longest(Collection *collection)
{
    g_array_sort(collection->cases, compare_cases);
    if (collection->cases->len <= MOST_CASES)
        return;
    g_array_set_size(collection->cases, MOST_CASES);
    collection->shortest_kept = g_array_index(collection->cases, Case, MOST_CASES - 1).duration;
}

static void collect_case(void *context, Case found)
{
    Collection *collection = context;
    if (found.duration < collection->least || found.duration >= collection->bound)
        return;
    collection->count++;
    if (found.duration > collection->shortest_kept &&
        g_array_append_val(collection->cases, found)->len == 2 * MOST_CASES)
        keep_longest(collection);
}

static uint32_t thread_of_slice(const Trace *trace, uint32_t slice)
{
    uint32_t track = trace->lanes.track[lane_of_slice(trace, slice)];
    return trace->tracks.scope[track] == SCOPE_THREAD ? trace->tracks.owner[track] : NONE;
}

Result *durations_cases(const DurationQuery *query, int64_t least, int64_t bound)
{
    static const ResultColumn columns[] = {{"start_ns", UNIT_TIME},
                                           {"duration_ns", UNIT_DURATION},
                                           {"name", UNIT_TEXT},
                                           {"thread", UNIT_TEXT},
                                           {"tid", UNIT_ID},
                                           {"utid", UNIT_ID, true},
                                           {"slice_id", UNIT_ID, true},
                                           {}};
    const Trace *trace = query->trace;
    g_autoptr(GArray) cases = g_array_new(false, false, sizeof(Case));
    Collection collection = {least, bound, -1, .cases = cases};
    visit_cases(query, collect_case, &collection);
    keep_longest(&collection);
    Result *result = result_new(columns);
    bool is_slice = query->of != OF_DELAYS;
    for (guint i = 0; i < cases->len; i++) {
        const Case *found = &g_array_index(cases, Case, i);
        uint32_t thread = is_slice ? thread_of_slice(trace, found->id) : found->id;
        int64_t tid = thread == NONE ? FIRST_MADE_UP_ID : trace->threads.tid[thread];
        result_add(result, integer_cell(found->time), integer_cell(found->duration),
                   text_cell(is_slice ? slice_name(trace, found->id) : NULL),
                   text_cell(thread == NONE ? NULL : thread_name(trace, thread)),
                   integer_cell_if(!id_is_made_up(tid), tid), integer_cell_if(thread != NONE, thread),
                   integer_cell_if(is_slice, found->id));
    }
    if (collection.count > cases->len)
        result->note = "these are the 10,000 longest; a range has the others";
    return result;
}
