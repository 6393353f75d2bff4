/* The events that match a query, as a list that can be entered anywhere: a bit for each event, and running
 * counts of them. */
#pragma once

#include "analysis/event_list.h"

typedef struct EventSet EventSet;

EventSet *event_set_new(const EventQuery *query, EventReaders *readers, GError **error);
void event_set_free(EventSet *set);

uint32_t event_set_count(const EventSet *set);

bool event_set_has(const EventSet *set, uint32_t event);

/* Goes through a set in order of time. */
typedef struct {
    const uint64_t *words;
    uint32_t word, word_count;
    uint64_t rest;
} EventWalk;

EventWalk event_set_walk(const EventSet *set);

static inline bool event_walk_next(EventWalk *walk, uint32_t *event)
{
    while (!walk->rest) {
        if (++walk->word >= walk->word_count)
            return false;
        walk->rest = walk->words[walk->word];
    }
    *event = walk->word * 64 + (uint32_t)__builtin_ctzll(walk->rest);
    walk->rest &= walk->rest - 1;
    return true;
}

/* The position that is `steps` after or before `start`, around the end. The set must not be empty. */
uint32_t event_set_step(const EventSet *set, uint32_t start, uint32_t steps, bool backwards);

/* The event at a position, which is below the count. */
uint32_t event_set_at(const EventSet *set, uint32_t position);

/* How many of the set come before `event`. */
uint32_t event_set_position(const EventSet *set, uint32_t event);

/* The nearest position from `start` on, forwards or backwards and around the end, whose event has `text` in
 * its name, its text, or its thread's name or tid, in any letter case. NONE if there is none. */
bool event_set_search(const EventSet *set, EventReaders *readers, const char *text, uint32_t start,
                      bool backwards, uint32_t *found, GError **error);

/* All its events that such a search would find. */
EventSet *event_set_matches(const EventSet *set, EventReaders *readers, const char *text, GError **error);
