/* A hash map from 64-bit keys to ids, for hot paths. All zeros is an empty map. */
#pragma once

#include "base/table.h"

typedef struct {
    uint64_t key;
    uint32_t id;
    bool used;
} MapSlot;

typedef struct {
    Bulk storage;
    size_t mask, count;
} Map;

static inline size_t map_home(const Map *map, uint64_t key)
{
    return (size_t)((key ^ key >> 32) * 0x9e3779b97f4a7c15U >> 32) & map->mask;
}

static inline MapSlot *map_slot(const Map *map, uint64_t key)
{
    MapSlot *slots = map->storage.data;
    size_t at = map_home(map, key);
    while (slots[at].used && slots[at].key != key)
        at = (at + 1) & map->mask;
    return &slots[at];
}

/* NONE if the key is not there. */
static inline uint32_t map_get(const Map *map, uint64_t key)
{
    if (!map->count)
        return NONE;
    const MapSlot *slot = map_slot(map, key);
    return slot->used ? slot->id : NONE;
}

/* Says that the key will soon be looked for. */
static inline void map_prefetch(const Map *map, uint64_t key)
{
    if (map->count)
        __builtin_prefetch((const MapSlot *)map->storage.data + map_home(map, key));
}

/* Storing NONE is how a key is forgotten. */
bool map_put(Map *map, uint64_t key, uint32_t id, GError **error);

void map_free(Map *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Map, map_free)

static inline uint64_t key_of(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* One to one, so that a small number can be combined with a hash. */
static inline uint64_t spread_bits(uint64_t value)
{
    value *= 0x9e3779b97f4a7c15U;
    return value ^ value >> 32;
}

/* For keys that are hashes: the key to try when another thing has the same hash. */
static inline uint64_t next_key(uint64_t key)
{
    return key + 1;
}
