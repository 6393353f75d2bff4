/* A call tree whose functions are names, so that it can hold causes, and the stacks of two traces. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/why/words.h"

/* A node's own weight in each of two traces. */
typedef struct {
    double amounts[2], totals[2];
    uint64_t samples[2];
} Sides;

typedef struct {
    CallTree tree;
    GPtrArray *names;
    GStringChunk *characters;
    GArray *colours;           /* of uint32_t, by name */
    Map ids;                   /* by a name's hash */
    uint32_t *function_ids[2]; /* for each trace, by function: its id plus one, or 0 */
    Map cause_ids;             /* by cause_key */
    Bulk sides;                /* by node */
    bool is_comparison, is_time;
    GError *error;
} NamedTree;

void named_tree_init(NamedTree *tree);
void named_tree_clear(NamedTree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NamedTree, named_tree_clear)

static inline Sides *sides_of(const NamedTree *tree, uint32_t node)
{
    return (Sides *)tree->sides.data + node;
}

/* `source` is of functions, or with `of_slices` of slices. Its periods are multiplied by `scale`, or with 0
 * its samples are counted. */
void named_tree_add_tree(NamedTree *tree, const Wording *wording, const CallTree *source, bool of_slices,
                         double scale, unsigned side);

/* A part lies at its stack, under its thread with `with_threads`, and ends in its state and cause. */
typedef struct {
    NamedTree *tree;
    const Wording *wording;
    bool (*admits)(const Cause *cause);
    bool with_threads;
    unsigned side;
} PartAdder;

/* A BatchTaker, whose context is a PartAdder. */
void named_tree_add_parts(void *context, const TimePart *parts, size_t count);

/* A node is as wide as in the trace that has more of it. */
bool named_tree_finish(NamedTree *tree, GError **error);

/* Of wall time, or with `is_off_cpu` of waits alone. `stretches` are of Stretch. */
bool wall_tree(NamedTree *tree, const Evidence *evidence, const GArray *stretches, bool is_off_cpu,
               GError **error);

/* The time of each selected thread; with none selected, of each of the recorded command. */
GArray *selected_stretches(const Trace *trace, const Selection *selection);
