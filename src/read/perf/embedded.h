/* What Android's simpleperf and OpenHarmony's hiperf add to perf.data: the symbols that were hit, and stacks
 * that are stored once. */
#pragma once

#include "read/perf/file.h"

/* Passes over a feature that is not theirs. */
void read_embedded(PerfFile *file, uint64_t feature, Cursor data);
void embedded_symbols_free(void *symbols);

/* The call chain, as a sample would hold it, that an id in file->stack_nodes stands for. */
void expand_stored_chain(const PerfFile *file, uint32_t pid, uint64_t id, GString *chain);
