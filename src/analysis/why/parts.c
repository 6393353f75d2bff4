#include "analysis/why/parts.h"

#include "analysis/why/ledger.h"
#include "model/counters.h"
#include "model/spans.h"

#define LONGEST_CHAIN 1000
/* A move this soon after a wake-up is part of it. */
#define MOVE_OF_WAKE_UP 50000
/* Without root, sleeps are looked at every 10 ms. The shorter ones that were seen stand for those that were
 * not. */
#define SHORT_SLEEP 20000000
/* A sleep that ended before its stack could be copied is most likely one of those that have theirs. */
#define WEIGHT_WITHOUT_STACK 0.05

const char *const why_state_names[WHY_STATES] = {"running", "runnable", "sleeping", "blocked", "unknown"};

typedef struct {
    const Evidence *evidence;
    const Trace *trace;
    Ledger *ledger;
    bool follows;
    GArray *steps;
    bool *is_in_chain; /* by thread */
    unsigned chain_length;
} Splitter;

static Cause because(Cause base, WhyState state, CauseKind kind, uint32_t subject)
{
    base.state = state;
    base.kind = kind;
    base.subject = subject;
    return base;
}

/* `outside` is for the time in none. */
static void split_by_slices(Splitter *splitter, uint32_t lane, Cause outside, int64_t from, int64_t to)
{
    const Slices *slices = &splitter->trace->slices;
    Rows rows = lane == NONE ? (Rows){} : spans_overlapping(splitter->trace, SPANS_SLICES, lane, from, to);
    int64_t rest = to - from;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        int64_t start = MAX(from, slices->time[row]),
                end = MIN(to, slices->time[row] + slices->duration[row]);
        if (end <= start)
            continue;
        split_by_slices(splitter, lane_inside(splitter->trace, lane),
                        because(outside, outside.state, CAUSE_SLICE, slices->label[row]), start, end);
        rest -= end - start;
    }
    ledger_add(splitter->ledger, outside, rest);
}

/* Where the kernel is not sampled, a gap before a sample is time in it, and most likely for that function. */
static void claim_samples(Splitter *splitter, PoolKind pool, Cause base, int64_t from, int64_t to)
{
    const Evidence *evidence = splitter->evidence;
    const Samples *samples = &splitter->trace->samples;
    Rows rows = samples_between(splitter->trace, base.thread, from, to);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        if (samples->profile[row] != evidence->profile)
            continue;
        double weight = (double)samples->period[row] * evidence->period_length,
               gap = (double)(samples->time[row] - from);
        base.stack = samples->stack[row];
        ledger_claim(splitter->ledger, pool, because(base, WHY_RUNNING, CAUSE_SAMPLED, NONE), weight, false);
        if (pool == POOL_RUNNING && !evidence->has_kernel_samples && gap > 1.5 * weight)
            ledger_claim(splitter->ledger, pool, because(base, WHY_RUNNING, CAUSE_UNSAMPLED, NONE),
                         gap - weight, true);
        from = samples->time[row];
    }
}

static void split_own_time(Splitter *splitter, Cause base, int64_t from, int64_t to)
{
    const Evidence *evidence = splitter->evidence;
    uint32_t faults = evidence->fault_tracks[base.thread];
    if (to <= from)
        return;
    if (evidence->profile == NONE)
        split_by_slices(splitter, evidence->slice_lanes[base.thread],
                        because(base, WHY_RUNNING, CAUSE_UNSAMPLED, NONE), from, to);
    else
        ledger_pool(splitter->ledger, POOL_RUNNING, because(base, WHY_RUNNING, CAUSE_UNSAMPLED, NONE),
                    to - from,
                    faults == NONE || evidence->has_kernel_samples
                        ? 0
                        : counter_totals(splitter->trace, faults, from, to, &(CounterHint){}).sum);
}

static void split_run(Splitter *splitter, Cause base, uint32_t cpu, int64_t from, int64_t to)
{
    const Slices *slices = &splitter->trace->slices;
    uint32_t lane = cpu < COUNT(splitter->trace->cpus) ? splitter->evidence->interrupt_lanes[cpu] : NONE;
    Rows rows = lane == NONE ? (Rows){} : spans_overlapping(splitter->trace, SPANS_SLICES, lane, from, to);
    if (splitter->evidence->profile != NONE)
        claim_samples(splitter, POOL_RUNNING, base, from, to);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        int64_t start = CLAMP(slices->time[row], from, to),
                end = CLAMP(slices->time[row] + slices->duration[row], start, to);
        split_own_time(splitter, base, from, start);
        ledger_add(splitter->ledger, because(base, WHY_RUNNING, CAUSE_INTERRUPT, slices->label[row]),
                   end - start);
        from = end;
    }
    split_own_time(splitter, base, from, to);
}

uint32_t next_migration(const Trace *trace, uint32_t thread, int64_t from, int64_t to)
{
    const Migrations *moves = &trace->migrations;
    for (uint32_t row = lower_bound_i64(moves->time, (Rows){0, COUNT(*moves)}, from);
         row < COUNT(*moves) && moves->time[row] < to; row++)
        if (moves->thread[row] == thread && moves->from_cpu[row] != moves->to_cpu[row])
            return row;
    return NONE;
}

/* With `leaves`, it goes on to run elsewhere, so an idle CPU here is not to blame. */
static void split_queue(Splitter *splitter, Cause base, uint32_t cpu, bool leaves, int64_t from, int64_t to)
{
    const Trace *trace = splitter->trace;
    bool is_known = cpu < COUNT(trace->cpus) && to > from;
    Rows all = is_known ? span_rows(trace, SPANS_RUNS, cpu) : (Rows){},
         rows = is_known ? spans_overlapping(trace, SPANS_RUNS, cpu, from, to) : all;
    int64_t rest = to - from;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        int64_t length =
            MAX(MIN(to, span_end(trace, SPANS_RUNS, all, row)) - MAX(from, trace->runs.time[row]), 0);
        uint32_t other = trace->runs.thread[row];
        ledger_add(splitter->ledger,
                   other == base.thread   ? because(base, WHY_RUNNABLE, CAUSE_NOT_KNOWN, NONE)
                   : other != IDLE_THREAD ? because(base, WHY_RUNNABLE, CAUSE_BEHIND, other)
                   : leaves               ? because(base, WHY_RUNNABLE, CAUSE_MIGRATING, NONE)
                                          : because(base, WHY_RUNNABLE, CAUSE_IDLE_CPU, cpu),
                   length);
        rest -= length;
    }
    ledger_add(splitter->ledger, because(base, WHY_RUNNABLE, CAUSE_NOT_KNOWN, NONE), rest);
}

static void split_wait(Splitter *splitter, Cause base, Rows rows, uint32_t row, int64_t from, int64_t to)
{
    const Trace *trace = splitter->trace;
    const States *states = &trace->states;
    uint32_t next = row + 1;
    while (next < rows.end && next < row + 3 && state_is_runnable(states->state[next]))
        next++;
    int64_t start = states->time[row], end = span_end(trace, SPANS_STATES, rows, row);
    bool is_woken = state_is_woken(states->state[row]) || states->state[row] == STATE_NEW;
    uint32_t final = next < rows.end && state_is_running(states->state[next]) ? states->detail[next] : NONE;
    uint32_t cpu = is_woken || states->detail[row] == NONE ? final : states->detail[row];
    for (int64_t since = start; from < to;) {
        uint32_t move = next_migration(trace, base.thread, since, end);
        int64_t until = move == NONE ? to : CLAMP(trace->migrations.time[move], from, to);
        if (move != NONE && is_woken && trace->migrations.time[move] - start < MOVE_OF_WAKE_UP)
            ledger_add(splitter->ledger, because(base, WHY_RUNNABLE, CAUSE_MIGRATING, NONE), until - from);
        else
            split_queue(splitter, base, move == NONE ? cpu : trace->migrations.from_cpu[move],
                        move != NONE || (final != NONE && cpu != final), from, until);
        from = until;
        if (move != NONE) {
            cpu = trace->migrations.to_cpu[move];
            since = trace->migrations.time[move] + 1;
        }
    }
}

static void add_step(Splitter *splitter, uint32_t thread, int64_t from, int64_t to)
{
    GArray *steps = splitter->steps;
    PathStep *last = steps && steps->len ? &g_array_index(steps, PathStep, steps->len - 1) : NULL;
    if (last && last->thread == thread && last->end == from)
        last->end = to;
    else if (steps && to > from)
        g_array_append_vals(steps, &(PathStep){thread, from, to}, 1);
}

static void split_thread(Splitter *splitter, Cause base, int64_t from, int64_t to);

/* False if that would go round in a circle. */
static bool follow(Splitter *splitter, uint32_t thread, uint32_t waiter, uint32_t waiter_stack, int64_t from,
                   int64_t to)
{
    if (thread == NONE || splitter->is_in_chain[thread] || splitter->chain_length == LONGEST_CHAIN)
        return false;
    splitter->is_in_chain[thread] = true;
    splitter->chain_length++;
    split_thread(splitter, (Cause){thread, NONE, NONE, 0, waiter, waiter_stack}, from, to);
    splitter->chain_length--;
    splitter->is_in_chain[thread] = false;
    return true;
}

static void split_sleep(Splitter *splitter, Cause base, uint32_t row, WhyState state, int64_t from,
                        int64_t to)
{
    const Evidence *evidence = splitter->evidence;
    Sleep sleep = sleep_at(evidence, base.thread, row);
    Cause cause = because(base, state, CAUSE_SLEEP, sleep.ender);
    cause.stack = sleep.stack;
    cause.place = sleep.place;
    cause.ending = sleep.ending;
    bool is_by_chance =
             !evidence->has_wake_ups && evidence->waits != NONE && sleep.end - sleep.start < SHORT_SLEEP,
         is_seen = sleep.stack != NONE || sleep.place;
    if (is_by_chance && is_seen && !sleep.is_ending_evident)
        ledger_claim(splitter->ledger, POOL_SLEEPS, cause, sleep.stack != NONE ? 1 : WEIGHT_WITHOUT_STACK,
                     true);
    if (splitter->follows && sleep.ending == ENDED_BY_THREAD &&
        follow(splitter, sleep.ender, base.thread, sleep.stack, from, to))
        return;
    add_step(splitter, base.thread, from, to);
    if (is_by_chance && !is_seen && sleep.ending == ENDED_BY_UNKNOWN)
        ledger_pool(splitter->ledger, POOL_SLEEPS, cause, to - from, 0);
    else
        ledger_add(splitter->ledger, cause, to - from);
}

static void split_stateless(Splitter *splitter, Cause base, int64_t from, int64_t to)
{
    Rows samples = track_rows(&splitter->trace->sample_starts, base.thread);
    uint32_t lane = splitter->evidence->slice_lanes[base.thread];
    Cause unknown = because(base, WHY_UNKNOWN, CAUSE_NOT_KNOWN, NONE);
    add_step(splitter, base.thread, from, to);
    if (to > from && splitter->evidence->profile != NONE && samples.first < samples.end) {
        ledger_pool(splitter->ledger, POOL_STATELESS, unknown, to - from, 0);
        claim_samples(splitter, POOL_STATELESS, base, from, to);
    } else if (to > from) {
        split_by_slices(splitter, lane, unknown, from, to);
    }
}

static void split_states(Splitter *splitter, Cause base, int64_t from, int64_t to)
{
    const Trace *trace = splitter->trace;
    Rows all = span_rows(trace, SPANS_STATES, base.thread),
         rows = spans_overlapping(trace, SPANS_STATES, base.thread, from, to);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        int64_t start = CLAMP(trace->states.time[row], from, to),
                end = CLAMP(span_end(trace, SPANS_STATES, all, row), start, to);
        Activity activity = state_info[trace->states.state[row]].activity;
        if (activity == ACTIVITY_NONE || end == start)
            continue;
        split_stateless(splitter, base, from, start);
        from = end;
        if (activity == ACTIVITY_SLEEPING || activity == ACTIVITY_BLOCKED) {
            split_sleep(splitter, base, row, activity == ACTIVITY_BLOCKED ? WHY_BLOCKED : WHY_SLEEPING, start,
                        end);
            continue;
        }
        add_step(splitter, base.thread, start, end);
        if (activity == ACTIVITY_RUNNING)
            split_run(splitter, base, trace->states.detail[row], start, end);
        else
            split_wait(splitter, base, all, row, start, end);
    }
    split_stateless(splitter, base, from, to);
}

int64_t thread_last_seen(const Trace *trace, uint32_t thread)
{
    Rows rows = span_rows(trace, SPANS_STATES, thread);
    bool dies = rows.first < rows.end && state_is_dead(trace->states.state[rows.end - 1]);
    return dies                    ? trace->states.time[rows.end - 1]
           : rows.first < rows.end ? AFTER_TRACE
                                   : trace->threads.end[thread];
}

static void split_thread(Splitter *splitter, Cause base, int64_t from, int64_t to)
{
    int64_t birth = CLAMP(splitter->trace->threads.start[base.thread], from, to),
            death = CLAMP(thread_last_seen(splitter->trace, base.thread), birth, to);
    bool is_waited_for = base.waiter != NONE;
    if (birth > from && !(is_waited_for && follow(splitter, creator_of(splitter->evidence, base.thread),
                                                  base.waiter, base.waiter_stack, from, birth)))
        ledger_add(splitter->ledger, because(base, WHY_UNKNOWN, CAUSE_NOT_ALIVE, NONE), birth - from);
    if (death > birth)
        split_states(splitter, base, birth, death);
    ledger_add(splitter->ledger,
               because(base, WHY_UNKNOWN, is_waited_for ? CAUSE_EXITING : CAUSE_NOT_ALIVE, NONE), to - death);
}

GArray *split_time(const Evidence *evidence, const Stretch *stretches, size_t count, bool follows,
                   GArray *steps)
{
    g_autofree bool *is_in_chain = g_new0(bool, COUNT(evidence->trace->threads) + 1);
    Splitter splitter = {evidence, evidence->trace, ledger_new(evidence->trace), follows, steps, is_in_chain};
    for (const Stretch *stretch = stretches; stretch < stretches + count; stretch++)
        if (!follow(&splitter, stretch->thread, NONE, NONE, stretch->from, stretch->to))
            split_by_slices(&splitter, stretch->lane, (Cause){NONE, NONE, NONE, 0, NONE, NONE, WHY_UNKNOWN},
                            stretch->from, stretch->to);
    return ledger_close(splitter.ledger);
}
