/* One query over many traces. As many are open at once as there are jobs, and their rows are printed in the
 * order of the files, only once the whole query has succeeded on that file. */
#include "base/prefetch.h"
#include "cli/sql.h"
#include "read/open.h"

typedef struct {
    const Invocation *invocation;
    const char *sql;
    bool may_use_files;
    unsigned jobs_each;
} Fleet;

typedef struct {
    ResultColumn *columns;
    RowSpool *rows;
    GError *error;
} Answer;

static void clear_answer(void *slot)
{
    Answer *answer = slot;
    g_clear_pointer(&answer->columns, g_free);
    g_clear_pointer(&answer->rows, row_spool_free);
    g_clear_error(&answer->error);
}

static bool answer_file(void *context, uint32_t sequence, uint32_t index, void *slot, unsigned worker,
                        GError **error)
{
    const Fleet *fleet = context;
    const char *path = fleet->invocation->arguments[index];
    Answer *answer = slot;
    clear_answer(answer);
    g_autoptr(Trace) trace = trace_open(path, fleet->jobs_each, &fleet->invocation->search, &answer->error);
    if (!trace)
        return true;
    warn_of_problems(trace, path);
    g_autoptr(Connection) connection = connection_open(trace, fleet->may_use_files, &answer->error);
    if (!connection || !sql_spool(connection, fleet->sql, fleet->invocation->limit, &answer->columns,
                                  &answer->rows, &answer->error))
        g_prefix_error(&answer->error, "%s: ", path);
    return true;
}

/* "trace", and then the query's own. One of those that is called trace too is renamed. */
static GArray *with_trace_column(const ResultColumn *columns)
{
    GArray *all = g_array_new(true, false, sizeof(ResultColumn));
    g_array_append_vals(all, &(ResultColumn){"trace", UNIT_ANY}, 1);
    for (; columns && columns->name; columns++)
        g_array_append_vals(
            all, &(ResultColumn){strcmp(columns->name, "trace") == 0 ? "trace:1" : columns->name, UNIT_ANY},
            1);
    return all;
}

static bool print_answer(const Invocation *invocation, const char *path, Answer *answer, Printer **printer,
                         GError **error)
{
    g_autoptr(GArray) columns = with_trace_column(answer->columns);
    g_autofree Cell *cells = g_new(Cell, columns->len);
    if (!*printer)
        *printer = printer_new(invocation, (const ResultColumn *)columns->data);
    cells[0] = text_cell(path);
    for (const Cell *row;
         answer->rows && !printer_is_full(*printer) && (row = row_spool_next(answer->rows, error));) {
        memcpy(cells + 1, row, (columns->len - 1) * sizeof *row);
        if (!printer_add(*printer, cells, error))
            return false;
    }
    return !*error;
}

bool sql_each(const Invocation *invocation, const char *sql, bool may_use_files, GError **error)
{
    uint32_t count = g_strv_length(invocation->arguments), failed = 0;
    Fleet fleet = {invocation, sql, may_use_files, MAX(invocation->jobs / count, 1)};
    PrefetchPlan plan = {1, &count, sizeof(Answer), answer_file, clear_answer, &fleet};
    g_autoptr(Prefetch) prefetch = prefetch_start(&plan, invocation->jobs);
    g_autoptr(Printer) printer = NULL;
    for (uint32_t i = 0; i < count; i++) {
        Answer *answer = prefetch_next(prefetch, 0, NULL);
        if (answer->error)
            say("%s", answer->error->message);
        else if (!print_answer(invocation, invocation->arguments[i], answer, &printer, error))
            return false;
        failed += answer->error != NULL;
        clear_answer(answer);
    }
    if (!printer && !print_answer(invocation, "", &(Answer){}, &printer, error))
        return false;
    return printer_finish(printer, error) &&
           (!failed || fail(error, "%u of %u traces failed", failed, count));
}
