/* A sample's stack: from the kernel's call chain, and from unwinding the copy of user space's. */
#pragma once

#include "read/perf/sample.h"
#include "read/perf/spaces.h"

typedef struct StackMaker StackMaker;

StackMaker *stack_maker_new(Spaces *spaces);
void stack_maker_free(StackMaker *maker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackMaker, stack_maker_free)

/* `mode` is the record's PERF_RECORD_MISC_CPUMODE. */
uint32_t stack_of_sample(StackMaker *maker, const Sample *sample, unsigned mode);
