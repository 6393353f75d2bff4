/* The events that match a query, as a list that can be entered anywhere: a bit for each event, and running
 * counts of them. */
#pragma once

#include "analysis/event_list.h"

typedef struct EventSet EventSet;

EventSet *event_set_new(const EventQuery *query, EventReaders *readers, GError **error);
void event_set_free(EventSet *set);

uint32_t event_set_count(const EventSet *set);

/* The event at a position, which is below the count. */
uint32_t event_set_at(const EventSet *set, uint32_t position);

/* How many of the set come before `event`. */
uint32_t event_set_position(const EventSet *set, uint32_t event);

/* The nearest position from `start` on, forwards or backwards and around the end, whose event has `text` in
 * its name, its text, or its thread's name or tid, in any letter case. NONE if there is none. */
bool event_set_search(const EventSet *set, EventReaders *readers, const char *text, uint32_t start,
                      bool backwards, uint32_t *found, GError **error);
