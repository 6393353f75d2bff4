#include "symbols/lists.h"

/* "address type name", then for a module a tab and "[module]". The line is cut into strings in place. */
static bool parse_kernel_line(Text line, Symbol *symbol)
{
    if (!text_take_hex(&line, &symbol->address) || text_length(line) < 4 || !is_blank(line.start[2]))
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
    if (text_take(&line, TEXT("[")) && text_drop_suffix(&line, TEXT("]"))) {
        *(char *)line.end = '\0';
        symbol->module = line.start;
    }
    return true;
}

static bool parse_map_line(Text line, Symbol *symbol)
{
    uint64_t size;
    if (!text_take_hex(&line, &symbol->address) || !text_take(&line, TEXT(" ")) ||
        !text_take_hex(&line, &size) || !text_take(&line, TEXT(" ")) || !size)
        return false;
    *(char *)line.end = '\0';
    symbol->size = (uint32_t)MIN(size, UINT32_MAX);
    symbol->name = line.start;
    return true;
}

static inline SymbolTable *parse_lines(Text text, Bulk *holder, bool (*parse_line)(Text line, Symbol *symbol))
{
    enum { USUAL_LINE = 36 };
    SymbolTable *table = symbol_table_new();
    symbol_table_expect(table, text_length(text) / USUAL_LINE);
    if (holder)
        symbol_table_take_text(table, holder);
    for (Text rest = holder ? text : text_sized(symbol_table_keep(table, text), text_length(text));
         !text_is_empty(rest);) {
        Symbol symbol = {};
        if (parse_line(text_trim(text_take_until(&rest, '\n')), &symbol))
            symbol_table_add(table, symbol);
    }
    symbol_table_finish(table);
    return table;
}

SymbolTable *kallsyms_parse(Text text, Bulk *holder)
{
    return parse_lines(text, holder, parse_kernel_line);
}

SymbolTable *perf_map_parse(Text text)
{
    return parse_lines(text, NULL, parse_map_line);
}
