/* A trace's tables and functions, on any SQLite connection. */
#pragma once

#include "analysis/result.h"
#include "model/event_reader.h"

struct sqlite3;
struct sqlite3_api_routines;
struct sqlite3_value;

typedef struct {
    const Trace *trace; /* NULL until there is one */
    Trace *owned_trace;
    unsigned open_cursors;
    GHashTable *relations; /* by their TableSpec: what has been worked out about each table */
    EventReader *reader;   /* for extract_arg */
    char **slice_names;    /* by label, of those that Perfetto spells otherwise */
} Database;

/* Tells the layer which SQLite to call. False if the process has already named another. */
bool database_use_sqlite(const struct sqlite3_api_routines *api);

/* Whether the SQLite that the layer calls is the one that has this sqlite3_libversion. */
bool database_calls(const char *(*version)(void));

/* Text is borrowed from the value. A blob is taken as text. */
Cell cell_of_value(struct sqlite3_value *value);

/* The connection owns the result. NULL on failure. */
Database *database_register(struct sqlite3 *connection);

void database_forget_names(Database *database);

/* No cursor may be open. With `owned`, which is `trace` or NULL, it takes the trace over. */
void database_set_trace(Database *database, const Trace *trace, Trace *owned);

/* Fails, saying how to open one, if there is no trace. */
bool database_check_trace(const Database *database, GError **error);
