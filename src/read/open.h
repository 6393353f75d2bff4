/* The way into a trace: a file of any kind that weft knows, told by its content. */
#pragma once

#include "model/combine/placement.h"
#include "symbols/search.h"

/* "-" is standard input. `search` may be NULL. An error's message starts with the file's name. */
Trace *trace_open(const char *path, unsigned jobs, const SymbolSearch *search, GError **error);

/* Takes over `given`, which is NULL if `error` is set already. */
Trace *trace_open_source(Source *given, unsigned jobs, const SymbolSearch *search, GError **error);

/* Several on one timeline. `paths` ends with a NULL, and each has an offset. */
Trace *trace_open_all(const char *const *paths, const Offset *offsets, unsigned jobs,
                      const SymbolSearch *search, GError **error);

/* The same for sources, each of which has a name. It takes over those that it gets to, and leaves NULL there.
 */
Trace *trace_open_sources(Source **sources, char *const *names, unsigned jobs, const SymbolSearch *search,
                          GError **error);

static inline const char *path_for_people(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* Any other file, which may be compressed. What comes after its first `enough` bytes may be missing. */
Source *open_unpacked_start(const char *path, uint64_t enough, GError **error);

static inline Source *open_unpacked(const char *path, GError **error)
{
    return open_unpacked_start(path, UINT64_MAX, error);
}
