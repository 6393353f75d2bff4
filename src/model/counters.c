#include "model/counters.h"

#include "model/tree.h"

#include <math.h>

#define NO_VALUES ((Extremes){INFINITY, -INFINITY})

/* A NaN compares false, and so changes nothing. */
static void widen(Extremes *extremes, double minimum, double maximum)
{
    extremes->minimum = minimum < extremes->minimum ? minimum : extremes->minimum;
    extremes->maximum = maximum > extremes->maximum ? maximum : extremes->maximum;
}

static Extremes scan(const Trace *trace, Rows rows, Extremes extremes)
{
    for (uint32_t row = rows.first; row < rows.end; row++)
        widen(&extremes, trace->counters.value[row], trace->counters.value[row]);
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

static Extremes extremes_of_rows(const Trace *trace, Rows rows)
{
    TreeQuery query = {&trace->counter_extremes, NO_VALUES};
    Rows blocks = whole_blocks(rows);
    if (blocks.first < blocks.end) {
        query.extremes = scan(trace, (Rows){rows.first, blocks.first * BLOCK_ROWS}, query.extremes);
        tree_visit(COUNT(trace->counters) / BLOCK_ROWS, blocks, visit_node, &query);
        rows.first = blocks.end * BLOCK_ROWS;
    }
    Extremes extremes = scan(trace, rows, query.extremes);
    return extremes.minimum <= extremes.maximum ? extremes : (Extremes){NAN, NAN};
}

void counter_extremes_between(const Trace *trace, uint32_t track, const int64_t *edges, uint32_t count,
                              Extremes *extremes)
{
    Rows track_range = track_rows(&trace->counter_starts, track);
    g_autofree uint32_t *found = g_new(uint32_t, count + 1);
    find_times(trace->counters.time, track_range, edges, count + 1, found);
    for (uint32_t i = 0; i < count; i++) {
        Rows rows = {found[i], found[i + 1]};
        int64_t earlier_value_ends =
            rows.first < track_range.end ? trace->counters.time[rows.first] : trace->end;
        if (rows.first > track_range.first && MIN(earlier_value_ends, edges[i + 1]) > edges[i])
            rows.first--;
        extremes[i] = extremes_of_rows(trace, rows);
    }
}

Extremes counter_extremes(const Trace *trace, uint32_t track)
{
    return extremes_of_rows(trace, track_rows(&trace->counter_starts, track));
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

bool counter_summary_build(Trace *trace, GError **error)
{
    ExtremesTree *tree = &trace->counter_extremes;
    uint32_t blocks = COUNT(trace->counters) / BLOCK_ROWS;
    if (!table_allocate(&tree->table, tree_size(blocks), error))
        return false;
    for (uint32_t block = 0; block < blocks; block++)
        store_node(tree, block, scan(trace, (Rows){block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS}, NO_VALUES));
    tree_fill(blocks, fill_node, tree);
    return true;
}

bool counter_summary_is_sound(const Trace *trace)
{
    return COUNT(trace->counter_extremes) == tree_size(COUNT(trace->counters) / BLOCK_ROWS);
}
