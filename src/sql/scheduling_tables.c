/* sched, thread_state, thread and process, with Perfetto's columns and meanings. Its tables have no rows for
 * time that is unknown or only inferred, so those rows of the model are left out. */
#include "model/spans.h"
#include "sql/table_spec.h"

static uint32_t state_count(const Trace *trace)
{
    return STATE_COUNT;
}

static Cell state_letters_of(Database *database, uint32_t state)
{
    return text_cell(state == STATE_UNKNOWN ? NULL : state_info[state].letters);
}

static const Domain state_domain = {state_count, state_letters_of};

static uint32_t run_count(const Trace *trace)
{
    return COUNT(trace->runs);
}

static bool is_seen_run(const Place *at)
{
    return !(at->trace->runs.ending[at->row] & RUN_START_UNSEEN);
}

static const Starts *runs_by_cpu(const Trace *trace)
{
    return &trace->run_starts;
}

static uint32_t find_run(const Trace *trace, Rows rows, int64_t time)
{
    return lower_bound_i64(trace->runs.time, rows, time);
}

static Cell run_start(const Place *at)
{
    return integer_cell(at->trace->runs.time[at->row]);
}

static Cell run_duration(const Place *at)
{
    const Runs *runs = &at->trace->runs;
    bool has_ended = runs->ending[at->row] != STATE_UNKNOWN && at->row + 1 < at->segment_rows.end;
    return integer_cell(has_ended ? runs->time[at->row + 1] - runs->time[at->row] : -1);
}

static Cell run_end(const Place *at)
{
    return integer_cell(run_start(at).integer + run_duration(at).integer);
}

static uint32_t run_thread(const Place *at)
{
    uint32_t thread = at->trace->runs.thread[at->row];
    return thread == NONE ? IDLE_THREAD : thread;
}

static uint32_t run_ending(const Place *at)
{
    return at->trace->runs.ending[at->row] & ~RUN_START_UNSEEN;
}

static Cell run_priority(const Place *at)
{
    return integer_cell(at->trace->runs.priority[at->row]);
}

static const ColumnSpec run_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"ts", "INTEGER", run_start, ROLE_TIME},
    {"dur", "INTEGER", run_duration},
    {"cpu", "INTEGER", NULL, ROLE_SEGMENT, code_of_segment, &cpu_domain},
    {"utid", "INTEGER", NULL, ROLE_PLAIN, run_thread, &thread_domain},
    {"end_state", "TEXT", NULL, ROLE_PLAIN, run_ending, &state_domain},
    {"priority", "INTEGER", run_priority},
    {"ucpu", "INTEGER", NULL, ROLE_SEGMENT, code_of_segment, &cpu_domain},
    {"ts_end", "INTEGER", run_end},
    {},
};

static const TableSpec sched = {"sched", run_columns, 0, run_count, is_seen_run, runs_by_cpu, find_run};
static const TableSpec sched_slice = {"sched_slice", run_columns, 8,        run_count,
                                      is_seen_run,   runs_by_cpu, find_run, .view_of = "sched"};

static uint32_t state_row_count(const Trace *trace)
{
    return COUNT(trace->states);
}

static uint32_t state_of(const Place *at)
{
    return at->trace->states.state[at->row];
}

static bool is_seen_state(const Place *at)
{
    return !((1 << STATE_UNKNOWN | 1 << STATE_FOUND_RUNNING | 1 << STATE_LOST_TRACK) >> state_of(at) & 1);
}

static const Starts *states_by_thread(const Trace *trace)
{
    return &trace->state_starts;
}

static uint32_t find_state(const Trace *trace, Rows rows, int64_t time)
{
    return lower_bound_i64(trace->states.time, rows, time);
}

static Cell state_start(const Place *at)
{
    return integer_cell(at->trace->states.time[at->row]);
}

static Cell state_duration(const Place *at)
{
    const States *states = &at->trace->states;
    bool has_ended = at->row + 1 < at->segment_rows.end && states->state[at->row + 1] != STATE_LOST_TRACK;
    return integer_cell(has_ended ? states->time[at->row + 1] - states->time[at->row] : -1);
}

static uint32_t optional_cpu_count(const Trace *trace)
{
    return COUNT(trace->cpus) + 1;
}

static uint32_t optional_thread_count(const Trace *trace)
{
    return COUNT(trace->threads) + 1;
}

const Domain optional_cpu_domain = {optional_cpu_count, cell_of_optional_code};
static const Domain optional_thread_domain = {optional_thread_count, cell_of_optional_code};

static uint32_t state_cpu(const Place *at)
{
    return state_of(at) == STATE_RUNNING ? at->trace->states.detail[at->row] + 1 : 0;
}

static uint32_t state_waker(const Place *at)
{
    return state_of(at) == STATE_WOKEN ? at->trace->states.detail[at->row] + 1 : 0;
}

static Cell state_is_io(const Place *at)
{
    uint32_t reason = blocked_reason_of(at->trace, at->segment, at->row);
    return reason == NONE ? EMPTY_CELL : integer_cell(at->trace->blocked_reasons.is_io[reason]);
}

static Cell state_blocked_function(const Place *at)
{
    uint32_t reason = blocked_reason_of(at->trace, at->segment, at->row);
    return reason == NONE ? EMPTY_CELL : string_cell(at->trace, at->trace->blocked_reasons.function[reason]);
}

static Cell state_of_waker(const Place *at)
{
    const States *states = &at->trace->states;
    if (state_of(at) != STATE_WOKEN)
        return EMPTY_CELL;
    Rows rows = span_rows(at->trace, SPANS_STATES, states->detail[at->row]);
    int64_t time = states->time[at->row];
    uint32_t row = row_at(states->time, rows, time);
    /* The waker may have left its CPU within the same tick of the clock. */
    while (row != NONE && row > rows.first && states->state[row] != STATE_RUNNING &&
           states->time[row] == time)
        row--;
    return integer_cell_if(row != NONE && states->state[row] == STATE_RUNNING, row);
}

static Cell state_is_from_interrupt(const Place *at)
{
    return integer_cell_if(state_is_woken(state_of(at)), state_of(at) == STATE_WOKEN_BY_INTERRUPT);
}

static const ColumnSpec state_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"ts", "INTEGER", state_start, ROLE_TIME},
    {"dur", "INTEGER", state_duration},
    {"cpu", "INTEGER", NULL, ROLE_PLAIN, state_cpu, &optional_cpu_domain},
    {"utid", "INTEGER", NULL, ROLE_SEGMENT, code_of_segment, &thread_domain},
    {"state", "TEXT", NULL, ROLE_PLAIN, state_of, &state_domain},
    {"io_wait", "INTEGER", state_is_io},
    {"blocked_function", "TEXT", state_blocked_function},
    {"waker_utid", "INTEGER", NULL, ROLE_PLAIN, state_waker, &optional_thread_domain},
    {"waker_id", "INTEGER", state_of_waker},
    {"irq_context", "INTEGER", state_is_from_interrupt},
    {"ucpu", "INTEGER", NULL, ROLE_PLAIN, state_cpu, &optional_cpu_domain},
    {},
};

static const TableSpec thread_state = {"thread_state", state_columns,    0,         state_row_count,
                                       is_seen_state,  states_by_thread, find_state};

static Cell seen_time(int64_t time)
{
    return integer_cell_if(time != BEFORE_TRACE && time != AFTER_TRACE, time);
}

static uint32_t thread_count(const Trace *trace)
{
    return COUNT(trace->threads);
}

static Cell thread_tid(const Place *at)
{
    return integer_cell(at->trace->threads.tid[at->row]);
}

static Cell name_of_thread(const Place *at)
{
    return at->row == IDLE_THREAD ? text_cell("swapper")
                                  : string_cell(at->trace, at->trace->threads.name[at->row]);
}

static Cell thread_start(const Place *at)
{
    return seen_time(at->trace->threads.start[at->row]);
}

static Cell thread_end(const Place *at)
{
    return seen_time(at->trace->threads.end[at->row]);
}

static Cell thread_process(const Place *at)
{
    return integer_cell(at->trace->threads.process[at->row]);
}

static Cell thread_is_main(const Place *at)
{
    return integer_cell_if(!at->trace->processes.assumed[at->trace->threads.process[at->row]],
                           at->trace->threads.tid[at->row] == thread_pid(at->trace, at->row));
}

static Cell thread_is_idle(const Place *at)
{
    return integer_cell(at->row == IDLE_THREAD);
}

static const ColumnSpec thread_columns[] = {
    {"utid", "INTEGER", cell_of_row, ROLE_ID},
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"tid", "INTEGER", thread_tid},
    {"name", "TEXT", name_of_thread},
    {"start_ts", "INTEGER", thread_start},
    {"end_ts", "INTEGER", thread_end},
    {"upid", "INTEGER", thread_process},
    {"is_main_thread", "INTEGER", thread_is_main},
    {"is_idle", "INTEGER", thread_is_idle},
    {},
};

static const TableSpec thread = {"thread", thread_columns, 0, thread_count};

static uint32_t process_count(const Trace *trace)
{
    return COUNT(trace->processes);
}

static Cell process_pid(const Place *at)
{
    return integer_cell(at->trace->processes.pid[at->row]);
}

static Cell name_of_process(const Place *at)
{
    return string_cell(at->trace, at->row ? at->trace->processes.name[at->row] : 0);
}

static Cell process_start(const Place *at)
{
    return seen_time(at->trace->processes.start[at->row]);
}

static Cell process_end(const Place *at)
{
    return seen_time(at->trace->processes.end[at->row]);
}

static Cell process_parent(const Place *at)
{
    return id_cell(at->trace->processes.parent[at->row]);
}

static const ColumnSpec process_columns[] = {
    {"upid", "INTEGER", cell_of_row, ROLE_ID},
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"pid", "INTEGER", process_pid},
    {"name", "TEXT", name_of_process},
    {"start_ts", "INTEGER", process_start},
    {"end_ts", "INTEGER", process_end},
    {"parent_upid", "INTEGER", process_parent},
    {},
};

static const TableSpec process = {"process", process_columns, 0, process_count};

const TableSpec *const scheduling_tables[] = {&sched, &sched_slice, &thread_state, &thread, &process, NULL};
