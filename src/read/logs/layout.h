/* A log that is a table: which cells hold the time and say whose a row is, and what is made of the others.
 * Each kind of log only fills in a Layout. */
#pragma once

#include "read/logs/dates.h"
#include "read/logs/log.h"

#define NO_CELL (-1)
#define MAX_LABEL_CELLS 4
#define MAX_ROW_KINDS 3

/* A column's value is its cell times its scale, and then: */
typedef enum {
    AS_IT_IS,
    TIMES_OTHER, /* times another cell; 0 if that is */
    HITS,        /* the cell is misses, and the other the share of hits */
} Formula;

typedef enum { HOWEVER_LONG, TIMES_SECONDS, OVER_SECONDS } ByLength;

typedef struct {
    const char *name, *unit;
    TrackType type;
    int cell, other;
    Formula formula;
    double scale;
    ByLength by_length;
    bool is_level; /* it holds from its row on; otherwise it is of the time up to its row */
    bool needs_cpu;
    int cpu, guard;     /* guard: a cell that is negative if this value is nonsense. Either may be NO_CELL. */
    const char *device; /* or NULL */
    const char *cell_unit; /* what may follow the number in its cell; or NULL */
} LogColumn;

typedef struct {
    const char *name; /* what the kind cell holds, if there is one */
    Rows columns;
    unsigned width;
} RowKindOfLog;

typedef enum { TIME_IS_NUMBER, TIME_IS_DAYS, TIME_IS_DATE, TIME_IS_OF_DAY } TimeStyle;

typedef struct {
    const char *format;
    Dialect dialect;
    Marks marks, time_marks;
    uint64_t first_offset;
    GArray *columns;
    GStringChunk *strings;
    RowKindOfLog kinds[MAX_ROW_KINDS];
    unsigned kind_count;
    bool has_short_rows;

    int time_cell, date_cell, kind_cell, microseconds_cell, cpu_cell, tid_cell;
    int label_cells[MAX_LABEL_CELLS]; /* they lie side by side, or name a device together */
    unsigned label_count;
    const char *label_prefix;
    bool label_names_counter;
    unsigned turns; /* if not 0, rows that do not say whose they are come from this many devices in turn */
    bool first_turn_is_machine;

    TimeStyle time_style;
    int time_decimals;     /* of nanoseconds in a number; -1 if the header does not say */
    const char *time_unit; /* what follows such a number; or NULL */
    DateOrder date_order;
    int64_t time_period; /* after which a time of day comes round */
    int64_t interval;    /* if the log states it; or 0 */
    const char *header_start;
    const char **cell_units; /* by cell: what may follow its numbers; NULL for a cell that is not read */
    const char *refusal;
} Layout;

static inline const LogColumn *column_at(const Layout *layout, uint32_t index)
{
    return &g_array_index(layout->columns, LogColumn, index);
}

/* What a layout is worked out from. `header` holds the cells of `line`, and `rows` are the lines after it, as
 * far as the head of the file goes. */
typedef struct {
    Text head, line, rows;
    const Cells *header;
} Survey;

/* Each is false if the line is not its header. Harvester's has none, and is told by its first row. */
bool lay_out_harvester(Layout *layout, const Survey *survey);
bool lay_out_pcm(Layout *layout, const Survey *survey);
bool lay_out_turbostat(Layout *layout, const Survey *survey);
bool lay_out_csv(Layout *layout, const Survey *survey);

/* Takes off what someone has noted after the numbers of a row of Harvester's, which has no header to say so.
 */
void harvester_drop_notes(Cells *row, unsigned least_count);

/* Adds a column of one cell as it is, which the caller may change until it adds the next. */
LogColumn *layout_add(Layout *layout, int cell, TrackType type, const char *name, const char *unit);
const char *layout_keep(Layout *layout, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As cell_is; NO_CELL if there is none. */
int cells_find(const Cells *cells, const char *name);

/* Takes the next line that has cells. False at the end. */
bool take_cells(const Layout *layout, Text *lines, Cells *cells);

/* `tail` is the end of the file. False if the text is no such log. */
bool layout_find(Layout *layout, Text head, Text tail);
void layout_clear(Layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

/* Works out the style of the times. False if none of the first rows has one. */
bool layout_settle_time(Layout *layout, Text rows, Text tail, int rows_tried);
bool layout_date_time(const Layout *layout, const Cells *cells, DateTime *moment);
bool layout_time(const Layout *layout, const Cells *cells, GTimeZone *local, int64_t *time);

/* As LogPlan's `parse`. A row's `event` is its CPU or tid, and `place` and `unit` its first and last label.
 */
bool table_parse_line(const Layout *layout, GTimeZone *local, LogPiece *piece, Text line, LogRow *row,
                      double *values, size_t *count);
