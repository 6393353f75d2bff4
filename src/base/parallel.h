#pragma once

#include "base/error.h"

#define MAX_JOBS 256

/* The number of CPUs that the process may run on, up to MAX_JOBS. */
unsigned default_jobs(void);

/* `worker` is below `jobs`, and no two running tasks share one: it can index scratch space. */
typedef bool (*Task)(void *context, size_t index, unsigned worker, GError **error);

/* Runs task 0..count-1 on up to `jobs` threads, the caller's among them. Tasks start in order; after
 * a failure no more start, and the first error is returned. */
bool parallel_for(unsigned jobs, size_t count, Task task, void *context, GError **error);
