#include "analysis/why/sleeps.h"

#include "model/spans.h"

/* How long after its waker was last seen a thread may run: surely, or if it is known to wait for another. A
 * parent is told of an exit only once the child's memory is freed. */
#define SURE_DELAY 100000
#define LIKELY_DELAY 2000000
#define EXIT_DELAY 200000000

/* `words` has spaces between them. */
static bool mentions(const char *name, const char *words)
{
    for (Text rest = text_of(words); !text_is_empty(rest);)
        if (text_find(text_of(name), text_take_until(&rest, ' ')))
            return true;
    return false;
}

static bool sleeps_in(const Trace *trace, const Sleep *sleep, const char *words)
{
    enum { FRAMES_LOOKED_AT = 12 };
    uint32_t stack = sleep->stack;
    for (int depth = 0; stack != NONE && depth < FRAMES_LOOKED_AT;
         depth++, stack = trace->stacks.caller[stack]) {
        uint32_t function = stack_function(trace, stack);
        if ((!depth || trace->binaries.is_kernel[trace->functions.binary[function]]) &&
            mentions(function_name(trace, function), words))
            return true;
    }
    return mentions(trace_string(trace, sleep->place), words);
}

static uint32_t find_stack(const Evidence *evidence, uint32_t thread, int64_t from, int64_t to)
{
    const Trace *trace = evidence->trace;
    Rows rows = evidence->waits == NONE ? (Rows){} : samples_between(trace, thread, from, to);
    while (rows.end-- > rows.first)
        if (trace->samples.profile[rows.end] == evidence->waits)
            return trace->samples.stack[rows.end];
    return NONE;
}

typedef struct {
    uint32_t thread;
    int64_t delay;
} Suspect;

/* One that has run all along is the least likely, and one that has exited may be long ago. */
static void consider(Suspect *best, uint32_t thread, int64_t start, int64_t end, bool has_exited,
                     int64_t time, int64_t patience)
{
    int64_t delay = end > time ? MIN(MIN(time - start, end - time), LIKELY_DELAY) : time - end;
    if (has_exited && end <= time)
        delay = delay <= LIKELY_DELAY ? MIN(delay, SURE_DELAY) / 2
                : delay <= EXIT_DELAY ? LIKELY_DELAY - 1
                                      : delay;
    if (delay <= patience && delay < best->delay)
        *best = (Suspect){thread, delay};
}

/* Who else ran between `since` and `time`, and nearest to the latter. */
static uint32_t infer_waker(const Trace *trace, uint32_t thread, int64_t since, int64_t time,
                            int64_t patience)
{
    enum { RUNS_LOOKED_AT = 6 };
    Suspect best = {NONE, INT64_MAX};
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus) && COUNT(trace->runs); cpu++) {
        Rows rows = span_rows(trace, SPANS_RUNS, cpu);
        uint32_t last = row_at(trace->runs.time, rows, time - 1);
        for (uint32_t row = last; row != NONE && row >= rows.first && last - row < RUNS_LOOKED_AT; row--) {
            uint32_t other = trace->runs.thread[row];
            int64_t end = span_end(trace, SPANS_RUNS, rows, row);
            if (other != NONE && other != IDLE_THREAD && other != thread && end >= since)
                consider(&best, other, trace->runs.time[row], end, trace->threads.end[other] <= end, time,
                         patience);
        }
    }
    for (uint32_t other = 0; other < COUNT(trace->threads) && !COUNT(trace->runs) && patience >= LIKELY_DELAY;
         other++)
        if (other != thread && trace->threads.end[other] > since && trace->threads.end[other] <= time)
            consider(&best, other, since, trace->threads.end[other], true, time, patience);
    return best.thread;
}

/* An interrupt is never put down to the thread that it landed on. */
static void find_ending(const Evidence *evidence, uint32_t thread, uint32_t row, Sleep *sleep)
{
    const Trace *trace = evidence->trace;
    State next = trace->states.state[row + 1];
    uint32_t detail = trace->states.detail[row + 1];
    bool is_timer = sleeps_in(trace, sleep, "nanosleep"),
         is_blocked = state_info[trace->states.state[row]].activity == ACTIVITY_BLOCKED;
    if (next == STATE_WOKEN && detail != NONE && detail != IDLE_THREAD) {
        sleep->ending = ENDED_BY_THREAD;
        sleep->ender = detail;
    } else if (state_is_woken(next)) {
        sleep->cpu = next == STATE_WOKEN_BY_INTERRUPT && detail < COUNT(trace->cpus) ? detail : NONE;
        sleep->ender =
            sleep->cpu == NONE ? NONE : label_at(trace, evidence->interrupt_lanes[sleep->cpu], sleep->end);
        const char *name = sleep->ender == NONE ? "" : trace_string(trace, trace->labels.name[sleep->ender]);
        sleep->ending = mentions(name, "timer TIMER") || is_timer ? ENDED_BY_TIMER
                        : mentions(name, "BLOCK NET_ nvme ahci mmc ufs virtio xhci") ||
                                sleeps_in(trace, sleep, "io_schedule")
                            ? ENDED_BY_IO
                            : ENDED_BY_INTERRUPT;
    } else if (!evidence->has_wake_ups) {
        bool waits_for_other = sleeps_in(
            trace, sleep,
            "futex pipe_ do_wait sigsuspend vfork kernel_clone unix_ sk_wait poll select lock_wait locks_");
        sleep->ending = is_timer                         ? ENDED_BY_TIMER
                        : is_blocked && !waits_for_other ? ENDED_BY_IO
                                                         : ENDED_BY_UNKNOWN;
        if (sleep->ending)
            return;
        sleep->ender = infer_waker(trace, thread, sleep->start, sleep->end, SURE_DELAY);
        sleep->is_ending_evident = sleep->ender != NONE;
        if (sleep->ender == NONE && waits_for_other)
            sleep->ender = infer_waker(trace, thread, sleep->start, sleep->end, LIKELY_DELAY);
        if (sleep->ender != NONE)
            sleep->ending = ENDED_BY_THREAD;
    }
}

/* The end of a process is told by whichever of its threads dies last, which may be one that was killed by it.
 */
static uint32_t behind_exit(const Evidence *evidence, uint32_t sleeper, uint32_t waker, int64_t time)
{
    const Threads *threads = &evidence->trace->threads;
    uint32_t leader = evidence->leaders[threads->process[waker]];
    bool is_exit =
        threads->process[waker] != threads->process[sleeper] && threads->end[waker] <= time + LIKELY_DELAY;
    return is_exit && leader != NONE && threads->end[leader] <= time + LIKELY_DELAY &&
                   threads->end[leader] >= time - EXIT_DELAY
               ? leader
               : waker;
}

Sleep sleep_at(const Evidence *evidence, uint32_t thread, uint32_t row)
{
    const Trace *trace = evidence->trace;
    Rows rows = span_rows(trace, SPANS_STATES, thread);
    Sleep sleep = {trace->states.time[row], span_end(trace, SPANS_STATES, rows, row), .ender = NONE, NONE};
    /* A stack that is taken at a switch may be timed before it. */
    int64_t earliest = row > rows.first && state_is_running(trace->states.state[row - 1])
                           ? MIN(trace->states.time[row - 1] + 1, sleep.start)
                           : sleep.start;
    uint32_t reason = COUNT(trace->blocked_reasons) ? blocked_reason_of(trace, thread, row) : NONE,
             label = label_at(trace, evidence->slice_lanes[thread], sleep.start);
    sleep.stack = find_stack(evidence, thread, earliest, sleep.end + 1);
    sleep.place = reason != NONE                             ? trace->blocked_reasons.function[reason]
                  : label != NONE && evidence->waits == NONE ? trace->labels.name[label]
                                                             : 0;
    if (row + 1 < rows.end)
        find_ending(evidence, thread, row, &sleep);
    else
        sleep.ending = NOT_ENDED;
    if (sleep.ending == ENDED_BY_THREAD)
        sleep.ender = behind_exit(evidence, thread, sleep.ender, sleep.end);
    return sleep;
}

uint32_t creator_of(const Evidence *evidence, uint32_t thread)
{
    const Trace *trace = evidence->trace;
    Rows rows = span_rows(trace, SPANS_STATES, thread);
    int64_t birth = trace->threads.start[thread];
    for (uint32_t row = rows.first; row < MIN(rows.end, rows.first + 2); row++)
        if (trace->states.state[row] == STATE_WOKEN && birth != BEFORE_TRACE &&
            trace->states.detail[row] != IDLE_THREAD)
            return trace->states.detail[row];
    return birth == BEFORE_TRACE || evidence->has_wake_ups
               ? NONE
               : infer_waker(trace, thread, birth, birth, LIKELY_DELAY);
}
