/* Going through slices as a program would tell them: each begins, its children follow, and it ends. */
#pragma once

#include "model/event_reader.h"
#include "write/sink.h"

typedef struct {
    uint32_t slice, root;
    bool is_end, has_children;
    bool stays_open;        /* it lasts to the end of the trace, and no end follows */
    bool is_first_of_label; /* in the whole walk */
} SliceStep;

/* Track by track and lane by lane: the slices that have no parent, and all that is inside them. */
typedef struct {
    Bulk steps;
    size_t step_count;
    Bulk first_ends, next_ends; /* lists of flow ends, by slice */
} SliceWalk;

#define STEPS_PER_PART 8192

/* `walk` starts as zeros. */
bool slice_walk_make(const Trace *trace, SliceWalk *walk, GError **error);
void slice_walk_clear(SliceWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SliceWalk, slice_walk_clear)

static inline const SliceStep *slice_step(const SliceWalk *walk, size_t index)
{
    return (const SliceStep *)walk->steps.data + index;
}

bool lane_has_roots(const Trace *trace, uint32_t lane);

/* A failure goes to the sink. */
FieldList exported_arguments(const Trace *trace, EventReader *reader, uint32_t slice, Sink *sink);

/* An end of a flow is twice its row, plus one for the end that it goes to. Both give NONE after the last. */
uint32_t first_flow_end(const SliceWalk *walk, uint32_t slice);
uint32_t next_flow_end(const SliceWalk *walk, uint32_t end);

/* Its name, after that of its CPU or device, since neither format has tracks of those. To be freed. */
char *exported_track_name(const Trace *trace, uint32_t track);
