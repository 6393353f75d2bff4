/* What repeated measurements say, and how sure that is. */
#pragma once

#include <stddef.h>

#define HISTOGRAM_BINS 12
/* The chance that an interval misses, over all the times that it may be looked at. */
#define ERROR_RATE 0.05
#define LEAST_ROUNDS 10

typedef struct {
    size_t count, outliers; /* beyond Tukey's fences */
    double mean, deviation, minimum, median, p95, maximum;
    double mean_margin; /* of its 95% interval. NaN for one value, like the deviation. */
    unsigned bins[HISTOGRAM_BINS];
} Summary;

/* Here and below, a NaN stands for a run that gave no value. */
Summary summarise_values(const double *values, size_t count);

typedef enum { VERDICT_INCONCLUSIVE, VERDICT_SAME, VERDICT_LOWER, VERDICT_HIGHER } Verdict;

typedef struct {
    double ratio, low, high; /* NaN if there is none */
    Verdict verdict;
} Comparison;

/* Of runs that took turns: each of `later` is beside one of `first`, so drift cancels. */
Comparison compare_paired(const double *first, const double *later, size_t count, double error_rate);

/* Of runs that did not. */
Comparison compare_apart(const double *first, size_t first_count, const double *later, size_t later_count,
                         double error_rate);

typedef enum { GATE_PASSED, GATE_FAILED, GATE_UNDECIDED } GateResult;

/* Whether the ratio is 1 + `limit` or more. */
GateResult gate_on(Comparison comparison, double limit);

/* Looking often would find a difference by chance, so results are judged only after some numbers of rounds.
 * Each look has a share of the error rate, and all have half together. Gives that of the look, or 0 if there
 * is none. */
double error_rate_of_look(size_t rounds);

/* For an end that does not depend on the results. */
#define ERROR_RATE_AT_END (ERROR_RATE / 2)

/* Whether more runs would add little. `limit` is a gate's, or NaN. */
bool is_settled(Comparison comparison, double limit);
bool is_tight(const Summary *summary);
