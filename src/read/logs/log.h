/* Reading a log of counters: workers make rows of its lines, and one thread takes those in order of time. */
#pragma once

#include "base/json.h"
#include "read/counter_tracks.h"
#include "read/logs/cells.h"
#include "read/logs/numbers.h"

typedef struct {
    int64_t time;
    int64_t duration; /* if the row says; or 0 */
    uint64_t key;     /* the same for the rows of one series */
    Text place, event, unit;
    size_t first_value; /* in its piece */
    const char
        *inner_labels; /* those between the first and last of a table's row, each after a space; or NULL */
    uint32_t kind;
} LogRow;

typedef struct {
    uint64_t count;
    uint32_t first_line;
} LineCount;

/* A chunk of the file, and what a worker needs to parse it. */
typedef struct {
    Bulk buffer, rows, values;
    GString *tidied;
    GStringChunk *labels;
    size_t value_count;
    uint32_t row_count, line_count;
    bool is_first;      /* of the file */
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
    int64_t time_period; /* after which times start again, as those of the day do; or 0 */
} LogPlan;

/* All zeros is the start of a log. */
typedef struct {
    int64_t last, shift;
    bool has_started;
} Days;

/* The next row's time, counted on from the first period. A row may lag a little behind one of the next
 * period. */
static inline int64_t days_unwrap(Days *days, int64_t time, int64_t period)
{
    const int64_t most_lag = 60'000'000'000;
    if (period && days->has_started && time < days->last - period / 2)
        days->shift += period;
    else if (days->shift && time > days->last + MAX(period - most_lag, period / 2))
        days->shift -= period;
    days->has_started = true;
    return (days->last = time) + days->shift;
}

bool log_read(Builder *builder, const LogPlan *plan, GError **error);
