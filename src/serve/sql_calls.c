/* The calls behind the SQL tab. The last result is kept, under a number, to be paged and sorted. */
#include "base/lock.h"
#include "serve/calls.h"

#define MAX_RESULT_ROWS 1000000
#define MAX_RESULT_BYTES ((size_t)256 << 20)

void sql_state_clear(SqlState *sql)
{
    g_clear_pointer(&sql->result, result_free);
    g_clear_pointer(&sql->columns, g_free);
    g_clear_pointer(&sql->query, g_free);
    arrangement_clear(&sql->arrangement);
}

/* Called with the lock held. */
static Connection *connection_of(Api *api, GError **error)
{
    if (!api->sql.connection)
        g_atomic_pointer_set(&api->sql.connection, connection_open(api->trace, false, error));
    return api->sql.connection;
}

/* Gives whether there were more rows than are kept. */
static bool collect_rows(Query *query, Result *result, GError **error)
{
    size_t bytes = 0;
    for (const Cell *row; (row = query_next_row(query, error));) {
        if (result->row_count == MAX_RESULT_ROWS || bytes > MAX_RESULT_BYTES)
            return true;
        result_add_copy(result, row);
        for (unsigned column = 0; column < result->column_count; column++)
            bytes += sizeof(Cell) + row[column].length;
    }
    return false;
}

static bool run_query(Api *api, const char *text, GError **error)
{
    SqlState *sql = &api->sql;
    if (!connection_of(api, error))
        return false;
    sql_state_clear(sql);
    g_autoptr(Query) query = query_new(sql->connection, text);
    const ResultColumn *columns = query_last_statement(query, error);
    sql->columns = columns_copy(columns ? columns : &(ResultColumn){});
    sql->result = result_new(sql->columns);
    sql->run++;
    sql->is_cut = columns && collect_rows(query, sql->result, error);
    sql->query = *error ? NULL : g_strdup(text);
    return !*error;
}

const Result *sql_result_of(Api *api, const char *query, GError **error)
{
    return g_strcmp0(query, api->sql.query) == 0 || run_query(api, query, error) ? api->sql.result : NULL;
}

/* A page that was reloaded asks "again", and gets the result that is kept. */
bool call_sql(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->sql.lock);
    const char *query = call_text(call, "query");
    if (!(*call_text(call, "again") ? sql_result_of(api, query, error) != NULL
                                    : run_query(api, query, error)))
        return false;
    g_string_append_printf(call->body, "{\"run\":%u,\"isCut\":%s,\"table\":", api->sql.run,
                           api->sql.is_cut ? "true" : "false");
    append_table(api, call->body, api->sql.result, 0);
    g_string_append_c(call->body, '}');
    return true;
}

bool call_sql_stop(Api *api, Call *call, GError **error)
{
    Connection *connection = g_atomic_pointer_get(&api->sql.connection);
    if (connection)
        connection_stop(connection);
    g_string_append(call->body, "null");
    return true;
}

bool call_sql_schema(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->sql.lock);
    g_autoptr(Result) schema =
        connection_of(api, error) ? connection_schema(api->sql.connection, error) : NULL;
    if (schema)
        append_table(api, call->body, schema, SIZE_MAX);
    return schema != NULL;
}

static bool check_run(const SqlState *sql, const Call *call, GError **error)
{
    int64_t run;
    return call_integer(call, "run", 0, UINT32_MAX, &run, error) &&
           ((sql->result && run == sql->run) ||
            fail_usage(error, "another query has been run since; run this one again"));
}

bool call_sql_rows(Api *api, Call *call, GError **error)
{
    SqlState *sql = &api->sql;
    HOLD_LOCK(&sql->lock);
    return check_run(sql, call, error) && answer_kept_table(api, call, sql->result, &sql->arrangement, error);
}
