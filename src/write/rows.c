#include "write/rows.h"

#include "write/escape.h"
#include "write/units.h"

#include <math.h>

#define GUTTER 2

/* Longer text is not cut; it pushes the rest of its row aside. */
#define MAX_COLUMN_WIDTH 60

typedef struct {
    size_t width; /* 0 if it is left out */
    bool is_right_aligned;
    GString *key; /* for JSON: all that goes before the value */
} Layout;

struct RowWriter {
    OutputFormat format;
    const ResultColumn *columns;
    unsigned count, last_shown;
    Layout *layouts;
};

void append_json_cell(GString *out, const Cell *cell)
{
    if (cell->type == CELL_INTEGER)
        append_integer(out, cell->integer);
    else if (cell->type == CELL_TEXT)
        append_json_string(out, cell_text(cell));
    else if (cell->type == CELL_REAL && isfinite(cell->real))
        append_real(out, cell->real);
    else
        append_text(out, TEXT("null"));
}

/* Gives its width. */
static size_t append_readable(GString *out, const Cell *cell, Unit unit, int indent)
{
    if (cell->type == CELL_TEXT)
        return append_for_terminal(out, cell_text(cell), indent);
    size_t start = out->len;
    if (cell->type == CELL_EMPTY)
        g_string_append(out, unit == UNIT_TEXT ? "" : unit == UNIT_ANY ? "NULL" : "-");
    else
        append_with_unit(out, cell, unit);
    return out->len - start - (unit == UNIT_DURATION && strstr(out->str + start, "µ"));
}

static size_t append_readable_heading(GString *out, const ResultColumn *column)
{
    g_autoptr(GString) heading = g_string_new(NULL);
    append_heading(heading, column);
    return append_for_terminal(out, text_of(heading->str), -1);
}

static void measure_column(RowWriter *writer, const Result *sample, size_t rows, unsigned column)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    const ResultColumn *description = &sample->columns[column];
    Layout *layout = &writer->layouts[column];
    size_t width = append_readable_heading(scratch, description);
    bool is_used = !rows || description->unit == UNIT_ANY;
    layout->is_right_aligned = description->unit != UNIT_TEXT;
    for (size_t row = 0; row < rows; row++) {
        const Cell *cell = &result_row(sample, row)[column];
        size_t cell_width = append_readable(g_string_truncate(scratch, 0), cell, description->unit, -1);
        width = MAX(width, MIN(cell_width, MAX_COLUMN_WIDTH));
        is_used |= cell->type != CELL_EMPTY;
        layout->is_right_aligned &= cell->type != CELL_TEXT;
    }
    if (is_used && !description->is_for_programs) {
        layout->width = MAX(width, 1);
        writer->last_shown = column;
    }
}

RowWriter *row_writer_new(OutputFormat format, const Result *sample, size_t rows)
{
    RowWriter *writer = g_new(RowWriter, 1);
    *writer =
        (RowWriter){format, sample->columns, sample->column_count, 0, g_new0(Layout, sample->column_count)};
    for (unsigned column = 0; column < writer->count; column++) {
        GString *key = writer->layouts[column].key = g_string_new(column ? "," : "");
        append_json_string(key, text_of(sample->columns[column].name));
        g_string_append_c(key, ':');
        if (format == OUTPUT_TABLE)
            measure_column(writer, sample, MIN(rows, sample->row_count), column);
    }
    return writer;
}

void row_writer_free(RowWriter *writer)
{
    for (unsigned column = 0; column < writer->count; column++)
        g_string_free(writer->layouts[column].key, true);
    g_free(writer->layouts);
    g_free(writer);
}

static void insert_spaces(GString *out, size_t at, size_t count)
{
    size_t moved = out->len - at;
    g_string_set_size(out, out->len + count);
    memmove(out->str + at + count, out->str + at, moved);
    memset(out->str + at, ' ', count);
}

/* With no cells, the headings. */
static void write_aligned(const RowWriter *writer, const Cell *cells, GString *out)
{
    size_t line_start = out->len, indent = 0;
    for (unsigned column = 0; column <= writer->last_shown; column++) {
        const Layout *layout = &writer->layouts[column];
        bool is_last = column == writer->last_shown;
        if (!layout->width)
            continue;
        size_t start = out->len;
        size_t width = cells ? append_readable(out, &cells[column], writer->columns[column].unit,
                                               is_last ? (int)indent + GUTTER : -1)
                             : append_readable_heading(out, &writer->columns[column]);
        size_t padding = layout->width - MIN(width, layout->width);
        if (layout->is_right_aligned)
            insert_spaces(out, start, padding);
        if (!is_last)
            insert_spaces(out, out->len, (layout->is_right_aligned ? 0 : padding) + GUTTER);
        indent += layout->width + GUTTER;
    }
    while (out->len > line_start && out->str[out->len - 1] == ' ')
        out->len--;
    g_string_append_c(out, '\n');
}

static void write_csv_row(const RowWriter *writer, const Cell *cells, GString *out)
{
    for (unsigned column = 0; column < writer->count; column++) {
        if (cells[column].type == CELL_TEXT)
            append_csv_field(out, cell_text(&cells[column]));
        else if (cells[column].type == CELL_REAL)
            append_real(out, cells[column].real);
        else if (cells[column].type == CELL_INTEGER)
            append_integer(out, cells[column].integer);
        g_string_append_c(out, column + 1 < writer->count ? ',' : '\n');
    }
}

static void write_members(const RowWriter *writer, const Cell *cells, GString *out)
{
    for (unsigned column = 0; column < writer->count; column++) {
        append_text(out, text_sized(writer->layouts[column].key->str, writer->layouts[column].key->len));
        append_json_cell(out, &cells[column]);
    }
}

void write_start(const RowWriter *writer, GString *out)
{
    if (writer->format == OUTPUT_TABLE) {
        write_aligned(writer, NULL, out);
    } else if (writer->format == OUTPUT_JSON) {
        g_string_append_c(out, '[');
    } else {
        g_autofree Cell *names = g_new(Cell, writer->count);
        for (unsigned column = 0; column < writer->count; column++)
            names[column] = text_cell(writer->columns[column].name);
        write_csv_row(writer, names, out);
    }
}

void write_row(const RowWriter *writer, const Cell *cells, GString *out)
{
    if (writer->format == OUTPUT_TABLE) {
        write_aligned(writer, cells, out);
    } else if (writer->format == OUTPUT_CSV) {
        write_csv_row(writer, cells, out);
    } else {
        append_text(out, TEXT(",\n{"));
        write_members(writer, cells, out);
        g_string_append_c(out, '}');
    }
}

void write_end(const RowWriter *writer, GString *out)
{
    if (writer->format == OUTPUT_JSON)
        g_string_append(out, "]\n");
}

size_t row_separator_size(const RowWriter *writer)
{
    return writer->format == OUTPUT_JSON ? strlen(",\n") : 0;
}

void write_result(OutputFormat format, const Result *result, size_t limit, GString *out)
{
    g_autoptr(RowWriter) writer = row_writer_new(format, result, limit);
    write_start(writer, out);
    for (size_t row = 0, start = out->len; row < MIN(limit, result->row_count); row++) {
        write_row(writer, result_row(result, row), out);
        if (!row)
            g_string_erase(out, (gssize)start, (gssize)row_separator_size(writer));
    }
    write_end(writer, out);
}

void write_record(const Result *result, size_t row, GString *out)
{
    const Cell *cells = result_row(result, row);
    size_t widest = 0;
    for (unsigned column = 0; column < result->column_count; column++)
        widest = MAX(widest, strlen(result->columns[column].name));
    for (unsigned column = 0; column < result->column_count; column++) {
        if (cells[column].type == CELL_EMPTY || result->columns[column].is_for_programs)
            continue;
        size_t width = append_readable_heading(out, &result->columns[column]);
        insert_spaces(out, out->len, widest + GUTTER - width);
        append_readable(out, &cells[column], result->columns[column].unit, -1);
        g_string_append_c(out, '\n');
    }
}

void write_json_members(const Result *result, size_t row, GString *out)
{
    g_autoptr(RowWriter) writer = row_writer_new(OUTPUT_JSON, result, 0);
    write_members(writer, result_row(result, row), out);
}
