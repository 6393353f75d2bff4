#include "symbols/kernel_index.h"

#include "base/lock.h"
#include "base/table.h"
#include "symbols/lists.h"

#define STRETCH_BYTES 8192

typedef struct {
    Text text;
    SymbolTable *table; /* once it is needed */
} Stretch;

/* The kernel lists its own symbols in order of address, and then those of modules in any order. Stretches
 * cover the first kind. Each ends with the first line of the next. */
struct KernelIndex {
    Bulk holder;
    GMutex lock;
    Stretch whole, *stretches;
    uint64_t *starts; /* the address in the first line of each, and in the last line of the last */
    uint32_t start_count;
};

KernelIndex *kernel_index_new(Text text, Bulk *holder)
{
    size_t most = text_length(text) / STRETCH_BYTES + 1;
    KernelIndex *index = g_new(KernelIndex, 1);
    *index = (KernelIndex){*holder, .whole = {text}, g_new0(Stretch, most), g_new(uint64_t, most)};
    *holder = (Bulk){};
    g_mutex_init(&index->lock);
    for (uint32_t count = 0; text_length(text) > STRETCH_BYTES; index->start_count = ++count) {
        Text line = text_take_until(&text, '\n');
        index->stretches[count].text.start = line.start;
        if (!text_take_hex(&line, &index->starts[count]) || text_find_char(line, '[') ||
            (count && index->starts[count] < index->starts[count - 1]))
            break;
        if (count)
            index->stretches[count - 1].text.end = line.end;
        text.start += MIN(STRETCH_BYTES, text_length(text));
        text_take_until(&text, '\n');
    }
    return index;
}

void kernel_index_free(KernelIndex *index)
{
    for (uint32_t i = 0; i < index->start_count; i++)
        symbol_table_free(index->stretches[i].table);
    symbol_table_free(index->whole.table);
    g_mutex_clear(&index->lock);
    bulk_free(&index->holder);
    g_free(index->stretches);
    g_free(index->starts);
    g_free(index);
}

static const Symbol *find_in(KernelIndex *index, Stretch *stretch, uint64_t address)
{
    if (!g_atomic_pointer_get(&stretch->table)) {
        HOLD_LOCK(&index->lock);
        if (!stretch->table)
            g_atomic_pointer_set(&stretch->table, kallsyms_parse(stretch->text, NULL));
    }
    return symbol_table_find(stretch->table, address);
}

const Symbol *kernel_index_find(KernelIndex *index, uint64_t address)
{
    uint32_t next = lower_bound_u64(index->starts, (Rows){0, index->start_count}, address + 1);
    const Symbol *symbol =
        next && next < index->start_count ? find_in(index, &index->stretches[next - 1], address) : NULL;
    return symbol || !address ? symbol : find_in(index, &index->whole, address);
}
