/* What a profiler's own records mean: samples, and the lives and switches of threads. */
#include "model/kernel/kernel.h"
#include "model/profiles.h"

uint32_t kernel_thread_at(Kernel *kernel, const Moment *at)
{
    kernel->now = MAX(kernel->now, at->time);
    uint32_t thread = task_of(kernel, at->tid);
    task_set_pid(kernel, thread, at->pid);
    return thread;
}

/* The same, for a record that was made on its CPU and so is part of the trace's range. */
static uint32_t observe_at(Kernel *kernel, const Moment *at)
{
    uint32_t thread = kernel_thread_at(kernel, at);
    kernel->now = MAX(kernel->now, 0);
    builder_cover(kernel->builder, kernel->now);
    if (at->cpu != NO_CPU)
        kernel_observe(kernel, &(KernelEvent){.tid = at->tid, .cpu = at->cpu}, kernel->now);
    return thread;
}

void kernel_sample(Kernel *kernel, const Moment *at, uint16_t profile, uint64_t period, uint32_t stack)
{
    Builder *builder = kernel->builder;

    /* A tracepoint has been observed as an event, and its thread may have left the CPU by it. */
    uint32_t thread = kernel->trace->profiles.kind[profile] == PROFILE_TRACEPOINT &&
                              at->time == kernel->now && at->cpu < kernel->cpu_count
                          ? kernel_thread_at(kernel, at)
                          : observe_at(kernel, at);
    if (thread == IDLE_THREAD && !kernel->idle_name)
        kernel->idle_name = builder_string(builder, TEXT("swapper"));
    builder_cover(builder, kernel->now);
    uint32_t name = thread == IDLE_THREAD ? kernel->idle_name : kernel->trace->threads.name[thread];
    builder_sample(builder, thread, (NewSample){kernel->now, period, stack, name, at->cpu, profile});
}

void kernel_name(Kernel *kernel, const Moment *at, Text name)
{
    uint32_t thread = kernel_thread_at(kernel, at);
    if (!text_equals(name, text_of(thread_name(kernel->trace, thread))))
        task_name(kernel, thread, NAME_OWN, name);
}

void kernel_fork(Kernel *kernel, const Moment *at, int32_t parent_pid, int32_t parent_tid, bool is_birth)
{
    uint32_t parent = kernel_thread_at(kernel, &(Moment){at->time, parent_pid, parent_tid, at->cpu});
    if (!is_birth || at->tid <= 0) {
        uint32_t thread = kernel_thread_at(kernel, at);
        if (parent != IDLE_THREAD && !kernel->trace->threads.name[thread])
            kernel->trace->threads.name[thread] = kernel->trace->threads.name[parent];
        return;
    }
    builder_cover(kernel->builder, kernel->now);
    task_fork(
        kernel, parent,
        &(KernelEvent){.subject = at->tid,
                       .cpu = NO_CPU,
                       .variant = at->pid == at->tid && at->pid != parent_pid ? FORK_PROCESS : FORK_THREAD});
    uint32_t child = kernel_thread_at(kernel, at);
    if (parent != IDLE_THREAD && child != IDLE_THREAD)
        kernel->trace->threads.name[child] = kernel->trace->threads.name[parent];
}

void kernel_exit(Kernel *kernel, const Moment *at, bool is_last)
{
    uint32_t thread = observe_at(kernel, at);
    task_exit(kernel, at->tid);
    if (is_last && thread != IDLE_THREAD && !kernel->threads[thread].is_gone)
        scheduler_switch_out(kernel, thread, at->cpu, STATE_DEAD);
}

/* A thread may sleep while it exits, which looks like its last switch. A new one of that tid would have a
 * fork. */
static void revive(Kernel *kernel, uint32_t thread)
{
    LiveThread *live = &kernel->threads[thread];
    if (!live->is_gone || live->state != STATE_DEAD)
        return;
    live->is_gone = false;
    kernel->trace->states.state[track_tail(&kernel->builder->states, thread).last_row] = live->state =
        STATE_SLEEPING;
}

/* A CPU-wide switch has a record for each side, and both name both threads. The second counts only if the
 * first is missing. A thread that has exited has lost its tid by then. */
static void switch_cpu(Kernel *kernel, const Moment *at, bool is_out, State state, int32_t other)
{
    Moment previous = is_out ? *at : (Moment){at->time, 0, other, at->cpu};
    int32_t next = is_out ? other : at->tid;
    uint32_t running = at->cpu < kernel->cpu_count ? kernel->cpus[at->cpu].running : NONE;
    if (!is_out && running == kernel_thread_at(kernel, at))
        return;
    if (previous.tid < 0 && running != NONE)
        previous.tid = (int32_t)kernel->trace->threads.tid[running];
    uint32_t thread = observe_at(kernel, &previous);
    if (thread == IDLE_THREAD)
        state = STATE_YIELDED;
    else if (!is_out)
        state = STATE_UNKNOWN;
    else if (state == STATE_SLEEPING && kernel->trace->threads.end[thread] != AFTER_TRACE)
        state = STATE_DEAD;
    revive(kernel, task_of(kernel, next));
    scheduler_switch(kernel, thread, &(KernelEvent){.subject = next, .cpu = at->cpu, .variant = state});
}

void kernel_switch(Kernel *kernel, const Moment *at, bool is_out, bool is_preempted, const int32_t *other)
{
    State state = is_preempted ? STATE_YIELDED : STATE_SLEEPING;
    if (other && at->cpu != NO_CPU) {
        switch_cpu(kernel, at, is_out, state, *other);
        return;
    }
    uint32_t thread = at->tid > 0 ? observe_at(kernel, at) : IDLE_THREAD;
    if (thread == IDLE_THREAD || kernel->threads[thread].is_gone)
        return;
    if (is_out)
        scheduler_switch_out(kernel, thread, at->cpu, state);
    else
        scheduler_switch_in(kernel, thread, at->cpu);
}

void kernel_loss(Kernel *kernel, const Moment *at, uint64_t count)
{
    if (at->cpu != NO_CPU)
        kernel_lose_events(kernel, &(KernelEvent){.subject = (int32_t)(count >> 32),
                                                  .value = (uint32_t)count,
                                                  .cpu = at->cpu,
                                                  .variant = LOSS_IN_FILE});
}

void kernel_find_state(Kernel *kernel, const Moment *at, State state)
{
    uint32_t thread = kernel_thread_at(kernel, at);
    const LiveThread *live = &kernel->threads[thread];
    if (thread == IDLE_THREAD || live->is_gone || live->state == state)
        return;
    kernel->switches++;
    scheduler_set_state(kernel, thread, kernel->now, state, NONE);
}

void kernel_find_wait(Kernel *kernel, const Moment *at, bool is_blocked, Text function)
{
    uint32_t thread = kernel_thread_at(kernel, at);
    LiveThread *live = &kernel->threads[thread];
    if (live->state != STATE_SLEEPING && live->state != STATE_BLOCKED)
        return;
    if (is_blocked)
        kernel->trace->states.state[track_tail(&kernel->builder->states, thread).last_row] = live->state =
            STATE_BLOCKED;
    if (!text_is_empty(function))
        scheduler_add_reason(kernel, thread, function, text_starts_with(function, TEXT("io_schedule")));
}
