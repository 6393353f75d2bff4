/* /proc gives a thread's total time running and waiting for a CPU. What each has grown by is laid out between
 * two ticks. */
#include "record/observer.h"
#include "record/system_files.h"

typedef struct {
    TaskTotals told; /* the kernel's running time lags by up to its own tick, so this may be ahead */
    int64_t seen_running, faults, seen_at;
    char state;
} Polled;

static void lay(Observer *observer, Task *task, int64_t *time, State state, int64_t length)
{
    Moment at = moment_of(*time, task->pid, task->tid);
    if (length > 0 && state != task->state)
        put_record(observer->out, RECORD_STATE, task->state = state, TEXT(""), &at);
    *time += length;
}

static void lay_out(Observer *observer, Task *task, Polled *polled, TaskTotals totals, char state,
                    int64_t now)
{
    int64_t time = polled->seen_at, length = now - time;
    bool is_one_turn = state == 'R' && polled->state == 'R' && totals.turns == polled->told.turns &&
                       totals.running > polled->seen_running;
    int64_t running =
        CLAMP(totals.running - polled->told.running + (is_one_turn ? 4 * MILLISECONDS : 0), 0, length);
    int64_t waiting = CLAMP(totals.waiting - polled->told.waiting, 0, length - running),
            rest = length - running - waiting;
    if (state == 'R' && polled->state == 'R' && totals.turns == polled->told.turns) {
        waiting += rest;
        rest = 0;
    }
    char sleep = state != 'R' && !state_is_dead(state_of_letter(state)) ? state
                 : polled->state != 'R'                                 ? polled->state
                                                                        : 'S';
    int64_t before = polled->state == 'R' ? 0 : state == 'R' ? rest : rest / 2;
    lay(observer, task, &time, state_of_letter(polled->state), before);
    lay(observer, task, &time, STATE_YIELDED, waiting);
    lay(observer, task, &time, STATE_RUNNING, running);
    lay(observer, task, &time, state_of_letter(sleep), rest - before);
    if (running) {
        task->is_wait_known = false;
        task_activate(observer->tasks, task);
    }
    polled->told = (TaskTotals){polled->told.running + running, polled->told.waiting + waiting, totals.turns};
}

static Polled *start_polling(Observer *observer, const Moment *at, const TaskStatus *status,
                             TaskTotals totals)
{
    /* One that is new was born since the last tick, and all of its totals are of this recording. */
    Task *task = task_find(observer->tasks, at->tid);
    bool is_new = !task || observer->request->command;
    Moment start = moment_of(
        MAX(observer->tasks->last_tick, at->time - (task ? MAX_TIME : totals.running + totals.waiting)),
        at->pid, at->tid);
    if (!task) {
        int32_t parent = at->pid == at->tid ? status->parent : at->pid;
        Moment earliest = moment_of(observer->tasks->last_tick, at->pid, at->tid);
        put_life(observer->out, PERF_RECORD_FORK, &earliest, parent, parent);
        put_record(observer->out, RECORD_STATE, STATE_UNKNOWN, TEXT(""), &earliest);
        task_add(observer->tasks, &earliest, "", false);
    }
    Polled polled = {is_new ? (TaskTotals){} : totals, 0, is_new ? 0 : status->faults, start.time,
                     is_new ? 'R' : status->state};
    Polled *kept = g_memdup2(&polled, sizeof polled);
    g_hash_table_insert(observer->polled, GINT_TO_POINTER(at->tid), kept);
    return kept;
}

typedef struct {
    Observer *observer;
    int64_t now;
} Poll;

static void poll_thread(void *context, int32_t pid, int32_t tid)
{
    Observer *observer = ((const Poll *)context)->observer;
    const Moment *at = &(Moment){((const Poll *)context)->now, pid, tid, NO_CPU};
    TaskStatus status;
    TaskTotals totals;
    Polled *polled = g_hash_table_lookup(observer->polled, GINT_TO_POINTER(at->tid));
    if (!read_task_status(observer->buffer, at->pid, at->tid, &status) ||
        !read_task_totals(observer->buffer, pid, tid, &totals))
        return;
    bool is_dead = state_is_dead(state_of_letter(status.state));
    if (is_dead &&
        (polled ? state_is_dead(state_of_letter(polled->state)) : !task_find(observer->tasks, at->tid)))
        return;
    polled = polled ? polled : start_polling(observer, at, &status, totals);
    Task *task = task_find(observer->tasks, at->tid);
    if (g_strcmp0(task->name, status.name) != 0) {
        g_strlcpy(task->name, status.name, sizeof task->name);
        put_name(observer->out, &(Moment){polled->seen_at, at->pid, at->tid, NO_CPU}, text_of(task->name),
                 false);
    }
    lay_out(observer, task, polled, totals, status.state, at->time);

    task->faults += status.faults - polled->faults;
    *polled = (Polled){polled->told, totals.running, status.faults, at->time, status.state};
}

void observe_by_polling(Observer *observer, int32_t pid, int64_t now)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) known = g_hash_table_get_keys(observer->tasks->thread_counts);
    walk_process_tree(pid, seen, poll_thread, &(Poll){observer, now});
    for (const GList *orphan = known; orphan; orphan = orphan->next)
        walk_process_tree(GPOINTER_TO_INT(orphan->data), seen, poll_thread, &(Poll){observer, now});
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->polled);
    for (void *tid, *value; g_hash_table_iter_next(&each, &tid, &value);) {
        const Polled *polled = value;
        if (polled->seen_at == now && !state_is_dead(state_of_letter(polled->state)))
            continue;
        Task *task = task_find(observer->tasks, GPOINTER_TO_INT(tid));
        Moment at = moment_of(polled->seen_at, task->pid, task->tid);
        task_remove(observer->tasks, task, at.time);
        put_record(observer->out, RECORD_STATE, STATE_RUNNING, TEXT(""), &at);
        put_life(observer->out, PERF_RECORD_EXIT, &at, at.pid, at.pid);
        g_hash_table_iter_remove(&each);
    }
}
