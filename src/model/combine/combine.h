/* Making one trace of several, and cutting a piece out of one. */
#pragma once

#include "model/builder.h"

typedef struct {
    Trace *trace;
    const char *name; /* NULL for one that was embedded in the first */
    int64_t shift;    /* added to its times */
    uint32_t boot;    /* parts with the same number share their CPUs and threads */
} Part;

/* How the parts were placed, for people; either may be NULL. */
typedef struct {
    char *by_clock, *by_guess;
} Placing;

/* Takes over the sources of the parts, which can then only be freed. */
Trace *trace_combine(const Part *parts, uint32_t count, const Placing *placing, GError **error);

typedef struct {
    int64_t from, to;
    const bool *threads, *processes, *cpus; /* by id; NULL for all */
} Cut;

/* It holds nothing else of the trace, in its strings or its raw bytes. What straddles an edge is cut there.
 */
Trace *trace_cut(const Trace *trace, const Cut *cut, GError **error);

/* Set on a trace of several files if any was placed by a guess. */
#define PROPERTY_GUESSED "placed_by_guess"
