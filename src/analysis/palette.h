/* The colours and names of the threads and slices in some pixels. */
#pragma once

#include "analysis/result.h"
#include "analysis/view.h"

/* Replaces each thread and label in the pixels by a place in `colours`, an array of uint32_t that it fills.
 * The first is that of idle. Gives the places and names of those that fill at least `least_named` pixels in a
 * row. */
Result *palette_apply(const Trace *trace, const RowId *rows, uint32_t count, Pixel *pixels, uint32_t width,
                      uint32_t least_named, GArray *colours);
