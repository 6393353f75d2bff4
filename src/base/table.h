/* Columns that grow together.
 *
 * A table is a struct that begins with a Table and goes on with one typed pointer for each column.
 * Its Schema names those pointers, so that growing, regrouping, saving and checking are written once.
 * Pointers move when the table grows. New rows are zero. */
#pragma once

#include "base/bulk.h"

#include <stddef.h>
#include <stdint.h>

/* An id that refers to no row. */
#define NONE UINT32_MAX

#define TABLE_MAX_COLUMNS 10
#define TABLE_MAX_ROWS (UINT32_MAX - 0xffff)

/* The low four bits are the size. These numbers are part of the .weft format. */
typedef enum {
    TYPE_U8 = 0x01,
    TYPE_U16 = 0x02,
    TYPE_U32 = 0x04,
    TYPE_U64 = 0x08,
    TYPE_I16 = 0x12,
    TYPE_I32 = 0x14,
    TYPE_I64 = 0x18,
    TYPE_F64 = 0x28,
} ValueType;

typedef struct Schema Schema;

typedef struct {
    const char *name;
    ValueType type;
    size_t offset;        /* of the pointer, in the table's struct */
    const Schema *target; /* the table that the values are rows of, if they are ids */
    bool may_be_none;
    uint32_t since; /* the first version of the .weft format to have it, if later than 1 */
} Column;

struct Schema {
    const char *name;
    Column columns[TABLE_MAX_COLUMNS + 1]; /* up to one without a name */
};

// clang-format off
#define COLUMN_TYPE(Struct, member)                                                            \
    _Generic(((Struct *)0)->member, char *: TYPE_U8, uint8_t *: TYPE_U8, uint16_t *: TYPE_U16, \
             uint32_t *: TYPE_U32, uint64_t *: TYPE_U64, int16_t *: TYPE_I16,                  \
             int32_t *: TYPE_I32, int64_t *: TYPE_I64, double *: TYPE_F64)
#define ID_COLUMN(Struct, member, target, may_be_none) \
    {#member, COLUMN_TYPE(Struct, member), offsetof(Struct, member), target, may_be_none}
#define ADDED_COLUMN(version, Struct, member, target) \
    {#member, COLUMN_TYPE(Struct, member), offsetof(Struct, member), target, false, version}
#define COLUMN(Struct, member) ID_COLUMN(Struct, member, NULL, false)
// clang-format on

typedef struct {
    const Schema *schema;
    uint32_t count, capacity;
    Bulk storage[TABLE_MAX_COLUMNS]; /* empty if the columns are borrowed from a mapped file */
} Table;

static inline size_t column_width(const Column *column)
{
    return column->type & 15;
}

void *table_column(const Table *table, const Column *column);
void table_borrow_column(Table *table, const Column *column, void *data);

bool table_reserve(Table *table, uint64_t rows, GError **error);

/* Grows the table to `rows` rows. */
bool table_resize(Table *table, uint64_t rows, GError **error);

/* For a new table whose size is known: its last huge page is then not taken whole. */
bool table_allocate(Table *table, uint64_t rows, GError **error);

/* Gives back the room beyond its rows. The table must not grow again. */
void table_trim(Table *table);

void table_free(Table *table);

/* The rows first..end-1. */
typedef struct {
    uint32_t first, end;
} Rows;

/* Defines `name`, which gives the first of `rows` whose value is not below `value`, or rows.end.
 * It does not branch on the data. */
#define DEFINE_LOWER_BOUND(name, Value)                                                                      \
    static inline uint32_t name(const Value *column, Rows rows, Value value)                                 \
    {                                                                                                        \
        uint32_t at = rows.first, count = rows.end - rows.first;                                             \
        for (; count > 1; count -= count / 2)                                                                \
            at += column[at + count / 2 - 1] < value ? count / 2 : 0;                                        \
        return at + (count && column[at] < value);                                                           \
    }

DEFINE_LOWER_BOUND(lower_bound_i64, int64_t)
DEFINE_LOWER_BOUND(lower_bound_u64, uint64_t)
DEFINE_LOWER_BOUND(lower_bound_u32, uint32_t)

/* As lower_bound_i64, for an answer that is likely near rows.first. */
static inline uint32_t lower_bound_near(const int64_t *column, Rows rows, int64_t value)
{
    uint64_t reach = 4;
    for (; reach < rows.end - rows.first && column[rows.first + reach - 1] < value; reach *= 4)
        rows.first += (uint32_t)reach;
    return lower_bound_i64(column, (Rows){rows.first, (uint32_t)MIN(rows.first + reach, rows.end)}, value);
}
