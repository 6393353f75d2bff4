#include "analysis/flame.h"

#include "analysis/call_tree.h"
#include "analysis/colour.h"

#include <math.h>
#include <stdlib.h>

/* Of stacks that are thousands deep, a picture has only the wider ones. */
#define MOST_NODES 60000

/* A sampled stack on its way from its innermost function to its outermost. */
typedef struct {
    uint32_t from, to; /* its next node in the tree; its last in the inverted one */
    Weight weight;
} Climber;

typedef struct {
    uint32_t parent, function;
} Link;

/* Level by level, so that stacks drop out as soon as they are too narrow to be shown. */
static bool invert(const CallTree *tree, const FlameRequest *request, CallTree *inverted, GError **error)
{
    g_autofree Climber *climbers = g_new(Climber, tree->count);
    uint32_t count = 0;
    if (call_tree_child(inverted, NONE, NONE, error) == NONE)
        return false;
    inverted->nodes[0].total = tree->nodes[0].total;
    /* Unlike the nodes, these fit the cache. */
    g_autofree Link *links = g_new0(Link, tree->count);
    for (uint32_t node = 1; node < tree->count; node++) {
        links[node] = (Link){tree->nodes[node].parent, tree->nodes[node].function};
        if (tree->nodes[node].self.samples)
            climbers[count++] = (Climber){node, 0, tree->nodes[node].self};
    }
    double smallest = 0;
    for (uint32_t level = 0; count; level++) {
        if (level == request->path_length)
            smallest = request->smallest_share * (double)inverted->nodes[climbers[0].to].total.period;
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            Climber own = climbers[i];
            const Link *node = &links[own.from];
            if ((level < request->path_length && node->function != request->path[level]) ||
                (double)inverted->nodes[own.to].total.period < smallest)
                continue;
            if ((own.to = call_tree_child(inverted, own.to, node->function, error)) == NONE)
                return false;
            weight_add(&inverted->nodes[own.to].total, own.weight);
            if (!level)
                weight_add(&inverted->nodes[own.to].self, own.weight);
            if ((own.from = node->parent))
                climbers[kept++] = own;
        }
        count = kept;
    }
    return true;
}

static const char *label_of(const Trace *trace, const FlameRequest *request, uint32_t function,
                            GString *label)
{
    if (request->named)
        return request->named->names->pdata[function];
    if (request->profile == FLAME_OF_SLICES)
        return function ? trace_string(trace, function) : "<...>";
    append_function_label(g_string_truncate(label, 0), trace, function);
    return label->str;
}

/* By function. To be freed. */
static bool *find_matches(const Trace *trace, const FlameRequest *request)
{
    uint32_t count = request->named                        ? request->named->names->len
                     : request->profile == FLAME_OF_SLICES ? COUNT(trace->strings)
                                                           : COUNT(trace->functions);
    bool *matches = g_new0(bool, count + 1);
    g_autoptr(GString) label = g_string_new(NULL);
    for (uint32_t function = 0; request->search && function < count; function++)
        matches[function] = strcasestr(label_of(trace, request, function, label), request->search) != NULL;
    return matches;
}

static Cell matching_share(const CallTree *tree, const bool *matches)
{
    g_autofree uint32_t *keys = g_new(uint32_t, tree->count);
    for (uint32_t node = 0; node < tree->count; node++)
        keys[node] = node && matches[tree->nodes[node].function] ? 0 : NONE;
    g_autofree Weight *total = call_tree_totals(tree, keys, 1);
    return percent_cell(*total, tree->nodes[0].total);
}

typedef struct {
    uint32_t node, depth;
    uint64_t period;
} Pending;

static int compare_periods(const void *a, const void *b)
{
    const Pending *first = a, *second = b;
    return first->period != second->period ? (first->period > second->period ? 1 : -1)
           : first->node < second->node    ? 1
                                           : -1;
}

/* From blue for less, through white, to red for more; the deeper, the larger a share of the node the change
 * is. */
static uint32_t change_colour(double before, double after)
{
    double share = (after - before) / MAX(MAX(before, after), 1);
    uint32_t pale = (uint32_t)(232 - 140 * sqrt(fabs(share))), full = (uint32_t)(232 + 18 * fabs(share));
    return share > 0 ? full << 16 | pale << 8 | pale : pale << 16 | (pale + full) / 2 << 8 | full;
}

static void add_named_figures(const NamedTree *named, const CallNode *node, uint32_t index, Cell *cells)
{
    cells[FLAME_SELF_SAMPLES] = cells[FLAME_TOTAL_SAMPLES] = EMPTY_CELL;
    cells[FLAME_TOTAL_TIME] = integer_cell_if(named->is_time, (int64_t)node->total.period);
    if (index)
        cells[FLAME_COLOUR] = integer_cell(g_array_index(named->colours, uint32_t, node->function));
    if (!named->is_comparison)
        return;
    const double *totals = sides_of(named, index)->totals;
    cells[FLAME_BEFORE] = integer_cell(llround(totals[0]));
    cells[FLAME_AFTER] = integer_cell(llround(totals[1]));
    cells[FLAME_COLOUR] = integer_cell(change_colour(totals[0], totals[1]));
}

static void add_node(const Trace *trace, const CallTree *tree, const FlameRequest *request, Pending at,
                     const bool *matches, GString *label, Result *result)
{
    const CallNode *node = &tree->nodes[at.node];
    Cell *cells = result_add_row(result);
    cells[FLAME_DEPTH] = integer_cell(at.depth);
    cells[FLAME_NAME] = text_cell("all");
    cells[FLAME_COLOUR] = integer_cell(thread_colour(trace, IDLE_THREAD));
    cells[FLAME_SELF_PERCENT] = percent_cell(node->self, tree->nodes[0].total);
    cells[FLAME_TOTAL_PERCENT] = percent_cell(node->total, tree->nodes[0].total);
    cells[FLAME_SELF_SAMPLES] = integer_cell((int64_t)node->self.samples);
    cells[FLAME_TOTAL_SAMPLES] = integer_cell((int64_t)node->total.samples);
    cells[FLAME_TOTAL_TIME] =
        integer_cell_if(request->profile == FLAME_OF_SLICES, (int64_t)node->total.period);
    if (request->named)
        add_named_figures(request->named, node, at.node, cells);
    if (!at.node)
        return;
    cells[FLAME_FUNCTION] = integer_cell(node->function);
    cells[FLAME_NAME] = result_copy_text(result, text_of(label_of(trace, request, node->function, label)));
    cells[FLAME_MATCHES] = integer_cell(matches[node->function]);
    if (request->named)
        return;
    if (request->profile == FLAME_OF_SLICES) {
        cells[FLAME_COLOUR] = integer_cell(name_colour(cells[FLAME_NAME].text));
        return;
    }
    cells[FLAME_BINARY] = text_cell(binary_name(trace, trace->functions.binary[node->function]));
    cells[FLAME_IS_INLINED] = integer_cell(trace->functions.is_inlined[node->function]);
    cells[FLAME_COLOUR] = integer_cell(function_colour(trace, node->function));
}

/* False if they are too many. */
static bool add_nodes(const Trace *trace, const CallTree *tree, const FlameRequest *request, double share,
                      const bool *matches, Result *result)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Pending));
    g_autoptr(GString) label = g_string_new(NULL);
    double smallest = 0;
    for (g_array_append_vals(pending, &(Pending){}, 1); pending->len;) {
        if (result->row_count == MOST_NODES && share < 1)
            return false;
        guint first = pending->len - 1;
        Pending at = g_array_index(pending, Pending, first);
        g_array_set_size(pending, first);
        add_node(trace, tree, request, at, matches, label, result);
        if (at.depth == request->path_length)
            smallest = share * (double)tree->nodes[at.node].total.period;
        for (uint32_t child = tree->nodes[at.node].first_child; child;
             child = tree->nodes[child].next_sibling) {
            const CallNode *node = &tree->nodes[child];
            if (at.depth < request->path_length ? node->function == request->path[at.depth]
                                                : (double)node->total.period >= smallest)
                g_array_append_vals(pending, &(Pending){child, at.depth + 1, node->total.period}, 1);
        }
        qsort(&g_array_index(pending, Pending, first), pending->len - first, sizeof(Pending),
              compare_periods);
    }
    return true;
}

Result *flame_graph(const Trace *trace, const Selection *selection, const FlameRequest *request,
                    GError **error)
{
    static const ResultColumn columns[] = {
        {"depth", UNIT_ID},           {"function_id", UNIT_ID},       {"name", UNIT_TEXT},
        {"binary", UNIT_TEXT},        {"is_inlined", UNIT_ID},        {"matches", UNIT_REAL},
        {"colour", UNIT_ID},          {"self_percent", UNIT_PERCENT}, {"total_percent", UNIT_PERCENT},
        {"self_samples", UNIT_COUNT}, {"total_samples", UNIT_COUNT},  {"total_ns", UNIT_DURATION},
        {"before", UNIT_COUNT},       {"after", UNIT_COUNT},          {}};
    g_auto(CallTree) built = {};
    g_auto(CallTree) inverted = {};
    const CallTree *tree = request->named ? &request->named->tree : &built;
    bool is_inverted = request->is_bottom_up && !(request->named && request->named->is_comparison);
    if (!(request->named || (request->profile == FLAME_OF_SLICES
                                 ? call_tree_of_slices(trace, selection, &built, error)
                                 : call_tree_build(trace, selection, request->profile,
                                                   TREE_WITH_INLINED | TREE_IN_FUNCTIONS, &built, error))) ||
        (is_inverted && !invert(tree, request, &inverted, error)))
        return NULL;
    g_autofree bool *matches = find_matches(trace, request);
    Result *result = result_new(columns);
    double share = request->smallest_share;
    while (!add_nodes(trace, is_inverted ? &inverted : tree, request, share, matches, result)) {
        share = MAX(2 * share, 1e-4);
        result_clear(result);
    }
    result_row(result, 0)[FLAME_MATCHES] = request->search ? matching_share(tree, matches) : EMPTY_CELL;
    return result;
}
