#pragma once

#include "base/bulk.h"

#include <stdint.h>

typedef struct {
    uint64_t key, value;
} Keyed;

/* Sorts the first `count` of `items` by key, stably. It merges the runs that are in order already, so a few
 * interleaved streams cost a few passes. It may swap `items` and `scratch`. */
bool sort_keyed(Bulk *items, size_t count, Bulk *scratch, GError **error);
