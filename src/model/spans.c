#include "model/spans.h"

#include "model/tree.h"

#define EDGES_AT_ONCE 512
#define EDGES_AHEAD 4
#define LEVELS_AHEAD 3

static const Table *table_of(const Trace *trace, SpanKind kind)
{
    return kind == SPANS_RUNS     ? &trace->runs.table
           : kind == SPANS_STATES ? &trace->states.table
                                  : &trace->slices.table;
}

ALWAYS_INLINE const int64_t *times_of(const Trace *trace, SpanKind kind)
{
    return kind == SPANS_RUNS     ? trace->runs.time
           : kind == SPANS_STATES ? trace->states.time
                                  : trace->slices.time;
}

Rows span_rows(const Trace *trace, SpanKind kind, uint32_t track)
{
    const Starts *starts = kind == SPANS_RUNS     ? &trace->run_starts
                           : kind == SPANS_STATES ? &trace->state_starts
                                                  : &trace->slice_starts;
    return track_rows(starts, track);
}

/* A block's last row needs the row after it, so the table's last row is in no block. */
static uint32_t block_count(const Trace *trace, SpanKind kind)
{
    uint32_t rows = table_of(trace, kind)->count;
    return rows ? (rows - 1) / BLOCK_ROWS : 0;
}

/* The sums of a block are the number of starts, and then the time of each activity that the kind has. */
ALWAYS_INLINE unsigned sum_count(SpanKind kind)
{
    return 1 + (kind == SPANS_STATES ? KNOWN_ACTIVITIES : kind == SPANS_RUNS ? 2 : 1);
}

ALWAYS_INLINE Activity summed_activity(SpanKind kind, unsigned sum)
{
    return kind == SPANS_RUNS && sum == 2 ? ACTIVITY_SLEEPING : sum - 1;
}

ALWAYS_INLINE Activity activity_of(const Trace *trace, SpanKind kind, uint32_t row)
{
    if (kind == SPANS_STATES)
        return state_info[trace->states.state[row]].activity;
    if (kind == SPANS_SLICES)
        return ACTIVITY_RUNNING;
    uint32_t thread = trace->runs.thread[row];
    return (thread == IDLE_THREAD) * ACTIVITY_SLEEPING + (thread == NONE) * ACTIVITY_NONE;
}

ALWAYS_INLINE bool is_start(const Trace *trace, SpanKind kind, uint32_t row)
{
    if (kind == SPANS_RUNS)
        return !(trace->runs.ending[row] & RUN_START_UNSEEN);
    return kind == SPANS_SLICES || trace->states.state[row] == STATE_RUNNING;
}

ALWAYS_INLINE void consider_longest(SpanTotals *totals, uint32_t row, int64_t length)
{
    bool wins =
        (length > totals->longest_time) | ((length == totals->longest_time) & (row < totals->longest));
    totals->longest = wins ? row : totals->longest;
    totals->longest_time = wins ? length : totals->longest_time;
}

ALWAYS_INLINE void add_span(const Trace *trace, SpanKind kind, uint32_t row, int64_t length,
                            SpanTotals *totals)
{
    Activity activity = activity_of(trace, kind, row);
    totals->time[activity] += length;
    if (activity == ACTIVITY_RUNNING)
        consider_longest(totals, row, length);
}

/* Whole spans, none of them the last of the table. It does not branch on the data. */
ALWAYS_INLINE void scan(const Trace *trace, SpanKind kind, Rows rows, SpanTotals *totals)
{
    const int64_t *time = times_of(trace, kind);
    int64_t longest_time = -1, running = 0, idle = 0;
    uint32_t longest = NONE, starts = 0;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        int64_t length = kind == SPANS_SLICES ? trace->slices.duration[row] : time[row + 1] - time[row];
        Activity activity = activity_of(trace, kind, row);
        if (kind == SPANS_STATES)
            totals->time[activity] += length;
        running += length & -(int64_t)(activity == ACTIVITY_RUNNING);
        idle += length & -(int64_t)(activity == ACTIVITY_SLEEPING);
        starts += is_start(trace, kind, row);
        length |= -(int64_t)(activity != ACTIVITY_RUNNING);
        longest ^= (longest ^ row) & -(uint32_t)(length > longest_time);
        longest_time = MAX(longest_time, length);
    }
    /* With so few activities, sums in registers are quicker. */
    if (kind != SPANS_STATES) {
        totals->time[ACTIVITY_RUNNING] += running;
        totals->time[ACTIVITY_SLEEPING] += idle;
    }
    totals->starts += starts;
    consider_longest(totals, longest, longest_time);
}

typedef struct {
    const LongestTree *tree;
    SpanTotals *totals;
} TreeQuery;

static void visit_node(void *context, uint32_t node)
{
    TreeQuery *query = context;
    consider_longest(query->totals, query->tree->row[node], query->tree->length[node]);
}

ALWAYS_INLINE void add_whole_spans(const Trace *trace, SpanKind kind, Rows rows, SpanTotals *totals)
{
    Rows blocks = whole_blocks(rows);
    if (blocks.first >= blocks.end) {
        scan(trace, kind, rows, totals);
        return;
    }
    scan(trace, kind, (Rows){rows.first, blocks.first * BLOCK_ROWS}, totals);
    scan(trace, kind, (Rows){blocks.end * BLOCK_ROWS, rows.end}, totals);
    const SpanSummary *summary = &trace->span_summaries[kind];
    const uint64_t *before = summary->sums.value + (size_t)blocks.first * sum_count(kind);
    const uint64_t *after = summary->sums.value + (size_t)blocks.end * sum_count(kind);
    totals->starts += (uint32_t)(after[0] - before[0]);
    for (unsigned sum = 1; sum < sum_count(kind); sum++)
        totals->time[summed_activity(kind, sum)] += (int64_t)(after[sum] - before[sum]);
    tree_visit(block_count(trace, kind), blocks, visit_node, &(TreeQuery){&summary->longest, totals});
}

/* `begun` is the rows of the track that begin in from..to. */
ALWAYS_INLINE void total_range(const Trace *trace, SpanKind kind, Rows track, Rows begun, int64_t from,
                               int64_t to, SpanTotals *totals)
{
    *totals = (SpanTotals){.longest = NONE, .longest_time = -1};
    if (begun.first > track.first) {
        int64_t end = MIN(span_end(trace, kind, track, begun.first - 1), to);
        if (end > from)
            add_span(trace, kind, begun.first - 1, end - from, totals);
    }
    if (begun.first >= begun.end)
        return;
    uint32_t last = begun.end - 1;
    add_whole_spans(trace, kind, (Rows){begun.first, last}, totals);
    add_span(trace, kind, last, MIN(span_end(trace, kind, track, last), to) - times_of(trace, kind)[last],
             totals);
    totals->starts += is_start(trace, kind, last);
}

/* Starts to fetch what a range reads at its edge, which lies before `row`. In a long track none of it is in
 * the cache. */
ALWAYS_INLINE void expect_edge(const Trace *trace, SpanKind kind, uint32_t row)
{
    const SpanSummary *summary = &trace->span_summaries[kind];
    uint32_t block = row / BLOCK_ROWS, first = block * BLOCK_ROWS, blocks = block_count(trace, kind);
    if (block >= blocks)
        return;
    for (uint32_t line = 0; line <= BLOCK_ROWS; line += 8) {
        __builtin_prefetch(times_of(trace, kind) + first + line);
        if (kind == SPANS_SLICES)
            __builtin_prefetch(trace->slices.duration + first + line);
    }
    if (kind == SPANS_RUNS) {
        __builtin_prefetch(trace->runs.thread + first);
        __builtin_prefetch(trace->runs.thread + first + BLOCK_ROWS / 2);
        __builtin_prefetch(trace->runs.ending + first);
    } else if (kind == SPANS_STATES) {
        __builtin_prefetch(trace->states.state + first);
    }
    __builtin_prefetch(summary->sums.value + (size_t)block * sum_count(kind));
    __builtin_prefetch(summary->sums.value + ((size_t)block + 2) * sum_count(kind) - 1);
    for (uint32_t level = 0, up = 0; up < LEVELS_AHEAD && block < blocks;
         up++, level += blocks, blocks /= TREE_FANOUT, block /= TREE_FANOUT) {
        __builtin_prefetch(summary->longest.length + level + block);
        __builtin_prefetch(summary->longest.row + level + block);
    }
}

ALWAYS_INLINE void total_ranges(const Trace *trace, SpanKind kind, uint32_t track, const int64_t *edges,
                                uint32_t count, SpanTotals *totals)
{
    Rows rows = span_rows(trace, kind, track);
    uint32_t found[EDGES_AT_ONCE + 1];
    for (uint32_t done = 0; done < count; done += EDGES_AT_ONCE, edges += EDGES_AT_ONCE) {
        uint32_t size = MIN(EDGES_AT_ONCE, count - done);
        find_times(times_of(trace, kind), rows, edges, size + 1, found);
        for (uint32_t i = 0; i < size; i++) {
            if (i + EDGES_AHEAD <= size && found[i + EDGES_AHEAD] - found[i + EDGES_AHEAD - 1] > BLOCK_ROWS)
                expect_edge(trace, kind, found[i + EDGES_AHEAD]);
            total_range(trace, kind, rows, (Rows){found[i], found[i + 1]}, edges[i], edges[i + 1], totals++);
            /* The caller will ask whose it was. */
            if (kind != SPANS_SLICES && totals[-1].longest != NONE)
                __builtin_prefetch((kind == SPANS_RUNS ? trace->runs.thread : trace->states.detail) +
                                   totals[-1].longest);
        }
    }
}

void span_totals_between(const Trace *trace, SpanKind kind, uint32_t track, const int64_t *edges,
                         uint32_t count, SpanTotals *totals)
{
    if (kind == SPANS_RUNS)
        total_ranges(trace, SPANS_RUNS, track, edges, count, totals);
    else if (kind == SPANS_STATES)
        total_ranges(trace, SPANS_STATES, track, edges, count, totals);
    else
        total_ranges(trace, SPANS_SLICES, track, edges, count, totals);
}

SpanTotals span_totals(const Trace *trace, SpanKind kind, uint32_t track, int64_t from, int64_t to)
{
    SpanTotals totals;
    span_totals_between(trace, kind, track, (const int64_t[]){from, MAX(from, to)}, 1, &totals);
    return totals;
}

Rows spans_overlapping(const Trace *trace, SpanKind kind, uint32_t track, int64_t from, int64_t to)
{
    Rows rows = span_rows(trace, kind, track);
    const int64_t *time = times_of(trace, kind);
    uint32_t first = lower_bound_i64(time, rows, from);
    uint32_t end = lower_bound_near(time, (Rows){first, rows.end}, to);
    if (from < to && first > rows.first && span_end(trace, kind, rows, first - 1) > from)
        first--;
    return (Rows){first, end};
}

uint32_t blocked_reason_of(const Trace *trace, uint32_t thread, uint32_t row)
{
    const States *states = &trace->states;
    Rows reasons = track_rows(&trace->blocked_reason_starts, thread),
         rows = span_rows(trace, SPANS_STATES, thread);
    if (state_info[states->state[row]].activity != ACTIVITY_BLOCKED && states->state[row] != STATE_SLEEPING)
        return NONE;
    /* It is told at some time from the blocking until the thread runs again. */
    uint32_t reason = lower_bound_i64(trace->blocked_reasons.time, reasons, states->time[row]);
    uint32_t last_wait = row + (row + 1 < rows.end && state_is_woken(states->state[row + 1]));
    return reason < reasons.end &&
                   trace->blocked_reasons.time[reason] <= span_end(trace, SPANS_STATES, rows, last_wait)
               ? reason
               : NONE;
}

bool span_summary_allocate(Trace *trace, SpanKind kind, GError **error)
{
    SpanSummary *summary = &trace->span_summaries[kind];
    uint32_t blocks = block_count(trace, kind);
    return table_allocate(&summary->sums.table, ((uint64_t)blocks + 1) * sum_count(kind), error) &&
           table_allocate(&summary->longest.table, tree_size(blocks), error);
}

ALWAYS_INLINE void fill_blocks(Trace *trace, SpanKind kind, Rows blocks)
{
    SpanSummary *summary = &trace->span_summaries[kind];
    for (uint32_t block = blocks.first; block < blocks.end; block++) {
        SpanTotals totals = {.longest = NONE, .longest_time = -1};
        scan(trace, kind, (Rows){block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS}, &totals);
        uint64_t *sums = summary->sums.value + ((size_t)block + 1) * sum_count(kind);
        sums[0] = totals.starts;
        for (unsigned sum = 1; sum < sum_count(kind); sum++)
            sums[sum] = (uint64_t)totals.time[summed_activity(kind, sum)];
        summary->longest.length[block] = totals.longest_time;
        summary->longest.row[block] = totals.longest;
    }
}

void span_summary_fill(Trace *trace, SpanKind kind, unsigned part, unsigned parts)
{
    uint64_t count = block_count(trace, kind);
    Rows blocks = {(uint32_t)(count * part / parts), (uint32_t)(count * (part + 1) / parts)};
    if (kind == SPANS_RUNS)
        fill_blocks(trace, SPANS_RUNS, blocks);
    else if (kind == SPANS_STATES)
        fill_blocks(trace, SPANS_STATES, blocks);
    else
        fill_blocks(trace, SPANS_SLICES, blocks);
}

static void fill_node(void *context, uint32_t node, uint32_t first_child)
{
    LongestTree *tree = context;
    uint32_t best = first_child;
    for (uint32_t child = first_child + 1; child < first_child + TREE_FANOUT; child++)
        best = tree->length[child] > tree->length[best] ? child : best;
    tree->length[node] = tree->length[best];
    tree->row[node] = tree->row[best];
}

void span_summary_complete(Trace *trace, SpanKind kind)
{
    SpanSummary *summary = &trace->span_summaries[kind];
    /* Blocks that straddle tracks add nonsense, but it wraps, and cancels in every difference taken. */
    for (size_t i = sum_count(kind); i < COUNT(summary->sums); i++)
        summary->sums.value[i] += summary->sums.value[i - sum_count(kind)];
    tree_fill(block_count(trace, kind), fill_node, &summary->longest);
}

bool span_summary_is_sound(const Trace *trace, SpanKind kind)
{
    const SpanSummary *summary = &trace->span_summaries[kind];
    uint32_t blocks = block_count(trace, kind), rows = table_of(trace, kind)->count;
    bool sound = COUNT(summary->sums) == ((uint64_t)blocks + 1) * sum_count(kind) &&
                 COUNT(summary->longest) == tree_size(blocks);
    for (uint32_t node = 0; node < COUNT(summary->longest); node++)
        sound &= summary->longest.row[node] + 1 <= rows;
    return sound;
}
