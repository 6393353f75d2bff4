#include "symbols/table.h"

#include "base/sort.h"

#include <libiberty/demangle.h>

/* How far the last symbol reaches if it has no size. It often marks the end of something. */
#define LAST_SYMBOL_REACH 0x10000
/* How many labels inside a function are looked past. */
#define MAX_ENCLOSED 8

struct SymbolTable {
    GStringChunk *text;
    Bulk whole_text, storage;
    Symbol *symbols;
    size_t count;
    bool is_out_of_order, is_incomplete;
};

SymbolTable *symbol_table_new(void)
{
    return g_memdup2(&(SymbolTable){g_string_chunk_new(4096)}, sizeof(SymbolTable));
}

void symbol_table_free(SymbolTable *table)
{
    if (!table)
        return;
    bulk_free(&table->storage);
    bulk_free(&table->whole_text);
    g_string_chunk_free(table->text);
    g_free(table);
}

char *symbol_table_keep(SymbolTable *table, Text text)
{
    return g_string_chunk_insert_len(table->text, text.start, (gssize)text_length(text));
}

void symbol_table_take_text(SymbolTable *table, Bulk *text)
{
    table->whole_text = *text;
    *text = (Bulk){};
}

void symbol_table_expect(SymbolTable *table, size_t count)
{
    bulk_reserve(&table->storage, count * sizeof(Symbol), NULL);
}

void symbol_table_add(SymbolTable *table, Symbol symbol)
{
    size_t size = (table->count + 1) * sizeof symbol;
    if (size > table->storage.size && (table->is_incomplete |= !bulk_reserve(&table->storage, size, NULL)))
        return;
    table->symbols = table->storage.data;
    table->is_out_of_order |= table->count && symbol.address < table->symbols[table->count - 1].address;
    table->symbols[table->count++] = symbol;
}

/* A kernel's table is in order but for its modules, so what is in its place already is left there. */
static bool sort_symbols(SymbolTable *table)
{
    Symbol *symbols = table->symbols;
    size_t first = 1;
    uint64_t lowest = UINT64_MAX;
    while (symbols[first - 1].address <= symbols[first].address)
        first++;
    for (size_t i = first; i < table->count; i++)
        lowest = MIN(lowest, symbols[i].address);
    while (first && symbols[first - 1].address > lowest)
        first--;
    size_t count = table->count - first;
    g_auto(Bulk) order = {}, scratch = {};
    if (!bulk_reserve(&order, count * sizeof(Keyed), NULL))
        return false;
    for (size_t i = 0; i < count; i++)
        ((Keyed *)order.data)[i] = (Keyed){symbols[first + i].address, i};
    if (!sort_keyed(&order, count, &scratch, NULL) || !bulk_reserve(&scratch, count * sizeof(Symbol), NULL))
        return false;
    const Symbol *unsorted = memcpy(scratch.data, symbols + first, count * sizeof(Symbol));
    for (size_t i = 0; i < count; i++)
        symbols[first + i] = unsorted[((const Keyed *)order.data)[i].value];
    return true;
}

void symbol_table_finish(SymbolTable *table)
{
    if (table->is_incomplete || (table->is_out_of_order && !sort_symbols(table)))
        table->count = 0;
    table->is_out_of_order = false;
}

size_t symbol_table_count(const SymbolTable *table)
{
    return table->count;
}

/* Of two names for one address, the one that perf shows. Without sizes, that is the later. */
static bool is_better(const Symbol *earlier, const Symbol *later)
{
    if (!earlier->size || !later->size)
        return earlier->size;
    if (earlier->binding != later->binding)
        return earlier->binding > later->binding;
    size_t own = strspn(earlier->name, "_"), other = strspn(later->name, "_");
    return own != other ? own < other : strlen(earlier->name) >= strlen(later->name);
}

const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    const Symbol *first = table->symbols, *nearest = first;
    size_t count = table->count;
    if (!count || address < first->address)
        return NULL;
    for (; count > 1; count -= count / 2)
        nearest += nearest[count / 2].address <= address ? count / 2 : 0;
    bool is_last = nearest == first + table->count - 1;
    for (unsigned tries = 0; tries < MAX_ENCLOSED; tries++, nearest--) {
        const Symbol *best = nearest;
        for (; nearest > first && nearest[-1].address == best->address; nearest--)
            best = is_better(nearest - 1, best) ? nearest - 1 : best;
        uint64_t offset = address - best->address;
        if (best->size ? offset < best->size : !tries && (!is_last || offset <= LAST_SYMBOL_REACH))
            return best;
        if (nearest == first)
            break;
    }
    return NULL;
}

const Symbol *symbol_table_named(const SymbolTable *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->symbols[i].name, name) == 0)
            return &table->symbols[i];
    return NULL;
}

char *demangle(const char *name)
{
    return *name == '_' ? cplus_demangle(name, DMGL_AUTO) : NULL;
}
