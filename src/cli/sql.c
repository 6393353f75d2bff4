#include "cli/sql.h"

#include "base/source.h"
#include "record/saving.h"

#include <unistd.h>

#define MAX_QUERY_SIZE ((size_t)64 << 20)

static char *query_path;
static gboolean runs_on_each, may_use_files;

static const GOptionEntry options[] = {
    {"file", 'f', 0, G_OPTION_ARG_FILENAME, &query_path, "Take the statements from a file, in place of QUERY",
     "FILE.sql"},
    {"each", 0, 0, G_OPTION_ARG_NONE, &runs_on_each,
     "Run on each of several traces by itself, and add a trace column", NULL},
    {"allow-files", 0, 0, G_OPTION_ARG_NONE, &may_use_files,
     "Let the query read and write other files, with ATTACH and VACUUM INTO", NULL},
    {},
};

static void describe(GString *help)
{
    g_string_append(
        help, " The tables have Perfetto's names and columns, and each report is a\n"
              "function of a range. A QUERY of - is a prompt on a terminal, and otherwise standard input.\n\n"
              "  weft sql 'select cpu, count(*) from sched group by cpu' trace.dat\n"
              "  weft sql \"select * from report_latency('1s', '2s') limit 5\" trace.dat");
}

static bool print_statement(const Invocation *invocation, Query *query, const ResultColumn *columns,
                            GError **error)
{
    g_autoptr(Printer) printer = printer_new(invocation, columns);
    g_autoptr(GError) failure = NULL;
    for (const Cell *row; !printer_is_full(printer) && (row = query_next_row(query, &failure));)
        if (!printer_add(printer, row, error))
            return false;
    if (!failure)
        return printer_finish(printer, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* From the current statement on. `*results` counts those that have columns. */
static bool spool_last_result(Query *query, const ResultColumn *current, size_t limit, ResultColumn **columns,
                              RowSpool **rows, unsigned *results, GError **error)
{
    g_autoptr(GError) failure = NULL;
    for (; current; current = failure ? NULL : query_next_statement(query, &failure), ++*results) {
        g_free(*columns);
        row_spool_free(*rows);
        *columns = columns_copy(current);
        *rows = row_spool_new(columns_count(current));
        const Cell *row;
        for (size_t count = 0;
             count < limit && (row = query_next_row(query, &failure)) && row_spool_add(*rows, row, &failure);)
            count++;
    }
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool sql_spool(Connection *connection, const char *sql, size_t limit, ResultColumn **columns, RowSpool **rows,
               GError **error)
{
    g_autoptr(Query) query = query_new(connection, sql);
    const ResultColumn *first = query_next_statement(query, error);
    return !*error && spool_last_result(query, first, limit, columns, rows, &(unsigned){}, error);
}

static bool print_last_result(const Invocation *invocation, Query *query, const ResultColumn *first,
                              GError **error)
{
    g_autofree ResultColumn *columns = NULL;
    g_autoptr(RowSpool) rows = NULL;
    unsigned results = 0;
    if (!spool_last_result(query, first, invocation->limit, &columns, &rows, &results, error))
        return false;
    if (results > 1)
        say("warning: %u statements gave rows, and CSV and JSON hold only those of the last", results);
    g_autoptr(Printer) printer = printer_new(invocation, columns);
    for (const Cell *row; (row = row_spool_next(rows, error));)
        if (!printer_add(printer, row, error))
            return false;
    return !*error && printer_finish(printer, error);
}

bool sql_print(const Invocation *invocation, Connection *connection, const char *sql, GError **error)
{
    g_autoptr(Query) query = query_new(connection, sql);
    g_autoptr(GString) gap = g_string_new("");
    const ResultColumn *columns;
    for (; (columns = query_next_statement(query, error)); g_string_assign(gap, "\n")) {
        if (invocation->format != OUTPUT_TABLE && query_has_more(query))
            return print_last_result(invocation, query, columns, error);
        if (!print(gap, error) || !print_statement(invocation, query, columns, error))
            return false;
    }
    if (!*error && !gap->len && invocation->format == OUTPUT_JSON)
        return print(g_string_assign(gap, "[]\n"), error);
    return !*error;
}

/* UTF-16, as PowerShell saves it, is told by its byte order mark. */
static char *read_query(const char *path, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    g_auto(Bulk) buffer = {};
    Text text;
    char *sql = NULL;
    if (source && source->size > MAX_QUERY_SIZE)
        (void)fail(error, "more than 64 MiB of SQL");
    else if (!source || !source_read_text(source, 0, source->size, &buffer, &text, error))
        sql = NULL;
    else if (text_starts_with(text, TEXT("\xff\xfe")) || text_starts_with(text, TEXT("\xfe\xff")))
        sql = g_convert(text.start, (gssize)text_length(text), "UTF-8", "UTF-16", NULL, NULL, error);
    else if (text_find_char(text, '\0'))
        (void)fail(error, "it is not text, so it is not SQL");
    else
        sql = text_copy(text);
    if (!sql)
        g_prefix_error(error, "%s: ", path);
    /* SQLite would take all after a comment for part of it. */
    return sql && !strchr(sql, '\n') ? g_strdelimit(sql, "\r", '\n') : sql;
}

/* Finds a wrong query before a long import. */
static bool check_query(const char *sql, GError **error)
{
    g_autoptr(Connection) connection = connection_open(NULL, may_use_files, error);
    g_autoptr(Query) query = connection ? query_new(connection, sql) : NULL;
    return query && (query_has_more(query) || fail_usage(error, "the query is empty")) &&
           query_check(query, error);
}

static bool run(Invocation *invocation, GError **error)
{
    if (has_selection(invocation))
        return fail_usage(error,
                          "a query chooses its own rows: use WHERE, or the arguments of a report_ function");
    const char *argument = query_path ? query_path : take_argument(invocation, "the query", error);
    if (!argument)
        return false;
    bool is_stdin = strcmp(argument, "-") == 0, is_prompt = is_stdin && isatty(STDIN_FILENO) && !runs_on_each;
    g_autofree char *last = *invocation->arguments || runs_on_each ? NULL : find_last_recording();
    if (!*invocation->arguments && !last)
        return fail_usage(error, "give a query and a trace file; a query of - opens a prompt");
    if (is_stdin && g_strv_contains((const char *const *)invocation->arguments, "-"))
        return fail_usage(error, "the query and the trace cannot both come from standard input");
    g_autofree char *sql = is_prompt                ? NULL
                           : query_path || is_stdin ? read_query(argument, error)
                                                    : g_strdup(argument);
    if (!is_prompt && (!sql || !check_query(sql, error)))
        return false;
    if (runs_on_each && invocation->offsets)
        return fail_usage(error, "--offset is for files on one timeline, and --each takes them one by one");
    if (runs_on_each)
        return sql_each(invocation, sql, may_use_files, error);
    const Input *input = open_input(invocation, error);
    g_autoptr(Connection) connection = input ? connection_open(input->trace, may_use_files, error) : NULL;
    return connection && (is_prompt ? sql_prompt(invocation, connection, error)
                                    : sql_print(invocation, connection, sql, error));
}

const Command sql_command = {"sql", "QUERY FILE...", "query a trace in SQL", options, describe, run};
