/* From an address to its line of source, through the functions that are inlined there. */
#pragma once

#include "symbols/elf_file.h"

/* The strings last as long as the Dwarf. */
typedef struct {
    const char *function; /* that is inlined, perhaps mangled; NULL in the first of an address */
    const char *file;     /* or NULL */
    uint32_t line;
} SourceLine;

typedef struct SourceIndex SourceIndex;

SourceIndex *source_index_new(Dwarf *dwarf);
void source_index_free(SourceIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceIndex, source_index_free)

/* Appends to an array of SourceLine, the outermost first; nothing if the address has no DWARF. */
void source_index_find(SourceIndex *index, uint64_t address, GArray *lines);
