#include <weft/weft.h>

#include "analysis/overview.h"
#include "analysis/report.h"
#include "base/parallel.h"
#include "read/open.h"
#include "sql/connection.h"

struct weft_trace {
    Trace *trace;
    Connection *connection;
};

/* Those of a result, or of a query. */
struct weft_rows {
    Result *result;
    size_t next_row;
    Query *query;
    const ResultColumn *columns;
    const Cell *cells; /* of the current row */
};

const char *weft_version(void)
{
    return WEFT_VERSION;
}

void weft_free_error(char *error)
{
    g_free(error);
}

static void *hand_over(const GError *failure, char **error)
{
    if (error)
        *error = g_strdup(failure->message);
    return NULL;
}

/* The caller may have been built with a shorter or a longer struct, which starts with its size. */
static void copy_options(void *ours, size_t size, const void *theirs)
{
    memset(ours, 0, size);
    if (theirs)
        memcpy(ours, theirs, MIN(size, *(const size_t *)theirs));
}

weft_trace *weft_open(const char *path, const weft_options *options, char **error)
{
    g_autoptr(GError) failure = NULL;
    weft_options chosen;
    copy_options(&chosen, sizeof chosen, options);
    g_autoptr(Trace) trace = trace_open(path, chosen.jobs ? MIN(chosen.jobs, MAX_JOBS) : default_jobs(),
                                        &(SymbolSearch){chosen.symfs, chosen.kallsyms}, &failure);
    Connection *connection = trace ? connection_open(trace, chosen.allow_files, &failure) : NULL;
    if (!connection)
        return hand_over(failure, error);
    return g_memdup2(&(weft_trace){g_steal_pointer(&trace), connection}, sizeof(weft_trace));
}

void weft_close(weft_trace *trace)
{
    if (!trace)
        return;
    connection_close(trace->connection);
    trace_free(trace->trace);
    g_free(trace);
}

static weft_rows *rows_of(Result *result)
{
    return g_memdup2(&(weft_rows){.result = result, .columns = result->columns}, sizeof(weft_rows));
}

weft_rows *weft_info(weft_trace *trace)
{
    return rows_of(overview_facts(trace->trace, &SELECT_ALL));
}

weft_rows *weft_warnings(weft_trace *trace)
{
    return rows_of(overview_problems(trace->trace, SEVERITY_WARNING));
}

static bool check_selection(const Report *report, const SelectionText *text, GError **error)
{
    if (report->needs_function && !*text->functions)
        return fail_usage(error, "the report \"%s\" needs a function in its selection", report->name);
    return report_check(report, text, error);
}

weft_rows *weft_report(weft_trace *trace, const char *kind, const weft_selection *selection, char **error)
{
    g_autoptr(GError) failure = NULL;
    g_auto(Selection) parsed = SELECT_ALL;
    weft_selection chosen;
    copy_options(&chosen, sizeof chosen, selection);
    SelectionText text = {chosen.from,
                          chosen.to,
                          (const char *[]){chosen.cpus, NULL},
                          (const char *[]){chosen.pids, NULL},
                          (const char *[]){chosen.tids, NULL},
                          (const char *[]){chosen.thread, NULL},
                          chosen.event,
                          (const char *[]){chosen.function, NULL},
                          (const char *[]){chosen.binary, NULL},
                          chosen.by,
                          chosen.interval,
                          .counters = (const char *[]){chosen.counter, NULL}};
    const Report *report = report_find(kind, &failure);
    Result *result = report && check_selection(report, &text, &failure) &&
                             selection_parse(trace->trace, &text, &parsed, &failure)
                         ? report_run(report, trace->trace, &parsed, &failure)
                         : NULL;
    return result ? rows_of(result) : hand_over(failure, error);
}

weft_rows *weft_query(weft_trace *trace, const char *sql, char **error)
{
    static const ResultColumn none[] = {{}};
    g_autoptr(GError) failure = NULL;
    g_autoptr(Query) query = query_new(trace->connection, sql);
    const ResultColumn *columns = query_last_statement(query, &failure);
    if (failure)
        return hand_over(failure, error);
    if (!columns)
        return rows_of(result_new(none));
    return g_memdup2(&(weft_rows){.query = g_steal_pointer(&query), .columns = columns}, sizeof(weft_rows));
}

void weft_stop(weft_trace *trace)
{
    connection_stop(trace->connection);
}

int weft_next(weft_rows *rows, char **error)
{
    g_autoptr(GError) failure = NULL;
    if (rows->query)
        rows->cells = query_next_row(rows->query, &failure);
    else
        rows->cells =
            rows->next_row < rows->result->row_count ? result_row(rows->result, rows->next_row++) : NULL;
    if (!failure)
        return rows->cells != NULL;
    hand_over(failure, error);
    return -1;
}

void weft_free_rows(weft_rows *rows)
{
    if (!rows)
        return;
    query_free(rows->query);
    result_free(rows->result);
    g_free(rows);
}

int weft_column_count(const weft_rows *rows)
{
    return (int)columns_count(rows->columns);
}

static bool has_column(const weft_rows *rows, int column)
{
    return column >= 0 && column < weft_column_count(rows);
}

const char *weft_column_name(const weft_rows *rows, int column)
{
    return has_column(rows, column) ? rows->columns[column].name : NULL;
}

int weft_column_index(const weft_rows *rows, const char *name)
{
    return columns_find(rows->columns, name);
}

static Cell cell_at(const weft_rows *rows, int column)
{
    return rows->cells && has_column(rows, column) ? rows->cells[column] : EMPTY_CELL;
}

weft_value_type weft_type(const weft_rows *rows, int column)
{
    static const weft_value_type types[] = {[CELL_EMPTY] = WEFT_NULL,
                                            [CELL_INTEGER] = WEFT_INTEGER,
                                            [CELL_REAL] = WEFT_REAL,
                                            [CELL_TEXT] = WEFT_TEXT};
    return types[cell_at(rows, column).type];
}

int64_t weft_integer(const weft_rows *rows, int column)
{
    Cell cell = cell_at(rows, column);
    return cell.type == CELL_INTEGER ? cell.integer : 0;
}

double weft_real(const weft_rows *rows, int column)
{
    Cell cell = cell_at(rows, column);
    return cell_number(&cell);
}

const char *weft_text(const weft_rows *rows, int column)
{
    Cell cell = cell_at(rows, column);
    return cell.type == CELL_TEXT ? cell.text : NULL;
}
