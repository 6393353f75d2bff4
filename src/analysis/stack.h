/* Stacked bars: the tracks under a TRACK_STACK, or a GPU's share of time at each frequency. */
#pragma once

#include "analysis/result.h"
#include "model/trace.h"

#define MAX_LAYERS 256

enum { LAYER_NAME, LAYER_COLOUR, LAYER_ID };

/* From the bottom up. Frequencies rise, and other layers have the largest total first. Of more than
 * MAX_LAYERS, the rest are one. */
Result *stack_layers(const Trace *trace, uint32_t track);

/* For each pixel and then each of `layers`, its mean level there, with unknown time as zero. To be freed. */
float *stack_levels(const Trace *trace, uint32_t track, const Result *layers, int64_t from, int64_t to,
                    uint32_t pixels);

/* Of those levels. */
Cell stack_unit(Result *result, const Trace *trace, uint32_t track);

/* For a TRACK_STACK: a line for each layer that has a value at `time`, and when that holds. NULL if none has.
 * To be freed. */
char *stack_describe(const Trace *trace, uint32_t track, int64_t time, int64_t *start, int64_t *end);
