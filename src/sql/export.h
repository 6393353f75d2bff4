#pragma once

#include "model/trace.h"

/* Writes a plain SQLite database with every table, and each report over the whole trace. `fd` is of an empty
 * file. */
bool sql_export(const Trace *trace, int fd, GError **error);
