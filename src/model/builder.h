/* What readers fill a Trace through. One thread uses it, and each track is appended to in order of time.
 *
 * Running out of memory or past a limit sets `error` for good. From then on calls change nothing that
 * matters and give ids that are safe to use, so a reader checks only now and then. */
#pragma once

#include "base/map.h"
#include "model/problem.h"
#include "model/track_writer.h"

/* A trace inside the one that is being read, from the same machine. It is opened like a file of its own. */
typedef struct {
    Source *source;
    int64_t shift; /* what brings its times to the clock of the outer one, if it names no clock that does */
} Embedded;

typedef struct {
    Trace *trace;
    GError *error;
    GArray *embedded; /* of Embedded, or NULL */

    /* Readers take input to be in order of time. One that finds otherwise sets `found_disorder` and
     * fails; it is then run again, on a new builder that has `must_sort`. */
    bool found_disorder, must_sort;

    TrackWriter runs, states, slices, samples, counters, blocked_reasons;
    Map strings, labels, tracks, binaries, functions, stacks;
    Bulk open_tracks, free_lanes; /* see slices.c */
    int64_t epoch_base;
    struct {
        uint64_t count;
        char *place;
    } problems[PROBLEM_COUNT];
} Builder;

Builder *builder_new(unsigned jobs);

/* Groups the tracks, builds the summaries, and hands over the trace. */
Trace *builder_finish(Builder *builder, GError **error);

void builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

/* Whether all is well so far. */
bool builder_check(const Builder *builder, GError **error);

/* The same, at the end. A trace with nothing in it gets a warning or, if that is for damage, is refused. */
bool builder_check_contents(Builder *builder, GError **error);

uint32_t builder_add_row(Builder *builder, Table *table);
void builder_remember(Builder *builder, Map *map, uint64_t key, uint32_t id);

/* Element `index` of an array that a reader keeps beside a table, which grows to hold it. */
void *builder_element(Builder *builder, Bulk *array, uint32_t index, size_t size);

/* Text from a NUL on is dropped. */
uint32_t builder_string(Builder *builder, Text text);

void builder_property(Builder *builder, const char *name, int64_t number);
void builder_text_property(Builder *builder, const char *name, Text text);

void builder_problem(Builder *builder, Problem problem, uint64_t count);

/* A file is cut once, however many parts of its reader find that. */
void builder_cut_short(Builder *builder, const char *unit, uint64_t place);

/* Of the places given for a problem, such as "line 7", the first is kept. */
void builder_problem_at(Builder *builder, Problem problem, uint64_t count, const char *unit, uint64_t place);

/* For a problem whose message ends by naming things. Takes over `subject`. */
void builder_problem_about(Builder *builder, Problem problem, uint64_t count, char *subject);

/* Makes sure that there are at least `count` CPUs, which is at most MAX_CPUS. */
void builder_cpus(Builder *builder, uint32_t count);

/* The new thread has no name and no process; it must have a process by builder_finish. */
uint32_t builder_add_thread(Builder *builder, int64_t tid);
uint32_t builder_add_process(Builder *builder, int64_t pid);

static inline uint64_t hash_ids(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t ids[] = {a, b, c, d};
    return text_hash(text_sized(ids, sizeof ids));
}

uint32_t builder_add_track(Builder *builder, TrackType type, Scope scope, uint32_t owner, uint32_t name);

/* Below the track's last lane, `above`, which is NONE for its first. Gives NONE on failure. */
uint32_t builder_add_lane(Builder *builder, uint32_t track, uint32_t above, uint32_t depth);

/* Gives the row plus one. */
uint32_t builder_add_arguments(Builder *builder, uint64_t location, size_t size, uint32_t context);

/* Takes over the source. */
void builder_embed(Builder *builder, Embedded embedded);

/* These find the row, or add it. */
uint32_t builder_track(Builder *builder, TrackType type, Scope scope, uint32_t owner, uint32_t name);
/* Under a global track of TRACK_DEVICE or TRACK_STACK. */
uint32_t builder_child_track(Builder *builder, uint32_t parent, TrackType type, Text name, Text unit);
uint32_t builder_label(Builder *builder, uint32_t category, uint32_t name, int32_t number);

/* For a table whose TrackWriter is bypassed: where its next track starts or, last of all, where it ends. */
static inline void builder_add_start(Builder *builder, Starts *starts, uint32_t row)
{
    uint32_t track = builder_add_row(builder, &starts->table);
    starts->first[track] = row;
}

static inline void builder_unit(Builder *builder, uint32_t track, Text unit)
{
    uint32_t string = builder_string(builder, unit);
    builder->trace->tracks.unit[track] = string;
}

/* Widens the trace's range to hold `time`. */
static inline void builder_cover(Builder *builder, int64_t time)
{
    builder->trace->start = MIN(builder->trace->start, time);
    builder->trace->end = MAX(builder->trace->end, time);
}

static inline void builder_run(Builder *builder, uint32_t cpu, int64_t time, uint32_t thread,
                               int16_t priority, uint8_t ending)
{
    Runs *runs = &builder->trace->runs;
    uint32_t row = track_append(&builder->runs, cpu, &builder->error);
    runs->time[row] = time;
    runs->thread[row] = thread;
    runs->priority[row] = priority;
    runs->ending[row] = ending;
}

static inline void builder_state(Builder *builder, uint32_t thread, int64_t time, State state,
                                 uint32_t detail)
{
    States *states = &builder->trace->states;
    uint32_t row = track_append(&builder->states, thread, &builder->error);
    states->time[row] = time;
    states->detail[row] = detail;
    states->state[row] = state;
}

static inline void builder_counter(Builder *builder, uint32_t track, int64_t time, double value)
{
    uint32_t row = track_append(&builder->counters, track, &builder->error);
    builder->trace->counters.time[row] = time;
    builder->trace->counters.value[row] = value;
}

/* Adds a reading, or a value that holds for just that time, and gives its row. Every reading is followed by
 * an unknown value, which the next replaces if it starts right there. A start before that is moved up to it.
 */
static inline uint32_t builder_reading(Builder *builder, uint32_t track, int64_t start, int64_t end,
                                       double value)
{
    Counters *counters = &builder->trace->counters;
    Tail tail = track_tail(&builder->counters, track);
    uint32_t row = tail.last_row;
    if (!tail.count || counters->time[row] < start) {
        row = track_append(&builder->counters, track, &builder->error);
        counters->time[row] = start;
    }
    counters->value[row] = value;
    builder_counter(builder, track, MAX(end, counters->time[row]), __builtin_nan(""));
    return row;
}

/* Call before adding an event whose time, less its low 32 bits, is not builder->epoch_base. */
void builder_add_epoch(Builder *builder, uint32_t event, int64_t time);

/* `function` is a string. */
static inline void builder_blocked_reason(Builder *builder, uint32_t thread, int64_t time, uint32_t function,
                                          bool is_io)
{
    BlockedReasons *reasons = &builder->trace->blocked_reasons;
    uint32_t row = track_append(&builder->blocked_reasons, thread, &builder->error);
    reasons->time[row] = time;
    reasons->function[row] = function;
    reasons->is_io[row] = is_io;
}
