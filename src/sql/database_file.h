/* Writes SQLite's file format, https://sqlite.org/fileformat.html, for tables whose rows come in order of
 * key. The library itself inserts one row at a time on one core, which takes ten times as long. */
#pragma once

#include "sql/table_spec.h"

typedef struct DatabaseFile DatabaseFile;

/* `fd` is of an empty file. */
DatabaseFile *database_file_new(int fd);
void database_file_free(DatabaseFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DatabaseFile, database_file_free)

/* Any thread may encode rows. `key` is below 2^63. A column that is the INTEGER PRIMARY KEY must be empty. */
void database_encode_row(GString *out, uint64_t key, const Cell *cells, unsigned count);

/* Adds encoded rows to the table that is being written. */
bool database_file_add_rows(DatabaseFile *file, Text rows, GError **error);

/* Names the rows since the last table. `sql` is the CREATE statement, here and for a view. */
bool database_file_end_table(DatabaseFile *file, const char *name, const char *sql, GError **error);
void database_file_add_view(DatabaseFile *file, const char *name, const char *sql);

bool database_file_finish(DatabaseFile *file, GError **error);
