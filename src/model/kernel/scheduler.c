/* Runs and thread states, from switches and wake-ups. Where events are missing, it says unknown. */
#include "model/kernel/kernel.h"

#include "base/compiler.h"

inline void scheduler_set_state(Kernel *kernel, uint32_t thread, int64_t time, State state, uint32_t detail)
{
    LiveThread *live = &kernel->threads[thread];
    builder_state(kernel->builder, thread, time, state, detail);
    live->since = time;
    live->state = state;
    live->woken_by_held = false;
}

static void forget_row(Kernel *kernel, uint32_t row)
{
    kernel->trace->states.state[row] = STATE_UNKNOWN;
    kernel->trace->states.detail[row] = NONE;
}

void scheduler_forget_state(Kernel *kernel, uint32_t thread)
{
    LiveThread *live = &kernel->threads[thread];
    if (state_info[live->state].activity == ACTIVITY_NONE)
        return;
    forget_row(kernel, track_tail(&kernel->builder->states, thread).last_row);
    live->state = STATE_UNKNOWN;
    live->woken_by_held = false;
}

static inline void add_run(Kernel *kernel, uint16_t cpu, int64_t time, uint32_t thread, int16_t priority,
                           uint8_t flags)
{
    builder_run(kernel->builder, cpu, time, thread, priority, flags);
    kernel->cpus[cpu].running = thread;
}

static bool runs_on(const Kernel *kernel, uint32_t thread, uint16_t cpu)
{
    return state_is_running(kernel->threads[thread].state) && kernel->threads[thread].cpu == cpu;
}

/* Ends the CPU's run at the last moment that its thread is known to have been there. */
static void cut_run(Kernel *kernel, uint16_t number)
{
    LiveCpu *cpu = &kernel->cpus[number];
    uint32_t thread = cpu->running;
    if (thread == NONE)
        return;
    int64_t end = last_confirmed(cpu);
    add_run(kernel, number, end, NONE, 0, RUN_START_UNSEEN);
    if (cpu->doubtful_row != NONE) {
        forget_row(kernel, cpu->doubtful_row);
    } else if (runs_on(kernel, thread, number)) {
        scheduler_set_state(kernel, thread, MAX(end, kernel->threads[thread].since), STATE_LOST_TRACK,
                            number);
        kernel->threads[thread].state = STATE_UNKNOWN;
    }
    cpu->doubtful_row = NONE;
}

void scheduler_lose_track(Kernel *kernel, uint16_t cpu)
{
    cut_run(kernel, cpu);
    kernel->cpus[cpu].logging = NONE;
}

/* The thread is switched in while another CPU still has it. Either that CPU's clock is a little behind, or
 * its switch is missing; the next switch there tells which. */
static COLD void doubt_last_run(Kernel *kernel, uint32_t thread)
{
    LiveCpu *other = &kernel->cpus[kernel->threads[thread].cpu];
    if (other->running == thread)
        other->doubtful_row = track_tail(&kernel->builder->states, thread).last_row;
}

static inline void enter(Kernel *kernel, uint32_t thread, uint16_t cpu, int64_t time, State state)
{
    LiveThread *live = &kernel->threads[thread];
    if (G_UNLIKELY(state_is_running(live->state)))
        doubt_last_run(kernel, thread);
    scheduler_set_state(kernel, thread, time, state, cpu);
    live->cpu = cpu;
    live->held_state = STATE_UNKNOWN;
}

/* The thread has been logging events on the CPU, so it has been running since the first of them. */
static void find_running(Kernel *kernel, uint16_t number, uint32_t thread, int16_t priority)
{
    LiveCpu *cpu = &kernel->cpus[number];
    int64_t since = cpu->logging_since;
    if (thread != IDLE_THREAD) {
        LiveThread *live = &kernel->threads[thread];
        since = MAX(since, live->since);
        /* Its switch-in was missed, so how long it had waited is not known. */
        if (!state_is_running(live->state))
            scheduler_forget_state(kernel, thread);
        enter(kernel, thread, number, since, STATE_FOUND_RUNNING);
    }
    add_run(kernel, number, since, thread, priority, RUN_START_UNSEEN);
}

static COLD void recover(Kernel *kernel, uint32_t previous, const KernelEvent *event)
{
    LiveCpu *cpu = &kernel->cpus[event->cpu];
    if (cpu->running != NONE) {
        builder_problem(kernel->builder, PROBLEM_MISSING_SWITCHES, 1);
        cpu->has_missed_switches = kernel->has_missed_switches = true;
        cut_run(kernel, event->cpu);
    }
    find_running(kernel, event->cpu, previous, (int16_t)(event->value >> 16));
}

static inline void leave(Kernel *kernel, uint32_t thread, uint16_t cpu, State state)
{
    LiveThread *live = &kernel->threads[thread];
    scheduler_set_state(kernel, thread, kernel->now, state, cpu);
    if (G_UNLIKELY(state_is_dead(state))) {
        task_end(kernel, thread);
    } else if (G_UNLIKELY(live->held_state != STATE_UNKNOWN) && !state_is_runnable(state)) {
        scheduler_set_state(kernel, thread, kernel->now, live->held_state, live->held_detail);
        live->woken_by_held = true;
    }
}

inline void scheduler_switch(Kernel *kernel, uint32_t previous, const KernelEvent *event)
{
    LiveCpu *cpu = &kernel->cpus[event->cpu];
    kernel->switches++;
    if (G_UNLIKELY(cpu->interrupt_depth))
        interrupts_abandon(kernel, event->cpu);
    if (G_UNLIKELY(cpu->running != previous))
        recover(kernel, previous, event);
    kernel->trace->runs.ending[track_tail(&kernel->builder->runs, event->cpu).last_row] |= event->variant;
    if (previous != IDLE_THREAD && G_LIKELY(cpu->doubtful_row == NONE))
        leave(kernel, previous, event->cpu, event->variant);
    cpu->doubtful_row = NONE;

    uint32_t next = living_task_of(kernel, event->subject);
    if (next != IDLE_THREAD)
        enter(kernel, next, event->cpu, kernel->now, STATE_RUNNING);
    add_run(kernel, event->cpu, kernel->now, next, (int16_t)event->value, 0);
    cpu->logging = next;
    cpu->logging_since = kernel->now;
}

void scheduler_switch_in(Kernel *kernel, uint32_t thread, uint16_t cpu)
{
    kernel->switches++;
    kernel->has_missed_switches = true;
    if (cpu == NO_CPU) {
        scheduler_set_state(kernel, thread, kernel->now, STATE_RUNNING, NONE);
        return;
    }
    cut_run(kernel, cpu);
    enter(kernel, thread, cpu, kernel->now, STATE_RUNNING);
    add_run(kernel, cpu, kernel->now, thread, 0, 0);
}

void scheduler_switch_out(Kernel *kernel, uint32_t thread, uint16_t cpu, State state)
{
    kernel->switches++;
    kernel->has_missed_switches = true;
    if (cpu != NO_CPU) {
        if (kernel->cpus[cpu].running != thread)
            find_running(kernel, cpu, thread, 0);
        kernel->trace->runs.ending[track_tail(&kernel->builder->runs, cpu).last_row] |= state;
        add_run(kernel, cpu, kernel->now, NONE, 0, RUN_START_UNSEEN);
        kernel->cpus[cpu].logging = NONE;
    } else if (!state_is_running(kernel->threads[thread].state)) {
        scheduler_forget_state(kernel, thread);
    }
    scheduler_set_state(kernel, thread, kernel->now, state, cpu == NO_CPU ? NONE : cpu);
    if (state_is_dead(state))
        task_end(kernel, thread);
}

/* Only an interrupt wakes a thread while a CPU is idle. */
static inline bool is_in_interrupt(const Kernel *kernel, uint32_t thread, const KernelEvent *event)
{
    return (thread == IDLE_THREAD) | (event->context == CONTEXT_INTERRUPT) |
           ((event->context == CONTEXT_UNKNOWN) & (kernel->cpus[event->cpu].interrupt_depth != 0));
}

inline void scheduler_wake(Kernel *kernel, uint32_t waker, const KernelEvent *event)
{
    uint32_t thread = living_task_of(kernel, event->subject);
    LiveThread *live = &kernel->threads[thread];
    bool by_interrupt = is_in_interrupt(kernel, waker, event);
    State state = by_interrupt ? STATE_WOKEN_BY_INTERRUPT : STATE_WOKEN;
    uint32_t detail = by_interrupt ? event->cpu : waker;
    if (G_UNLIKELY(thread == IDLE_THREAD))
        return;
    if (G_LIKELY(live->state == STATE_UNKNOWN || live->state > STATE_PREEMPTED)) {
        scheduler_set_state(kernel, thread, kernel->now, state, detail);
    } else if (state_is_running(live->state)) {
        /* It may be on its way out. If the wake-up completes first, it never left. */
        live->held_state = event->variant == WAKE_BEGUN ? state : STATE_UNKNOWN;
        live->held_detail = detail;
    } else if (live->woken_by_held) {
        /* A second sched_waking finds it asleep, so the held one had come to nothing. */
        if (event->variant == WAKE_BEGUN) {
            States *states = &kernel->trace->states;
            uint32_t row = track_tail(&kernel->builder->states, thread).last_row;
            states->time[row] = live->since = kernel->now;
            states->state[row] = live->state = state;
            states->detail[row] = detail;
        }
        live->woken_by_held = false;
    }
}

void scheduler_add_reason(Kernel *kernel, uint32_t thread, Text caller, bool is_io)
{
    builder_blocked_reason(kernel->builder, thread, kernel->now,
                           builder_string(kernel->builder, text_take_until(&caller, '+')), is_io);
}

void scheduler_migrate(Kernel *kernel, const KernelEvent *event)
{
    Migrations *migrations = &kernel->trace->migrations;
    uint32_t thread = task_of(kernel, event->subject);
    uint32_t row = builder_add_row(kernel->builder, &migrations->table);
    migrations->time[row] = kernel->now;
    migrations->thread[row] = thread;
    migrations->from_cpu[row] = (uint16_t)(event->value >> 16);
    migrations->to_cpu[row] = (uint16_t)event->value;
}

/* A run that no switch ended lasts to the end of the trace, unless the CPU gives reason for doubt. */
static void finish_cpu(Kernel *kernel, uint16_t number)
{
    LiveCpu *cpu = &kernel->cpus[number];
    if (cpu->running != NONE) {
        if (cpu->has_missed_switches || cpu->doubtful_row != NONE || cpu->logging != cpu->running)
            cut_run(kernel, number);
    } else if (cpu->logging != NONE && cpu->logging_since != AFTER_TRACE && kernel->switches &&
               !kernel->has_missed_switches && !state_is_running(kernel->threads[cpu->logging].state) &&
               kernel->threads[cpu->logging].since <= cpu->logging_since) {
        find_running(kernel, number, cpu->logging, 0);
    }
}

typedef struct {
    int64_t start, end;
} Interval;

static gint compare_starts(gconstpointer a, gconstpointer b)
{
    const Interval *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

/* The times at which any CPU has a gap, in order and apart. */
static GArray *join_gaps(const Gaps *gaps)
{
    GArray *joined = g_array_new(false, false, sizeof(Interval));
    for (uint32_t gap = 0; gap < COUNT(*gaps); gap++)
        if (gaps->start[gap] < gaps->end[gap])
            g_array_append_vals(joined, &(Interval){gaps->start[gap], gaps->end[gap]}, 1);
    g_array_sort(joined, compare_starts);
    Interval *intervals = (Interval *)joined->data;
    guint count = 0;
    for (guint i = 0; i < joined->len; i++) {
        if (count && intervals[i].start <= intervals[count - 1].end)
            intervals[count - 1].end = MAX(intervals[count - 1].end, intervals[i].end);
        else
            intervals[count++] = intervals[i];
    }
    return g_array_set_size(joined, count);
}

static bool meets_gap(const GArray *gaps, int64_t start, int64_t end)
{
    const Interval *intervals = (const Interval *)gaps->data;
    guint low = 0, high = gaps->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (intervals[middle].end <= start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < gaps->len && intervals[low].start < end;
}

/* A thread that seems to wait through a gap may have run in it. A trace without switches is all gap. */
static void forget_waits_across_gaps(Kernel *kernel)
{
    Trace *trace = kernel->trace;
    States *states = &trace->states;
    const TrackWriter *writer = &kernel->builder->states;
    g_autoptr(GArray) gaps = join_gaps(&trace->gaps);
    if (!kernel->switches)
        g_array_append_vals(g_array_set_size(gaps, 0), &(Interval){BEFORE_TRACE, AFTER_TRACE}, 1);
    if (!gaps->len)
        return;
    /* Backwards, so that each row's end is known. */
    g_autofree int64_t *later = g_new(int64_t, COUNT(trace->threads));
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++)
        later[thread] = trace->end;
    for (uint32_t row = COUNT(*states); row-- > 0;) {
        uint32_t thread = track_writer_owner(writer, row);
        if (thread == NONE)
            continue;
        Activity activity = state_info[states->state[row]].activity;
        if (activity != ACTIVITY_RUNNING && activity != ACTIVITY_NONE &&
            meets_gap(gaps, states->time[row], later[thread]))
            forget_row(kernel, row);
        later[thread] = states->time[row];
    }
}

void scheduler_finish(Kernel *kernel)
{
    Trace *trace = kernel->trace;
    for (uint32_t cpu = 0; cpu < kernel->cpu_count; cpu++)
        finish_cpu(kernel, (uint16_t)cpu);
    for (uint32_t thread = 0; thread < COUNT(trace->threads) && !kernel->builder->error; thread++) {
        /* Nothing bore out a held wake-up, or there are no switches to end a wait. */
        if (kernel->threads[thread].woken_by_held || !kernel->switches)
            scheduler_forget_state(kernel, thread);
    }
    forget_waits_across_gaps(kernel);
}
