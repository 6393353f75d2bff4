/* What the commands share. Each is one file, and one line in main.c registers it. */
#pragma once

#include "analysis/selection.h"
#include "symbols/search.h"
#include "write/rows.h"

enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_REGRESSION, STATUS_INCONCLUSIVE };

/* The options that every command has, and what is left of its arguments. */
typedef struct {
    char **arguments, **offsets;
    SelectionText selection;
    SymbolSearch search;
    OutputFormat format;
    size_t limit; /* SIZE_MAX for all rows */
    bool has_limit, wants_markdown;
    unsigned jobs;
    int status; /* for the process to exit with, if a command sets it */
} Invocation;

typedef struct {
    const char *name, *arguments, *summary;
    const GOptionEntry *options;     /* its own, or NULL */
    void (*describe)(GString *help); /* adds to its help, or NULL */
    bool (*run)(Invocation *invocation, GError **error);
    bool selects_samples; /* it has --event and the like */
    enum { TAKES_TRACES, TAKES_COMMAND_LINE, TAKES_COMMANDS } takes;
    bool has_markdown, prints_no_rows;
} Command;

extern const Command view_command, info_command, report_command, events_command, plot_command, sql_command,
    convert_command, record_command, bench_command, why_command, diff_command;

/* Both leave the value alone if `text` is NULL. */
bool parse_count(const char *text, const char *option, int64_t low, int64_t *value, GError **error);
bool parse_length(const char *text, const char *option, int64_t *length, GError **error);

/* Takes the first argument, or fails naming what is missing. */
const char *take_argument(Invocation *invocation, const char *what, GError **error);

/* With `may_break`, further lines are indented; otherwise a line end is escaped. */
void say_lines(const char *message, bool may_break);

/* A line on stderr, safe for a terminal. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

bool print(const GString *text, GError **error);

/* files.c */

/* Opens the traces that the remaining arguments name, as one, or with none the folder's last recording;
 * applies the selection, and prints the warnings of both. Nothing is freed: the process is about to end. */
typedef struct {
    const Trace *trace;
    char **paths;
    const char *title; /* their last parts */
    Selection selection;
} Input;

const Input *open_input(const Invocation *invocation, GError **error);

/* One of several traces that are compared. */
bool open_alone(const Invocation *invocation, char *path, Input *input, GError **error);

/* `path` is NULL where the messages name their files. */
void warn_of_problems(const Trace *trace, const char *path);

/* For output that holds one profile: says which, if there are others. */
void say_which_event(const Input *input);

/* Whether any option narrows the trace. */
bool has_selection(const Invocation *invocation);

/* Calls `write` with a new file that then takes the place of `path`, or is dropped if it fails. It refuses to
 * replace the input, unless `may_replace_input`. */
bool write_file(const char *path, const Input *input, bool may_replace_input,
                bool (*write)(const void *context, int fd, GError **error), const void *context,
                GError **error);

/* For an SVG file; "-" is standard output. */
bool check_picture_path(const char *path, GError **error);
bool write_picture(const char *path, const Input *input, const GString *picture, GError **error);
