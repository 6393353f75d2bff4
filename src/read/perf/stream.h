/* The kernel's records in a perf.data file, unpacked and in order of time.
 *
 * perf drains each CPU's buffer in turn, and marks the end of a round. All that is older than the end of the
 * round before has then been seen, so only two rounds are held. A file that has no such marks, or breaks
 * their promise, is held whole. */
#pragma once

#include "read/perf/file.h"

/* The record lasts for the call, and SOURCE_PADDING bytes can be read after it. False stops the stream. */
typedef bool (*RecordHandler)(void *context, Record *record, GError **error);

bool stream_records(PerfFile *file, RecordHandler handle, void *context, GError **error);
