/* The kernel's records in a perf.data file, unpacked and in order of time. With more than one job, a thread
 * of its own reads and orders them, ahead of the one that handles them.
 *
 * perf drains each CPU's buffer in turn, and marks the end of a round. All that is older than the end of the
 * round before has then been seen, so only a few rounds are held. A file that has no such marks, or breaks
 * their promise, is held whole. */
#pragma once

#include "base/sort.h"
#include "read/perf/sample.h"

typedef struct {
    const char *bytes; /* the whole record, and SOURCE_PADDING more */
    size_t size;
    Head head;
    uint64_t stack_hash; /* from sample_stack_hash, or 0 */
} Entry;

/* Each value is the address of an Entry, which lasts for the call. False stops the stream. */
typedef bool (*EntryHandler)(void *context, const Keyed *entries, size_t count, GError **error);

static inline const Entry *entry_at(const Keyed *entries, size_t index)
{
    return GSIZE_TO_POINTER(entries[index].value);
}

bool stream_records(PerfFile *file, EntryHandler handle, void *context, GError **error);
