#include "base/table.h"

#include <string.h>

void *table_column(const Table *table, const Column *column)
{
    void *data;
    memcpy(&data, (const char *)table + column->offset, sizeof data);
    return data;
}

void table_borrow_column(Table *table, const Column *column, void *data)
{
    memcpy((char *)table + column->offset, &data, sizeof data);
}

bool table_reserve(Table *table, uint64_t rows, GError **error)
{
    if (rows <= table->capacity)
        return true;
    if (rows > TABLE_MAX_ROWS)
        return fail(error, "too large: more than %u rows of %s", TABLE_MAX_ROWS, table->schema->name);
    size_t capacity = TABLE_MAX_ROWS;
    Bulk *storage = table->storage;
    for (const Column *column = table->schema->columns; column->name; column++, storage++) {
        if (!bulk_reserve(storage, rows * column_width(column), error))
            return false;
        table_borrow_column(table, column, storage->data);
        capacity = MIN(capacity, storage->size / column_width(column));
    }
    table->capacity = (uint32_t)capacity;
    return true;
}

bool table_resize(Table *table, uint64_t rows, GError **error)
{
    if (!table_reserve(table, rows, error))
        return false;
    table->count = (uint32_t)rows;
    return true;
}

void table_trim(Table *table)
{
    Bulk *storage = table->storage;
    for (const Column *column = table->schema->columns; column->name; column++, storage++)
        bulk_trim(storage, table->count * column_width(column));
    table->capacity = table->count;
}

bool table_allocate(Table *table, uint64_t rows, GError **error)
{
    if (!table_resize(table, rows, error))
        return false;
    table_trim(table);
    return true;
}

void table_free(Table *table)
{
    for (unsigned i = 0; i < TABLE_MAX_COLUMNS; i++)
        bulk_free(&table->storage[i]);
    table->count = table->capacity = 0;
}
