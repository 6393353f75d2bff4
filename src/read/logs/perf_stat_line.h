/* One line of `perf stat -I`: plain, with -x, or with -j. */
#pragma once

#include "read/logs/log.h"

typedef enum { STAT_PLAIN, STAT_SEPARATED, STAT_JSON } StatStyle;

typedef struct {
    StatStyle style;
    Dialect dialect;
    Marks marks; /* of the values */
} StatForm;

/* A row's values. NaN where the line has none. Its `kind` is 1 if its place is a CPU's number alone. */
enum { STAT_VALUE, STAT_PERCENT, STAT_RUN_TIME, STAT_VALUES };

/* False if the text is no such log. `*first_offset` is that of its first reading, as LogPlan has it. */
bool stat_form_find(Text head, StatForm *form, uint64_t *first_offset);

bool stat_parse_line(const StatForm *form, LogPiece *piece, Text line, LogRow *row, double *values);
