/* The shape of the summary trees.
 *
 * One tree covers a whole table, across its tracks. A leaf stands for BLOCK_ROWS rows, and a node above
 * for TREE_FANOUT nodes; the levels lie one after another. Only complete blocks and nodes exist. A query
 * stays inside one track and uses only nodes that lie wholly inside it, so a node that straddles two
 * tracks is never read, and a short track costs nothing. */
#pragma once

#include "base/compiler.h"
#include "base/search.h"

#define BLOCK_ROWS 32
#define TREE_FANOUT 4

static inline uint32_t tree_size(uint32_t leaves)
{
    uint32_t nodes = 0;
    for (; leaves; leaves /= TREE_FANOUT)
        nodes += leaves;
    return nodes;
}

/* The blocks that lie wholly inside `rows`. If there are none, first >= end. */
static inline Rows whole_blocks(Rows rows)
{
    return (Rows){(rows.first + BLOCK_ROWS - 1) / BLOCK_ROWS, rows.end / BLOCK_ROWS};
}

/* Visits O(log n) nodes that together cover exactly the leaves in `range`, in no set order. */
ALWAYS_INLINE void tree_visit(uint32_t leaves, Rows range, void (*visit)(void *context, uint32_t node),
                              void *context)
{
    for (uint32_t level = 0; range.first < range.end; level += leaves, leaves /= TREE_FANOUT) {
        while (range.first < range.end && range.first % TREE_FANOUT)
            visit(context, level + range.first++);
        while (range.first < range.end && range.end % TREE_FANOUT)
            visit(context, level + --range.end);
        range = (Rows){range.first / TREE_FANOUT, range.end / TREE_FANOUT};
    }
}

/* Calls `fill` for every node above the leaves, children before parents. */
ALWAYS_INLINE void tree_fill(uint32_t leaves,
                             void (*fill)(void *context, uint32_t node, uint32_t first_child), void *context)
{
    for (uint32_t level = 0; leaves >= TREE_FANOUT; level += leaves, leaves /= TREE_FANOUT)
        for (uint32_t i = 0; i < leaves / TREE_FANOUT; i++)
            fill(context, level + leaves + i, level + i * TREE_FANOUT);
}
