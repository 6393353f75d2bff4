/* Decodes a feed's streams on every core, and gives their events as one series of batches in order of time.
 * Of equal times the earlier stream comes first. With several streams and jobs, the merging has a thread of
 * its own. */
#pragma once

#include "model/kernel/import.h"

typedef struct Merge Merge;

/* With `must_sort`, the streams need not be in order; all of them are then held in memory. */
Merge *merge_start(const KernelFeed *feed, bool must_sort, unsigned jobs);

/* Valid until the next call. NULL at the end, and on failure, which alone sets *error. The places of its
 * problems count from the start of the file. */
const Batch *merge_next(Merge *merge, GError **error);

void merge_free(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_free)
