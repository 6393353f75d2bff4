/* The way into a trace: a file of any kind that weft knows, told by its content. */
#pragma once

#include "model/trace.h"

/* "-" is standard input. An error's message starts with the file's name. */
Trace *trace_open(const char *path, unsigned jobs, GError **error);
