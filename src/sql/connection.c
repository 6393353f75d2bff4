/* The one file that calls the SQLite that we are linked with directly. */
#include "sql/connection.h"

#include "sql/table_spec.h"

#include <sqlite3.h>

struct Connection {
    sqlite3 *handle;
};

struct Query {
    Connection *connection;
    char *sql;
    const char *start, *rest; /* of the current statement, and after it */
    sqlite3_stmt *statement;
    bool has_ended;
    ResultColumn *columns;
    Cell *cells;
    int column_count;
    GStringChunk *blobs;
};

static int take_routines(sqlite3 *connection, char **message, const struct sqlite3_api_routines *api)
{
    database_use_sqlite(api);
    return SQLITE_OK;
}

/* SQLite shows its table of functions only to an extension. */
static void *find_routines(void *unused)
{
    sqlite3 *connection;
    void (*entry)(void) = (void (*)(void))take_routines;
    sqlite3_auto_extension(entry);
    sqlite3_open(":memory:", &connection);
    sqlite3_cancel_auto_extension(entry);
    sqlite3_close(connection);
    return NULL;
}

/* ATTACH and VACUUM INTO both come as SQLITE_ATTACH. Loading extensions is off unless it is turned on. */
static int refuse_files(void *unused, int action, const char *first, const char *second, const char *schema,
                        const char *trigger)
{
    if (action == SQLITE_ATTACH)
        return first && (!*first || strcmp(first, ":memory:") == 0) ? SQLITE_OK : SQLITE_DENY;
    if (action == SQLITE_PRAGMA && (g_ascii_strcasecmp(first, "temp_store_directory") == 0 ||
                                    g_ascii_strcasecmp(first, "data_store_directory") == 0))
        return SQLITE_DENY;
    return SQLITE_OK;
}

void sql_configure_process(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

Connection *connection_open(const Trace *trace, bool may_use_files, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, find_routines, NULL);
    if (!database_calls(sqlite3_libversion)) {
        (void)fail(error, "this process has loaded weft into another copy of SQLite");
        return NULL;
    }
    g_autoptr(Connection) connection = g_new0(Connection, 1);
    Database *database = NULL;
    if (sqlite3_open_v2(":memory:", &connection->handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX |
                            (may_use_files ? SQLITE_OPEN_URI : 0),
                        NULL) != SQLITE_OK ||
        !(database = database_register(connection->handle))) {
        (void)fail(error, "cannot start SQLite: %s", sqlite3_errmsg(connection->handle));
        return NULL;
    }
    database_set_trace(database, trace, NULL);
    sqlite3_db_config(connection->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection->handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_db_config(connection->handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    /* Sorting keeps this many KiB in memory, and uses the other cores. */
    sqlite3_exec(connection->handle, "PRAGMA cache_size = -65536", NULL, NULL, NULL);
    sqlite3_limit(connection->handle, SQLITE_LIMIT_WORKER_THREADS, trace ? (int)trace->jobs - 1 : 0);
    if (!may_use_files)
        sqlite3_set_authorizer(connection->handle, refuse_files, NULL);
    return g_steal_pointer(&connection);
}

void connection_close(Connection *connection)
{
    if (connection)
        sqlite3_close_v2(connection->handle);
    g_free(connection);
}

void connection_stop(Connection *connection)
{
    sqlite3_interrupt(connection->handle);
}

bool sql_is_complete(const char *sql)
{
    return sqlite3_complete(sql);
}

Result *connection_schema(Connection *connection, GError **error)
{
    static const ResultColumn columns[] = {{"table", UNIT_TEXT}, {"column", UNIT_TEXT}, {}};
    const GPtrArray *specs = all_table_specs();
    g_autoptr(GString) sql = g_string_new(
        "SELECT t.name, c.name FROM (SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') "
        "UNION SELECT name FROM sqlite_temp_schema WHERE type IN ('table', 'view') UNION VALUES ('args')");
    for (guint i = 0; i < specs->len; i++)
        g_string_append_printf(sql, ", ('%s')", ((const TableSpec *)specs->pdata[i])->name);
    g_autoptr(Query) query = query_new(
        connection, g_string_append(sql, ") t, pragma_table_info(t.name) c ORDER BY 1, c.cid")->str);
    g_autoptr(Result) result = result_new(columns);
    g_autoptr(GError) failure = NULL;
    for (const Cell *row; (query->statement || query_next_statement(query, &failure)) &&
                          (row = query_next_row(query, &failure));)
        result_add_copy(result, row);
    return !failure || fail(error, "%s", failure->message) ? g_steal_pointer(&result) : NULL;
}

Query *query_new(Connection *connection, const char *sql)
{
    Query *query = g_new0(Query, 1);
    query->connection = connection;
    query->start = query->rest = query->sql = g_strdup(g_str_has_prefix(sql, "\xef\xbb\xbf") ? sql + 3 : sql);
    query->blobs = g_string_chunk_new(256);
    return query;
}

static void close_statement(Query *query)
{
    g_clear_pointer(&query->statement, sqlite3_finalize);
    g_clear_pointer(&query->columns, g_free);
    g_clear_pointer(&query->cells, g_free);
}

void query_free(Query *query)
{
    if (!query)
        return;
    close_statement(query);
    g_string_chunk_free(query->blobs);
    g_free(query->sql);
    g_free(query);
}

/* Past space, comments and empty statements. */
static const char *skip_nothing(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\r\n\f;");
        bool is_line = g_str_has_prefix(sql, "--");
        if (!is_line && !g_str_has_prefix(sql, "/*"))
            return sql;
        const char *end = strstr(sql + 2, is_line ? "\n" : "*/");
        sql = end ? end + (is_line ? 1 : 2) : sql + strlen(sql);
    }
}

static const char *explain(const Query *query)
{
    sqlite3 *handle = query->connection->handle;
    if (sqlite3_errcode(handle) == SQLITE_INTERRUPT)
        return "the query was stopped";
    if (sqlite3_errcode(handle) == SQLITE_AUTH)
        return "a query may not read or write other files; `weft sql --allow-files` lets it";
    if (g_regex_match_simple("(include|create|create\\s+or\\s+replace|drop)\\s+perfetto\\b", query->start,
                             G_REGEX_CASELESS | G_REGEX_ANCHORED | G_REGEX_RAW, 0))
        return "this statement is Perfetto's own, and weft runs plain SQLite: it has none of Perfetto's "
               "modules, "
               "macros or functions, but CREATE VIEW and CREATE TABLE work";
    return sqlite3_errmsg(handle);
}

/* Where SQLite points, or else the start of the statement; and the text from there to the end of its line. */
static bool fail_here(const Query *query, GError **error)
{
    int offset = sqlite3_error_offset(query->connection->handle);
    const char *at = query->start +
                     (offset > 0 && (size_t)offset <= strlen(query->start) && !query->statement ? offset : 0);
    if (g_str_has_prefix(sqlite3_errmsg(query->connection->handle), "incomplete input"))
        at = text_trim_end(text_of(query->start)).end;
    unsigned line = 1, column = 1;
    for (const char *c = query->sql; c < at; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + (((uint8_t)*c & 0xc0) != 0x80);
    }
    int shown = (int)MIN(strcspn(at, "\r\n"), 40);
    g_set_error(error, WEFT_ERROR, ERROR_QUERY, "%s, at line %u, column %u%s%.*s", explain(query), line,
                column, shown ? ": " : "", shown, at);
    return false;
}

static bool prepare(Query *query, GError **error)
{
    close_statement(query);
    query->start = skip_nothing(query->rest);
    query->has_ended = false;
    return sqlite3_prepare_v2(query->connection->handle, query->start, -1, &query->statement, &query->rest) ==
               SQLITE_OK ||
           fail_here(query, error);
}

bool query_check(Query *query, GError **error)
{
    bool ok = prepare(query, error);
    close_statement(query);
    query->rest = query->sql;
    return ok;
}

bool query_has_more(const Query *query)
{
    return *skip_nothing(query->rest);
}

/* False at the end too, where it sets no error. */
static bool step(Query *query, bool *failed, GError **error)
{
    int status = query->has_ended ? SQLITE_DONE : sqlite3_step(query->statement);
    query->has_ended = status != SQLITE_ROW;
    *failed = status != SQLITE_ROW && status != SQLITE_DONE;
    return *failed ? fail_here(query, error) : !query->has_ended;
}

/* A name that repeats gets a number, since JSON would keep only one of the two. */
static void name_columns(Query *query)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree ResultColumn *columns = g_new0(ResultColumn, query->column_count + 1);
    for (int column = 0; column < query->column_count; column++) {
        const char *given = sqlite3_column_name(query->statement, column);
        char *name = g_strdup(given ? given : "");
        for (int repeat = 1; g_hash_table_contains(taken, name); repeat++) {
            g_free(name);
            name = g_strdup_printf("%s:%d", given, repeat);
        }
        g_hash_table_add(taken, name);
        columns[column] = (ResultColumn){name, UNIT_ANY};
    }
    query->columns = columns_copy(columns);
    query->cells = g_new(Cell, query->column_count);
}

const ResultColumn *query_next_statement(Query *query, GError **error)
{
    for (bool failed = false;;) {
        /* Rows that nobody reads need be worked out only if the statement changes something. */
        while (query->statement && (!query->column_count || !sqlite3_stmt_readonly(query->statement)) &&
               step(query, &failed, error))
            continue;
        if (failed || !query_has_more(query) || !prepare(query, error))
            return NULL;
        if ((query->column_count = sqlite3_column_count(query->statement))) {
            name_columns(query);
            return query->columns;
        }
    }
}

const ResultColumn *query_last_statement(Query *query, GError **error)
{
    const ResultColumn *columns;
    while ((columns = query_next_statement(query, error)) && query_has_more(query))
        continue;
    return columns;
}

static Cell spell_blob(Query *query, const uint8_t *bytes, size_t size)
{
    g_autoptr(GString) hex = g_string_new(NULL);
    append_hex(hex, text_sized(size ? bytes : (const uint8_t *)"", size));
    return text_cell(g_string_chunk_insert(query->blobs, hex->str));
}

const Cell *query_next_row(Query *query, GError **error)
{
    bool failed, has_blobs = false;
    if (!step(query, &failed, error))
        return NULL;
    for (int column = 0; column < query->column_count; column++) {
        sqlite3_value *value = sqlite3_column_value(query->statement, column);
        if (sqlite3_value_type(value) != SQLITE_BLOB) {
            query->cells[column] = cell_of_value(value);
            continue;
        }
        if (!has_blobs)
            g_string_chunk_clear(query->blobs);
        has_blobs = true;
        const void *bytes = sqlite3_value_blob(value);
        query->cells[column] = spell_blob(query, bytes, (size_t)sqlite3_value_bytes(value));
    }
    return query->cells;
}
