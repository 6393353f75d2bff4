#include "analysis/details.h"

#include "analysis/stack.h"
#include "model/counters.h"
#include "model/events.h"
#include "model/spans.h"

enum {
    TITLE,
    STATE,
    START,
    DURATION,
    CPU,
    TID,
    PROCESS,
    PRIORITY,
    ENDING,
    BLOCKED_IN,
    CATEGORY,
    PARENT,
    VALUE,
    RATE,
    LAYERS,
    MINIMUM,
    MAXIMUM,
    WOKEN_BY,
    WOKEN_AT,
    DELAY,
    MIGRATED,
    LOST,
    UTID,
    WAKER_UTID,
    WAKER_CPU,
    RAN_AT,
    EVENT,
    SLICE,
    LANE,
};

static const ResultColumn columns[] = {
    [TITLE] = {"title", UNIT_TEXT, true},
    [STATE] = {"state", UNIT_TEXT},
    [START] = {"start_ns", UNIT_TIME},
    [DURATION] = {"duration_ns", UNIT_DURATION},
    [CPU] = {"cpu", UNIT_ID},
    [TID] = {"tid", UNIT_ID},
    [PROCESS] = {"process", UNIT_TEXT},
    [PRIORITY] = {"priority", UNIT_ID},
    [ENDING] = {"then", UNIT_TEXT},
    [BLOCKED_IN] = {"blocked_in", UNIT_TEXT},
    [CATEGORY] = {"category", UNIT_TEXT},
    [PARENT] = {"inside", UNIT_TEXT},
    [VALUE] = {"value", UNIT_REAL},
    [RATE] = {"per_second", UNIT_REAL},
    [LAYERS] = {"values", UNIT_TEXT},
    [MINIMUM] = {"minimum_here", UNIT_REAL},
    [MAXIMUM] = {"maximum_here", UNIT_REAL},
    [WOKEN_BY] = {"woken_by", UNIT_TEXT},
    [WOKEN_AT] = {"woken_at_ns", UNIT_TIME},
    [DELAY] = {"waited_for_cpu_ns", UNIT_DURATION},
    [MIGRATED] = {"migrated", UNIT_TEXT},
    [LOST] = {"lost_events", UNIT_COUNT},
    [UTID] = {"utid", UNIT_ID, true},
    [WAKER_UTID] = {"waker_utid", UNIT_ID, true},
    [WAKER_CPU] = {"waker_cpu", UNIT_ID, true},
    [RAN_AT] = {"ran_at_ns", UNIT_TIME, true},
    [EVENT] = {"event", UNIT_ID, true},
    [SLICE] = {"slice", UNIT_ID, true},
    [LANE] = {"lane", UNIT_ID, true},
    {},
};

typedef struct {
    const Trace *trace;
    Result *result;
    Cell *cells;
} Details;

/* The span that the pixel takes its colour from or, if nothing runs there, the last one in it. */
static uint32_t pick_span(const Trace *trace, SpanKind kind, uint32_t track, int64_t from, int64_t to)
{
    uint32_t longest = span_totals(trace, kind, track, from, to).longest;
    Rows rows = spans_overlapping(trace, kind, track, from, to);
    return longest != NONE || rows.first >= rows.end ? longest : rows.end - 1;
}

static void set_span(const Details *details, int64_t start, int64_t end)
{
    details->cells[START] = integer_cell(start);
    details->cells[DURATION] = integer_cell(end - start);
}

static void set_process(const Details *details, uint32_t process)
{
    const char *name = process_name(details->trace, process);
    int64_t pid = details->trace->processes.pid[process];
    details->cells[PROCESS] = id_is_made_up(pid)
                                  ? text_cell(name)
                                  : result_printf(details->result, "%s %" G_GINT64_FORMAT, name, pid);
}

static void set_thread(const Details *details, uint32_t thread)
{
    const Trace *trace = details->trace;
    details->cells[UTID] = integer_cell(thread);
    details->cells[TID] =
        integer_cell_if(!id_is_made_up(trace->threads.tid[thread]), trace->threads.tid[thread]);
    set_process(details, trace->threads.process[thread]);
}

/* Links the last event on the CPU at `time`, which is the one that began the span. */
static void set_event(const Details *details, Scope scope, uint32_t owner, int64_t time)
{
    const Trace *trace = details->trace;
    uint32_t event =
        event_last_of(trace, scope, owner, (Rows){event_at(trace, time), event_at(trace, time + 1)});
    details->cells[EVENT] = integer_cell_if(event != NONE, event);
}

/* The innermost interrupt on the CPU at that time. */
static Cell describe_interrupt(const Details *details, uint32_t cpu, int64_t time)
{
    const Trace *trace = details->trace;
    uint32_t label = NONE;
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        if (trace->tracks.type[track] != TRACK_INTERRUPTS || trace->tracks.owner[track] != cpu)
            continue;
        for (uint32_t lane = trace->tracks.top_lane[track]; lane != NONE; lane = trace->lanes.below[lane]) {
            uint32_t row = row_at(trace->slices.time, span_rows(trace, SPANS_SLICES, lane), time);
            if (row != NONE && trace->slices.time[row] + trace->slices.duration[row] >= time)
                label = trace->slices.label[row];
        }
    }
    if (label == NONE)
        return result_printf(details->result, "an interrupt on CPU %u", cpu);
    return result_printf(details->result, "%s %s on CPU %u",
                         trace_string(trace, trace->labels.category[label]),
                         trace_string(trace, trace->labels.name[label]), cpu);
}

static void set_waker(const Details *details, uint32_t woken)
{
    const Trace *trace = details->trace;
    const States *states = &trace->states;
    uint32_t detail = states->detail[woken];
    int64_t time = states->time[woken];
    details->cells[WOKEN_AT] = integer_cell(time);
    if (states->state[woken] == STATE_WOKEN_BY_INTERRUPT) {
        details->cells[WOKEN_BY] = describe_interrupt(details, detail, time);
        details->cells[WAKER_CPU] = integer_cell(detail);
        return;
    }
    details->cells[WOKEN_BY] = result_printf(details->result, "%s %" G_GINT64_FORMAT,
                                             thread_name(trace, detail), trace->threads.tid[detail]);
    details->cells[WAKER_UTID] = integer_cell(detail);
    uint32_t event = event_last_of(trace, SCOPE_THREAD, detail, (Rows){0, event_at(trace, time + 1)});
    if (event != NONE)
        details->cells[WAKER_CPU] = integer_cell(trace->events.cpu[event]);
}

static void set_migration(const Details *details, uint32_t thread, int64_t from, int64_t to)
{
    const Migrations *moves = &details->trace->migrations;
    for (uint32_t row = lower_bound_i64(moves->time, (Rows){0, COUNT(*moves)}, from);
         row < COUNT(*moves) && moves->time[row] <= to; row++)
        if (moves->thread[row] == thread && moves->from_cpu[row] != moves->to_cpu[row])
            details->cells[MIGRATED] = result_printf(details->result, "from CPU %u to CPU %u",
                                                     moves->from_cpu[row], moves->to_cpu[row]);
}

/* Describes the wait for a CPU that is the state in `row`, if it is one. */
static void set_wait(const Details *details, uint32_t thread, uint32_t row)
{
    const States *states = &details->trace->states;
    Rows rows = span_rows(details->trace, SPANS_STATES, thread);
    if (row < rows.first || row >= rows.end || !state_is_runnable(states->state[row]))
        return;
    if (state_is_woken(states->state[row]))
        set_waker(details, row);
    if (row + 1 == rows.end || states->state[row + 1] != STATE_RUNNING)
        return;
    details->cells[DELAY] = integer_cell(states->time[row + 1] - states->time[row]);
    details->cells[RAN_AT] = integer_cell(states->time[row + 1]);
    details->cells[CPU] = integer_cell_if(states->detail[row + 1] != NONE, states->detail[row + 1]);
    set_migration(details, thread, states->time[row], states->time[row + 1]);
}

static void set_run(const Details *details, uint32_t run)
{
    const Runs *runs = &details->trace->runs;
    State ending = runs->ending[run] & ~RUN_START_UNSEEN;
    details->cells[PRIORITY] = integer_cell_if(runs->ending[run] != RUN_START_UNSEEN, runs->priority[run]);
    details->cells[ENDING] = text_cell(ending ? state_info[ending].name : "not recorded");
}

/* Of the gaps that meet the span. */
static void set_lost(const Details *details, uint32_t cpu)
{
    const Gaps *gaps = &details->trace->gaps;
    int64_t start = details->cells[START].integer, end = start + details->cells[DURATION].integer;
    uint64_t lost = 0;
    for (uint32_t gap = 0; gap < COUNT(*gaps); gap++) {
        if (gaps->cpu[gap] != cpu || gaps->end[gap] < start || gaps->start[gap] >= end)
            continue;
        lost += gaps->lost[gap];
        details->cells[LOST] = lost ? integer_cell((int64_t)lost) : text_cell("number unknown");
    }
}

static void describe_run(const Details *details, uint32_t cpu, uint32_t run)
{
    const Trace *trace = details->trace;
    uint32_t thread = trace->runs.thread[run];
    int64_t start = trace->runs.time[run];
    set_span(details, start, span_end(trace, SPANS_RUNS, span_rows(trace, SPANS_RUNS, cpu), run));
    set_event(details, SCOPE_CPU, cpu, start);
    details->cells[CPU] = integer_cell(cpu);
    details->cells[TITLE] = text_cell(thread == NONE          ? "Unknown"
                                      : thread == IDLE_THREAD ? "Idle"
                                                              : thread_name(trace, thread));
    if (thread == NONE)
        set_lost(details, cpu);
    if (thread == NONE || thread == IDLE_THREAD)
        return;
    details->cells[STATE] = text_cell(state_info[STATE_RUNNING].name);
    set_thread(details, thread);
    set_run(details, run);
    Rows rows = span_rows(trace, SPANS_STATES, thread);
    for (uint32_t row = lower_bound_i64(trace->states.time, rows, start);
         row < rows.end && trace->states.time[row] == start; row++)
        if (trace->states.state[row] == STATE_RUNNING && trace->states.detail[row] == cpu)
            set_wait(details, thread, row - 1);
}

/* The time before the CPU's first run, if events were lost in it. */
static void describe_opening(const Trace *trace, Result *result, uint32_t cpu, int64_t time)
{
    Rows runs = span_rows(trace, SPANS_RUNS, cpu);
    int64_t end = runs.first < runs.end ? trace->runs.time[runs.first] : trace->end;
    Details details = {trace, result, result_add_row(result)};
    details.cells[TITLE] = text_cell("Unknown");
    details.cells[CPU] = integer_cell(cpu);
    set_span(&details, trace->start, end);
    set_lost(&details, cpu);
    if (time >= end || details.cells[LOST].type == CELL_EMPTY)
        result_clear(result);
}

static void describe_state(const Details *details, uint32_t thread, uint32_t row)
{
    const Trace *trace = details->trace;
    const States *states = &trace->states;
    State state = states->state[row];
    uint32_t detail = states->detail[row];
    int64_t start = states->time[row];
    details->cells[TITLE] = text_cell(thread_name(trace, thread));
    details->cells[STATE] = text_cell(state_info[state].name);
    set_span(details, start,
             state_is_dead(state)
                 ? start
                 : span_end(trace, SPANS_STATES, span_rows(trace, SPANS_STATES, thread), row));
    set_thread(details, thread);
    if (detail != NONE)
        set_event(details, state == STATE_WOKEN ? SCOPE_THREAD : SCOPE_CPU, detail, start);
    uint32_t reason = blocked_reason_of(trace, thread, row);
    if (reason != NONE)
        details->cells[BLOCKED_IN] = result_printf(
            details->result, "%s%s", trace_string(trace, trace->blocked_reasons.function[reason]),
            trace->blocked_reasons.is_io[reason] ? " (I/O)" : "");
    if (!state_is_running(state)) {
        set_wait(details, thread,
                 state_is_runnable(state) || state_info[state].activity == ACTIVITY_NONE ? row : row + 1);
        return;
    }
    set_wait(details, thread, row - 1);
    if (detail == NONE)
        return;
    details->cells[CPU] = integer_cell(detail);
    uint32_t run = row_at(trace->runs.time, span_rows(trace, SPANS_RUNS, detail), start);
    if (run != NONE && trace->runs.thread[run] == thread)
        set_run(details, run);
}

static void describe_slice(const Details *details, uint32_t lane, uint32_t row)
{
    const Trace *trace = details->trace;
    const Slices *slices = &trace->slices;
    uint32_t label = slices->label[row], track = trace->lanes.track[lane], owner = trace->tracks.owner[track];
    details->cells[TITLE] = text_cell(trace_string(trace, trace->labels.name[label]));
    details->cells[CATEGORY] =
        text_cell(trace->labels.category[label] ? trace_string(trace, trace->labels.category[label]) : NULL);
    details->cells[STATE] = text_cell(slices->unfinished[row] ? "its end was not recorded" : NULL);
    details->cells[EVENT] = integer_cell_if(slices->event[row] != NONE, slices->event[row]);
    set_span(details, slices->time[row], slices->time[row] + slices->duration[row]);
    details->cells[SLICE] = integer_cell(row);
    details->cells[LANE] = integer_cell(lane);
    if (slices->parent[row] != NONE)
        details->cells[PARENT] = text_cell(slice_name(trace, parent_of_slice(trace, lane, row)));
    if (trace->tracks.scope[track] == SCOPE_THREAD)
        set_thread(details, owner);
    else if (trace->tracks.scope[track] == SCOPE_PROCESS)
        set_process(details, owner);
    else if (trace->tracks.scope[track] == SCOPE_CPU)
        details->cells[CPU] = integer_cell(owner);
}

static void describe_counter(const Details *details, uint32_t track, uint32_t row, int64_t from, int64_t to)
{
    const Trace *trace = details->trace;
    const Tracks *tracks = &trace->tracks;
    const char *name = trace_string(trace, tracks->name[track]);
    Rows rows = track_rows(&trace->counter_starts, track);
    Extremes extremes;
    counter_extremes_between(trace, track, (const int64_t[]){from, to}, 1, &extremes);
    details->cells[TITLE] = tracks->unit[track] ? result_printf(details->result, "%s (%s)", name,
                                                                trace_string(trace, tracks->unit[track]))
                                                : text_cell(name);
    details->cells[VALUE] = real_cell(trace->counters.value[row]);
    if (track_has_readings(tracks->type[track]))
        details->cells[RATE] = real_cell(counter_level(trace, track, row));
    details->cells[CPU] = integer_cell_if(tracks->scope[track] == SCOPE_CPU, tracks->owner[track]);
    set_span(details, trace->counters.time[row], counter_end(trace, rows, row));
    if (extremes.minimum < extremes.maximum) {
        details->cells[MINIMUM] = real_cell(extremes.minimum);
        details->cells[MAXIMUM] = real_cell(extremes.maximum);
    }
}

static void describe_stack(const Trace *trace, Result *result, uint32_t track, int64_t time)
{
    int64_t start, end;
    g_autofree char *layers = stack_describe(trace, track, time, &start, &end);
    if (!layers)
        return;
    Details details = {trace, result, result_add_row(result)};
    details.cells[TITLE] = text_cell(track_name(trace, track));
    details.cells[LAYERS] = result_copy_text(result, text_of(layers));
    set_span(&details, start, end);
}

static void describe_quotient(const Trace *trace, Result *result, RowId row, int64_t from, int64_t to)
{
    double value;
    view_quotients(trace, row, (int64_t[]){from, to}, 1, &value);
    if (__builtin_isnan(value))
        return;
    Details details = {trace, result, result_add_row(result)};
    set_span(&details, from, to);
    details.cells[row.kind == ROW_RATIO ? VALUE : RATE] = real_cell(value);
    if (row.kind == ROW_ESTIMATE) {
        details.cells[TITLE] = result_printf(result, "%s of %s, estimated", track_name(trace, row.other),
                                             thread_name(trace, row.id));
        set_thread(&details, row.id);
        return;
    }
    details.cells[TITLE] =
        result_printf(result, "%s / %s", track_name(trace, row.id), track_name(trace, row.other));
    details.cells[CPU] =
        integer_cell_if(trace->tracks.scope[row.id] == SCOPE_CPU, trace->tracks.owner[row.id]);
}

Result *details_of(const Trace *trace, RowId row, int64_t from, int64_t to)
{
    static const SpanKind kinds[] = {
        [ROW_CPU] = SPANS_RUNS, [ROW_THREAD] = SPANS_STATES, [ROW_LANE] = SPANS_SLICES};
    Result *result = result_new(columns);
    row.kind = row.kind == ROW_STACK && trace->tracks.type[row.id] != TRACK_STACK ? ROW_COUNTER : row.kind;
    if (row.kind == ROW_STACK)
        describe_stack(trace, result, row.id, from);
    else if (row.kind > ROW_STACK)
        describe_quotient(trace, result, row, from, to);
    if (row.kind > ROW_COUNTER)
        return result;
    uint32_t found = row.kind == ROW_COUNTER
                         ? row_at(trace->counters.time, track_rows(&trace->counter_starts, row.id), to - 1)
                         : pick_span(trace, kinds[row.kind], row.id, from, to);
    if (found == NONE && row.kind == ROW_CPU && COUNT(trace->runs))
        describe_opening(trace, result, row.id, from);
    if (found == NONE || from > trace->end)
        return result;
    Details details = {trace, result, result_add_row(result)};
    if (row.kind == ROW_CPU)
        describe_run(&details, row.id, found);
    else if (row.kind == ROW_THREAD)
        describe_state(&details, row.id, found);
    else if (row.kind == ROW_LANE)
        describe_slice(&details, row.id, found);
    else
        describe_counter(&details, row.id, found, from, to);
    return result;
}

Result *details_of_slice(const Trace *trace, uint32_t slice)
{
    Result *result = result_new(columns);
    describe_slice(&(Details){trace, result, result_add_row(result)}, lane_of_slice(trace, slice), slice);
    return result;
}

Result *details_beside(const Trace *trace, RowId row, int64_t time, bool backwards)
{
    const int64_t *times[] = {trace->runs.time, trace->states.time, trace->slices.time, trace->counters.time};
    const Starts *starts[] = {&trace->run_starts, &trace->state_starts, &trace->slice_starts,
                              &trace->counter_starts};
    if (row.kind > ROW_COUNTER)
        return result_new(columns);
    Rows rows = track_rows(starts[row.kind], row.id);
    uint32_t found = lower_bound_i64(times[row.kind], rows, time + !backwards) - backwards;
    return found < rows.first || found >= rows.end ? result_new(columns)
           : row.kind == ROW_LANE
               ? details_of_slice(trace, found)
               : details_of(trace, row, times[row.kind][found], times[row.kind][found] + 1);
}
