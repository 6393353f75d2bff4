#include "analysis/call_tree.h"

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
    Rows sources = options & TREE_WITH_INLINED ? frame_sources(trace, frame) : (Rows){0};
    for (uint32_t source = sources.first + 1;
         sources.first < sources.end && source < sources.end && node != NONE; source++)
        node = call_tree_child(tree, node, trace->sources.function[source], error);
    return node;
}

bool call_tree_build(const Trace *trace, const Selection *selection, uint32_t profile, unsigned options,
                     CallTree *tree, GError **error)
{
    const Stacks *stacks = &trace->stacks;
    g_auto(Bulk) storage = {0};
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
