/* Bytes that are made in parts on every core, and taken in order by the calling thread. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* `out` is empty. `worker` is as in base/parallel.h. */
typedef bool (*PartMaker)(void *context, uint32_t part, unsigned worker, GString *out, GError **error);
typedef bool (*PartTaker)(void *context, uint32_t part, Text bytes, GError **error);

bool make_in_parts(unsigned jobs, uint32_t count, PartMaker make, PartTaker take, void *context,
                   GError **error);

/* The items first..end-1. */
typedef struct {
    size_t first, end;
} Items;

static inline uint32_t part_count(size_t items, size_t per_part)
{
    return (uint32_t)((items + per_part - 1) / per_part);
}

static inline Items items_of_part(size_t items, size_t per_part, size_t part)
{
    return (Items){part * per_part, MIN((part + 1) * per_part, items)};
}
