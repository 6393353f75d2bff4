/* Work in two stages, each of which must be done in order: a producer fills a few items in turn, and a
 * consumer empties them. The producer may have a thread of its own. */
#pragma once

#include "base/error.h"

typedef struct Relay Relay;

typedef struct {
    void *items;
    size_t item_count, item_size;
    /* When a call below fails, it returns false without an error. */
    bool (*produce)(void *producer, Relay *relay, GError **error);
    void *producer;
    bool (*consume)(void *consumer, void *item, GError **error);
    void *consumer;
} RelayPlan;

/* The consumer's failure comes before the producer's. */
bool relay_run(const RelayPlan *plan, bool with_thread, GError **error);

/* The next item to fill, once the consumer is done with it; NULL if that has failed. */
void *relay_take(Relay *relay);
void relay_pass(Relay *relay);

/* Waits until the consumer is idle, which it stays until the next item. False if it has failed. */
bool relay_wait(Relay *relay);
