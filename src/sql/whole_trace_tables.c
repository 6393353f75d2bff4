/* ftrace_event, stats and trace_bounds. */
#include "model/events.h"
#include "model/problem.h"
#include "sql/table_spec.h"

static uint32_t event_count(const Trace *trace)
{
    return COUNT(trace->events);
}

static uint32_t find_event(const Trace *trace, Rows rows, int64_t time)
{
    uint32_t event = event_at(trace, time);
    return CLAMP(event, rows.first, rows.end);
}

static Cell time_of_event(const Place *at)
{
    return integer_cell(event_time(at->trace, at->row));
}

static uint32_t type_count(const Trace *trace)
{
    return COUNT(trace->event_types);
}

static Cell type_name(Database *database, uint32_t type)
{
    return string_cell(database->trace, database->trace->event_types.name[type]);
}

static const Domain type_domain = {type_count, type_name};

static uint32_t event_type(const Place *at)
{
    return at->trace->events.type[at->row];
}

static uint32_t event_cpu(const Place *at)
{
    return at->trace->events.cpu[at->row];
}

static uint32_t event_thread(const Place *at)
{
    return at->trace->events.thread[at->row];
}

static const ColumnSpec event_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"ts", "INTEGER", time_of_event, ROLE_TIME},
    {"name", "TEXT", NULL, ROLE_PLAIN, event_type, &type_domain},
    {"cpu", "INTEGER", NULL, ROLE_PLAIN, event_cpu, &cpu_domain},
    {"utid", "INTEGER", NULL, ROLE_PLAIN, event_thread, &thread_domain},
    {"arg_set_id", "INTEGER", cell_of_row, ROLE_ID},
    {"ucpu", "INTEGER", NULL, ROLE_PLAIN, event_cpu, &cpu_domain},
    {},
};

static const TableSpec ftrace_event = {"ftrace_event", event_columns, 0, event_count, NULL, NULL, find_event};
static const TableSpec raw = {"raw", event_columns, 0,          event_count,
                              NULL,  NULL,          find_event, .view_of = "ftrace_event"};

static const ResultColumn stat_columns[] = {
    {"id", UNIT_ID},       {"name", UNIT_TEXT},   {"idx", UNIT_ID},           {"severity", UNIT_TEXT},
    {"source", UNIT_TEXT}, {"value", UNIT_COUNT}, {"description", UNIT_TEXT}, {},
};

/* Every kind of problem has a row, also if it did not occur. */
static Result *list_stats(const TableSpec *spec, const Trace *trace)
{
    const Problems *problems = &trace->problems;
    Result *result = result_new(stat_columns);
    for (Problem problem = 0; problem < PROBLEM_COUNT; problem++) {
        const ProblemInfo *info = &problem_info[problem];
        uint32_t message = 0;
        int64_t count = 0;
        for (uint32_t row = COUNT(*problems); row-- > 0;) {
            if (strcmp(trace_string(trace, problems->name[row]), info->name) == 0) {
                count += (int64_t)problems->count[row];
                message = problems->message[row];
            }
        }
        bool is_loss = problem == PROBLEM_LOST_EVENTS || problem == PROBLEM_UNCOUNTED_LOSSES ||
                       problem == PROBLEM_LOST_SAMPLES || problem == PROBLEM_LOST_PACKETS ||
                       problem == PROBLEM_LOST_STATE;
        result_add(result, integer_cell(problem), text_cell(info->name), EMPTY_CELL,
                   text_cell(is_loss                              ? "data_loss"
                             : info->severity == SEVERITY_WARNING ? "error"
                                                                  : "info"),
                   text_cell(is_loss ? "trace" : "analysis"), integer_cell(count),
                   string_cell(trace, message));
    }
    return result;
}

static const TableSpec stats = {"stats", .result_columns = stat_columns, .compute = list_stats};

static const ResultColumn bound_columns[] = {{"start_ts", UNIT_TIME}, {"end_ts", UNIT_TIME}, {}};

static Result *list_bounds(const TableSpec *spec, const Trace *trace)
{
    Result *result = result_new(bound_columns);
    result_add(result, integer_cell(trace->start), integer_cell(trace->end));
    return result;
}

static const TableSpec trace_bounds = {"trace_bounds", .result_columns = bound_columns,
                                       .compute = list_bounds};

static const TableSpec trace_range = {"trace_range", .result_columns = bound_columns, .compute = list_bounds};

const TableSpec *const whole_trace_tables[] = {&trace_range, &ftrace_event, &raw,
                                               &stats,       &trace_bounds, NULL};
