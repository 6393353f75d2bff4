/* The one allocator for memory that grows with the trace. Unlike GLib's it reports failure.
 *
 * A small block is heap memory. A large one is mapped, asks for huge pages, and grows without being
 * copied. Once the process holds more than a budget, blocks that grow move to scratch files, so a
 * trace larger than memory still opens. */
#pragma once

#include "base/error.h"

typedef enum { BULK_HEAP, BULK_MAPPED, BULK_SPILLED } BulkPlace;

/* All zeros is an empty block. */
typedef struct {
    void *data;
    size_t size;
    BulkPlace place;
    int fd;
} Bulk;

/* Grows the block to at least `size` bytes; new ones are zero, and `data` may move. Growth is
 * geometric. On failure the block is unchanged. */
bool bulk_reserve(Bulk *bulk, size_t size, GError **error);

/* Gives back what it can beyond `size` bytes. `data` stays where it is, and the block must not grow again. */
void bulk_trim(Bulk *bulk, size_t size);

void bulk_free(Bulk *bulk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bulk, bulk_free)

/* The default, which 0 restores, is 768 MiB, or half of a data or cgroup limit if that is less. */
void bulk_set_budget(size_t bytes);
