#include "analysis/spread.h"

#include <glib.h>

/* Moves the values below `bound` to the front, without branching on them, and gives their number. */
static size_t partition(int64_t *values, size_t count, int64_t bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

int64_t select_rank(int64_t *values, size_t count, size_t rank)
{
    for (uint64_t random = count;;) {
        g_assert(count > 0);
        random = random * 6364136223846793005U + 1442695040888963407U;
        int64_t pivot = values[(random >> 33) % count];
        size_t below = partition(values, count, pivot);
        if (rank < below) {
            count = below;
            continue;
        }
        size_t not_above =
            pivot == INT64_MAX ? count : below + partition(values + below, count - below, pivot + 1);
        if (rank < not_above)
            return pivot;
        values += not_above;
        count -= not_above;
        rank -= not_above;
    }
}

#define FEW 12

static void sort_few(int64_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j; j--) {
            int64_t least = MIN(values[j - 1], values[j]);
            values[j] = MAX(values[j - 1], values[j]);
            values[j - 1] = least;
        }
    }
}

Spread spread_of(int64_t *values, size_t count)
{
    size_t middle = (count - 1) / 2, high = (count * 99 + 99) / 100 - 1;
    if (count > FEW) {
        select_rank(values, count, middle);
        select_rank(values + middle + 1, count - middle - 1, high - middle - 1);
    } else {
        sort_few(values, count);
    }
    Spread spread = {values[middle], values[high], values[high]};
    for (size_t i = high; i < count; i++)
        spread.maximum = MAX(spread.maximum, values[i]);
    return spread;
}
