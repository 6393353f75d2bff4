/* A benchmark's results, for people and for programs. */
#pragma once

#include "bench/results.h"

void write_bench_table(const Benchmark *benchmark, GString *out);
void write_bench_markdown(const Benchmark *benchmark, GString *out);
void write_bench_csv(const Benchmark *benchmark, GString *out);

/* The shape of Arm's Compute Library, with statistics beside it. */
void write_bench_json(const Benchmark *benchmark, const char *version, GString *out);

/* `series` is NULL for wall time. */
const char *verdict_name(Verdict verdict, const Series *series);

static inline Summary series_summary(const Series *series)
{
    g_autofree double *values = series_values(series);
    return summarise_values(values, series->values->len);
}
