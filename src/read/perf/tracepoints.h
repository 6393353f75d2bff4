/* The tracepoints in a perf.data file, which hold the same events as a trace.dat.
 *
 * They may lie in a compressed stream, between large stacks. So their descriptions and bytes are copied to a
 * spool, in the layout of trace.dat, which becomes the trace's source and is decoded by that format's
 * decoder. */
#pragma once

#include "read/perf/sample.h"

typedef struct Tracepoints Tracepoints;

/* NULL if the file does not describe its tracepoints. Otherwise the trace has a new source, and the caller
 * must free the old one. */
Tracepoints *tracepoints_new(PerfFile *file, Kernel *kernel, TypeRegistry *types);
void tracepoints_free(Tracepoints *tracepoints);

/* Whether the file records an event of that name. */
bool tracepoints_include(const Tracepoints *tracepoints, const char *name);

void tracepoints_add(Tracepoints *tracepoints, const Sample *sample);
void tracepoints_finish(Tracepoints *tracepoints);
