/* libweft: open a trace, and read its reports or query it in SQL.
 *
 * A function that can fail takes `error`. On failure it sets *error, unless `error` is NULL, to a message
 * that the caller frees with weft_free_error. A trace and its rows are for one thread at a time, but for
 * weft_stop; different traces are independent. Text is NUL-terminated, and as the trace has it: it need not
 * be valid UTF-8. */
#ifndef WEFT_H
#define WEFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_API __attribute__((visibility("default")))

typedef struct weft_trace weft_trace;
typedef struct weft_rows weft_rows;

/* Like "0.1.0". */
WEFT_API const char *weft_version(void);

WEFT_API void weft_free_error(char *error);

/* Set `size` to the size of the struct, and the members that you do not use to zero. */
typedef struct {
    size_t size;
    unsigned jobs;                /* threads to use; 0 for one on each CPU */
    int allow_files;              /* whether a query may read and write other files */
    const char *symfs, *kallsyms; /* as the options of the command line */
} weft_options;

/* Opens any file that `weft` does. `options` may be NULL. NULL on failure. */
WEFT_API weft_trace *weft_open(const char *path, const weft_options *options, char **error);

/* Free the trace's rows first. Takes NULL. */
WEFT_API void weft_close(weft_trace *trace);

/* As the options of the command line. Set `size` to the size of the struct; NULL selects all. */
typedef struct {
    size_t size;
    const char *from, *to;                 /* "1.5s" from the trace's start, or "@6.2" on its own clock */
    const char *cpus, *pids, *tids;        /* like "0,2-3" */
    const char *thread;                    /* a name, in which * and ? are wildcards */
    const char *event, *function, *binary; /* for reports on samples */
    const char *by, *interval;             /* for "load" and "counters" */
    const char *counter;                   /* for reports on counters */
} weft_selection;

/* One row: the facts of `weft info`. */
WEFT_API weft_rows *weft_info(weft_trace *trace);

/* A row for each kind of damage or loss: name, count and message. Read it before you trust a result. */
WEFT_API weft_rows *weft_warnings(weft_trace *trace);

/* `kind` is as for `weft report`. `selection` may be NULL. NULL on failure. */
WEFT_API weft_rows *weft_report(weft_trace *trace, const char *kind, const weft_selection *selection,
                                char **error);

/* Runs the statements, and gives the rows of the last one, which are worked out as they are read. Views and
 * tables that they create stay until the trace is closed. NULL on failure. */
WEFT_API weft_rows *weft_query(weft_trace *trace, const char *sql, char **error);

/* Makes a running query fail. Any thread, or a signal handler, may call it. */
WEFT_API void weft_stop(weft_trace *trace);

/* Moves to the next row: 1 if there is one, 0 at the end, and -1 on failure. */
WEFT_API int weft_next(weft_rows *rows, char **error);

/* Takes NULL. */
WEFT_API void weft_free_rows(weft_rows *rows);

WEFT_API int weft_column_count(const weft_rows *rows);

/* NULL if there is no such column. */
WEFT_API const char *weft_column_name(const weft_rows *rows, int column);

/* -1 if there is no such column. */
WEFT_API int weft_column_index(const weft_rows *rows, const char *name);

typedef enum { WEFT_NULL, WEFT_INTEGER, WEFT_REAL, WEFT_TEXT } weft_value_type;

/* A value of the current row. WEFT_NULL is for one that is not known, and for no such row or column. */
WEFT_API weft_value_type weft_type(const weft_rows *rows, int column);

/* 0 unless the value is an integer. Times and durations are nanoseconds. */
WEFT_API int64_t weft_integer(const weft_rows *rows, int column);

/* NaN unless the value is a number. */
WEFT_API double weft_real(const weft_rows *rows, int column);

/* NULL unless the value is text. It lasts until the next weft_next. */
WEFT_API const char *weft_text(const weft_rows *rows, int column);

#ifdef __cplusplus
}
#endif

#endif
