/* A CPU or thread has one history. Where parts of one boot overlap in time, it comes from the part that has
 * the most runs; between the parts it is unknown. */
#include "model/combine/copy.h"
#include "model/spans.h"

/* The times, on the new clock, at which one part is believed. */
typedef struct {
    Copy *copy;
    int64_t from, to;
} Window;

static size_t weight_of(const Copy *copy)
{
    return (size_t)COUNT(copy->trace->runs) + COUNT(copy->trace->states);
}

static gint compare_weights(gconstpointer a, gconstpointer b)
{
    size_t first = weight_of(((const Window *)a)->copy), second = weight_of(((const Window *)b)->copy);
    return (first < second) - (first > second);
}

static gint compare_starts(gconstpointer a, gconstpointer b)
{
    const Window *first = a, *second = b;
    return (first->from > second->from) - (first->from < second->from);
}

static void add_whole_window(GArray *windows, Copy *copy)
{
    g_array_append_vals(
        windows, &(Window){copy, copy->cut.from + copy->part->shift, copy->cut.to + copy->part->shift}, 1);
}

static GArray *find_windows(Copier *copier)
{
    GArray *windows = g_array_new(false, false, sizeof(Window));
    for (Copy *copy = copier->copies; copy < copier->copies + copier->count; copy++)
        if (trace_has_switches(copy->trace))
            add_whole_window(windows, copy);
    g_array_sort(windows, compare_weights);
    bool overlaps = false;
    for (guint i = 0; i < windows->len; i++) {
        for (guint j = 0; j < i; j++) {
            Window own = g_array_index(windows, Window, i), better = g_array_index(windows, Window, j);
            if (own.copy->part->boot != better.copy->part->boot ||
                MAX(own.from, better.from) >= MIN(own.to, better.to))
                continue;
            overlaps = true;
            g_array_index(windows, Window, i).to = better.from;
            if (better.to < own.to)
                g_array_insert_vals(windows, i + 1, &(Window){own.copy, better.to, own.to}, 1);
        }
    }
    builder_problem(copier->builder, PROBLEM_SCHEDULED_TWICE, overlaps);
    g_array_sort(windows, compare_starts);
    return windows;
}

static void add_run(Builder *builder, uint32_t cpu, int64_t time, uint32_t thread, int16_t priority,
                    uint8_t ending)
{
    Tail tail = track_tail(&builder->runs, cpu);
    if (thread != NONE || (tail.count && builder->trace->runs.thread[tail.last_row] != NONE))
        builder_run(builder, cpu, time, thread, priority, ending);
}

static void copy_runs(const Window *window, uint32_t cpu)
{
    Copy *copy = window->copy;
    const Runs *old = &copy->trace->runs;
    int64_t shift = copy->part->shift;
    Rows rows = spans_overlapping(copy->trace, SPANS_RUNS, cpu, window->from - shift, window->to - shift);
    bool is_cut = rows.end < span_rows(copy->trace, SPANS_RUNS, cpu).end;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t thread = old->thread[row];
        bool is_known = thread != NONE && (thread == IDLE_THREAD || keeps_thread(copy, thread));
        uint8_t ending =
            is_cut && row + 1 == rows.end ? old->ending[row] & RUN_START_UNSEEN : old->ending[row];
        add_run(copy->copier->builder, copy->first_cpu + cpu, MAX(old->time[row] + shift, window->from),
                is_known ? copy_thread(copy, thread) : NONE, is_known ? old->priority[row] : 0,
                is_known ? ending : RUN_START_UNSEEN);
    }
    if (window->to <= copy->copier->end)
        add_run(copy->copier->builder, copy->first_cpu + cpu, MIN(window->to, copy->trace->end + shift), NONE,
                0, RUN_START_UNSEEN);
}

static bool is_elsewhere(const Copy *copy, uint32_t row)
{
    const States *states = &copy->trace->states;
    return copy->cut.cpus && state_is_running(states->state[row]) &&
           (states->detail[row] == NONE || !keeps_cpu(copy, states->detail[row]));
}

static bool runs_on_kept_cpu(const Copy *copy, Rows rows)
{
    for (; copy->cut.cpus && rows.first < rows.end; rows.first++)
        if (state_is_running(copy->trace->states.state[rows.first]) && !is_elsewhere(copy, rows.first))
            return true;
    return !copy->cut.cpus;
}

/* It may have been told outside the window. */
static void copy_reason(const Window *window, uint32_t reason, uint32_t owner)
{
    Builder *builder = window->copy->copier->builder;
    const BlockedReasons *old = &window->copy->trace->blocked_reasons;
    builder_blocked_reason(builder, owner,
                           CLAMP(old->time[reason] + window->copy->part->shift, window->from, window->to - 1),
                           copy_string(window->copy, old->function[reason]), old->is_io[reason]);
}

static void copy_states(const Window *window, uint32_t thread)
{
    Copy *copy = window->copy;
    Builder *builder = copy->copier->builder;
    const Trace *old = copy->trace;
    int64_t shift = copy->part->shift;
    Rows rows = spans_overlapping(old, SPANS_STATES, thread, window->from - shift, window->to - shift);
    rows.first += rows.first < rows.end && old->states.time[rows.first] + shift < window->from &&
                  state_info[old->states.state[rows.first]].activity == ACTIVITY_NONE;
    if (rows.first == rows.end || !runs_on_kept_cpu(copy, rows))
        return;
    uint32_t owner = copy_thread(copy, thread);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        State state = is_elsewhere(copy, row) ? STATE_UNKNOWN : old->states.state[row];
        uint32_t detail = state == STATE_UNKNOWN ? NONE : old->states.detail[row],
                 reason = blocked_reason_of(old, thread, row);
        if (reason != NONE)
            copy_reason(window, reason, owner);
        builder_state(builder, owner, MAX(old->states.time[row] + shift, window->from), state,
                      state == STATE_WOKEN ? copy_thread(copy, detail)
                      : detail == NONE     ? NONE
                                           : copy->first_cpu + detail);
    }
    if (window->to <= copy->copier->end &&
        state_info[old->states.state[rows.end - 1]].activity != ACTIVITY_NONE)
        builder_state(builder, owner, MIN(window->to, old->end + shift), STATE_LOST_TRACK, NONE);
}

static void copy_migrations(Copier *copier, const GArray *windows)
{
    Migrations *new = &copier->builder->trace->migrations;
    g_auto(MergedRows) rows = {};
    for (guint i = 0; i < windows->len; i++) {
        const Window *window = &g_array_index(windows, Window, i);
        const Migrations *old = &window->copy->trace->migrations;
        for (uint32_t row = 0; row < COUNT(*old); row++)
            if (old->time[row] + window->copy->part->shift >= window->from &&
                old->time[row] + window->copy->part->shift < window->to &&
                keeps_thread(window->copy, old->thread[row]) &&
                (keeps_cpu(window->copy, old->from_cpu[row]) || keeps_cpu(window->copy, old->to_cpu[row])))
                merged_rows_add(&rows, window->copy, row, old->time[row]);
    }
    merged_rows_sort(&rows, copier->builder);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t from;
        Copy *copy = merged_row(&rows, copier, i, &from);
        const Migrations *old = &copy->trace->migrations;
        uint32_t thread = copy_thread(copy, old->thread[from]),
                 row = builder_add_row(copier->builder, &new->table);
        new->time[row] = old->time[from] + copy->part->shift;
        new->thread[row] = thread;
        new->from_cpu[row] = (uint16_t)(copy->first_cpu + old->from_cpu[from]);
        new->to_cpu[row] = (uint16_t)(copy->first_cpu + old->to_cpu[from]);
    }
}

static void copy_gaps(Copy *copy)
{
    const Gaps *old = &copy->trace->gaps;
    Gaps *new = &copy->copier->builder->trace->gaps;
    for (uint32_t gap = 0; gap < COUNT(*old); gap++) {
        if (old->end[gap] < copy->cut.from || old->start[gap] >= copy->cut.to ||
            !keeps_cpu(copy, old->cpu[gap]))
            continue;
        uint32_t row = builder_add_row(copy->copier->builder, &new->table);
        new->start[row] = MAX(old->start[gap], copy->cut.from) + copy->part->shift;
        new->end[row] = MIN(MIN(old->end[gap], copy->cut.to) + copy->part->shift, copy->copier->end);
        new->cpu[row] = (uint16_t)(copy->first_cpu + old->cpu[gap]);
        new->lost[row] = old->lost[gap];
    }
}

void copy_scheduling(Copier *copier)
{
    g_autoptr(GArray) windows = find_windows(copier);
    for (guint i = 0; i < windows->len; i++) {
        const Window *window = &g_array_index(windows, Window, i);
        const Trace *old = window->copy->trace;
        for (uint32_t cpu = 0; cpu < COUNT(old->cpus) && window->from < window->to; cpu++)
            if (keeps_cpu(window->copy, cpu))
                copy_runs(window, cpu);
        for (uint32_t thread = 0; thread < COUNT(old->threads) && window->from < window->to; thread++)
            if (keeps_thread(window->copy, thread))
                copy_states(window, thread);
    }
    for (Copy *copy = copier->copies; copy < copier->copies + copier->count; copy++) {
        copy_gaps(copy);
        if (!trace_has_switches(copy->trace))
            add_whole_window(windows, copy);
    }
    copy_migrations(copier, windows);
}
