/* Reading a log of counters: workers make rows of its lines, and one thread takes those in order of time. */
#pragma once

#include "base/json.h"
#include "model/builder.h"
#include "read/logs/cells.h"
#include "read/logs/numbers.h"

typedef struct {
    int64_t time;
    int64_t duration; /* if the row says; or 0 */
    uint64_t key;     /* the same for the rows of one series */
    Text place, event, unit;
    size_t first_value; /* in its piece */
    uint32_t kind;
    uint32_t inner_labels; /* a hash of those of a table's row that lie between its first and its last */
} LogRow;

typedef struct {
    uint64_t count;
    uint32_t first_line;
} LineCount;

/* A chunk of the file, and what a worker needs to parse it. */
typedef struct {
    Bulk buffer, rows, values;
    GString *tidied;
    size_t value_count;
    uint32_t row_count, line_count;
    bool is_unfinished; /* the line is the file's last, and has no ending */
    bool is_in_summary; /* the line is of the totals at the end of a run of perf stat */
    Text time_cell;     /* the last that perf stat's reader has read, once there is a row */
    int64_t time;
    LineCount problems[PROBLEM_COUNT];
    char *refusal; /* why the line keeps the log from being read */
    Cells cells;
    JsonParser *parser;
} LogPiece;

static inline void piece_problem(LogPiece *piece, Problem problem)
{
    if (!piece->problems[problem].count++)
        piece->problems[problem].first_line = piece->line_count;
}

/* Gives false, for a line that is not a row. */
static inline bool skip_line(LogPiece *piece)
{
    piece_problem(piece, piece->is_unfinished ? PROBLEM_CUT_SHORT : PROBLEM_SKIPPED_LINES);
    return false;
}

/* As cell_to_number, but NaN for what is not a number, and an ambiguous one refuses the log. */
NumberKind piece_number(LogPiece *piece, const Marks *marks, Text cell, double *value, Text *unit);

typedef struct {
    uint64_t first_offset; /* in the tidied head of the file; earlier lines are passed over */
    size_t most_values;    /* of one row */
    /* False for a line that is not a row. Gives the number of values in `*count`. */
    bool (*parse)(const void *reader, LogPiece *piece, Text line, LogRow *row, double *values, size_t *count);
    /* False if the row is earlier than one before it. The log is then read again, and sorted. */
    bool (*apply)(void *reader, const LogRow *row, const double *values);
    void *reader;
} LogPlan;

bool log_read(Builder *builder, const LogPlan *plan, GError **error);

/* Whose a series is. */
typedef struct {
    Scope scope;
    uint32_t owner;
    uint32_t device; /* a track, or NONE */
} Whose;

#define OF_MACHINE ((Whose){SCOPE_GLOBAL, 0, NONE})

Whose whose_cpu(Builder *builder, uint32_t cpu);
Whose whose_device(Builder *builder, Text name);
/* `threads` is by tid. */
Whose whose_thread(Builder *builder, Map *threads, int64_t tid, Text name);
uint32_t log_track(Builder *builder, Whose whose, TrackType type, Text name, Text unit);
