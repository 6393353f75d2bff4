/* What every analysis returns: a table of named, typed columns. Front ends present any such table, so a new
 * report needs no code in them. */
#pragma once

#include "base/bulk.h"
#include "base/text.h"

typedef enum {
    UNIT_TEXT,
    UNIT_ID,    /* an integer that names something */
    UNIT_COUNT, /* an integer that measures something */
    UNIT_DURATION,
    UNIT_TIME, /* on the trace's clock */
    UNIT_PERCENT,
    UNIT_REAL,
    UNIT_ANY, /* from a query: cells of any type, shown as they are */
} Unit;

/* The name of a duration or time ends in _ns, and that of a percentage in _percent. */
typedef struct {
    const char *name;
    Unit unit;
    bool is_for_programs; /* left out of tables for people */
} ResultColumn;

/* A list of columns ends with one that has no name. */
unsigned columns_count(const ResultColumn *columns);

/* In any letter case; -1 if there is none. */
int columns_find(const ResultColumn *columns, const char *name);

/* To be freed with g_free. */
ResultColumn *columns_copy(const ResultColumn *columns);

typedef struct {
    enum { CELL_EMPTY, CELL_INTEGER, CELL_REAL, CELL_TEXT } type;
    uint32_t length; /* of text, which is also NUL-terminated */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
} Cell;

#define EMPTY_CELL ((Cell){.type = CELL_EMPTY})

static inline Cell integer_cell(int64_t value)
{
    return (Cell){.type = CELL_INTEGER, .integer = value};
}

static inline Cell integer_cell_if(bool is_known, int64_t value)
{
    return is_known ? integer_cell(value) : EMPTY_CELL;
}

/* Empty for a NaN. */
static inline Cell real_cell(double value)
{
    return __builtin_isnan(value) ? EMPTY_CELL : (Cell){.type = CELL_REAL, .real = value};
}

/* Empty if `whole` is 0. */
static inline Cell share_cell(int64_t part, int64_t whole, double scale)
{
    return whole ? real_cell(scale * (double)part / (double)whole) : EMPTY_CELL;
}

/* Borrows the string, which must outlive the result. Empty for NULL. */
static inline Cell text_cell(const char *text)
{
    return text ? (Cell){.type = CELL_TEXT, .length = (uint32_t)strlen(text), .text = text} : EMPTY_CELL;
}

/* NaN unless it is a number. */
static inline double cell_number(const Cell *cell)
{
    return cell->type == CELL_REAL      ? cell->real
           : cell->type == CELL_INTEGER ? (double)cell->integer
                                        : __builtin_nan("");
}

static inline Text cell_text(const Cell *cell)
{
    return text_sized(cell->text, cell->length);
}

typedef struct {
    const ResultColumn *columns;
    unsigned column_count;
    size_t row_count, row_capacity;
    Cell *cells;
    Bulk storage;
    GStringChunk *strings;
    const char *note; /* why it is empty or partial, for people; or NULL */
} Result;

/* `columns` must outlive the result. */
Result *result_new(const ResultColumn *columns);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

void result_clear(Result *result);

/* A row of empty cells, which lasts until the next is added. */
Cell *result_add_row(Result *result);

void result_add_cells(Result *result, const Cell *cells, size_t count);
#define result_add(result, ...)                                                                              \
    do {                                                                                                     \
        const Cell cells_[] = {__VA_ARGS__};                                                                 \
        result_add_cells(result, cells_, G_N_ELEMENTS(cells_));                                              \
    } while (0)

static inline Cell *result_row(const Result *result, size_t row)
{
    return result->cells + row * result->column_count;
}

/* Cells whose text the result owns. */
Cell result_copy_text(Result *result, Text text);
Cell result_printf(Result *result, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The column must exist. */
unsigned result_column(const Result *result, const char *name);

/* SQL's order: empty, then numbers, then text by its bytes. */
int cell_compare(const Cell *first, const Cell *second);

/* Adds a row whose text the result then owns. */
void result_add_copy(Result *result, const Cell *cells);

/* Moves the rows of `part` to the end. Their text is borrowed as it was, so `part` must own none. */
void result_take_rows(Result *result, Result *part);

/* Largest first, by a column of numbers; empty cells last. Equal rows keep their order. */
void result_sort(Result *result, const char *column);
