/* Finding raw events by time, CPU and thread.
 *
 * Events are one table in order of time. To find those of a CPU or thread, an index lists the groups of
 * consecutive events in which it has any: a tenth of the size of a list of the events themselves. */
#pragma once

#include "model/trace.h"

#define EVENT_GROUP_ROWS 128

/* The rows that share an epoch with `event`, and that epoch's base. */
Rows event_epoch(const Trace *trace, uint32_t event, int64_t *base);

int64_t event_time(const Trace *trace, uint32_t event);

/* For reading the times of nearby events without a search. All zeros is a valid start. */
typedef struct {
    Rows rows;
    int64_t base;
} EventClock;

static inline int64_t event_clock_time(EventClock *clock, const Trace *trace, uint32_t event)
{
    if (event < clock->rows.first || event >= clock->rows.end)
        clock->rows = event_epoch(trace, event, &clock->base);
    return clock->base + trace->events.time_low[event];
}

static inline uint64_t event_location(const Trace *trace, uint32_t event)
{
    return (uint64_t)trace->events.location_high[event] << 32 | trace->events.location_low[event];
}

/* Left alone, the high column stays pages of zeros that take no memory. */
static inline void event_set_location(const Events *events, uint32_t event, uint64_t location)
{
    events->location_low[event] = (uint32_t)location;
    if (location >> 32)
        events->location_high[event] = (uint8_t)(location >> 32);
}

/* The first event that is not before `time`, or the number of events. */
uint32_t event_at(const Trace *trace, int64_t time);

/* The same for `count` ascending times. */
void events_at(const Trace *trace, const int64_t *times, uint32_t count, uint32_t *found);

/* `scope` is SCOPE_CPU or SCOPE_THREAD in these. */

/* The owner's first, or last, event among `rows`; NONE if it has none there. */
uint32_t event_first_of(const Trace *trace, Scope scope, uint32_t owner, Rows rows);
uint32_t event_last_of(const Trace *trace, Scope scope, uint32_t owner, Rows rows);

/* Whether the owner has an event in each of the `count` ranges between count + 1 ascending rows. */
void events_present_between(const Trace *trace, Scope scope, uint32_t owner, const uint32_t *edges,
                            uint32_t count, uint8_t *present);

bool event_index_build(Trace *trace, Scope scope, GError **error);
bool event_counts_build(Trace *trace, GError **error);
