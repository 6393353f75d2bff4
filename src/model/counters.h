/* The exact minimum and maximum of a counter over any range, in O(log n). */
#pragma once

#include "model/trace.h"

/* Both are NaN if no value is known in the range. */
typedef struct {
    double minimum, maximum;
} Extremes;

/* For each of the `count` ranges between count + 1 ascending edges. */
void counter_extremes_between(const Trace *trace, uint32_t track, const int64_t *edges, uint32_t count,
                              Extremes *extremes);

/* Over the whole track. */
Extremes counter_extremes(const Trace *trace, uint32_t track);

bool counter_summary_build(Trace *trace, GError **error);
bool counter_summary_is_sound(const Trace *trace);
