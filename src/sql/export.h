#pragma once

#include "model/trace.h"

/* Writes a plain SQLite database with every table, and each report over the whole trace. `fd` is of an empty
 * file, and open for reading too. */
bool sql_export(const Trace *trace, int fd, GError **error);
