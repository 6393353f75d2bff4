#include "analysis/call_tree.h"

#include "model/spans.h"

void call_tree_clear(CallTree *tree)
{
    g_free(tree->of_stack);
    bulk_free(&tree->storage);
    map_free(&tree->children);
}

static uint32_t add_node(CallTree *tree, uint32_t parent, uint32_t function, GError **error)
{
    size_t size = ((size_t)tree->count + 1) * sizeof(CallNode);
    if (size > tree->storage.size && !bulk_reserve(&tree->storage, size, error))
        return NONE;
    tree->nodes = tree->storage.data;
    tree->nodes[tree->count] = (CallNode){parent, function};
    return tree->count++;
}

/* Most nodes have one child, so a first child is not in the map. */
uint32_t call_tree_child(CallTree *tree, uint32_t parent, uint32_t function, GError **error)
{
    uint32_t first = parent == NONE ? 0 : tree->nodes[parent].first_child;
    if (first && tree->nodes[first].function == function)
        return first;
    uint32_t node = first ? map_get(&tree->children, key_of(parent, function)) : NONE;
    if (node != NONE || (node = add_node(tree, parent, function, error)) == NONE || parent == NONE)
        return node;
    if (!first)
        return tree->nodes[parent].first_child = node;
    tree->nodes[node].next_sibling = tree->nodes[first].next_sibling;
    tree->nodes[first].next_sibling = node;
    return map_put(&tree->children, key_of(parent, function), node, error) ? node : NONE;
}

static uint32_t add_frame(const Trace *trace, uint32_t frame, unsigned options, CallTree *tree, uint32_t node,
                          GError **error)
{
    node = call_tree_child(tree, node, trace->frames.function[frame], error);
    Rows sources = options & TREE_WITH_INLINED ? frame_sources(trace, frame) : (Rows){};
    for (uint32_t source = sources.first + 1;
         sources.first < sources.end && source < sources.end && node != NONE; source++)
        node = call_tree_child(tree, node, trace->sources.function[source], error);
    return node;
}

bool call_tree_build(const Trace *trace, const Selection *selection, uint32_t profile, unsigned options,
                     CallTree *tree, GError **error)
{
    const Stacks *stacks = &trace->stacks;
    g_auto(Bulk) storage = {};
    if (!bulk_reserve(&storage, (COUNT(*stacks) + (size_t)1) * sizeof(Weight), error) ||
        call_tree_child(tree, NONE, NONE, error) == NONE)
        return false;
    Weight *weights = storage.data;
    for (SampleWalk walk = walk_samples(trace, selection, profile); next_sample(&walk);)
        if (!(options & TREE_IN_FUNCTIONS) || sample_is_in_functions(&walk))
            weight_add(&weights[trace->samples.stack[walk.row]], sample_weight(&walk));

    /* First a mark on each stack that is needed, and then its node. */
    uint32_t *nodes = tree->of_stack = g_new0(uint32_t, COUNT(*stacks) + 1);
    for (uint32_t stack = COUNT(*stacks); stack-- > 0;)
        if ((nodes[stack] |= weights[stack].samples != 0) && stacks->caller[stack] != NONE)
            nodes[stacks->caller[stack]] = true;
    for (uint32_t stack = 0; stack < COUNT(*stacks); stack++) {
        uint32_t caller = stacks->caller[stack];
        if (!nodes[stack])
            continue;
        if ((nodes[stack] = add_frame(trace, stacks->frame[stack], options, tree,
                                      caller == NONE ? 0 : nodes[caller], error)) == NONE)
            return false;
        weight_add(&tree->nodes[nodes[stack]].self, weights[stack]);
    }
    for (uint32_t node = tree->count; node-- > 0;) {
        CallNode *own = &tree->nodes[node];
        weight_add(&own->total, own->self);
        if (node)
            weight_add(&tree->nodes[own->parent].total, own->total);
    }
    return true;
}

static bool is_of_worker(const Trace *trace, uint32_t lane)
{
    Scope scope = trace->tracks.scope[trace->lanes.track[lane]];
    return scope == SCOPE_THREAD || scope == SCOPE_CPU;
}

static uint32_t root_name(const Trace *trace, uint32_t track)
{
    uint32_t owner = trace->tracks.owner[track];
    if (trace->tracks.scope[track] != SCOPE_THREAD)
        return trace->tracks.name[track];
    return trace->threads.name[owner] ? trace->threads.name[owner]
                                      : trace->processes.name[trace->threads.process[owner]];
}

/* `nodes` is by slice, and 0 for one that is not in the tree. The lane above has been added. */
static bool add_lane(const Trace *trace, const Selection *selection, uint32_t lane, uint32_t *nodes,
                     CallTree *tree, GError **error)
{
    const Slices *slices = &trace->slices;
    Rows rows = spans_overlapping(trace, SPANS_SLICES, lane, selection->from, selection->to);
    uint32_t root = rows.first < rows.end
                        ? call_tree_child(tree, 0, root_name(trace, trace->lanes.track[lane]), error)
                        : 0;
    for (uint32_t row = rows.first; row < rows.end && root != NONE; row++) {
        uint32_t parent = parent_of_slice(trace, lane, row),
                 above = parent != NONE && nodes[parent] ? nodes[parent] : root;
        if ((nodes[row] = call_tree_child(tree, above, trace->labels.name[slices->label[row]], error)) ==
            NONE)
            return false;
        Weight weight = {1, (uint64_t)selected_time(selection, slices->time[row],
                                                    slices->time[row] + slices->duration[row])};
        weight_add(&tree->nodes[nodes[row]].self, weight);
        weight_add(&tree->nodes[nodes[row]].total, weight);
        if (above != root) {
            tree->nodes[above].self.period -= MIN(weight.period, tree->nodes[above].self.period);
            continue;
        }
        weight_add(&tree->nodes[root].total, weight);
        weight_add(&tree->nodes[0].total, weight);
    }
    return root != NONE;
}

bool call_tree_of_slices(const Trace *trace, const Selection *selection, CallTree *tree, GError **error)
{
    g_autofree bool *processes = selected_processes(trace, selection);
    g_auto(Bulk) nodes = {};
    bool has_workers = false;
    if (!bulk_reserve(&nodes, (COUNT(trace->slices) + (size_t)1) * sizeof(uint32_t), error) ||
        call_tree_child(tree, NONE, NONE, error) == NONE)
        return false;
    for (uint32_t lane = 0; lane < COUNT(trace->lanes); lane++)
        has_workers |= is_of_worker(trace, lane);
    for (uint32_t lane = 0; lane < COUNT(trace->lanes); lane++)
        if (is_of_worker(trace, lane) == has_workers &&
            selects_track(trace, selection, processes, trace->lanes.track[lane]) &&
            !add_lane(trace, selection, lane, nodes.data, tree, error))
            return false;
    return true;
}

Weight *call_tree_totals(const CallTree *tree, const uint32_t *keys, uint32_t key_count)
{
    const CallNode *nodes = tree->nodes;
    Weight *totals = g_new0(Weight, key_count + 1);
    g_autofree uint32_t *on_path = g_new0(uint32_t, key_count + 1);
    for (uint32_t node = nodes[0].first_child; node;) {
        if (keys[node] != NONE && !on_path[keys[node]]++)
            weight_add(&totals[keys[node]], nodes[node].total);
        uint32_t next = nodes[node].first_child;
        for (; !next && node; node = nodes[node].parent) {
            if (keys[node] != NONE)
                on_path[keys[node]]--;
            next = nodes[node].next_sibling;
        }
        node = next;
    }
    return totals;
}
