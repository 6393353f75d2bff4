/* libweft as an SQLite extension. Loading it adds the tables, and `select weft_open('FILE')` fills them. */
#include <weft/weft.h>

#include "base/parallel.h"
#include "read/open.h"
#include "sql/sqlite.h"

#define OLDEST_SQLITE 3031000

/* Gives the trace's warnings, a line each, or NULL if it has none. */
static void open_trace(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    Database *database = sqlite3_user_data(context);
    Cell path = cell_of_value(argv[0]);
    g_autoptr(GError) error = NULL;
    if (path.type != CELL_TEXT || database->open_cursors) {
        sqlite3_result_error(context,
                             database->open_cursors ? "weft_open() cannot replace a trace that is being read"
                                                    : "weft_open() takes the name of a file",
                             -1);
        return;
    }
    Trace *trace = trace_open(path.text, default_jobs(), NULL, &error);
    /* After a failure, no query may answer from the trace before. */
    database_set_trace(database, trace, trace);
    if (!trace) {
        sqlite3_result_error(context, error->message, -1);
        return;
    }
    g_autoptr(GString) warnings = g_string_new(NULL);
    for (uint32_t row = 0; row < COUNT(trace->problems); row++)
        if (trace->problems.severity[row] == SEVERITY_WARNING)
            g_string_append_printf(warnings, "%s%s", warnings->len ? "\n" : "",
                                   trace_string(trace, trace->problems.message[row]));
    return_cell(context, text_cell(warnings->len ? warnings->str : NULL), false);
}

WEFT_API int sqlite3_weft_init(sqlite3 *connection, char **message, const sqlite3_api_routines *api);

int sqlite3_weft_init(sqlite3 *connection, char **message, const sqlite3_api_routines *api)
{
    if (api->libversion_number() < OLDEST_SQLITE || !database_use_sqlite(api)) {
        *message = api->mprintf("weft needs SQLite 3.31 or later, and only one copy of it in a process");
        return SQLITE_ERROR;
    }
    Database *database = database_register(connection);
    /* Direct only, so that a view in somebody's database cannot read files through it. */
    if (!database || sqlite3_create_function(connection, "weft_open", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                             database, open_trace, NULL, NULL) != SQLITE_OK)
        return SQLITE_ERROR;
    /* GLib cannot be unloaded. */
    return SQLITE_OK_LOAD_PERMANENTLY;
}
