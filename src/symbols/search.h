#pragma once

#include <time.h>

/* Where a profile's symbols are looked for. Any path may be NULL. */
typedef struct {
    const char *symfs;           /* a root that stands in for the recording machine's */
    const char *kallsyms;        /* a copy of its /proc/kallsyms */
    const char *trace_folder;    /* set by trace_open */
    bool skips_source;           /* no lines or inlined functions, which cost far more than names */
    bool is_hurried;             /* no downloads or separate debug files: a program is being recorded */
    struct timespec recorded_at; /* set by trace_open: when the trace was last written, or zeros */
} SymbolSearch;
