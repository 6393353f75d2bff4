/* Copying from traces into a builder. Rows are copied when they are first needed. Private to this folder. */
#pragma once

#include "model/combine/combine.h"

/* Each gives the new id plus one, by the old. */
typedef enum {
    MAP_STRINGS,
    MAP_THREADS,
    MAP_PROCESSES,
    MAP_LABELS,
    MAP_TRACKS,
    MAP_FUNCTIONS,
    MAP_FRAMES,
    MAP_STACKS,
    MAP_PROFILES /* not plus one */,
    MAP_TYPES,
    MAP_EVENTS,
    MAP_SLICES,
    MAP_FIRST_SLICES /* an old slice, by thread */,
    MAP_COUNT
} MapKind;

typedef struct Copier Copier;

typedef struct {
    Copier *copier;
    const Trace *trace;
    const Part *part;
    Cut cut; /* on its own clock; `to` is at most one past its end */
    uint32_t first_cpu, first_arguments;
    uint64_t first_location;
    uint32_t *maps[MAP_COUNT];
    Bulk storage;
} Copy;

struct Copier {
    Builder *builder;
    Copy *copies;
    uint32_t count;
    bool is_cut; /* raw bytes are then written anew; see stored.h */
    int64_t end; /* of the new trace */
    Map by_tid, by_pid;
    Bulk thread_links, process_links;
};

/* owners.c */
uint32_t copy_string(Copy *copy, uint32_t string);
uint32_t copy_thread(Copy *copy, uint32_t thread);
uint32_t copy_process(Copy *copy, uint32_t process);
uint32_t copy_track(Copy *copy, uint32_t track);
uint32_t copy_label(Copy *copy, uint32_t label);
uint32_t copy_stack(Copy *copy, uint32_t stack);

static inline bool keeps_thread(const Copy *copy, uint32_t thread)
{
    return !copy->cut.threads || copy->cut.threads[thread];
}

static inline bool keeps_cpu(const Copy *copy, uint32_t cpu)
{
    return !copy->cut.cpus || (cpu != NO_CPU && copy->cut.cpus[cpu]);
}

/* scheduling.c: runs, states, and what goes with them */
void copy_scheduling(Copier *copier);

/* tracks.c */
void copy_events(Copier *copier);
void copy_slices(Copier *copier);
void copy_counters(Copy *copy);
void copy_sheets(Copy *copy);
void copy_samples(Copier *copier);

/* merged_rows.c: rows of the same table of several parts, in order of time */
typedef struct {
    Bulk items, scratch;
    size_t count;
} MergedRows;

void merged_rows_add(MergedRows *rows, const Copy *copy, uint32_t row, int64_t time);
void merged_rows_sort(MergedRows *rows, Builder *builder);
void merged_rows_clear(MergedRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MergedRows, merged_rows_clear)

/* The part of the index-th row. */
Copy *merged_row(const MergedRows *rows, const Copier *copier, size_t index, uint32_t *row);
