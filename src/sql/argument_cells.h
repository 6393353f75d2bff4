/* An argument as a row of the table `args`. */
#pragma once

#include "analysis/result.h"
#include "model/event_reader.h"

/* Those after the two ids. */
typedef enum {
    ARGUMENT_FLAT_KEY,
    ARGUMENT_KEY,
    ARGUMENT_INTEGER,
    ARGUMENT_STRING,
    ARGUMENT_REAL,
    ARGUMENT_TYPE,
    ARGUMENT_DISPLAY,
    ARGUMENT_COLUMNS
} ArgumentColumn;

#define ARGUMENT_SCHEMA                                                                                      \
    "flat_key TEXT, key TEXT, int_value INTEGER, string_value TEXT, real_value REAL, value_type TEXT, "      \
    "display_value TEXT"

/* The text of these cells does not end in a NUL. It may lie in `digits` or `scratch`. */
Cell argument_value(const Field *field);
Cell argument_cell(const Field *field, ArgumentColumn column, char digits[FIELD_DIGITS], GString *scratch);

/* Each set has a range of ids: a short one for an event, and a long one for a slice. */
uint64_t first_argument_id(const Trace *trace, uint64_t set);
uint64_t set_of_argument_id(const Trace *trace, uint64_t id);

/* first_argument_id as an expression of the column `set`. To be freed. */
char *first_argument_id_sql(const Trace *trace, const char *set);
