#include "sql/export.h"

#include "analysis/equal_arguments.h"
#include "base/parallel.h"
#include "sql/connection.h"
#include "sql/modules.h"
#include "sql/output_vfs.h"
#include "sql/relation.h"

#define SETS_PER_STATEMENT 100
#define VALUE_COLUMNS "flat_key, key, int_value, string_value, real_value, value_type, display_value"

typedef struct {
    const Trace *trace;
    sqlite3 *handle;
    Bulk first_equals; /* from find_equal_arguments */
} Export;

static bool succeeded(sqlite3 *handle, int status, GError **error)
{
    return status == SQLITE_OK || fail(error, "cannot write: %s", sqlite3_errmsg(handle));
}

static bool execute(sqlite3 *handle, const char *sql, GError **error)
{
    return succeeded(handle, sqlite3_exec(handle, sql, NULL, NULL, NULL), error);
}

/* The first column becomes the key if it is the row's number. */
static bool copy_table(sqlite3 *handle, const char *name, bool has_key, const char *view_of, GError **error)
{
    g_autofree char *select = g_strdup_printf("SELECT * FROM main.%s", name);
    g_autoptr(GString) columns = g_string_new(NULL);
    sqlite3_stmt *statement;
    if (!succeeded(handle, sqlite3_prepare_v2(handle, select, -1, &statement, NULL), error))
        return false;
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        g_string_append_printf(columns, "%s\"%s\"", column ? ", " : "",
                               sqlite3_column_name(statement, column));
        if (!view_of)
            g_string_append_printf(columns, " %s%s", sqlite3_column_decltype(statement, column),
                                   has_key && !column ? " PRIMARY KEY" : "");
    }
    sqlite3_finalize(statement);
    g_autofree char *sql =
        view_of ? g_strdup_printf("CREATE VIEW out.%s AS SELECT %s FROM %s", name, columns->str, view_of)
                : g_strdup_printf("CREATE TABLE out.%s(%s); INSERT INTO out.%s %s", name, columns->str, name,
                                  select);
    return execute(handle, sql, error);
}

static bool copy_tables(sqlite3 *handle, GError **error)
{
    const GPtrArray *specs = all_table_specs();

    for (guint i = 0; i < specs->len; i++) {
        const TableSpec *spec = specs->pdata[i];
        if (!copy_table(handle, spec->name, spec_role(spec, 0) == ROLE_ID, spec->view_of, error))
            return false;
    }
    return true;
}

/* A statement costs several times as much as a row. Rows past the last set are NULL, and are ignored. */
static bool list_argument_sets(const Export *export, GError **error)
{
    const uint64_t *firsts = export->first_equals.data, count = argument_set_count(export->trace);
    g_autoptr(GString) sql = g_string_new("INSERT OR IGNORE INTO out.arg_set VALUES ");
    for (int row = 0; row < SETS_PER_STATEMENT; row++)
        g_string_append_printf(sql, "%s(?1 + %d, ?%d)", row ? ", " : "", row, row + 2);
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(export->handle, sql->str, -1, &statement, NULL);
    for (uint64_t set = 0; set < count && status == SQLITE_OK;) {
        sqlite3_bind_int64(statement, 1, (sqlite3_int64)set);
        for (int row = 0; row < SETS_PER_STATEMENT; row++, set++) {
            if (set < count && firsts[set] != NO_ARGUMENTS)
                sqlite3_bind_int64(statement, row + 2, (sqlite3_int64)firsts[set]);
            else
                sqlite3_bind_null(statement, row + 2);
        }
        sqlite3_step(statement);
        status = sqlite3_reset(statement);
    }
    bool ok = succeeded(export->handle, status, error);
    sqlite3_finalize(statement);
    return ok;
}

/* Equal sets have their values once, and `args` is a view. */
static bool copy_arguments(const Export *export, GError **error)
{
    g_autofree char *first_id = first_argument_id_sql(export->trace, "s.id");
    g_autofree char *sql = g_strdup_printf(
        "INSERT INTO out.arg_value SELECT s.id, a.id - %s, " VALUE_COLUMNS
        " FROM out.arg_set s CROSS JOIN main.args a ON a.arg_set_id = s.id WHERE s.same_as = s.id;"
        "CREATE VIEW out.args AS SELECT CAST(%s + place AS INTEGER) AS id, s.id AS arg_set_id, " VALUE_COLUMNS
        " FROM arg_set s CROSS JOIN arg_value v ON v.arg_set_id = s.same_as",
        first_id, first_id);
    return execute(export->handle,
                   "CREATE TABLE out.arg_set(id INTEGER PRIMARY KEY, same_as INTEGER NOT NULL);"
                   "CREATE TABLE out.arg_value(arg_set_id INTEGER, place INTEGER, flat_key TEXT, key TEXT, "
                   "int_value INTEGER, string_value TEXT, real_value REAL, value_type TEXT, display_value "
                   "TEXT, PRIMARY KEY (arg_set_id, place)) WITHOUT ROWID",
                   error) &&
           list_argument_sets(export, error) && execute(export->handle, sql, error);
}

/* SQLite writes on one core, which leaves the others for the arguments. */
static bool start_export(void *context, size_t task, unsigned worker, GError **error)
{
    Export *export = context;
    return task ? find_equal_arguments(export->trace, &export->first_equals, error)
                : copy_tables(export->handle, error);
}

bool sql_export(const Trace *trace, int fd, GError **error)
{
    g_autoptr(Connection) connection = connection_open(trace, true, error);
    if (!connection)
        return false;
    Export export = {trace, connection_handle(connection)};
    g_autofree char *uri = output_database_uri(fd);
    g_autofree char *attach = g_strdup_printf(
        "ATTACH '%s' AS out; PRAGMA out.page_size = 16384; PRAGMA out.journal_mode = OFF; BEGIN", uri);
    sqlite3_db_config(export.handle, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
    bool ok = execute(export.handle, attach, error) &&
              parallel_for(trace->jobs, 2, start_export, &export, error) && copy_arguments(&export, error) &&
              execute(export.handle, "COMMIT", error);
    bulk_free(&export.first_equals);
    return ok;
}
