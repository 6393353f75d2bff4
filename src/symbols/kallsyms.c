#include "symbols/kallsyms.h"

struct Kallsyms {
    char *text;
    GArray *symbols; /* by address */
};

static gint compare_addresses(gconstpointer a, gconstpointer b)
{
    const KernelSymbol *first = a, *second = b;
    return (first->address > second->address) - (first->address < second->address);
}

/* "address type name", then for a module a tab and "[module]". The line is cut into strings in place. */
static bool parse_line(Text line, KernelSymbol *symbol)
{
    if (!text_take_hex(&line, &symbol->address) || text_length(line) < 4)
        return false;
    char type = line.start[1];
    line.start += 3;
    Text name = text_take_until(&line, '\t');
    /* Without privilege every address reads as 0. Absolute symbols are not addresses, and Arm's "$x" and
     * the like mark kinds of code. */
    if (!symbol->address || type == 'a' || type == 'A' || *name.start == '$')
        return false;
    *(char *)name.end = '\0';
    symbol->name = name.start;
    symbol->module = NULL;
    if (text_take(&line, TEXT("[")) && text_drop_suffix(&line, TEXT("]"))) {
        *(char *)line.end = '\0';
        symbol->module = line.start;
    }
    return true;
}

Kallsyms *kallsyms_parse(Text text)
{
    Kallsyms *table = g_new(Kallsyms, 1);
    size_t length = text_length(text);
    table->text = g_malloc(length + 1);
    table->symbols = g_array_sized_new(false, false, sizeof(KernelSymbol), (guint)(length / 32));
    memcpy(table->text, text.start, length);
    bool is_sorted = true;
    KernelSymbol symbol = {0};
    for (Text rest = text_sized(table->text, length); !text_is_empty(rest);) {
        uint64_t previous = symbol.address;
        KernelSymbol parsed;
        if (!parse_line(text_take_until(&rest, '\n'), &parsed))
            continue;
        symbol = parsed;
        is_sorted &= symbol.address >= previous;
        g_array_append_val(table->symbols, symbol);
    }
    if (!is_sorted)
        g_array_sort(table->symbols, compare_addresses);
    return table;
}

void kallsyms_free(Kallsyms *table)
{
    if (!table)
        return;
    g_array_unref(table->symbols);
    g_free(table->text);
    g_free(table);
}

const KernelSymbol *kallsyms_find(const Kallsyms *table, uint64_t address)
{
    const KernelSymbol *symbol = (const KernelSymbol *)table->symbols->data;
    guint count = table->symbols->len;
    if (!count || address < symbol->address)
        return NULL;
    for (; count > 1; count -= count / 2)
        symbol += symbol[count / 2].address <= address ? count / 2 : 0;
    /* The last symbol marks the end of something. */
    bool is_last = symbol == &g_array_index(table->symbols, KernelSymbol, table->symbols->len - 1);
    return is_last && address - symbol->address > 0x10000 ? NULL : symbol;
}
