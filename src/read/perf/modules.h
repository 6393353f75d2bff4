/* The code that a recording maps, and the frames that samples have hit in it. Frames are named at the end,
 * each once. */
#pragma once

#include "read/perf/file.h"
#include "read/perf/kernel_symbols.h"
#include "symbols/unwind.h"

typedef enum {
    MODULE_FILE,      /* a frame's address is an offset in the file until it is named */
    MODULE_GENERATED, /* by one process, at run time */
    MODULE_KERNEL,
    MODULE_KERNEL_PART, /* a loadable module */
    MODULE_NOWHERE,
} ModuleKind;

typedef struct {
    ModuleKind kind;
    char *path, *build_id;        /* build_id: if its mapping gives one */
    uint64_t start, offset, size; /* of its first mapping */
    Map frames;                   /* by address */
    GArray *frame_list;           /* of uint32_t */

    bool is_located, has_other_build;
    ElfFile *file, *debug;
    UnwindTables *unwind_tables;
} Module;

typedef struct {
    PerfFile *file;
    const SymbolSearch *search;
    GPtrArray *all;
    GHashTable *by_name;
    Module *kernel, *nowhere;
    char *kernel_anchor;         /* the symbol that lies at kernel->offset, or NULL */
    SymbolTable *kernel_extras;  /* BPF programs and the like */
    KernelSearch *kernel_search; /* from the first frame in the kernel on */
} Modules;

#define KERNEL_NAME "[kernel.kallsyms]"

void modules_init(Modules *modules, PerfFile *file, const SymbolSearch *search);
void modules_clear(Modules *modules);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Modules, modules_clear)

/* Finds it, or adds it with no mapping. */
Module *modules_get(Modules *modules, ModuleKind kind, Text path, const char *build_id);

static inline bool is_of_kernel(const Module *module)
{
    return module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_PART;
}

/* Empty if the recording has none. */
const char *module_build_id(const Modules *modules, const Module *module);

/* Looks for its files, once. Different threads may do so for different modules. */
void module_locate(const Modules *modules, Module *module);
void module_close_files(Module *module);

uint32_t module_add_frame(Modules *modules, Module *module, uint64_t address);

static inline uint32_t module_frame(Modules *modules, Module *module, uint64_t address)
{
    uint32_t frame = map_get(&module->frames, address);
    return frame != NONE ? frame : module_add_frame(modules, module, address);
}
