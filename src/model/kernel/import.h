/* Turns a reader's kernel events into the model. */
#pragma once

#include "model/kernel/batch.h"
#include "model/kernel/types.h"

/* A stream is events in order of time, such as one CPU's buffer, cut into batches that can be decoded
 * independently. The cuts must not depend on the number of jobs; then neither does the result. */
typedef struct {
    uint32_t stream_count;
    const uint32_t *batch_counts;
    /* Called on any thread, with an empty batch. */
    bool (*decode)(void *reader, uint32_t stream, uint32_t index, Batch *batch, unsigned worker,
                   GError **error);
    void *reader;
    TypeRegistry *types;
    const char *place_unit; /* of problems: "line" or "offset" */
    /* Lines of "tid name" for threads that no event names. */
    Text saved_names;
    /* How many events the file's header says were lost, for files that do not say it where it happened. */
    uint64_t lost_events;
} KernelFeed;

bool kernel_import(Builder *builder, const KernelFeed *feed, GError **error);
