/* The parts that database_register puts together. */
#pragma once

#include "sql/database.h"
#include "sql/sqlite.h"

extern const sqlite3_module args_module, span_join_module;

bool register_tables(sqlite3 *connection, Database *database);
bool register_extract_arg(sqlite3 *connection, Database *database);
bool register_percentiles(sqlite3 *connection);
