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

/* Takes over `storage`, and leaves what it had in its place. */
static void swap_storage(Result *result, Bulk *storage)
{
    Bulk old = result->storage;
    result->storage = *storage;
    result->cells = storage->data;
    result->row_capacity = storage->size / row_size(result);
    *storage = old;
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
        swap_storage(result, &part->storage);
        result->row_count = part->row_count;
    }
    part->row_count = part->row_capacity = 0;
}

/* Rows are wide, so their keys are sorted, and each row then moves once. */
void result_sort(Result *result, const char *column)
{
    enum { AHEAD = 8 };
    size_t count = result->row_count, size = row_size(result);
    unsigned index = result_column(result, column);
    g_auto(Bulk) order = {0}, scratch = {0}, sorted = {0};
    bool is_sorted = true;
    reserve(&order, count * sizeof(Keyed));
    Keyed *keys = order.data;
    for (size_t row = 0; row < count; row++) {
        keys[row] = (Keyed){descending_key(&result_row(result, row)[index]), row};
        is_sorted &= !row || keys[row - 1].key <= keys[row].key;
    }
    if (is_sorted)
        return;
    if (!sort_keyed(&order, count, &scratch, NULL))
        g_error("cannot allocate memory");
    reserve(&sorted, count * size);
    keys = order.data;
    for (size_t row = 0; row < count; row++) {
        const char *ahead = (const char *)result_row(result, keys[MIN(row + AHEAD, count - 1)].value);
        for (size_t line = 0; line < size; line += 64)
            __builtin_prefetch(ahead + line);
        memcpy((char *)sorted.data + row * size, result_row(result, keys[row].value), size);
    }
    swap_storage(result, &sorted);
}
