/* Names by address. Once it is finished, any thread may look things up. */
#pragma once

#include "base/bulk.h"
#include "base/text.h"

typedef enum { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL } Binding;

typedef struct {
    uint64_t address;
    uint32_t size; /* 0 if it lasts until the next */
    Binding binding;
    const char *name;
    const char *module; /* of the kernel, or NULL */
} Symbol;

typedef struct SymbolTable SymbolTable;

SymbolTable *symbol_table_new(void);
void symbol_table_free(SymbolTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolTable, symbol_table_free)

/* A copy with a NUL after it, which lasts as long as the table. */
char *symbol_table_keep(SymbolTable *table, Text text);

/* Takes over the memory, in place of a copy. Call it once at most. */
void symbol_table_take_text(SymbolTable *table, Bulk *text);

/* Makes room for about that many. */
void symbol_table_expect(SymbolTable *table, size_t count);

/* Its strings must outlive the table. */
void symbol_table_add(SymbolTable *table, Symbol symbol);
/* Without the memory for all of it, the table is left empty. */
void symbol_table_finish(SymbolTable *table);

size_t symbol_table_count(const SymbolTable *table);

/* NULL if there is none. */
const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);
const Symbol *symbol_table_named(const SymbolTable *table, const char *name);

/* A C++ or Rust name as people write it, without parameters; NULL for any other. To be freed. */
char *demangle(const char *name);
