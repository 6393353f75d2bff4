#include "analysis/result.h"

Result *result_new(const ResultColumn *columns)
{
    Result *result = g_new0(Result, 1);
    result->columns = columns;
    while (columns[result->column_count].name)
        result->column_count++;
    result->strings = g_string_chunk_new((gsize)64 << 10);
    return result;
}

void result_free(Result *result)
{
    if (!result)
        return;
    g_string_chunk_free(result->strings);
    g_free(result->cells);
    g_free(result);
}

void result_clear(Result *result)
{
    result->row_count = 0;
    g_string_chunk_clear(result->strings);
}

static Cell *add_row(Result *result)
{
    if (result->row_count == result->row_capacity) {
        result->row_capacity = MAX(16, 2 * result->row_capacity);
        result->cells = g_renew(Cell, result->cells, result->row_capacity * result->column_count);
    }
    return result_row(result, result->row_count++);
}

Cell *result_add_row(Result *result)
{
    return memset(add_row(result), 0, result->column_count * sizeof(Cell));
}

void result_add_cells(Result *result, const Cell *cells, size_t count)
{
    g_assert(count == result->column_count);
    memcpy(add_row(result), cells, count * sizeof(Cell));
}

Cell result_copy_text(Result *result, Text text)
{
    size_t length = text_length(text);
    return (Cell){.type = CELL_TEXT,
                  .length = (uint32_t)length,
                  .text =
                      g_string_chunk_insert_len(result->strings, length ? text.start : "", (gssize)length)};
}

Cell result_printf(Result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return result_copy_text(result, text_of(text));
}

unsigned result_column(const Result *result, const char *name)
{
    unsigned column = 0;
    while (strcmp(result->columns[column].name, name) != 0)
        column++;
    return column;
}

static gint compare_rows(gconstpointer a, gconstpointer b, gpointer column)
{
    const Cell *first = (const Cell *)a + GPOINTER_TO_UINT(column),
               *second = (const Cell *)b + GPOINTER_TO_UINT(column);
    if (first->type != second->type)
        return first->type == CELL_EMPTY ? 1 : -1;
    return (first->integer < second->integer) - (first->integer > second->integer);
}

void result_sort(Result *result, const char *column)
{
    g_qsort_with_data(result->cells, (gint)result->row_count, result->column_count * sizeof(Cell),
                      compare_rows, GUINT_TO_POINTER(result_column(result, column)));
}
