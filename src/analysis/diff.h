/* What differs between two traces. Threads, functions and the rest are matched by name. */
#pragma once

#include "analysis/named_tree.h"

typedef struct {
    const Trace *trace;
    const Selection *selection;
} Side;

enum {
    DIFF_KIND,
    DIFF_NAME,
    DIFF_BEFORE_TIME,
    DIFF_AFTER_TIME,
    DIFF_CHANGE_TIME,
    DIFF_BEFORE,
    DIFF_AFTER,
    DIFF_CHANGE,
    DIFF_UNIT,
    DIFF_PERCENT,
    DIFF_NOTE,
    DIFF_IS_NOISE
};

/* A row for the wall time, and for each other thing that has changed: kind by kind, the largest change first.
 * `picture` gets the stacks and waits of both, unless it is NULL. */
Result *diff_traces(const Side sides[2], NamedTree *picture, GError **error);

/* Only the causes on the critical paths of the slices called `slice`, for one of the `runs` that each trace
 * has. */
Result *diff_runs(const Side sides[2], const char *slice, unsigned runs, GError **error);
