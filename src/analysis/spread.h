#pragma once

#include <stddef.h>
#include <stdint.h>

/* Percentiles by nearest rank: the smallest value that at least that share of the values do not exceed.
 * So each is a value that occurred. */
typedef struct {
    int64_t median, p99, maximum;
} Spread;

/* Reorders `values`, of which there is at least one. Takes linear time. */
Spread spread_of(int64_t *values, size_t count);

/* Puts the value that would have this index if they were sorted in its place, with no larger one before it.
 */
int64_t select_rank(int64_t *values, size_t count, size_t rank);
