#include "read/perf/embedded.h"

#include "base/protobuf.h"
#include "symbols/table.h"

enum { SIMPLEPERF_FILES = 128, SIMPLEPERF_FILES_2 = 132, HIPERF_FILES = 192, HIPERF_STACKS = 197 };

/* simpleperf's kinds of file, and the fields of its FileFeature and Symbol messages. */
enum { KIND_KERNEL_MODULE = 1, KIND_ELF = 2, KIND_DEX = 3 };
enum { FILE_PATH = 1, FILE_KIND, FILE_FIRST_ADDRESS, FILE_SYMBOL, FILE_ELF = 6, FILE_KERNEL_MODULE };
enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE, SYMBOL_NAME };

/* A node of hiperf's stacks: an address's low bits, the caller's node, and whether the high bits are set. */
#define NODE_ADDRESS_BITS 40
#define NODE_INDEX_BITS 23
#define MAX_STORED_CHAIN 8192

void embedded_symbols_free(void *symbols)
{
    symbol_table_free(((EmbeddedSymbols *)symbols)->table);
    g_free(symbols);
}

static void add_symbol(SymbolTable *table, uint64_t address, uint64_t size, Text name)
{
    symbol_table_add(table,
                     (Symbol){address, (uint32_t)size, BINDING_GLOBAL, symbol_table_keep(table, name)});
}

static void add_file(PerfFile *file, Text path, EmbeddedSymbols symbols)
{
    symbol_table_finish(symbols.table);
    g_hash_table_insert(file->embedded, text_copy(path), g_memdup2(&symbols, sizeof symbols));
}

static void take_symbols(Cursor *data, Text (*take_name)(Cursor *data), SymbolTable *table)
{
    for (uint32_t count = cursor_u32(data); count && !data->overrun; count--) {
        uint64_t address = cursor_u64(data), size = cursor_u32(data);
        add_symbol(table, address, size, take_name(data));
    }
}

static void read_simpleperf_file(PerfFile *file, Cursor data)
{
    Text path = cursor_string(&data);
    uint32_t kind = cursor_u32(&data);
    EmbeddedSymbols symbols = {symbol_table_new(), cursor_u64(&data), UINT64_MAX};
    take_symbols(&data, cursor_string, symbols.table);
    if (kind == KIND_DEX)
        symbols.first_offset = symbols.first_address;
    else if ((kind == KIND_ELF || kind == KIND_KERNEL_MODULE) && !text_is_empty(data.rest))
        symbols.first_offset = cursor_u64(&data);
    add_file(file, path, symbols);
}

static void read_simpleperf_message(PerfFile *file, Text message)
{
    EmbeddedSymbols symbols = {symbol_table_new(), 0, 0};
    Text path = TEXT("");
    for (ProtoField field, inner; proto_take_field(&message, &field);) {
        ProtoField members[SYMBOL_NAME + 1] = {[SYMBOL_NAME].bytes = TEXT("")};
        while (field.number >= FILE_SYMBOL && proto_take_field(&field.bytes, &inner))
            members[inner.number <= SYMBOL_NAME ? inner.number : 0] = inner;
        if (field.number == FILE_PATH)
            path = field.bytes;
        else if (field.number == FILE_FIRST_ADDRESS)
            symbols.first_address = field.value;
        else if (field.number == FILE_SYMBOL)
            add_symbol(symbols.table, members[SYMBOL_ADDRESS].value, members[SYMBOL_SIZE].value,
                       members[SYMBOL_NAME].bytes);
        else if (field.number == FILE_ELF || field.number == FILE_KERNEL_MODULE)
            symbols.first_offset = members[1].value;
    }
    add_file(file, path, symbols);
}

static void read_hiperf_files(PerfFile *file, Cursor data)
{
    for (uint32_t count = cursor_u32(&data); count && !data.overrun; count--) {
        Text path = take_padded_string(&data);
        cursor_u32(&data);
        EmbeddedSymbols symbols = {symbol_table_new(), cursor_u64(&data)};
        symbols.first_offset = cursor_u64(&data);
        g_hash_table_insert(file->build_ids, text_copy(path), text_copy(take_padded_string(&data)));
        take_symbols(&data, take_padded_string, symbols.table);
        add_file(file, path, symbols);
    }
}

static void read_hiperf_stacks(PerfFile *file, Cursor data)
{
    if (!file->stack_nodes)
        file->stack_nodes = g_hash_table_new(NULL, NULL);
    for (uint32_t tables = cursor_u32(&data); tables && !data.overrun; tables--) {
        uint32_t pid = cursor_u32(&data);
        cursor_u32(&data);
        for (uint32_t count = cursor_u32(&data); count && !data.overrun; count--) {
            uint64_t key = key_of(pid, cursor_u32(&data));
            g_hash_table_insert(file->stack_nodes, GSIZE_TO_POINTER(key),
                                GSIZE_TO_POINTER(cursor_u64(&data)));
        }
    }
}

void read_embedded(PerfFile *file, uint64_t feature, Cursor data)
{
    if (feature == HIPERF_FILES)
        read_hiperf_files(file, data);
    if (feature == HIPERF_STACKS)
        read_hiperf_stacks(file, data);
    while ((feature == SIMPLEPERF_FILES || feature == SIMPLEPERF_FILES_2) && !text_is_empty(data.rest)) {
        Cursor entry = cursor_part(&data, cursor_u32(&data));
        if (feature == SIMPLEPERF_FILES)
            read_simpleperf_file(file, entry);
        else
            read_simpleperf_message(file, entry.rest);
    }
}

void expand_stored_chain(const PerfFile *file, uint32_t pid, uint64_t id, GString *chain)
{
    const uint32_t index_mask = (1U << NODE_INDEX_BITS) - 1;
    const uint64_t high_bits = UINT64_MAX << NODE_ADDRESS_BITS;
    uint32_t index = id & index_mask;
    g_string_truncate(chain, 0);
    for (uint64_t left = MIN(id >> NODE_INDEX_BITS, MAX_STORED_CHAIN); left && index; left--) {
        uint64_t node =
            GPOINTER_TO_SIZE(g_hash_table_lookup(file->stack_nodes, GSIZE_TO_POINTER(key_of(pid, index))));
        uint64_t address = (node & ~high_bits) | (node >> 63 ? high_bits : 0);
        append_text(chain, text_sized(&address, sizeof address));
        index = node >> NODE_ADDRESS_BITS & index_mask;
    }
}
