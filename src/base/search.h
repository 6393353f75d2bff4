/* Many searches of one sorted column at once. */
#pragma once

#include "base/table.h"

/* For each of `count` ascending times, the first of `rows` that is not before it. The searches advance
 * in step, so that their cache misses overlap. */
void find_times(const int64_t *column, Rows rows, const int64_t *times, uint32_t count, uint32_t *found);
void find_numbers(const uint32_t *column, Rows rows, const uint32_t *numbers, uint32_t count,
                  uint32_t *found);
