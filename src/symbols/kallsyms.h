/* The kernel's own symbol table, from the text of /proc/kallsyms. Any thread may look things up. */
#pragma once

#include "base/text.h"

typedef struct Kallsyms Kallsyms;

typedef struct {
    uint64_t address;
    const char *name;
    const char *module; /* NULL in the kernel proper */
} KernelSymbol;

/* Keeps a copy of the text. Lines that are not symbols are passed over. */
Kallsyms *kallsyms_parse(Text text);
void kallsyms_free(Kallsyms *table);

/* The symbol at or before `address`, or NULL. */
const KernelSymbol *kallsyms_find(const Kallsyms *table, uint64_t address);
