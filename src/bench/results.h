/* A benchmark: its commands, and what each run of each has given. */
#pragma once

#include "analysis/result.h"
#include "bench/instruments.h"
#include "bench/statistics.h"

#define WALL_TIME_KEY "Wall clock/Wall clock time"

typedef enum {
    MEASURES_TIME,
    MEASURES_MOMENT, /* a timestamp, which is not compared */
    MEASURES_BYTES,
    MEASURES_OTHER,
} Measures;

typedef struct {
    char *key, *unit;
    Measures measures;
    double unit_size; /* in nanoseconds or bytes, if people may be shown any unit; or 0 */
    bool is_detail;   /* one of many, left out of tables for people */
    GArray *values;   /* a long double for each run, in `unit`: a double cannot hold a timestamp. NaN where a
                         run gave none. */
} Series;

typedef struct {
    char *name;
    GStrv words, prepare; /* prepare: or NULL */
    unsigned baseline;    /* the test that it is compared with; or its own number */
    GArray *wall;         /* of double: nanoseconds, whatever the instruments */
    GPtrArray *series;
    GHashTable *by_key;
    GPtrArray *notes;
    Result *causes; /* of its difference from the baseline; or NULL */
} Test;

typedef struct {
    Instruments instruments;
    GPtrArray *tests;
    double error_rate; /* of all comparisons together */
    double limit;      /* of --fail-if-slower, as a share; or NaN */
    bool is_apart;     /* its tests did not take turns */
    int64_t timeout;   /* of one run; or 0 */
    int interruption;  /* the signal that ended it, or 0 */
} Benchmark;

void benchmark_init(Benchmark *benchmark);
void benchmark_clear(Benchmark *benchmark);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Benchmark, benchmark_clear)

/* A name that is taken gets a number. */
Test *benchmark_add_test(Benchmark *benchmark, const char *name);

static inline Test *test_at(const Benchmark *benchmark, size_t index)
{
    return benchmark->tests->pdata[index];
}

/* Finds it, or adds it. */
Series *test_series(Test *test, const char *key, const char *unit, Measures measures);

/* Keeps a line for people, once. */
void test_note(Test *test, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Drops what was measured after that many runs, and fills up what is missing. */
void test_keep_runs(Test *test, size_t count);

/* To be freed. */
double *series_values(const Series *series);

/* Where the run that is under way puts its values. */
typedef struct {
    const Instruments *instruments;
    Test *test;
} Run;

/* In nanoseconds, bytes or ones. `unit` is for what is no time; for a time, "us" overrides the scale. Nothing
 * happens if the instrument is off, or the value NaN. */
Series *measure(const Run *run, Instrument instrument, Measures measures, const char *unit, long double value,
                const char *name_format, ...) G_GNUC_PRINTF(6, 7);

static inline void as_detail(Series *series, bool is_detail)
{
    if (series)
        series->is_detail |= is_detail;
}

/* Of a test with its baseline. NULL compares their wall times. */
Comparison test_compare(const Benchmark *benchmark, const Test *test, const Series *series);

/* The worst of all tests; passed if there is no limit. */
GateResult benchmark_gate(const Benchmark *benchmark);
