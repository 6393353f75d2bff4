/* Results that `weft bench --format json` has written, or the Compute Library. */
#pragma once

#include "bench/results.h"

/* By a look at its start. False for a pipe, so one of two that are compared must be a file. */
bool is_saved_benchmark(const char *path);

/* Each command of `after` is compared with that of `before` that has its name or, if none has, its place. */
bool benchmark_compare_saved(Benchmark *benchmark, const char *before, const char *after, GError **error);
