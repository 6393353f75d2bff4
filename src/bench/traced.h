/* Extra runs of a benchmark's commands, recorded. */
#pragma once

#include "bench/results.h"
#include "model/trace.h"
#include "symbols/search.h"

/* Each run of the `count` tests is a slice with its test's name. The journal lies at that path meanwhile.
 * `missing` is as in an Outcome. */
Trace *record_runs(Benchmark *benchmark, Test *const *tests, size_t count, unsigned rounds,
                   const char *journal, unsigned jobs, const SymbolSearch *search, char **missing,
                   GError **error);

/* Records each test and its baseline some more times, and gives it the largest causes of their difference.
 * `*advice` is on what a better recording would add, or NULL. */
bool benchmark_explain(Benchmark *benchmark, unsigned jobs, const char **advice, GError **error);
