/* Makes the items of some sequences on every core, ahead of one consumer that takes each sequence's
 * items in order. Memory is bounded: an item is made in a slot, and slots are reused. While the
 * consumer waits for an item it makes others, so with one job no thread is started. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint32_t sequence_count;
    const uint32_t *lengths;
    size_t slot_size; /* slots start as zeros */
    bool (*make)(void *context, uint32_t sequence, uint32_t index, void *slot, unsigned worker,
                 GError **error);
    void (*clear_slot)(void *slot);
    void *context;
} PrefetchPlan;

typedef struct Prefetch Prefetch;

Prefetch *prefetch_start(const PrefetchPlan *plan, unsigned jobs);

/* The sequence's next item, valid until the next call for that sequence. NULL at its end, and on
 * failure, which alone sets *error. */
void *prefetch_next(Prefetch *prefetch, uint32_t sequence, GError **error);

/* Lets one more thread make an item, as a `worker` that is not below the number of jobs. False if there was
 * none to make. */
bool prefetch_help(Prefetch *prefetch, unsigned worker);

void prefetch_free(Prefetch *prefetch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prefetch, prefetch_free)
