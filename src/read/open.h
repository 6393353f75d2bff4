/* The way into a trace: a file of any kind that weft knows, told by its content. */
#pragma once

#include "model/trace.h"
#include "symbols/search.h"

/* "-" is standard input. `search` may be NULL. An error's message starts with the file's name. */
Trace *trace_open(const char *path, unsigned jobs, const SymbolSearch *search, GError **error);

/* Any other file, which may be compressed. */
Source *open_unpacked(const char *path, GError **error);
