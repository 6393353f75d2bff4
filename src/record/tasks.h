/* The threads that are being recorded, and what is counted for each. */
#pragma once

#include "record/counters.h"

typedef struct {
    int32_t pid, tid;
    char name[16];
    State state; /* as far as the recorder knows */
    bool is_active, has_ended;
    bool is_wait_known; /* its present sleep has been looked at */
    int64_t faults, faults_told;
    Counting *counting; /* or NULL */
} Task;

typedef struct {
    GString *out;
    const GArray *groups; /* to count for each thread; NULL for none */
    bool tells_faults;
    GHashTable *by_tid, *thread_counts; /* the latter by pid */
    GPtrArray *active;                  /* those that have run since the last tick */
    int64_t last_tick;
} Tasks;

void tasks_init(Tasks *tasks, GString *out, const GArray *groups);
void tasks_clear(Tasks *tasks);

static inline Task *task_find(const Tasks *tasks, int32_t tid)
{
    return g_hash_table_lookup(tasks->by_tid, GINT_TO_POINTER(tid));
}

static inline bool process_is_alive(const Tasks *tasks, int32_t pid)
{
    return g_hash_table_contains(tasks->thread_counts, GINT_TO_POINTER(pid));
}

/* Any thread of the process, or NULL. */
Task *task_of_process(const Tasks *tasks, int32_t pid);

/* It replaces one of that tid. */
Task *task_add(Tasks *tasks, const Moment *at, const char *name, bool waits_for_exec);
void task_activate(Tasks *tasks, Task *task);

/* Puts its last counts. */
void task_remove(Tasks *tasks, Task *task, int64_t time);

/* Puts the counts of the active ones, or at the end of all, and makes inactive those that are not running. */
void tasks_tick(Tasks *tasks, int64_t now, bool is_last);

/* Puts the name of each, and what it is doing. */
void tasks_describe(const Tasks *tasks, int64_t now, GString *out);
