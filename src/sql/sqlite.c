#include "sql/sqlite.h"

SQLITE_EXTENSION_INIT1

Cell cell_of_value(sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
        return EMPTY_CELL;
    case SQLITE_INTEGER:
        return integer_cell(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
        return real_cell(sqlite3_value_double(value));
    default: {
        const char *text = (const char *)sqlite3_value_text(value);
        return (Cell){.type = CELL_TEXT,
                      .length = text ? (uint32_t)sqlite3_value_bytes(value) : 0,
                      .text = text ? text : ""};
    }
    }
}

int report_error(sqlite3_vtab *table, GError *error)
{
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", error->message);
    g_error_free(error);
    return SQLITE_ERROR;
}

int free_virtual_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}
