/* One ELF file. One thread uses it at a time. */
#pragma once

#include "symbols/table.h"

#include <elfutils/libdw.h>

typedef struct ElfFile ElfFile;

/* NULL unless the path is a regular file, and ELF. */
ElfFile *elf_file_open(const char *path);
void elf_file_close(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

Elf *elf_file_handle(const ElfFile *file);
const char *elf_file_path(const ElfFile *file);
bool elf_file_has_section(const ElfFile *file, const char *name);

/* In hexadecimal; empty if it has none. */
const char *elf_file_build_id(const ElfFile *file);

/* NULL if it has no DWARF. The first call unpacks all of it. */
Dwarf *elf_file_dwarf(ElfFile *file);

/* The address that its symbols give to an offset in the file. */
bool elf_file_address(const ElfFile *file, uint64_t offset, uint64_t *address);

/* Whether a loader could have made this executable mapping of it. Without a build id, that is the best sign
 * that it is the file that ran. */
bool elf_file_fits_mapping(const ElfFile *file, uint64_t offset, uint64_t size);

/* Adds its functions, from the full table or else the dynamic one. The names last as long as the file. */
void elf_file_list_functions(const ElfFile *file, SymbolTable *table);

/* Adds the stubs through which it calls other binaries, as "name@plt". */
void elf_file_list_stubs(const ElfFile *file, SymbolTable *table);
