/* The reports of OpenHarmony's xpower, kept as the tables that SmartPerf makes of them. A row has a time, a
 * duration and a cell for each column but the time's. */
#pragma once

#include "model/builder.h"

/* These numbers, and the order of each sheet's columns, are part of the .weft format. */
typedef enum {
    SHEET_GPU,
    SHEET_CPU,
    SHEET_WIFI,
    SHEET_DISPLAY,
    SHEET_STATISTIC,
    SHEET_TOP,
    SHEET_MEASURE,
    SHEET_MODEM,
    SHEET_HIGH_LOAD,
    SHEET_ABNORMAL,
    SHEET_COUNT
} Sheet;

enum { GPU_HERTZ, GPU_IDLE_MS, GPU_RUN_MS };

#define MAX_SHEET_CELLS 16

typedef struct {
    const char *name;
    unsigned time_place; /* how many of the columns come before the time */
    uint32_t strings;    /* a bit for each cell that is a string's id */
    const char *columns[MAX_SHEET_CELLS + 1];
} SheetInfo;

extern const SheetInfo sheet_info[SHEET_COUNT];

/* By the second cell of a measure, up to a NULL. */
extern const char *const measure_names[];

unsigned sheet_width(Sheet sheet);
void builder_sheet_row(Builder *builder, Sheet sheet, int64_t time, int64_t duration, const int64_t *cells);

static inline const int64_t *sheet_cells(const Trace *trace, uint32_t row)
{
    return trace->sheet_cells.value + trace->sheet_rows.first_cell[row];
}

bool sheets_are_sound(const Trace *trace);
