/* Symbol tables that are text. Lines that are not symbols are passed over. */
#pragma once

#include "symbols/table.h"

/* The kernel's /proc/kallsyms. It takes over `holder`, which has the text and a byte after it; with NULL it
 * makes a copy. */
SymbolTable *kallsyms_parse(Text text, Bulk *holder);

/* The perf-PID.map of a compiler at run time: "start size name", in hexadecimal. */
SymbolTable *perf_map_parse(Text text);
