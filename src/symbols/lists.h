/* Symbol tables that are text. Lines that are not symbols are passed over. */
#pragma once

#include "symbols/table.h"

/* The kernel's /proc/kallsyms. */
SymbolTable *kallsyms_parse(Text text);

/* The perf-PID.map of a compiler at run time: "start size name", in hexadecimal. */
SymbolTable *perf_map_parse(Text text);
