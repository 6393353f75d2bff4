/* A set of events as a list that is sorted by one column. Events that are equal in it stay in order of time.
 */
#pragma once

#include "analysis/event_set.h"

typedef enum {
    EVENTS_BY_TIME,
    EVENTS_BY_CPU,
    EVENTS_BY_THREAD, /* its name */
    EVENTS_BY_TID,
    EVENTS_BY_NAME,
    /* For these every event is decoded, and each different text is held. */
    EVENTS_BY_FLAGS,
    EVENTS_BY_INFO,
    EVENT_KEYS
} EventKey;

#define MAX_SORTED_TEXTS 10000000

/* In order of time it needs no memory, and is made by naming its set. */
typedef struct {
    const EventSet *set;
    EventKey key;
    bool is_descending;
    Bulk events; /* by position */
} EventOrder;

/* Sorts the set of an order whose other members are set. */
bool event_order_sort(EventOrder *order, EventReaders *readers, GError **error);

static inline void event_order_clear(EventOrder *order)
{
    bulk_free(&order->events);
    *order = (EventOrder){};
}

/* The event at a position, which is below the set's count. */
uint32_t event_order_at(const EventOrder *order, uint32_t position);

/* The position of `event`; if the set lacks it, that of the next in time that it has, or else of the last.
 * NONE if the set is empty. */
uint32_t event_order_position(const EventOrder *order, uint32_t event);

/* The nearest position from `start` on, forwards or backwards and around the end, whose event is in `wanted`;
 * or NONE. */
uint32_t event_order_find(const EventOrder *order, const EventSet *wanted, uint32_t start, bool backwards);
