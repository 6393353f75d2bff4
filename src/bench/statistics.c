#include "bench/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

/* A smaller difference is within what the layout of memory alone can make. */
#define LEAST_DIFFERENCE 1.005
#define SAME_WITHIN 1.02
#define TIGHT 0.01
#define BISECTIONS 50

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Without those that are not finite. To be freed. */
static double *sorted_copy(const double *values, size_t *count)
{
    double *sorted = g_new(double, *count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (isfinite(values[i]))
            sorted[kept++] = values[i];
    qsort(sorted, *count = kept, sizeof *sorted, compare_doubles);
    return sorted;
}

/* The chance that Student's t lies within tan(angle) * sqrt(freedom) of 0: the finite series of Abramowitz
 * and Stegun, 26.7.3. */
static double t_within(double angle, size_t freedom)
{
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

/* Two-sided. From a few hundred degrees of freedom on, it is the normal distribution's. */
static double t_quantile(double error_rate, size_t freedom)
{
    double low = 0, high = G_PI_2;
    freedom = MIN(freedom, 500);
    for (int i = 0; i < BISECTIONS; i++)
        *(t_within((low + high) / 2, freedom) < 1 - error_rate ? &low : &high) = (low + high) / 2;
    return tan(low) * sqrt((double)freedom);
}

static double rank_at(const double *sorted, size_t count, double share)
{
    return sorted[(size_t)ceil(share * (double)count) - 1];
}

Summary summarise_values(const double *values, size_t count)
{
    g_autofree double *sorted = sorted_copy(values, &count);
    if (!count)
        return (Summary){0, 0, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    Summary summary = {count, .minimum = *sorted, (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                       rank_at(sorted, count, 0.95), sorted[count - 1]};
    double above = 0, squares = 0, lower = rank_at(sorted, count, 0.25), upper = rank_at(sorted, count, 0.75),
           range = summary.maximum - *sorted;
    for (size_t i = 0; i < count; i++)
        above += sorted[i] - *sorted;
    summary.mean = *sorted + above / (double)count;
    for (size_t i = 0; i < count; i++) {
        squares += (sorted[i] - summary.mean) * (sorted[i] - summary.mean);
        summary.outliers += upper > lower && (sorted[i] < lower - 1.5 * (upper - lower) ||
                                              sorted[i] > upper + 1.5 * (upper - lower));
        summary.bins[range > 0
                         ? MIN((size_t)((sorted[i] - *sorted) / range * HISTOGRAM_BINS), HISTOGRAM_BINS - 1)
                         : 0]++;
    }
    summary.deviation = count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
    summary.mean_margin =
        count > 1 ? t_quantile(ERROR_RATE, count - 1) * summary.deviation / sqrt((double)count) : NAN;
    return summary;
}

/* The sums of an element of `first` and one of `second`, both sorted. With `is_triangle` they are one list,
 * and each pair counts once. */
typedef struct {
    const double *first, *second;
    size_t first_count, second_count;
    bool is_triangle;
} PairSums;

/* The one of that rank, counted from 1, without listing them all. */
static double sum_of_rank(const PairSums *sums, double rank)
{
    double low = *sums->first + *sums->second,
           high = sums->first[sums->first_count - 1] + sums->second[sums->second_count - 1];
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (low + high) / 2, count = 0;
        for (size_t i = 0, end = sums->second_count; i < sums->first_count; i++) {
            while (end && sums->first[i] + sums->second[end - 1] > middle)
                end--;
            count += (double)(end - (sums->is_triangle ? MIN(i, end) : 0));
        }
        *(count < rank ? &low : &high) = middle;
    }
    return high;
}

static Comparison judged(double estimate, double low, double high)
{
    Comparison result = {exp(estimate), exp(low), exp(high)};
    result.verdict = result.low > LEAST_DIFFERENCE                                 ? VERDICT_HIGHER
                     : result.high < 1 / LEAST_DIFFERENCE                          ? VERDICT_LOWER
                     : result.low >= 1 / SAME_WITHIN && result.high <= SAME_WITHIN ? VERDICT_SAME
                                                                                   : VERDICT_INCONCLUSIVE;
    return result;
}

/* Hodges and Lehmann's estimate, and the interval of the rank test whose statistic has that variance. */
static Comparison by_ranks(const PairSums *sums, double total, double variance, double scale,
                           double error_rate)
{
    double outer = MAX(floor(total / 2 + 0.5 - t_quantile(error_rate, SIZE_MAX) * sqrt(variance)), 1);
    return judged(
        scale * (sum_of_rank(sums, floor((total + 1) / 2)) + sum_of_rank(sums, ceil((total + 1) / 2))) / 2,
        scale * sum_of_rank(sums, outer), scale * sum_of_rank(sums, total + 1 - outer));
}

/* Ranks say little of a few runs, so those are judged by Student's t. */
Comparison compare_paired(const double *first, const double *later, size_t count, double error_rate)
{
    g_autofree double *logs = g_new(double, count + 1);
    for (size_t i = 0; i < count; i++) {
        logs[i] = first[i] == later[i] ? 0 : log(later[i] / first[i]);
        if (isinf(logs[i]))
            return judged(NAN, NAN, NAN);
    }
    g_autofree double *sorted = sorted_copy(logs, &count);
    double n = (double)count;
    if (count >= LEAST_ROUNDS)
        return by_ranks(&(PairSums){sorted, sorted, count, count, true}, n * (n + 1) / 2,
                        n * (n + 1) * (2 * n + 1) / 24, 0.5, error_rate);
    Summary summary = summarise_values(sorted, count);
    double margin = count > 1 ? t_quantile(error_rate, count - 1) * summary.deviation / sqrt(n) : NAN;
    return judged(summary.mean, summary.mean - margin, summary.mean + margin);
}

static double *sorted_logs(const double *values, size_t *count, double sign)
{
    g_autofree double *logs = g_new(double, *count + 1);
    for (size_t i = 0; i < *count; i++)
        logs[i] = sign * log(values[i]);
    return sorted_copy(logs, count);
}

static bool has_zero(const double *values, size_t count)
{
    while (count && values[count - 1] != 0)
        count--;
    return count;
}

Comparison compare_apart(const double *first, size_t first_count, const double *later, size_t later_count,
                         double error_rate)
{
    /* It has no logarithm, and the other runs alone would mislead. */
    if (has_zero(first, first_count) || has_zero(later, later_count))
        return judged(NAN, NAN, NAN);
    g_autofree double *one = sorted_logs(first, &first_count, -1),
                      *other = sorted_logs(later, &later_count, 1);
    double m = (double)first_count, n = (double)later_count;
    size_t fewer = MIN(first_count, later_count);
    if (fewer >= LEAST_ROUNDS)
        return by_ranks(&(PairSums){one, other, first_count, later_count}, m * n, m * n * (m + n + 1) / 12, 1,
                        error_rate);
    Summary a = summarise_values(one, first_count), b = summarise_values(other, later_count);
    double margin = fewer > 1 ? t_quantile(error_rate, fewer - 1) *
                                    sqrt(a.deviation * a.deviation / m + b.deviation * b.deviation / n)
                              : NAN;
    return judged(a.mean + b.mean, a.mean + b.mean - margin, a.mean + b.mean + margin);
}

GateResult gate_on(Comparison comparison, double limit)
{
    return comparison.low >= 1 + limit   ? GATE_FAILED
           : comparison.high < 1 + limit ? GATE_PASSED
                                         : GATE_UNDECIDED;
}

double error_rate_of_look(size_t rounds)
{
    size_t at = LEAST_ROUNDS, look = 1;
    for (; at < rounds; look++)
        at += at / 2;
    return at == rounds ? (ERROR_RATE - ERROR_RATE_AT_END) / (double)(look * (look + 1)) : 0;
}

bool is_settled(Comparison comparison, double limit)
{
    double margin = log(comparison.high / comparison.low) / 2;
    if (!isnan(limit))
        return gate_on(comparison, limit) != GATE_UNDECIDED;
    return comparison.verdict != VERDICT_INCONCLUSIVE &&
           margin <= MAX(TIGHT, fabs(log(comparison.ratio)) / 8);
}

bool is_tight(const Summary *summary)
{
    return summary->mean_margin <= TIGHT * summary->mean;
}
