#include "model/events.h"

#include "base/compiler.h"
#include "base/search.h"

#define SEARCHES_AT_ONCE 256

static Rows epoch_rows(const Trace *trace, uint32_t epoch)
{
    const Epochs *epochs = &trace->epochs;
    return (Rows){epochs->first_event[epoch],
                  epoch + 1 < COUNT(*epochs) ? epochs->first_event[epoch + 1] : COUNT(trace->events)};
}

Rows event_epoch(const Trace *trace, uint32_t event, int64_t *base)
{
    uint32_t epoch =
        lower_bound_u32(trace->epochs.first_event, (Rows){0, COUNT(trace->epochs)}, event + 1) - 1;
    *base = trace->epochs.base[epoch];
    return epoch_rows(trace, epoch);
}

int64_t event_time(const Trace *trace, uint32_t event)
{
    return event_clock_time(&(EventClock){}, trace, event);
}

/* If there are none, where they would be. */
static Rows events_with_base(const Trace *trace, int64_t base)
{
    uint32_t epoch = lower_bound_i64(trace->epochs.base, (Rows){0, COUNT(trace->epochs)}, base);
    if (epoch == COUNT(trace->epochs))
        return (Rows){COUNT(trace->events), COUNT(trace->events)};
    Rows rows = epoch_rows(trace, epoch);
    return (Rows){rows.first, trace->epochs.base[epoch] > base ? rows.first : rows.end};
}

uint32_t event_at(const Trace *trace, int64_t time)
{
    return lower_bound_u32(trace->events.time_low, events_with_base(trace, time - (uint32_t)time),
                           (uint32_t)time);
}

void events_at(const Trace *trace, const int64_t *times, uint32_t count, uint32_t *found)
{
    for (uint32_t i = 0, size; i < count; i += size) {
        uint32_t lows[SEARCHES_AT_ONCE];
        int64_t base = times[i] - (uint32_t)times[i];
        for (size = 0;
             size < MIN(count - i, SEARCHES_AT_ONCE) && times[i + size] - (uint32_t)times[i + size] == base;
             size++)
            lows[size] = (uint32_t)times[i + size];
        find_numbers(trace->events.time_low, events_with_base(trace, base), lows, size, found + i);
    }
}

ALWAYS_INLINE uint32_t owner_of(const Trace *trace, Scope scope, uint32_t event)
{
    return scope == SCOPE_CPU ? trace->events.cpu[event] : trace->events.thread[event];
}

static const EventIndex *index_of(const Trace *trace, Scope scope)
{
    return scope == SCOPE_CPU ? &trace->events_by_cpu : &trace->events_by_thread;
}

/* The entries of the index for the owner's groups that touch `rows`. */
static Rows entries_touching(const EventIndex *index, uint32_t owner, Rows rows)
{
    Rows entries = track_rows(&index->starts, owner);
    entries.first = lower_bound_u32(index->groups.group, entries, rows.first / EVENT_GROUP_ROWS);
    entries.end =
        lower_bound_u32(index->groups.group, entries, (rows.end + EVENT_GROUP_ROWS - 1) / EVENT_GROUP_ROWS);
    return entries;
}

static Rows group_within(uint32_t group, Rows rows)
{
    return (Rows){MAX(rows.first, group * EVENT_GROUP_ROWS), MIN(rows.end, (group + 1) * EVENT_GROUP_ROWS)};
}

uint32_t event_first_of(const Trace *trace, Scope scope, uint32_t owner, Rows rows)
{
    const EventIndex *index = index_of(trace, scope);
    for (Rows entries = entries_touching(index, owner, rows); entries.first < entries.end; entries.first++) {
        Rows group = group_within(index->groups.group[entries.first], rows);
        for (uint32_t event = group.first; event < group.end; event++)
            if (owner_of(trace, scope, event) == owner)
                return event;
    }
    return NONE;
}

uint32_t event_last_of(const Trace *trace, Scope scope, uint32_t owner, Rows rows)
{
    const EventIndex *index = index_of(trace, scope);
    for (Rows entries = entries_touching(index, owner, rows); entries.first < entries.end; entries.end--) {
        Rows group = group_within(index->groups.group[entries.end - 1], rows);
        for (uint32_t event = group.end; event > group.first; event--)
            if (owner_of(trace, scope, event - 1) == owner)
                return event - 1;
    }
    return NONE;
}

ALWAYS_INLINE bool has_event(const Trace *trace, Scope scope, uint32_t owner, Rows rows)
{
    unsigned found = 0;
    for (size_t event = rows.first; event < rows.end; event++)
        found |= (scope == SCOPE_CPU ? trace->events.cpu[event] : trace->events.thread[event]) == owner;
    return found;
}

/* `entries` start with the first whose group is not before that of rows.first. */
static bool is_present(const Trace *trace, Scope scope, uint32_t owner, Rows entries, Rows rows)
{
    const uint32_t *groups = index_of(trace, scope)->groups.group;
    uint32_t first_group = rows.first / EVENT_GROUP_ROWS, last_group = (rows.end - 1) / EVENT_GROUP_ROWS;
    bool present = false;
    entries.end = MIN(entries.end, entries.first + 2);
    for (uint32_t entry = entries.first; entry < entries.end; entry++)
        present |= groups[entry] > first_group && groups[entry] < last_group;
    for (uint32_t entry = entries.first; entry < entries.end && !present && groups[entry] <= last_group;
         entry++) {
        Rows part = group_within(groups[entry], rows);
        present = scope == SCOPE_CPU ? has_event(trace, SCOPE_CPU, owner, part)
                                     : has_event(trace, SCOPE_THREAD, owner, part);
    }
    return present;
}

void events_present_between(const Trace *trace, Scope scope, uint32_t owner, const uint32_t *edges,
                            uint32_t count, uint8_t *present)
{
    const EventIndex *index = index_of(trace, scope);
    Rows entries = entries_touching(index, owner, (Rows){edges[0], edges[count]});
    memset(present, 0, count);
    for (uint32_t done = 0; done < count && entries.first < entries.end; done += SEARCHES_AT_ONCE) {
        uint32_t size = MIN(SEARCHES_AT_ONCE, count - done), groups[SEARCHES_AT_ONCE],
                 found[SEARCHES_AT_ONCE];
        for (uint32_t i = 0; i < size; i++)
            groups[i] = edges[done + i] / EVENT_GROUP_ROWS;
        find_numbers(index->groups.group, entries, groups, size, found);
        for (uint32_t i = 0; i < size; i++) {
            Rows rows = {edges[done + i], edges[done + i + 1]};
            present[done + i] =
                rows.first < rows.end && is_present(trace, scope, owner, (Rows){found[i], entries.end}, rows);
        }
    }
}

/* Lists each group's owners once, a NONE after each group, and counts the groups of owner o in
 * counts[o]. `marks` is zeros. */
ALWAYS_INLINE bool list_owners(const Trace *trace, Scope scope, uint32_t *marks, uint32_t *counts, Bulk *list,
                               GError **error)
{
    size_t length = 0;
    for (uint32_t group = 0; group * EVENT_GROUP_ROWS < COUNT(trace->events); group++) {
        if (!bulk_reserve(list, (length + EVENT_GROUP_ROWS + 1) * sizeof(uint32_t), error))
            return false;
        uint32_t *owners = (uint32_t *)list->data + length, found = 0;
        Rows rows = group_within(group, (Rows){0, COUNT(trace->events)});
        for (uint32_t event = rows.first; event < rows.end; event++) {
            uint32_t owner = owners[found] = owner_of(trace, scope, event);
            found += marks[owner] != group + 1;
            marks[owner] = group + 1;
        }
        for (uint32_t i = 0; i < found; i++)
            counts[owners[i]]++;
        owners[found] = NONE;
        length += found + 1;
    }
    return true;
}

bool event_index_build(Trace *trace, Scope scope, GError **error)
{
    EventIndex *index = (EventIndex *)index_of(trace, scope);
    uint32_t owner_count = scope == SCOPE_CPU ? COUNT(trace->cpus) : COUNT(trace->threads);
    g_auto(Bulk) scratch = {}, list = {};
    if (!table_allocate(&index->starts.table, (uint64_t)owner_count + 1, error) ||
        !bulk_reserve(&scratch, ((size_t)owner_count + 1) * sizeof(uint32_t), error))
        return false;
    uint32_t *first = index->starts.first, *marks = scratch.data;
    if (!(scope == SCOPE_CPU ? list_owners(trace, SCOPE_CPU, marks, first + 1, &list, error)
                             : list_owners(trace, SCOPE_THREAD, marks, first + 1, &list, error)))
        return false;

    uint32_t *next_entry = marks;
    for (uint32_t owner = 0; owner < owner_count; owner++) {
        next_entry[owner] = first[owner];
        first[owner + 1] += first[owner];
    }
    if (!table_allocate(&index->groups.table, first[owner_count], error))
        return false;
    const uint32_t *owner = list.data;
    for (uint32_t group = 0; owner && group * EVENT_GROUP_ROWS < COUNT(trace->events); group++, owner++)
        for (; *owner != NONE; owner++)
            index->groups.group[next_entry[*owner]++] = group;
    return true;
}

bool event_counts_build(Trace *trace, GError **error)
{
    /* Neighbours are often of one type, and would wait for each other at one counter. */
    enum { WAYS = 8 };
    size_t counter_count = (size_t)COUNT(trace->event_types) * WAYS;
    g_autofree uint32_t *counters = g_new0(uint32_t, counter_count);
    if (!table_allocate(&trace->event_counts.table, COUNT(trace->event_types), error))
        return false;
    const uint16_t *types = trace->events.type;
    for (size_t event = 0, count = COUNT(trace->events); event < count; event++)
        counters[(size_t)types[event] * WAYS + event % WAYS]++;
    for (size_t i = 0; i < counter_count; i++)
        trace->event_counts.value[i / WAYS] += counters[i];
    return true;
}
