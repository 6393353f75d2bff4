/* Finds addresses in the text of /proc/kallsyms, and parses only the stretches that they are in: all of it
 * takes longer than the rest of a command on a small trace. Any thread may call it. */
#pragma once

#include "symbols/table.h"

typedef struct KernelIndex KernelIndex;

/* Takes over `holder`, in which the text lies. */
KernelIndex *kernel_index_new(Text text, Bulk *holder);
void kernel_index_free(KernelIndex *index);

const Symbol *kernel_index_find(KernelIndex *index, uint64_t address);
