/* Which thread a tid stands for at the current moment, and which process the thread is in. */
#include "model/kernel/kernel.h"

/* PID_MAX_LIMIT. Tids below it are looked up in an array. */
#define SMALL_TIDS (1U << 22)

static uint32_t find(const Kernel *kernel, int32_t tid)
{
    if ((uint32_t)tid >= SMALL_TIDS)
        return map_get(&kernel->by_large_tid, (uint32_t)tid);
    return (uint32_t)tid < kernel->small_tid_count ? kernel->by_small_tid[tid] - 1 : NONE;
}

static void bind_tid(Kernel *kernel, int32_t tid, uint32_t thread)
{
    Builder *builder = kernel->builder;
    if ((uint32_t)tid >= SMALL_TIDS) {
        builder_remember(builder, &kernel->by_large_tid, (uint32_t)tid, thread);
        return;
    }
    uint32_t *entry = builder_element(builder, &kernel->small_tid_storage, (uint32_t)tid, sizeof *entry);
    kernel->by_small_tid = kernel->small_tid_storage.data;
    kernel->small_tid_count = (uint32_t)MIN(kernel->small_tid_storage.size / sizeof *entry, SMALL_TIDS);
    if (!builder->error)
        *entry = thread + 1;
}

static uint32_t add_thread(Kernel *kernel, int32_t tid)
{
    uint32_t thread = builder_add_thread(kernel->builder, tid);
    LiveThread *live = builder_element(kernel->builder, &kernel->thread_storage, thread, sizeof *live);
    kernel->threads = kernel->thread_storage.data;
    if (kernel->builder->error)
        return IDLE_THREAD;
    live->since = BEFORE_TRACE;
    bind_tid(kernel, tid, thread);
    return thread;
}

uint32_t task_find_or_add(Kernel *kernel, int32_t tid)
{
    uint32_t thread = find(kernel, tid);
    return thread != NONE ? thread : add_thread(kernel, tid);
}

static uint32_t process_of_pid(Kernel *kernel, int32_t pid, bool assumed)
{
    uint32_t process = map_get(&kernel->by_pid, (uint32_t)pid);
    if (process == NONE) {
        process = builder_add_process(kernel->builder, pid);
        kernel->trace->processes.assumed[process] = true;
        builder_remember(kernel->builder, &kernel->by_pid, (uint32_t)pid, process);
    }
    kernel->trace->processes.assumed[process] &= assumed;
    return process;
}

uint32_t task_process_of_pid(Kernel *kernel, int32_t pid)
{
    return process_of_pid(kernel, pid, false);
}

/* A thread whose process the trace has not told is taken to be the main thread of its own. */
static uint32_t settle_process(Kernel *kernel, uint32_t thread)
{
    Threads *threads = &kernel->trace->threads;
    if (threads->process[thread] == NONE)
        threads->process[thread] = process_of_pid(kernel, (int32_t)threads->tid[thread], true);
    return threads->process[thread];
}

void task_set_pid(Kernel *kernel, uint32_t thread, int32_t pid)
{
    Trace *trace = kernel->trace;
    uint32_t process = trace->threads.process[thread];
    if (pid > 0 && thread != IDLE_THREAD && (process == NONE || trace->processes.assumed[process]))
        trace->threads.process[thread] = task_process_of_pid(kernel, pid);
}

void task_name(Kernel *kernel, uint32_t thread, NameRank rank, Text name)
{
    LiveThread *live = &kernel->threads[thread];
    if (thread == IDLE_THREAD || rank < live->name_rank || text_is_empty(name) ||
        text_equals(name, TEXT("<...>")))
        return;
    live->name_rank = rank;
    kernel->trace->threads.name[thread] = builder_string(kernel->builder, name);
}

void task_end(Kernel *kernel, uint32_t thread)
{
    kernel->threads[thread].is_gone = true;
    kernel->trace->threads.end[thread] = kernel->now;
}

/* For a thread that is certainly gone by now, though its last switch was not seen. */
static void end_unseen(Kernel *kernel, uint32_t thread)
{
    Trace *trace = kernel->trace;
    LiveThread *live = &kernel->threads[thread];
    if (live->is_gone)
        return;
    scheduler_forget_state(kernel, thread);
    live->is_gone = true;
    trace->threads.end[thread] = MAX(MIN(trace->threads.end[thread], kernel->now), live->since);
}

static uint32_t replace_thread(Kernel *kernel, uint32_t old)
{
    int32_t tid = (int32_t)kernel->trace->threads.tid[old];
    settle_process(kernel, old);
    builder_remember(kernel->builder, &kernel->by_pid, (uint32_t)tid, NONE);
    return add_thread(kernel, tid);
}

uint32_t task_reuse(Kernel *kernel, uint32_t gone)
{
    uint32_t thread = replace_thread(kernel, gone);
    Threads *threads = &kernel->trace->threads;
    threads->start[thread] = kernel->now;
    /* A batch does not repeat a name, so if none follows, it is this one again. */
    threads->name[thread] = threads->name[gone];
    return thread;
}

void task_fork(Kernel *kernel, uint32_t parent, const KernelEvent *event)
{
    Trace *trace = kernel->trace;
    if (event->subject <= 0)
        return;
    uint32_t child = find(kernel, event->subject);
    /* task_newtask comes first and then sched_process_fork; either may be all that was recorded. */
    if (child != NONE && kernel->threads[child].is_newborn && event->variant == FORK_UNKNOWN) {
        kernel->threads[child].is_newborn = false;
        return;
    }
    if (child != NONE)
        end_unseen(kernel, child);
    child = child == NONE ? add_thread(kernel, event->subject) : replace_thread(kernel, child);
    if (kernel->builder->error)
        return;
    trace->threads.start[child] = kernel->now;
    kernel->threads[child].is_newborn = event->variant != FORK_UNKNOWN;
    scheduler_set_state(kernel, child, kernel->now, STATE_NEW, event->cpu == NO_CPU ? NONE : event->cpu);
    if (event->variant == FORK_UNKNOWN)
        return;
    uint32_t parent_process = settle_process(kernel, parent), process = parent_process;
    if (event->variant == FORK_PROCESS) {
        builder_remember(kernel->builder, &kernel->by_pid, (uint32_t)event->subject, NONE);
        process = task_process_of_pid(kernel, event->subject);
        trace->processes.parent[process] = parent_process;
    }
    trace->threads.process[child] = process;
}

void task_exec(Kernel *kernel, int32_t tid, int32_t old_tid)
{
    /* A thread that execs takes over the tid of its process's main thread, which is gone by then. Here it
     * goes on as a new thread of the same process. */
    if (old_tid > 0 && old_tid != tid) {
        uint32_t old = task_of(kernel, old_tid), process = settle_process(kernel, old);
        uint32_t thread = living_task_of(kernel, tid);
        end_unseen(kernel, old);
        if (kernel->trace->processes.pid[process] == tid) {
            kernel->trace->threads.process[thread] = process;
            builder_remember(kernel->builder, &kernel->by_pid, (uint32_t)tid, process);
        }
    }
    task_set_pid(kernel, task_of(kernel, tid), tid);
}

/* The thread runs on until its last switch, which then moves its end. */
void task_exit(Kernel *kernel, int32_t tid)
{
    uint32_t thread = task_of(kernel, tid);
    if (thread != IDLE_THREAD && !kernel->threads[thread].is_gone)
        kernel->trace->threads.end[thread] = kernel->now;
}

void task_free(Kernel *kernel, int32_t tid)
{
    /* The task is freed a grace period after its tid, so the tid may be another's already. */
    uint32_t thread = find(kernel, tid);
    if (thread != NONE && kernel->trace->threads.end[thread] != AFTER_TRACE)
        end_unseen(kernel, thread);
}

void tasks_finish(Kernel *kernel, Text saved_names)
{
    Trace *trace = kernel->trace;
    while (!text_is_empty(saved_names)) {
        Text line = text_take_until(&saved_names, '\n');
        int64_t tid;
        uint32_t thread;
        if (text_take_integer(&line, &tid) && text_take(&line, TEXT(" ")) &&
            (thread = find(kernel, (int32_t)tid)) != NONE)
            task_name(kernel, thread, NAME_FROM_TABLE, line);
    }
    for (uint32_t thread = 0; thread < COUNT(trace->threads) && !kernel->builder->error; thread++) {
        settle_process(kernel, thread);
        /* It has begun to exit, and was last seen alive. */
        if (!kernel->threads[thread].is_gone && kernel->threads[thread].state != STATE_UNKNOWN)
            trace->threads.end[thread] = AFTER_TRACE;
        trace->threads.end[thread] = MAX(trace->threads.end[thread], kernel->threads[thread].since);
    }
}
