/* Sorting and filtering a call tree. */
#include "analysis/flame.h"
#include "serve/calls.h"

/* Node 0 is the root, so as a child or sibling it stands for none. */
typedef struct {
    uint32_t parent, first_child, next_sibling;
    bool is_kept;
} Node;

static void find_parents(const Result *flames, Node *nodes)
{
    g_autofree uint32_t *open = g_new0(uint32_t, flames->row_count);
    for (uint32_t row = 1; row < flames->row_count; row++) {
        int64_t depth = result_row(flames, row)[FLAME_DEPTH].integer;
        nodes[row].parent = open[depth - 1];
        open[depth] = row;
    }
}

static void choose_nodes(const Result *flames, uint32_t path_length, Node *nodes)
{
    nodes->is_kept = result_row(flames, 0)[FLAME_MATCHES].type == CELL_EMPTY;
    for (uint32_t row = 1; row < flames->row_count; row++)
        nodes[row].is_kept =
            nodes[nodes[row].parent].is_kept || result_row(flames, row)[FLAME_MATCHES].integer;
    for (uint32_t row = (uint32_t)flames->row_count; --row;)
        nodes[nodes[row].parent].is_kept |= nodes[row].is_kept |= row <= path_length;
}

GArray *arrange_tree(const Result *flames, uint32_t path_length, int64_t sort)
{
    g_autofree Node *nodes = g_new0(Node, flames->row_count);
    GArray *rows = arrange_rows(flames, "", sort);
    find_parents(flames, nodes);
    choose_nodes(flames, path_length, nodes);
    for (guint i = rows->len; i-- > 0;) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        if (!row || !nodes[row].is_kept)
            continue;
        nodes[row].next_sibling = nodes[nodes[row].parent].first_child;
        nodes[nodes[row].parent].first_child = row;
    }
    g_array_set_size(rows, 0);
    uint32_t row = 0;
    do {
        g_array_append_val(rows, row);
        uint32_t next = nodes[row].first_child;
        for (; !next && row; row = nodes[row].parent)
            next = nodes[row].next_sibling;
        row = next;
    } while (row);
    return rows;
}
