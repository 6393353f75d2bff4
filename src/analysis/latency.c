/* How long threads waited for a CPU after they were woken. A delay belongs to the range in which its wake-up
 * falls. One with a gap in it is no longer a woken state, and so is not counted. */
#include "analysis/durations.h"
#include "analysis/report.h"
#include "analysis/spread.h"
#include "base/parallel.h"
#include "model/spans.h"

typedef struct {
    size_t count;
    Spread spread;
    int64_t total, worst_at;
} Delays;

typedef struct {
    const Trace *trace;
    const Selection *selection;
    Delays *by_thread;
    Bulk *scratch; /* by worker */
} Job;

/* Those that have a next one. */
static Rows selected_states(const Trace *trace, const Selection *selection, uint32_t thread)
{
    Rows track = span_rows(trace, SPANS_STATES, thread);
    if (!selects_thread(selection, thread) || track.first == track.end)
        return (Rows){};
    track.end--;
    return (Rows){lower_bound_i64(trace->states.time, track, selection->from),
                  lower_bound_i64(trace->states.time, track, selection->to)};
}

static inline bool is_delay(const States *states, const Selection *selection, uint32_t row)
{
    bool counts = state_is_woken(states->state[row]) & (states->state[row + 1] == STATE_RUNNING);
    return selection->cpus
               ? counts && states->detail[row + 1] != NONE && selection->cpus[states->detail[row + 1]]
               : counts;
}

void visit_delays(const DurationQuery *query, CaseVisitor visit, void *context)
{
    const States *states = &query->trace->states;
    for (uint32_t thread = 0; thread < COUNT(query->trace->threads); thread++) {
        Rows rows = selected_states(query->trace, query->selection, thread);
        for (uint32_t row = rows.first; row < rows.end; row++)
            if (is_delay(states, query->selection, row))
                visit(context, (Case){states->time[row], states->time[row + 1] - states->time[row], thread});
    }
}

static bool measure_thread(void *context, size_t thread, unsigned worker, GError **error)
{
    Job *job = context;
    const States *states = &job->trace->states;
    Rows rows = selected_states(job->trace, job->selection, (uint32_t)thread);
    if (rows.first >= rows.end ||
        !bulk_reserve(&job->scratch[worker], ((size_t)(rows.end - rows.first) / 2 + 2) * sizeof(int64_t),
                      error))
        return rows.first >= rows.end;

    int64_t *values = job->scratch[worker].data, worst = -1;
    Delays delays = {};
    /* Without a branch, which could not be predicted: any other state gives -1, which the next overwrites. */
    for (uint32_t row = rows.first; row < rows.end; row++) {
        bool counts = is_delay(states, job->selection, row);
        int64_t delay = values[delays.count] =
            (states->time[row + 1] - states->time[row]) | -(int64_t)!counts;
        delays.count += counts;
        delays.total += delay + !counts;
        if (G_UNLIKELY(delay > worst)) {
            worst = delay;
            delays.worst_at = states->time[row];
        }
    }
    if (delays.count)
        delays.spread = spread_of(values, delays.count);
    job->by_thread[thread] = delays;
    return true;
}

static bool fill(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    g_autofree Delays *by_thread = g_new0(Delays, COUNT(trace->threads));
    g_autofree Bulk *scratch = g_new0(Bulk, trace->jobs);
    bool ok = parallel_for(trace->jobs, COUNT(trace->threads), measure_thread,
                           &(Job){trace, selection, by_thread, scratch}, error);
    for (unsigned worker = 0; worker < trace->jobs; worker++)
        bulk_free(&scratch[worker]);
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++) {
        const Delays *delays = &by_thread[thread];
        if (delays->count)
            result_add(result, integer_cell(thread_pid(trace, thread)),
                       integer_cell(trace->threads.tid[thread]), text_cell(thread_name(trace, thread)),
                       integer_cell((int64_t)delays->count), integer_cell(delays->total),
                       integer_cell(delays->spread.median), integer_cell(delays->spread.p99),
                       integer_cell(delays->spread.maximum), integer_cell(delays->worst_at),
                       integer_cell(thread));
    }
    result_sort(result, "max_ns");
    if (!result->row_count)
        result->note = "no wake-up is followed by its switch here; this needs sched_switch, and sched_waking "
                       "or sched_wakeup";
    return ok;
}

static const ResultColumn columns[] = {
    {"pid", UNIT_ID},
    {"tid", UNIT_ID},
    {"name", UNIT_TEXT},
    {"count", UNIT_COUNT},
    {"total_ns", UNIT_DURATION},
    {"median_ns", UNIT_DURATION},
    {"p99_ns", UNIT_DURATION},
    {"max_ns", UNIT_DURATION},
    {"worst_at_ns", UNIT_TIME},
    {"utid", UNIT_ID, true},
    {},
};

const Report latency_report = {"latency", "delay from each thread's wake-ups to its running", columns, fill,
                               true};
