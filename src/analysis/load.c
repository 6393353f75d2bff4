/* Where the time of CPUs, threads and processes went. */
#include "analysis/report.h"
#include "model/spans.h"

#define NO_SWITCHES "the trace has no context switches; record sched_switch to see where time went"

static const char *note_on_switches(const Trace *trace)
{
    if (COUNT(trace->runs))
        return NULL;
    return trace_has_switches(trace)
               ? "the trace does not tell on which CPU threads ran; for perf, `--sample-cpu` adds that"
           : COUNT(trace->samples)
               ? "the profile has no context switches; `weft report load` divides its samples"
               : NO_SWITCHES;
}

typedef struct {
    int64_t running, switches;
} OnCpu;

/* Adds the selected threads' runs on one CPU to `by_thread` or, if that is NULL, gives their sum. */
static OnCpu scan_runs(const Trace *trace, const Selection *selection, uint32_t cpu, OnCpu *by_thread)
{
    const Runs *runs = &trace->runs;
    Rows track = span_rows(trace, SPANS_RUNS, cpu);
    Rows rows = spans_overlapping(trace, SPANS_RUNS, cpu, selection->from, selection->to);
    OnCpu sum = {};
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t thread = runs->thread[row];
        if (thread == NONE || thread == IDLE_THREAD || !selects_thread(selection, thread))
            continue;
        OnCpu *total = by_thread ? &by_thread[thread] : &sum;
        total->running += selected_time(selection, runs->time[row], span_end(trace, SPANS_RUNS, track, row));
        total->switches += runs->time[row] >= selection->from && !(runs->ending[row] & RUN_START_UNSEEN);
    }
    return sum;
}

/* By CPU; NULL if the trace has no interrupts. */
static int64_t *interrupt_times(const Trace *trace, const Selection *selection)
{
    const Tracks *tracks = &trace->tracks;
    int64_t *times = NULL;
    for (uint32_t track = 0; track < COUNT(*tracks); track++) {
        if (tracks->type[track] != TRACK_INTERRUPTS || tracks->scope[track] != SCOPE_CPU ||
            tracks->top_lane[track] == NONE)
            continue;
        times = times ? times : g_new0(int64_t, COUNT(trace->cpus));
        times[tracks->owner[track]] +=
            span_totals(trace, SPANS_SLICES, tracks->top_lane[track], selection->from, selection->to)
                .time[ACTIVITY_RUNNING];
    }
    return times;
}

static bool fill_cpus(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    int64_t length = selected_length(trace, selection);
    g_autofree int64_t *interrupts = interrupt_times(trace, selection);
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++) {
        if (!selects_cpu(selection, cpu))
            continue;
        SpanTotals totals = span_totals(trace, SPANS_RUNS, cpu, selection->from, selection->to);
        int64_t idle = totals.time[ACTIVITY_SLEEPING], known = totals.time[ACTIVITY_RUNNING] + idle;
        OnCpu busy = selection->threads ? scan_runs(trace, selection, cpu, NULL)
                                        : (OnCpu){totals.time[ACTIVITY_RUNNING], totals.starts};
        result_add(result, integer_cell(cpu), share_cell(busy.running, known, 100),
                   integer_cell(busy.running), integer_cell(idle), integer_cell(length - known),
                   integer_cell_if(interrupts && trace->cpus.last_event[cpu] != BEFORE_TRACE,
                                   interrupts ? interrupts[cpu] : 0),
                   integer_cell(busy.switches), share_cell(known, length, 1));
    }
    result->note = note_on_switches(trace);
    return true;
}

static const ResultColumn cpu_columns[] = {
    {"cpu", UNIT_ID},           {"busy_percent", UNIT_PERCENT}, {"busy_ns", UNIT_DURATION},
    {"idle_ns", UNIT_DURATION}, {"unknown_ns", UNIT_DURATION},  {"interrupt_ns", UNIT_DURATION},
    {"switches", UNIT_COUNT},   {"coverage", UNIT_REAL},        {},
};

const Report cpus_report = {"cpus", "busy, idle and interrupt time of each CPU", cpu_columns, fill_cpus,
                            false};

typedef struct {
    int64_t time[KNOWN_ACTIVITIES], unknown, switches, migrations;
    uint32_t threads; /* how many are selected and alive in the range */
} Times;

static void count_migrations(const Trace *trace, const Selection *selection, Times *times)
{
    const Migrations *moves = &trace->migrations;
    for (uint32_t row = lower_bound_i64(moves->time, (Rows){0, COUNT(*moves)}, selection->from);
         row < COUNT(*moves) && moves->time[row] < selection->to; row++)
        times[moves->thread[row]].migrations += moves->from_cpu[row] != moves->to_cpu[row] &&
                                                moves->to_cpu[row] < COUNT(trace->cpus) &&
                                                selects_cpu(selection, moves->to_cpu[row]);
}

/* By thread. With only some CPUs selected there is only running time: a thread does not sleep on a CPU. */
static Times *thread_times(const Trace *trace, const Selection *selection)
{
    const Threads *threads = &trace->threads;
    Times *times = g_new0(Times, COUNT(*threads));
    g_autofree OnCpu *on_cpus = selection->cpus ? g_new0(OnCpu, COUNT(*threads)) : NULL;
    for (uint32_t cpu = 0; on_cpus && cpu < COUNT(trace->cpus); cpu++)
        if (selection->cpus[cpu])
            scan_runs(trace, selection, cpu, on_cpus);
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(*threads); thread++) {
        Times *own = &times[thread];
        int64_t start = MAX(threads->start[thread], trace->start),
                end = MIN(threads->end[thread], trace->end);
        if (!selects_thread(selection, thread) || start >= selection->to || end < selection->from)
            continue;
        if (on_cpus) {
            own->time[ACTIVITY_RUNNING] = on_cpus[thread].running;
            own->switches = on_cpus[thread].switches;
            own->threads = own->switches || own->time[ACTIVITY_RUNNING];
            continue;
        }
        SpanTotals totals = span_totals(trace, SPANS_STATES, thread, selection->from, selection->to);
        *own =
            (Times){.unknown = selected_time(selection, start, end), .switches = totals.starts, .threads = 1};
        for (Activity activity = 0; activity < KNOWN_ACTIVITIES; activity++)
            own->unknown -= own->time[activity] = totals.time[activity];
    }
    count_migrations(trace, selection, times);
    return times;
}

// clang-format off
#define TIME_COLUMNS                                                                             \
    {"running_ns", UNIT_DURATION}, {"cpu_percent", UNIT_PERCENT}, {"runnable_ns", UNIT_DURATION}, \
    {"sleeping_ns", UNIT_DURATION}, {"blocked_ns", UNIT_DURATION}, {"unknown_ns", UNIT_DURATION}, \
    {"switches", UNIT_COUNT}, {"migrations", UNIT_COUNT}, {"preempted_ns", UNIT_DURATION, true}
// clang-format on

/* Fills the cells of TIME_COLUMNS, and gives the one after them. */
static Cell *put_times(const Trace *trace, const Selection *selection, const Times *times, Cell *cell)
{
    const int64_t *time = times->time;
    bool has_states = !selection->cpus;
    *cell++ = integer_cell(time[ACTIVITY_RUNNING]);
    *cell++ =
        share_cell(time[ACTIVITY_RUNNING],
                   COUNT(trace->runs) || time[ACTIVITY_RUNNING] ? selected_length(trace, selection) : 0, 100);
    *cell++ = integer_cell_if(has_states, time[ACTIVITY_WOKEN] + time[ACTIVITY_PREEMPTED]);
    *cell++ = integer_cell_if(has_states, time[ACTIVITY_SLEEPING]);
    *cell++ = integer_cell_if(has_states, time[ACTIVITY_BLOCKED]);
    *cell++ = integer_cell_if(has_states, times->unknown);
    *cell++ = integer_cell(times->switches);
    *cell++ = integer_cell_if(COUNT(trace->migrations), times->migrations);
    *cell++ = integer_cell_if(has_states, time[ACTIVITY_PREEMPTED]);
    return cell;
}

static bool fill_threads(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    g_autofree Times *times = thread_times(trace, selection);
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++) {
        if (!times[thread].threads)
            continue;
        Cell *cell = result_add_row(result);
        *cell++ = integer_cell(thread_pid(trace, thread));
        *cell++ = integer_cell(trace->threads.tid[thread]);
        *cell++ = text_cell(thread_name(trace, thread));
        *put_times(trace, selection, &times[thread], cell) = integer_cell(thread);
    }
    result_sort(result, "running_ns");
    result->note = note_on_switches(trace);
    return true;
}

static const ResultColumn thread_columns[] = {
    {"pid", UNIT_ID}, {"tid", UNIT_ID}, {"name", UNIT_TEXT}, TIME_COLUMNS, {"utid", UNIT_ID, true}, {},
};

const Report threads_report = {"threads",
                               "time that each thread ran, waited for a CPU, slept and was blocked",
                               thread_columns, fill_threads, true};

static void add_times(Times *sum, const Times *times)
{
    for (Activity activity = 0; activity < KNOWN_ACTIVITIES; activity++)
        sum->time[activity] += times->time[activity];
    sum->unknown += times->unknown;
    sum->switches += times->switches;
    sum->migrations += times->migrations;
    sum->threads += times->threads;
}

static bool fill_processes(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    g_autofree Times *times = thread_times(trace, selection), *sums = g_new0(Times, COUNT(trace->processes));
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++)
        if (times[thread].threads)
            add_times(&sums[trace->threads.process[thread]], &times[thread]);
    /* In the order of their first threads, which is the same from any file of one recording. */
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++) {
        uint32_t process = trace->threads.process[thread];
        if (!sums[process].threads)
            continue;
        Cell *cell = result_add_row(result);
        *cell++ = integer_cell(trace->processes.pid[process]);
        *cell++ = text_cell(process_name(trace, process));
        *cell++ = integer_cell(sums[process].threads);
        put_times(trace, selection, &sums[process], cell);
        sums[process].threads = 0;
    }
    result_sort(result, "running_ns");
    result->note = note_on_switches(trace);
    return true;
}

static const ResultColumn process_columns[] = {
    {"pid", UNIT_ID}, {"name", UNIT_TEXT}, {"threads", UNIT_COUNT}, TIME_COLUMNS, {}};

const Report processes_report = {"processes", "the same, summed over each process's threads", process_columns,
                                 fill_processes, true};
