#include "sql/database.h"

#include "sql/modules.h"
#include "sql/scan.h"

bool database_use_sqlite(const struct sqlite3_api_routines *api)
{
    return g_atomic_pointer_compare_and_exchange(&sqlite3_api, NULL, api) || sqlite3_api == api;
}

bool database_calls(const char *(*version)(void))
{
    return sqlite3_api && sqlite3_libversion() == version();
}

void database_forget_names(Database *database)
{
    for (uint32_t label = 0; database->slice_names && label < COUNT(database->trace->labels); label++)
        g_free(database->slice_names[label]);
    g_clear_pointer(&database->slice_names, g_free);
}

void database_set_trace(Database *database, const Trace *trace, Trace *owned)
{
    g_hash_table_remove_all(database->relations);
    g_clear_pointer(&database->reader, event_reader_free);
    database_forget_names(database);
    trace_free(database->owned_trace);
    database->trace = trace;
    database->owned_trace = owned;
}

bool database_check_trace(const Database *database, GError **error)
{
    return database->trace || fail(error, "no trace is open; first run: select weft_open('FILE')");
}

static void free_database(void *data)
{
    Database *database = data;
    database_set_trace(database, NULL, NULL);
    g_hash_table_unref(database->relations);
    g_free(database);
}

Database *database_register(struct sqlite3 *connection)
{
    Database *database = g_new0(Database, 1);
    database->relations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)relation_free);
    /* SQLite frees the database with this module, also if it fails. */
    if (sqlite3_create_module_v2(connection, "args", &args_module, database, free_database) != SQLITE_OK)
        return NULL;
    bool ok = register_tables(connection, database) && register_extract_arg(connection, database) &&
              register_percentiles(connection) &&
              sqlite3_create_module(connection, "span_join", &span_join_module, NULL) == SQLITE_OK;
    return ok ? database : NULL;
}
