#include "analysis/event_set.h"

#include "base/parallel.h"

#include <stdatomic.h>

/* Events for each task; a multiple of 64. */
#define PART 16384

struct EventSet {
    const Trace *trace;
    uint32_t word_count;
    Bulk bits;
    Bulk before; /* for each word, and the end, how many bits are set before it */
};

typedef struct {
    const EventQuery *query;
    EventReaders *readers;
    Rows rows;
    uint64_t *bits;
} Matching;

static bool match_part(void *context, size_t part, unsigned worker, GError **error)
{
    const Matching *job = context;
    uint32_t first = (uint32_t)part * PART;
    if (first + PART <= job->rows.first)
        return true;
    EventReader *reader = event_readers_get(job->readers, worker);
    if (!event_query_match(job->query, reader, (Rows){first, MIN(first + PART, job->rows.end)},
                           job->bits + first / 64, error))
        return false;
    for (uint32_t event = first; event < MIN(first + PART, job->rows.first); event++)
        job->bits[event / 64] &= ~((uint64_t)1 << event % 64);
    return true;
}

static EventSet *new_empty_set(const Trace *trace, GError **error)
{
    EventSet *set = g_new0(EventSet, 1);
    set->trace = trace;
    set->word_count = COUNT(trace->events) / 64 + 1;
    if (!bulk_reserve(&set->bits, set->word_count * sizeof(uint64_t), error) ||
        !bulk_reserve(&set->before, (set->word_count + (size_t)1) * sizeof(uint32_t), error))
        g_clear_pointer(&set, event_set_free);
    return set;
}

/* Counts the bits of a set that has been filled, and frees one that has not. */
static EventSet *finished(EventSet *set, bool is_filled)
{
    if (!is_filled) {
        event_set_free(set);
        return NULL;
    }
    uint32_t *before = set->before.data;
    for (uint32_t word = 0; word < set->word_count; word++)
        before[word + 1] = before[word] + (uint32_t)__builtin_popcountll(((uint64_t *)set->bits.data)[word]);
    return set;
}

EventSet *event_set_new(const EventQuery *query, EventReaders *readers, GError **error)
{
    EventSet *set = new_empty_set(query->trace, error);
    Rows rows = event_query_rows(query);
    return finished(set, set && parallel_for(query->trace->jobs, (rows.end + PART - 1) / PART, match_part,
                                             &(Matching){query, readers, rows, set->bits.data}, error));
}

void event_set_free(EventSet *set)
{
    if (!set)
        return;
    bulk_free(&set->bits);
    bulk_free(&set->before);
    g_free(set);
}

uint32_t event_set_count(const EventSet *set)
{
    return ((const uint32_t *)set->before.data)[set->word_count];
}

bool event_set_has(const EventSet *set, uint32_t event)
{
    return event < COUNT(set->trace->events) &&
           ((const uint64_t *)set->bits.data)[event / 64] >> event % 64 & 1;
}

EventWalk event_set_walk(const EventSet *set)
{
    const uint64_t *words = set->bits.data;
    return (EventWalk){words, 0, set->word_count, *words};
}

uint32_t event_set_step(const EventSet *set, uint32_t start, uint32_t steps, bool backwards)
{
    uint64_t count = event_set_count(set);
    return (uint32_t)((backwards ? start + count - steps : (uint64_t)start + steps) % count);
}

uint32_t event_set_at(const EventSet *set, uint32_t position)
{
    const uint32_t *before = set->before.data;
    uint32_t word = lower_bound_u32(before, (Rows){0, set->word_count}, position + 1) - 1;
    uint64_t bits = ((const uint64_t *)set->bits.data)[word];
    for (uint32_t skip = position - before[word]; skip; skip--)
        bits &= bits - 1;
    return word * 64 + (uint32_t)__builtin_ctzll(bits);
}

uint32_t event_set_position(const EventSet *set, uint32_t event)
{
    event = MIN(event, COUNT(set->trace->events));
    uint64_t earlier = ((const uint64_t *)set->bits.data)[event / 64] & (((uint64_t)1 << event % 64) - 1);
    return ((const uint32_t *)set->before.data)[event / 64] + (uint32_t)__builtin_popcountll(earlier);
}

typedef struct {
    const EventSet *set;
    EventReaders *readers;
    Text needle;
    uint32_t start;
    bool backwards;
    atomic_uint nearest;         /* in steps from `start` */
    _Atomic uint64_t *all;       /* if this is set, it goes on to the end, and sets a bit for each match */
    const bool *threads, *types; /* whether the name has it */
} Search;

static bool contains(Text text, Text needle)
{
    size_t length = text_length(needle);
    if (text_length(text) < length)
        return false;
    /* Setting the case bit finds candidates for letters and other bytes alike. */
    char first = (char)(*needle.start | 0x20), last = (char)(needle.end[-1] | 0x20);
    for (const char *at = text.start; at <= text.end - length; at++)
        if (G_UNLIKELY(((char)(at[0] | 0x20) == first) & ((char)(at[length - 1] | 0x20) == last)) &&
            g_ascii_strncasecmp(at, needle.start, length) == 0)
            return true;
    return false;
}

static bool search_part(void *context, size_t part, unsigned worker, GError **error)
{
    Search *search = context;
    const Events *events = &search->set->trace->events;
    uint32_t end = (uint32_t)MIN((part + 1) * PART, event_set_count(search->set)), event = NONE;
    EventReader *reader = event_readers_get(search->readers, worker);
    for (uint32_t steps = (uint32_t)part * PART; steps < end && steps < search->nearest; steps++) {
        uint32_t neighbour = search->backwards ? event - 1 : event + 1;
        event = event != NONE && event_set_has(search->set, neighbour)
                    ? neighbour
                    : event_set_at(search->set,
                                   event_set_step(search->set, search->start, steps, search->backwards));
        bool found = search->threads[events->thread[event]] || search->types[events->type[event]];
        if (!found && !event_load(reader, event, error))
            return false;
        if (!found && !contains(event_text(reader), search->needle))
            continue;
        if (search->all)
            search->all[event / 64] |= (uint64_t)1 << event % 64;
        for (unsigned nearest = search->nearest;
             !search->all && steps < nearest &&
             !atomic_compare_exchange_weak(&search->nearest, &nearest, steps);)
            continue;
    }
    return reader != NULL;
}

static bool run_search(Search *search, GError **error)
{
    const Trace *trace = search->set->trace;
    if (text_is_empty(search->needle))
        return true;
    g_autofree bool *threads = g_new(bool, COUNT(trace->threads)),
                    *types = g_new(bool, COUNT(trace->event_types));
    int64_t tid;
    bool is_number = text_to_integer(search->needle, &tid);
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++)
        threads[thread] = contains(text_of(thread_name(trace, thread)), search->needle) ||
                          (is_number && trace->threads.tid[thread] == tid);
    for (uint32_t type = 0; type < COUNT(trace->event_types); type++)
        types[type] = contains(text_of(trace_string(trace, trace->event_types.name[type])), search->needle);
    search->threads = threads;
    search->types = types;
    return parallel_for(trace->jobs, (event_set_count(search->set) + (size_t)PART - 1) / PART, search_part,
                        search, error);
}

bool event_set_search(const EventSet *set, EventReaders *readers, const char *text, uint32_t start,
                      bool backwards, uint32_t *found, GError **error)
{
    Search search = {set, readers, text_of(text), start, backwards, NONE};
    bool ok = run_search(&search, error);
    *found = search.nearest == NONE ? NONE : event_set_step(set, start, search.nearest, backwards);
    return ok;
}

EventSet *event_set_matches(const EventSet *set, EventReaders *readers, const char *text, GError **error)
{
    EventSet *matches = new_empty_set(set->trace, error);
    return finished(matches, matches && run_search(&(Search){set, readers, text_of(text), .nearest = NONE,
                                                             .all = matches->bits.data},
                                                   error));
}
