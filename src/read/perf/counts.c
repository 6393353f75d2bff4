#include "read/perf/counts.h"

#include "read/counter_names.h"

#include <math.h>

typedef struct {
    uint64_t value, enabled, running;
    uint32_t thread;
    bool is_shared;
} Last;

/* A reading runs from the one before it on its track. */
static void add_reading(Counts *counts, const Attribute *counted, Scope scope, uint32_t owner, int64_t time,
                        double amount, double watched)
{
    Builder *builder = counts->builder;
    uint64_t key = spread_bits(GPOINTER_TO_SIZE(counted->name)) + key_of(scope, owner);
    uint32_t track = map_get(&counts->tracks, key);
    if (track == NONE) {
        g_autofree char *name = event_without_core(text_of(counted->name));
        builder_remember(builder, &counts->tracks, key,
                         track = builder_track(builder, TRACK_COUNT, scope, owner,
                                               builder_string(builder, text_of(name))));
        builder_unit(builder, track, strstr(name, "-clock") ? TEXT("ns") : TEXT(""));
    }
    int64_t start = builder->trace->start;
    if (scope == SCOPE_THREAD)
        start = MAX(start, builder->trace->threads.start[owner]);
    uint32_t row = builder_reading(builder, track, MIN(start, time), time, amount);
    builder->trace->counters.unwatched[row] = (uint16_t)lround((1 - watched) * WHOLLY_UNWATCHED);
}

uint64_t counts_add(Counts *counts, const Sample *sample, uint32_t thread, const Attribute *counted,
                    uint64_t id, uint64_t value)
{
    Builder *builder = counts->builder;
    const Moment *at = &sample->head.at;
    /* An inherited counter has one id, and a value for each thread. */
    uint64_t key = spread_bits(id) + (counted->is_inherited ? thread : 0);
    uint32_t index = map_get(&counts->by_id, key);
    if (index == NONE)
        builder_remember(builder, &counts->by_id, key, index = (uint32_t)counts->by_id.count);
    Last *last = builder_element(builder, &counts->last, index, sizeof *last), before = *last;
    *last = (Last){value, sample->enabled, sample->running, thread};
    if (value < before.value)
        return 0;
    uint64_t enabled = sample->enabled - before.enabled, running = sample->running - before.running;
    /* A counter of one thread on one CPU is enabled also while the thread runs elsewhere, and misses nothing
     * then. So only a counter that has been read by two threads, and is thus a CPU's, is scaled. */
    last->is_shared = before.is_shared || (before.enabled && before.thread != thread);
    double watched = running && running < enabled && last->is_shared ? (double)running / (double)enabled : 1;
    double amount = (double)(value - before.value) / watched;
    if (at->time == UNTIMED)
        return value - before.value;
    builder_cover(builder, at->time);
    if (at->cpu != NO_CPU) {
        builder_cpus(builder, at->cpu + 1U);
        add_reading(counts, counted, SCOPE_CPU, at->cpu, at->time, amount, watched);
    }
    if (thread != IDLE_THREAD)
        add_reading(counts, counted, SCOPE_THREAD, thread, at->time, amount, watched);
    return value - before.value;
}

void counts_finish(Counts *counts)
{
    if (counts->tracks.count)
        settle_counter_names(counts->builder);
    map_free(&counts->by_id);
    map_free(&counts->tracks);
    bulk_free(&counts->last);
}
