#include "symbols/table.h"

#include "base/sort.h"

#include <libiberty/demangle.h>

/* How far the last symbol reaches if it has no size. It often marks the end of something. */
#define LAST_SYMBOL_REACH 0x10000
/* How many labels inside a function are looked past. */
#define MAX_ENCLOSED 8

struct SymbolTable {
    GStringChunk *text;
    GArray *symbols;
    bool is_out_of_order;
};

SymbolTable *symbol_table_new(void)
{
    return g_memdup2(&(SymbolTable){g_string_chunk_new(4096), g_array_new(false, false, sizeof(Symbol))},
                     sizeof(SymbolTable));
}

void symbol_table_free(SymbolTable *table)
{
    if (!table)
        return;
    g_array_unref(table->symbols);
    g_string_chunk_free(table->text);
    g_free(table);
}

char *symbol_table_keep(SymbolTable *table, Text text)
{
    return g_string_chunk_insert_len(table->text, text.start, (gssize)text_length(text));
}

void symbol_table_add(SymbolTable *table, Symbol symbol)
{
    GArray *symbols = table->symbols;
    table->is_out_of_order |=
        symbols->len && symbol.address < g_array_index(symbols, Symbol, symbols->len - 1).address;
    g_array_append_val(symbols, symbol);
}

/* A kernel's table is in order but for its modules, which sort_keyed makes use of. */
void symbol_table_finish(SymbolTable *table)
{
    g_auto(Bulk) order = {0};
    g_auto(Bulk) scratch = {0};
    guint count = table->symbols->len;
    if (!table->is_out_of_order)
        return;
    g_autoptr(GArray) unsorted = table->symbols;
    table->symbols = g_array_sized_new(false, false, sizeof(Symbol), count);
    if (!bulk_reserve(&order, count * sizeof(Keyed), NULL))
        return;
    for (guint i = 0; i < count; i++)
        ((Keyed *)order.data)[i] = (Keyed){g_array_index(unsorted, Symbol, i).address, i};
    if (!sort_keyed(&order, count, &scratch, NULL))
        return;
    Symbol *sorted = (Symbol *)g_array_set_size(table->symbols, count)->data;
    for (guint i = 0; i < count; i++)
        sorted[i] = g_array_index(unsorted, Symbol, ((const Keyed *)order.data)[i].value);
}

size_t symbol_table_count(const SymbolTable *table)
{
    return table->symbols->len;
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
    const Symbol *first = (const Symbol *)table->symbols->data, *nearest = first;
    guint count = table->symbols->len;
    if (!count || address < first->address)
        return NULL;
    for (; count > 1; count -= count / 2)
        nearest += nearest[count / 2].address <= address ? count / 2 : 0;
    bool is_last = nearest == first + table->symbols->len - 1;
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
    for (guint i = 0; i < table->symbols->len; i++)
        if (strcmp(g_array_index(table->symbols, Symbol, i).name, name) == 0)
            return &g_array_index(table->symbols, Symbol, i);
    return NULL;
}

char *demangle(const char *name)
{
    return *name == '_' ? cplus_demangle(name, DMGL_AUTO) : NULL;
}
