/* Runs a benchmark: in each round every command once, in random order. */
#pragma once

#include "bench/results.h"

typedef struct {
    int64_t iterations; /* 0 for until the result is settled, or `budget` has passed */
    int64_t warm_ups, budget;
    char **counter_groups;
    /* May be NULL. `left` is at most how many nanoseconds; negative if that is not known yet. */
    void (*show_progress)(size_t round, int64_t left);
} BenchPlan;

/* An interruption is no failure if there are results. */
bool benchmark_run(Benchmark *benchmark, const BenchPlan *plan, GError **error);

/* Sets the error rate, and gives whether to stop after that many rounds. */
bool benchmark_is_settled(Benchmark *benchmark, size_t rounds);
