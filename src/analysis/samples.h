/* Going through the samples of a selection. */
#pragma once

#include "analysis/result.h"
#include "analysis/selection.h"
#include "model/profiles.h"

/* Shares are taken of periods. */
typedef struct {
    uint64_t samples, period;
} Weight;

static inline void weight_add(Weight *sum, Weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

static inline Cell percent_cell(Weight part, Weight whole)
{
    return whole.period ? real_cell(100 * (double)part.period / (double)whole.period) : EMPTY_CELL;
}

typedef struct {
    const Trace *trace;
    const Selection *selection;
    uint32_t profile, next_thread;
    Rows rest;
    uint32_t thread, row; /* of the current sample */
} SampleWalk;

#define EVERY_PROFILE NONE

/* The samples of one profile in the selection's range, CPUs and threads, thread by thread. */
static inline SampleWalk walk_samples(const Trace *trace, const Selection *selection, uint32_t profile)
{
    return (SampleWalk){trace, selection, profile};
}

static inline bool next_sample(SampleWalk *walk)
{
    const Trace *trace = walk->trace;
    const Selection *selection = walk->selection;
    for (;;) {
        while (walk->rest.first < walk->rest.end) {
            uint32_t row = walk->row = walk->rest.first++;
            if ((trace->samples.profile[row] == walk->profile || walk->profile == EVERY_PROFILE) &&
                (!selection->cpus ||
                 (trace->samples.cpu[row] != NO_CPU && selection->cpus[trace->samples.cpu[row]])))
                return true;
        }
        if (walk->next_thread == COUNT(trace->threads))
            return false;
        if (selects_thread(selection, walk->thread = walk->next_thread++))
            walk->rest = samples_between(trace, walk->thread, selection->from, selection->to);
    }
}

static inline Weight sample_weight(const SampleWalk *walk)
{
    return (Weight){sample_count(walk->trace, walk->row), walk->trace->samples.period[walk->row]};
}

/* Whether the current sample was taken in a selected function. */
static inline bool sample_is_in_functions(const SampleWalk *walk)
{
    return !walk->selection->functions ||
           walk->selection->functions[stack_function(walk->trace, walk->trace->samples.stack[walk->row])];
}

/* The selected profiles that have samples anywhere, as uint32_t: in their order, but tracepoints last. What
 * shows only one shows the first. */
GArray *selected_profiles(const Trace *trace, const Selection *selection);

/* NONE, with an error, if there is none. */
uint32_t first_selected_profile(const Trace *trace, const Selection *selection, GError **error);

/* Calls `fill` for each of them, with an empty result whose rows then go into `result`. The last column is
 * the event's name. That result must own no text. */
typedef bool (*ProfileFiller)(const Trace *trace, const Selection *selection, uint32_t profile,
                              Result *result, GError **error);
bool fill_by_profile(const Trace *trace, const Selection *selection, ProfileFiller fill, Result *result,
                     GError **error);

typedef struct {
    uint32_t name, id;
    Weight weight;
} StackTotal;

/* The samples in the selected functions, as StackTotal: by the thread's name at the time, and by
 * `ids[stack]`, or with NULL by the stack. */
GArray *totals_by_stack(const Trace *trace, const Selection *selection, uint32_t profile, const uint32_t *ids,
                        GError **error);

/* By CPU, up to NO_CPU: whether any sample was taken there. To be freed. */
bool *sampled_cpus(const Trace *trace);
