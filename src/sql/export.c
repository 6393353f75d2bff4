#include "sql/export.h"

#include "base/file.h"
#include "sql/connection.h"
#include "sql/relation.h"
#include "sql/sqlite.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <unistd.h>

static bool execute(sqlite3 *handle, const char *sql, GError **error)
{
    return sqlite3_exec(handle, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail(error, "%s (the database is made in %s first)", sqlite3_errmsg(handle),
                g_get_user_cache_dir());
}

/* The first column becomes the key if it is the row's number. */
static bool copy_table(sqlite3 *handle, const char *name, bool has_key, const char *view_of, GError **error)
{
    g_autofree char *select = g_strdup_printf("SELECT * FROM main.%s", name);
    g_autoptr(GString) columns = g_string_new(NULL);
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(handle, select, -1, &statement, NULL) != SQLITE_OK)
        return fail(error, "%s", sqlite3_errmsg(handle));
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
    if (!execute(handle, "BEGIN", error))
        return false;
    for (guint i = 0; i < specs->len; i++) {
        const TableSpec *spec = specs->pdata[i];
        if (!copy_table(handle, spec->name, spec_role(spec, 0) == ROLE_ID, spec->view_of, error))
            return false;
    }
    return copy_table(handle, "args", true, NULL, error) &&
           execute(handle, "CREATE INDEX out.args_by_set ON args(arg_set_id); COMMIT", error);
}

static bool copy_file(int from, int to, GError **error)
{
    ssize_t sent;
    while ((sent = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, (size_t)1 << 30))) > 0)
        continue;
    return sent == 0 || fail(error, "cannot write: %s", g_strerror(errno));
}

/* SQLite opens files only by name. This one loses its name at once, so nothing is left if we are killed. */
bool sql_export(const Trace *trace, int fd, GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(Connection) connection = connection_open(trace, true, error);
    int scratch = connection ? file_open_named_scratch(&path, error) : -1;
    if (scratch < 0)
        return false;
    sqlite3 *handle = connection_handle(connection);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
    char *attach = sqlite3_mprintf("ATTACH %Q AS out; PRAGMA out.page_size = 16384; PRAGMA out.journal_mode "
                                   "= OFF; PRAGMA out.synchronous = OFF",
                                   path);
    bool ok = attach ? execute(handle, attach, error) : fail(error, "out of memory");
    sqlite3_free(attach);
    unlink(path);
    ok = ok && copy_tables(handle, error) && copy_file(scratch, fd, error);
    close(scratch);
    return ok;
}
