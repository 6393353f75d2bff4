/* SQLite, as an extension calls it: through the table of functions that its host hands over. A program such
 * as Python may have its own copy of SQLite, and ours must not be used on its connections. */
#pragma once

#include "sql/database.h"

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

/* Text is copied, unless it lasts for as long as the statement can. */
static inline void return_cell(sqlite3_context *context, Cell cell, bool text_lasts)
{
    if (cell.type == CELL_INTEGER)
        sqlite3_result_int64(context, cell.integer);
    else if (cell.type ==
             CELL_TEXT) /* SQLite copies a text later unless it sees for itself that it is terminated. */
        sqlite3_result_text(context, cell.text, text_lasts ? -1 : (int)cell.length,
                            text_lasts ? SQLITE_STATIC : SQLITE_TRANSIENT);
    else if (cell.type == CELL_REAL)
        sqlite3_result_double(context, cell.real);
}

/* Takes over the error, and gives the status to return. */
int report_error(sqlite3_vtab *table, GError *error);

/* An xDisconnect for a table that is one block from GLib. */
int free_virtual_table(sqlite3_vtab *table);
