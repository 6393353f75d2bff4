#include "analysis/result.h"

#include "base/sort.h"

unsigned columns_count(const ResultColumn *columns)
{
    unsigned count = 0;
    while (columns[count].name)
        count++;
    return count;
}

int columns_find(const ResultColumn *columns, const char *name)
{
    for (int column = 0; columns[column].name; column++)
        if (g_ascii_strcasecmp(columns[column].name, name) == 0)
            return column;
    return -1;
}

ResultColumn *columns_copy(const ResultColumn *columns)
{
    size_t count = 0, size = 0;
    for (; columns[count].name; count++)
        size += strlen(columns[count].name) + 1;
    ResultColumn *copy = g_malloc0((count + 1) * sizeof *copy + size);
    char *names = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        copy[i] = columns[i];
        copy[i].name = names;
        names = g_stpcpy(names, columns[i].name) + 1;
    }
    return copy;
}

Result *result_new(const ResultColumn *columns)
{
    Result *result = g_new0(Result, 1);
    result->columns = columns;
    result->column_count = columns_count(columns);
    result->strings = g_string_chunk_new((gsize)64 << 10);
    return result;
}

void result_free(Result *result)
{
    if (!result)
        return;
    g_string_chunk_free(result->strings);
    bulk_free(&result->storage);
    g_free(result);
}

void result_clear(Result *result)
{
    result->row_count = 0;
    g_string_chunk_clear(result->strings);
}

static size_t row_size(const Result *result)
{
    return MAX(result->column_count, 1) * sizeof(Cell);
}

static void reserve(Bulk *bulk, size_t size)
{
    if (!bulk_reserve(bulk, size, NULL))
        g_error("cannot allocate memory");
}

static inline Cell *add_row(Result *result)
{
    if (G_UNLIKELY(result->row_count == result->row_capacity)) {
        reserve(&result->storage, MAX(result->row_count + 1, 16) * row_size(result));
        result->cells = result->storage.data;
        result->row_capacity = result->storage.size / row_size(result);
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
    return (unsigned)columns_find(result->columns, name);
}

int cell_compare(const Cell *first, const Cell *second)
{
    static const int classes[] = {[CELL_EMPTY] = 0, [CELL_INTEGER] = 1, [CELL_REAL] = 1, [CELL_TEXT] = 2};
    if (first->type == CELL_INTEGER && second->type == CELL_INTEGER)
        return (first->integer > second->integer) - (first->integer < second->integer);
    if (classes[first->type] != classes[second->type] || first->type == CELL_EMPTY)
        return classes[first->type] - classes[second->type];
    if (first->type == CELL_TEXT) {
        int order = memcmp(first->text, second->text, MIN(first->length, second->length));
        return order ? order : (first->length > second->length) - (first->length < second->length);
    }
    long double a = first->type == CELL_REAL ? first->real : (long double)first->integer;
    long double b = second->type == CELL_REAL ? second->real : (long double)second->integer;
    return (a > b) - (a < b);
}

void result_add_copy(Result *result, const Cell *cells)
{
    Cell *row = add_row(result);
    for (unsigned column = 0; column < result->column_count; column++)
        row[column] = cells[column].type == CELL_TEXT ? result_copy_text(result, cell_text(&cells[column]))
                                                      : cells[column];
}

/* Ascends as the number descends. */
static uint64_t descending_key(const Cell *cell)
{
    double number = cell_number(cell) + 0.0;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return cell->type == CELL_EMPTY ? UINT64_MAX : bits >> 63 ? bits : bits ^ INT64_MAX;
}

void result_take_rows(Result *result, Result *part)
{
    if (result->row_count) {
        for (size_t row = 0; row < part->row_count; row++)
            result_add_cells(result, result_row(part, row), part->column_count);
    } else {
        bulk_free(&result->storage);
        result->storage = part->storage;
        result->cells = part->cells;
        result->row_count = part->row_count;
        result->row_capacity = part->row_capacity;
        part->storage = (Bulk){};
    }
    part->row_count = part->row_capacity = 0;
}

/* Fills each row from the one that `from` names, along a cycle of that permutation. */
static void rotate_rows(Result *result, uint32_t *from, uint32_t start, Cell *held)
{
    enum { AHEAD = 8 };
    size_t size = row_size(result);
    uint32_t row = start, ahead = from[start];
    memcpy(held, result_row(result, start), size);
    for (int lead = 0; from[row] != start;) {
        for (; lead < AHEAD && ahead != start; lead++, ahead = from[ahead])
            for (size_t line = 0; line < size; line += 64)
                __builtin_prefetch((const char *)result_row(result, ahead) + line, 1);
        uint32_t next = from[row];
        memcpy(result_row(result, row), result_row(result, next), size);
        from[row] = row;
        row = next;
        lead--;
    }
    memcpy(result_row(result, row), held, size);
    from[row] = row;
}

/* Rows are wide, so their keys are sorted, and each row then moves once. */
void result_sort(Result *result, const char *column)
{
    size_t count = result->row_count;
    unsigned index = result_column(result, column);
    g_auto(Bulk) order = {}, scratch = {};
    g_autofree Cell *held = g_malloc(row_size(result));
    reserve(&order, count * sizeof(Keyed));
    for (size_t row = 0; row < count; row++)
        ((Keyed *)order.data)[row] = (Keyed){descending_key(&result_row(result, row)[index]), row};
    if (!sort_keyed(&order, count, &scratch, NULL))
        g_error("cannot allocate memory");
    reserve(&scratch, count * sizeof(uint32_t));
    uint32_t *from = scratch.data;
    for (size_t row = 0; row < count; row++)
        from[row] = (uint32_t)((const Keyed *)order.data)[row].value;
    for (uint32_t start = 0; start < count; start++)
        if (from[start] != start)
            rotate_rows(result, from, start, held);
}
