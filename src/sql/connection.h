/* Running SQL over a trace, on a connection of our own. One thread uses it, but any may stop its query. */
#pragma once

#include "analysis/result.h"
#include "model/trace.h"

typedef struct Connection Connection;

/* For a program, not a library: before SQLite is first used, spares it a lock around every allocation. */
void sql_configure_process(void);

/* `trace` is borrowed; with NULL, queries can be checked but not run. Unless `may_use_files`, a query can
 * neither read nor write a file. */
Connection *connection_open(const Trace *trace, bool may_use_files, GError **error);
void connection_close(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

/* Makes the running query fail. Safe in a signal handler. */
void connection_stop(Connection *connection);

/* A row for each column of each table and view: "table" and "column". */
Result *connection_schema(Connection *connection, GError **error);

/* Statements, separated by semicolons. An error in one is an ERROR_QUERY, and says where it is. */
typedef struct Query Query;

Query *query_new(Connection *connection, const char *sql);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* Whether the first statement can be compiled. */
bool query_check(Query *query, GError **error);

/* Finishes the current statement, and runs on to the next that has columns. NULL if there is none, and on
 * failure, which alone sets *error. The columns last until the next call. */
const ResultColumn *query_next_statement(Query *query, GError **error);

/* The same, on to the very last statement; NULL if that has no columns. */
const ResultColumn *query_last_statement(Query *query, GError **error);

/* Whether anything follows the current statement. */
bool query_has_more(const Query *query);

/* The statement's next row, which lasts until the next call. NULL at its end, and on failure. */
const Cell *query_next_row(Query *query, GError **error);

/* Whether the text ends with a whole statement and its semicolon. */
bool sql_is_complete(const char *sql);
