/* Results as a table for people, as CSV, or as JSON. A long listing is written a page at a time: the start,
 * any number of pages, which any threads may write at once, and the end. */
#pragma once

#include "analysis/result.h"

typedef enum { OUTPUT_TABLE, OUTPUT_CSV, OUTPUT_JSON } OutputFormat;

typedef struct RowWriter RowWriter;

/* A table's columns are as wide as in the first `rows` rows of `sample`; one that is empty in all of them is
 * left out. */
RowWriter *row_writer_new(OutputFormat format, const Result *sample, size_t rows);
void row_writer_free(RowWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowWriter, row_writer_free)

void write_start(const RowWriter *writer, GString *out);
void write_row(const RowWriter *writer, const Cell *cells, GString *out);
void write_end(const RowWriter *writer, GString *out);

/* Every row is written as if another came before it; this many bytes must be dropped from the very first. */
size_t row_separator_size(const RowWriter *writer);

/* The first `limit` rows, all at once. */
void write_result(OutputFormat format, const Result *result, size_t limit, GString *out);

/* One row, as lines of name and value. */
void write_record(const Result *result, size_t row, GString *out);

/* The members of a JSON object, without its braces. */
void write_json_members(const Result *result, size_t row, GString *out);

void append_json_cell(GString *out, const Cell *cell);
