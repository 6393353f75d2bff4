/* The shares of load_tallies.h as stacked bands, for the machine and each CPU. */
#pragma once

#include "analysis/samples.h"

#define MAX_BANDS 48
#define MAX_BUCKETS 2048
#define DEFAULT_THRESHOLD_PERCENT 0.5
#define WHOLE_MACHINE NONE

typedef struct {
    uint32_t item; /* a thread, binary or function; NONE for all that are folded together */
    uint32_t colour;
    char *name;
    double percent; /* of the range */
    int64_t first, last;
} Band;

typedef struct {
    int64_t start, width; /* of the buckets, which lie on a round grid */
    uint32_t bucket_count;
    GArray *bands; /* from the top of the stack: idle, the largest, and any folded ones last */
    float *shares; /* from 0 to 1: by graph, then bucket, then band */
} LoadGraphs;

void load_graphs_clear(LoadGraphs *graphs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadGraphs, load_graphs_clear)

typedef struct {
    uint32_t profile;
    uint32_t most_buckets; /* there are fewer if they would hold too few samples, unless the selection has an
                              interval */
    double threshold_percent;
    const uint32_t *cpus; /* a graph for each: a CPU, or WHOLE_MACHINE */
    uint32_t graph_count;
} LoadRequest;

/* For the selection's range, which has both bounds, and by its `by`. `graphs` starts as zeros. */
bool load_graphs_make(const Trace *trace, const Selection *selection, const LoadRequest *request,
                      LoadGraphs *graphs, GError **error);
