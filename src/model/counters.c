#include "model/counters.h"

#include "model/tree.h"

#include <math.h>

#define NO_VALUES ((Extremes){INFINITY, -INFINITY})
/* Half of a double's digits. */
#define MOST_CANCELLED 0x1p26

/* A NaN compares false, and so changes nothing. */
static void widen(Extremes *extremes, double minimum, double maximum)
{
    extremes->minimum = minimum < extremes->minimum ? minimum : extremes->minimum;
    extremes->maximum = maximum > extremes->maximum ? maximum : extremes->maximum;
}

typedef struct {
    const Trace *trace;
    Rows rows;
    bool has_readings;
} Track;

static inline Track track_at(const Trace *trace, uint32_t track)
{
    return (Track){trace, track_rows(&trace->counter_starts, track),
                   track_has_readings(trace->tracks.type[track])};
}

static inline double level_of(const Track *track, uint32_t row)
{
    const Counters *counters = &track->trace->counters;
    if (!track->has_readings)
        return counters->value[row];
    int64_t length = counter_end(track->trace, track->rows, row) - counters->time[row];
    return length > 0 ? counters->value[row] * 1e9 / (double)length : NAN;
}

double counter_level(const Trace *trace, uint32_t track, uint32_t row)
{
    Track own = track_at(trace, track);
    return level_of(&own, row);
}

static inline Extremes scan(const Track *track, Rows rows, Extremes extremes)
{
    for (uint32_t row = rows.first; row < rows.end; row++) {
        double level = level_of(track, row);
        widen(&extremes, level, level);
    }
    return extremes;
}

typedef struct {
    const ExtremesTree *tree;
    Extremes extremes;
} TreeQuery;

static void visit_node(void *context, uint32_t node)
{
    TreeQuery *query = context;
    widen(&query->extremes, query->tree->minimum[node], query->tree->maximum[node]);
}

static Extremes extremes_of_rows(const Track *track, Rows rows)
{
    const Trace *trace = track->trace;
    TreeQuery query = {&trace->counter_extremes, NO_VALUES};
    Rows blocks = whole_blocks(rows);
    if (blocks.first < blocks.end) {
        query.extremes = scan(track, (Rows){rows.first, blocks.first * BLOCK_ROWS}, query.extremes);
        tree_visit(COUNT(trace->counters) / BLOCK_ROWS, blocks, visit_node, &query);
        rows.first = blocks.end * BLOCK_ROWS;
    }
    Extremes extremes = scan(track, rows, query.extremes);
    return extremes.minimum <= extremes.maximum ? extremes : (Extremes){NAN, NAN};
}

void counter_extremes_between(const Trace *trace, uint32_t track, const int64_t *edges, uint32_t count,
                              Extremes *extremes)
{
    Track own = track_at(trace, track);
    Rows track_range = own.rows;
    g_autofree uint32_t *found = g_new(uint32_t, count + 1);
    find_times(trace->counters.time, track_range, edges, count + 1, found);
    for (uint32_t i = 0; i < count; i++) {
        Rows rows = {found[i], found[i + 1]};
        int64_t earlier_value_ends =
            rows.first < track_range.end ? trace->counters.time[rows.first] : trace->end;
        if (rows.first > track_range.first && MIN(earlier_value_ends, edges[i + 1]) > edges[i])
            rows.first--;
        extremes[i] = extremes_of_rows(&own, rows);
    }
}

Extremes counter_extremes(const Trace *trace, uint32_t track)
{
    Track own = track_at(trace, track);
    return extremes_of_rows(&own, own.rows);
}

static inline void add_overlap(const Track *track, uint32_t row, int64_t from, int64_t to,
                               CounterTotals *totals)
{
    const Counters *counters = &track->trace->counters;
    int64_t start = counters->time[row], end = counter_end(track->trace, track->rows, row);
    int64_t overlap = MIN(end, to) - MAX(start, from);
    double value = counters->value[row];
    if (isnan(value) || overlap < 0 || (!overlap && start < from))
        return;
    totals->sum += !track->has_readings     ? value * (double)overlap
                   : overlap == end - start ? value
                                            : value * (double)overlap / (double)(end - start);
    totals->known += overlap;
    totals->unwatched += (double)overlap * counters->unwatched[row] * (1.0 / WHOLLY_UNWATCHED);
}

static inline void add_rows(const Track *track, Rows rows, CounterTotals *totals)
{
    for (uint32_t row = rows.first; row < rows.end; row++)
        add_overlap(track, row, BEFORE_TRACE, AFTER_TRACE, totals);
}

/* A difference of two sums has no digits left if a far larger value came before, such as a counter that has
 * wrapped below zero. The rows are then added up after all. */
static double sum_of_blocks(const Track *track, Rows blocks)
{
    const double *sums = track->trace->counter_sums.sum, difference = sums[blocks.end] - sums[blocks.first];
    if (G_LIKELY(fabs(sums[blocks.first]) <= MOST_CANCELLED * fabs(difference)))
        return difference;
    Rows rows = {blocks.first * BLOCK_ROWS, blocks.end * BLOCK_ROWS};
    Extremes extremes = extremes_of_rows(track, rows);
    CounterTotals totals = {};
    if (extremes.minimum < 0 || extremes.maximum > 0)
        add_rows(track, rows, &totals);
    return totals.sum;
}

static inline uint32_t find_row(const Track *track, int64_t time, uint32_t *hint)
{
    const int64_t *times = track->trace->counters.time;
    Rows rows = track->rows;
    uint32_t row = rows.first + MIN(*hint, rows.end - rows.first);
    if (row < rows.end && times[row] < time)
        row = row + 1 == rows.end || times[row + 1] >= time ? row + 1 : lower_bound_i64(times, rows, time);
    else if (row > rows.first && times[row - 1] >= time)
        row = lower_bound_i64(times, rows, time);
    *hint = row - rows.first;
    return row;
}

CounterTotals counter_totals(const Trace *trace, uint32_t track, int64_t from, int64_t to, CounterHint *hint)
{
    const Track own = track_at(trace, track);
    const CounterSums *sums = &trace->counter_sums;
    CounterTotals totals = {};
    Rows rows = {find_row(&own, from, &hint->first), find_row(&own, to, &hint->end)};
    if (rows.first > own.rows.first)
        add_overlap(&own, rows.first - 1, from, to, &totals);
    if (rows.first >= rows.end)
        return totals;
    Rows blocks = whole_blocks((Rows){rows.first, --rows.end});
    if (blocks.first < blocks.end) {
        totals.sum += sum_of_blocks(&own, blocks);
        totals.known += sums->known[blocks.end] - sums->known[blocks.first];
        totals.unwatched += sums->unwatched[blocks.end] - sums->unwatched[blocks.first];
        add_rows(&own, (Rows){rows.first, blocks.first * BLOCK_ROWS}, &totals);
        rows.first = blocks.end * BLOCK_ROWS;
    }
    add_rows(&own, rows, &totals);
    add_overlap(&own, rows.end, from, to, &totals);
    return totals;
}

static void store_node(ExtremesTree *tree, uint32_t node, Extremes extremes)
{
    tree->minimum[node] = extremes.minimum;
    tree->maximum[node] = extremes.maximum;
}

static void fill_node(void *context, uint32_t node, uint32_t first_child)
{
    TreeQuery query = {context, NO_VALUES};
    for (uint32_t child = first_child; child < first_child + TREE_FANOUT; child++)
        visit_node(&query, child);
    store_node(context, node, query.extremes);
}

bool counter_summary_allocate(Trace *trace, GError **error)
{
    uint32_t blocks = COUNT(trace->counters) / BLOCK_ROWS;
    return table_allocate(&trace->counter_extremes.table, tree_size(blocks), error) &&
           table_allocate(&trace->counter_sums.table, blocks + 1, error);
}

/* Only differences between the sums of one track are used, so they start from its first whole block. */
void counter_summary_fill(Trace *trace, unsigned part, unsigned parts)
{
    CounterSums *sums = &trace->counter_sums;
    for (uint32_t track = part; track < COUNT(trace->tracks); track += parts) {
        const Track own = track_at(trace, track);
        CounterTotals totals = {};
        Rows blocks = whole_blocks(own.rows);
        for (uint32_t block = blocks.first; block < blocks.end; block++) {
            Rows rows = {block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS};
            store_node(&trace->counter_extremes, block, scan(&own, rows, NO_VALUES));
            if (rows.end == own.rows.end)
                break;
            add_rows(&own, rows, &totals);
            sums->sum[block + 1] = totals.sum;
            sums->known[block + 1] = totals.known;
            sums->unwatched[block + 1] = totals.unwatched;
        }
    }
}

void counter_summary_complete(Trace *trace)
{
    tree_fill(COUNT(trace->counters) / BLOCK_ROWS, fill_node, &trace->counter_extremes);
}

bool counter_summary_is_sound(const Trace *trace)
{
    uint32_t blocks = COUNT(trace->counters) / BLOCK_ROWS;
    return COUNT(trace->counter_extremes) == tree_size(blocks) && COUNT(trace->counter_sums) == blocks + 1;
}
