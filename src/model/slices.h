/* Building tracks of slices. */
#pragma once

#include "model/builder.h"

#define MAX_LANES 16384

/* On a nested track. A time that is earlier than the track's last is moved up to it: text traces round
 * starts to microseconds but give durations in nanoseconds, and the durations are what matters. */
void slice_begin(Builder *builder, uint32_t track, int64_t time, uint32_t label, uint32_t event);

/* Ends the innermost open slice, or counts an unmatched end. */
void slice_end(Builder *builder, uint32_t track, int64_t time);

/* Closes the innermost open slice as one whose end was not seen. */
void slice_abandon(Builder *builder, uint32_t track, int64_t time);

/* The row of the innermost open slice, or NONE. */
uint32_t slice_innermost(Builder *builder, uint32_t track);

/* How many slices are open. */
uint32_t slice_depth(Builder *builder, uint32_t track);

/* On a track of TRACK_ASYNC_SLICES. Gives the lane, which async_slice_end takes, or NONE past the limit. */
uint32_t async_slice_begin(Builder *builder, uint32_t track, int64_t time, uint32_t label, uint32_t event);
void async_slice_end(Builder *builder, uint32_t lane, int64_t time);

/* Adds a whole slice to a track of TRACK_ASYNC_SLICES, on the first lane that is free. Slices come in order
 * of their starts. False if that would take more than `max_lanes`. */
bool slice_add_on_free_lane(Builder *builder, uint32_t track, int64_t time, int64_t duration, uint32_t label,
                            uint32_t max_lanes);

/* Closes what is still open where its thread or the trace ends. */
void slices_abandon_all(Builder *builder);
