#include "analysis/counter_shares.h"

#include "model/combine/combine.h"
#include "model/counters.h"
#include "model/spans.h"

#include <math.h>

Shares shares_new(const Trace *trace)
{
    return (Shares){g_new0(double, COUNT(trace->threads)), g_array_new(false, false, sizeof(uint32_t)),
                    g_new0(bool, COUNT(trace->threads))};
}

void shares_reset(Shares *shares)
{
    for (guint i = 0; i < shares->threads->len; i++) {
        uint32_t thread = g_array_index(shares->threads, uint32_t, i);
        shares->amounts[thread] = shares->is_listed[thread] = 0;
    }
    g_array_set_size(shares->threads, 0);
}

void shares_clear(Shares *shares)
{
    g_free(shares->amounts);
    g_free(shares->is_listed);
    g_clear_pointer(&shares->threads, g_array_unref);
}

static inline void give(Shares *shares, uint32_t thread, double amount)
{
    if (!shares->is_listed[thread])
        g_array_append_val(shares->threads, thread);
    shares->is_listed[thread] = true;
    shares->amounts[thread] += amount;
}

typedef struct {
    const Trace *trace;
    Rows runs;     /* of the CPU */
    uint32_t next; /* no earlier run reaches into what is still to be shared */
} Core;

static inline int64_t time_in(const Core *core, uint32_t run, int64_t from, int64_t to)
{
    return MIN(span_end(core->trace, SPANS_RUNS, core->runs, run), to) -
           MAX(core->trace->runs.time[run], from);
}

static void share_out(Shares *shares, Core *core, int64_t from, int64_t to, double amount)
{
    const Runs *runs = &core->trace->runs;
    int64_t awake = to - from;
    while (core->next < core->runs.end && span_end(core->trace, SPANS_RUNS, core->runs, core->next) <= from)
        core->next++;
    uint32_t end = core->next;
    for (; end < core->runs.end && runs->time[end] < to; end++)
        awake -= runs->thread[end] == IDLE_THREAD ? time_in(core, end, from, to) : 0;
    int64_t unknown = awake;
    for (uint32_t run = core->next; run < end && awake > 0; run++) {
        int64_t time = time_in(core, run, from, to);
        if (runs->thread[run] == IDLE_THREAD || runs->thread[run] == NONE || !time)
            continue;
        give(shares, runs->thread[run], amount * (double)time / (double)awake);
        unknown -= time;
    }
    if (amount != 0 && (unknown > 0 || awake <= 0))
        give(shares, IDLE_THREAD, awake > 0 ? amount * (double)unknown / (double)awake : amount);
}

/* Gives the sum of the parts. An event that is watched in turns is taken to go on at each reading's rate
 * until the next, so that a thread is not passed over for running in between. */
static double walk(Shares *shares, Core *core, uint32_t track, int64_t from, int64_t to, double scale)
{
    const Trace *trace = core->trace;
    const Counters *counters = &trace->counters;
    const Rows rows = track_rows(&trace->counter_starts, track);
    bool is_in_turns = trace->tracks.type[track] == TRACK_COUNT_IN_TURNS, is_first = true;
    double sum = 0;
    uint32_t row = lower_bound_i64(counters->time, rows, from);
    for (row -= row > rows.first; row < rows.end && counters->time[row] < to; row++) {
        int64_t start = counters->time[row], end = counter_end(trace, rows, row), length = end - start;
        if (isnan(counters->value[row]) || (start < from && end <= from))
            continue;
        if (is_in_turns && row + 1 < rows.end && isnan(counters->value[row + 1]))
            end = row + 2 < rows.end ? counters->time[row + 2] : to;
        start = is_in_turns && is_first ? from : MAX(start, from);
        end = MIN(end, to);
        is_first = false;
        double amount = scale * counters->value[row] * (length ? (double)(end - start) / (double)length : 1);
        sum += amount;
        if (shares)
            share_out(shares, core, start, end, amount);
    }
    return sum;
}

void shares_add(Shares *shares, const Trace *trace, uint32_t track, int64_t from, int64_t to, double total)
{
    Core core = {trace, span_rows(trace, SPANS_RUNS, trace->tracks.owner[track])};
    uint32_t run = row_at(trace->runs.time, core.runs, from);
    core.next = run == NONE ? core.runs.first : run;
    double sum =
        trace->tracks.type[track] == TRACK_COUNT_IN_TURNS ? walk(NULL, &core, track, from, to, 1) : total;
    walk(shares, &core, track, from, to, sum != 0 ? total / sum : 1);
}

bool shares_check(const Trace *trace, GError **error)
{
    if (!COUNT(trace->runs))
        return fail(error, "the counts are of CPUs; to share them among threads, give a trace with "
                           "sched_switch beside the log");
    if (trace_property(trace, PROPERTY_GUESSED))
        return fail(error, "the counts cannot be shared among threads: no clock relates the files, so their "
                           "alignment is a guess; say where one starts with --offset FILE=@TIME");
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        bool is_count =
            trace->tracks.scope[track] == SCOPE_CPU && track_has_readings(trace->tracks.type[track]);
        Rows runs = is_count ? span_rows(trace, SPANS_RUNS, trace->tracks.owner[track]) : (Rows){};
        if (runs.first < runs.end)
            return true;
    }
    return fail(error, "the counts cannot be shared among threads: the log and the trace are not of the same "
                       "CPUs at the same time; --offset FILE=@TIME moves one");
}
