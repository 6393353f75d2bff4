/* The three ways in which `weft sql` runs. */
#pragma once

#include "cli/printer.h"
#include "sql/connection.h"
#include "write/row_spool.h"

/* Prints a table for each statement that has rows. CSV and JSON hold one result: the last. */
bool sql_print(const Invocation *invocation, Connection *connection, const char *sql, GError **error);

/* Runs the statements, and keeps the rows of the last that has any columns. Both are NULL if none has. */
bool sql_spool(Connection *connection, const char *sql, size_t limit, ResultColumn **columns, RowSpool **rows,
               GError **error);

bool sql_each(const Invocation *invocation, const char *sql, bool may_use_files, GError **error);
bool sql_prompt(const Invocation *invocation, Connection *connection, GError **error);
