#include "model/tree.h"

/* Searches that advance together. Each batch first narrows the rows to those between its ends. */
#define BATCH 128

void find_times(const int64_t *column, Rows rows, const int64_t *times, uint32_t count, uint32_t *found)
{
    if (!count)
        return;
    rows.first = lower_bound_i64(column, rows, times[0]);
    rows.end = lower_bound_i64(column, rows, times[count - 1]);
    for (uint32_t done = 0; done < count; done += BATCH, times += BATCH, found += BATCH) {
        uint32_t size = MIN(BATCH, count - done), end = lower_bound_i64(column, rows, times[size - 1]);
        uint32_t left = end - rows.first;
        for (uint32_t i = 0; i < size; i++)
            found[i] = rows.first;
        for (; left > 1; left -= left / 2)
            for (uint32_t i = 0; i < size; i++)
                found[i] += left / 2 & -(uint32_t)(column[found[i] + left / 2 - 1] < times[i]);
        for (uint32_t i = 0; left && i < size; i++)
            found[i] += column[found[i]] < times[i];
        rows.first = end;
    }
}
