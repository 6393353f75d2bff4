/* Finding the symbols of the kernel that a recording was made under. */
#pragma once

#include "read/perf/modules.h"

typedef struct {
    SymbolTable *table; /* NULL if none was found */
    uint64_t shift;     /* added to a recorded address: each boot puts the kernel elsewhere */
} KernelSymbols;

/* Fails only if the user's own file cannot be used. */
bool find_kernel_symbols(const Modules *modules, KernelSymbols *found, GError **error);
