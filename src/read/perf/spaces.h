/* What is mapped where, in each process and in the kernel, at the current moment of an import. */
#pragma once

#include "read/perf/modules.h"

typedef struct {
    uint64_t start, end;
    uint64_t shift; /* added to an address, gives the module's own */
    Module *module;
} Mapping;

typedef struct {
    GArray *mappings; /* in order, and apart; shared with forks until one of them changes it */
    uint64_t version; /* the same only for the same mappings */
    bool is_shared;
} Space;

typedef struct {
    Modules *modules;
    GArray *of_processes; /* of Space */
    Map by_pid;
    Space kernel;
    uint64_t versions;
} Spaces;

void spaces_init(Spaces *spaces, Modules *modules);
void spaces_clear(Spaces *spaces);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spaces, spaces_clear)

Space *spaces_add(Spaces *spaces, int32_t pid);

/* It lasts until the next call. */
static inline Space *space_of(Spaces *spaces, int32_t pid)
{
    uint32_t index = map_get(&spaces->by_pid, (uint32_t)pid);
    return index != NONE ? &g_array_index(spaces->of_processes, Space, index) : spaces_add(spaces, pid);
}

/* Applies a record of a mapping, without its trailer. */
void spaces_map(Spaces *spaces, Record record);
void spaces_fork(Spaces *spaces, int32_t parent, int32_t child);
void spaces_exec(Spaces *spaces, int32_t pid);

/* NULL if there is none. */
static inline const Mapping *space_find(const Space *space, uint64_t address)
{
    const Mapping *mapping = (const Mapping *)space->mappings->data;
    for (guint count = space->mappings->len; count > 1; count -= count / 2)
        mapping += mapping[count / 2].start <= address ? count / 2 : 0;
    return space->mappings->len && mapping->start <= address && address < mapping->end ? mapping : NULL;
}
