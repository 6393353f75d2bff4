#include "base/search.h"

#include "base/compiler.h"

/* Searches that advance together. Each batch first narrows the rows to those between its ends. */
#define BATCH 128

ALWAYS_INLINE int64_t value_at(const void *values, bool is_wide, uint32_t index)
{
    return is_wide ? ((const int64_t *)values)[index] : ((const uint32_t *)values)[index];
}

ALWAYS_INLINE uint32_t find_one(const void *column, bool is_wide, Rows rows, int64_t value)
{
    return is_wide ? lower_bound_i64(column, rows, value) : lower_bound_u32(column, rows, (uint32_t)value);
}

ALWAYS_INLINE void find_all(const void *column, bool is_wide, Rows rows, const void *values, uint32_t count,
                            uint32_t *found)
{
    if (!count)
        return;
    rows.first = find_one(column, is_wide, rows, value_at(values, is_wide, 0));
    rows.end = find_one(column, is_wide, rows, value_at(values, is_wide, count - 1));
    for (uint32_t first = 0; first < count; first += BATCH) {
        uint32_t last = MIN(first + BATCH, count) - 1,
                 end = find_one(column, is_wide, rows, value_at(values, is_wide, last));
        uint32_t left = end - rows.first;
        for (uint32_t i = first; i <= last; i++)
            found[i] = rows.first;
        for (; left > 1; left -= left / 2)
            for (uint32_t i = first; i <= last; i++)
                found[i] += left / 2 & -(uint32_t)(value_at(column, is_wide, found[i] + left / 2 - 1) <
                                                   value_at(values, is_wide, i));
        for (uint32_t i = first; left && i <= last; i++)
            found[i] += value_at(column, is_wide, found[i]) < value_at(values, is_wide, i);
        rows.first = end;
    }
}

void find_times(const int64_t *column, Rows rows, const int64_t *times, uint32_t count, uint32_t *found)
{
    find_all(column, true, rows, times, count, found);
}

void find_numbers(const uint32_t *column, Rows rows, const uint32_t *numbers, uint32_t count, uint32_t *found)
{
    find_all(column, false, rows, numbers, count, found);
}
