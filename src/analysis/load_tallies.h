/* Each thread's, binary's or function's share of the samples over time. A share is of all samples of the time
 * and CPUs in question, so leaving an item out does not raise the others. */
#pragma once

#include "analysis/samples.h"

static inline uint32_t item_count(const Trace *trace, LoadBy by)
{
    return by == BY_THREAD   ? COUNT(trace->threads)
           : by == BY_BINARY ? COUNT(trace->binaries)
                             : COUNT(trace->functions);
}

/* NONE if the selection leaves the sample out. The walk is of every thread. */
static inline uint32_t item_of(const SampleWalk *walk, const Selection *selection)
{
    const Trace *trace = walk->trace;
    if (!selects_thread(selection, walk->thread) || !sample_is_in_functions(walk))
        return NONE;
    if (selection->by == BY_THREAD)
        return walk->thread;
    uint32_t function = stack_function(trace, trace->samples.stack[walk->row]);
    return selection->by == BY_FUNCTION ? function : trace->functions.binary[function];
}

static inline Selection of_every_thread(const Selection *selection)
{
    Selection wider = *selection;
    wider.threads = NULL;
    return wider;
}

const char *item_name(const Trace *trace, LoadBy by, uint32_t item);

/* By binary or function: its place in the whole profile, from the largest. Colours follow it, so that the
 * largest differ most and none changes with the view. NULL for threads, which have their own. To be freed. */
uint32_t *rank_items(const Trace *trace, LoadBy by, uint32_t profile);
uint32_t item_colour(const Trace *trace, const uint32_t *ranks, uint32_t item);

typedef struct {
    uint32_t bucket, item; /* item: NONE for the bucket's whole */
    Weight weight;
    int64_t first, last;
} Tally;

typedef struct {
    GArray *list;
    Map places;
} Tallies;

static inline void tallies_clear(Tallies *tallies)
{
    g_array_unref(tallies->list);
    map_free(&tallies->places);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tallies, tallies_clear)

/* Buckets of `width` start at `start`. A width of 0 makes one. */
bool tally_all(const Trace *trace, const Selection *selection, uint32_t profile, int64_t start, int64_t width,
               Tallies *tallies, GError **error);
