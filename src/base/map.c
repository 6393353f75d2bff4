#include "base/map.h"

static bool grow(Map *map, GError **error)
{
    size_t capacity = map->count ? (map->mask + 1) * 2 : 64;
    Map larger = {.mask = capacity - 1, .count = map->count};
    if (!bulk_reserve(&larger.storage, capacity * sizeof(MapSlot), error))
        return false;
    const MapSlot *slots = map->storage.data;
    for (size_t i = 0; map->count && i <= map->mask; i++)
        if (slots[i].used)
            *map_slot(&larger, slots[i].key) = slots[i];
    map_free(map);
    *map = larger;
    return true;
}

bool map_put(Map *map, uint64_t key, uint32_t id, GError **error)
{
    if (map->count * 2 >= map->mask && !grow(map, error))
        return false;
    MapSlot *slot = map_slot(map, key);
    map->count += !slot->used;
    *slot = (MapSlot){key, id, true};
    return true;
}

void map_free(Map *map)
{
    bulk_free(&map->storage);
    *map = (Map){};
}
