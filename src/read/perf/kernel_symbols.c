#include "read/perf/kernel_symbols.h"

#include "read/open.h"
#include "symbols/lists.h"
#include "symbols/locate.h"

#include <elf.h>

#define MAX_KALLSYMS_SIZE ((uint64_t)1 << 30)
#define RUNNING_KALLSYMS "/proc/kallsyms"

static SymbolTable *load(const char *path, GError **error)
{
    g_auto(Bulk) buffer = {0};
    g_autofree char *contents = NULL;
    gsize size;
    /* It claims to be empty, so it is read to its end. */
    if (strcmp(path, RUNNING_KALLSYMS) == 0)
        return g_file_get_contents(path, &contents, &size, error) ? kallsyms_parse(text_sized(contents, size))
                                                                  : NULL;
    g_autoptr(Source) source = open_unpacked(path, error);
    Text text;
    return source && source_read_text(source, 0, MIN(source->size, MAX_KALLSYMS_SIZE), &buffer, &text, error)
               ? kallsyms_parse(text)
               : NULL;
}

static bool lies_at(const SymbolTable *table, const char *name, uint64_t address)
{
    const Symbol *symbol = name ? symbol_table_named(table, name) : NULL;
    return symbol && symbol->address == address;
}

/* Takes over `table`. */
static bool adopt(const Modules *modules, SymbolTable *table, KernelSymbols *found)
{
    if (!table || !symbol_table_count(table)) {
        symbol_table_free(table);
        return false;
    }
    const Symbol *anchor = modules->kernel_anchor && modules->kernel->offset
                               ? symbol_table_named(table, modules->kernel_anchor)
                               : NULL;
    *found = (KernelSymbols){table, anchor ? anchor->address - modules->kernel->offset : 0};
    return true;
}

static SymbolTable *load_if_there(const char *path)
{
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? load(path, NULL) : NULL;
}

/* A copy has no build id, so its kernel must start and end where the recorded one did. */
static SymbolTable *load_matching(const Module *kernel, const char *anchor, const char *folder,
                                  const char *name)
{
    g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
    g_autoptr(SymbolTable) table = load_if_there(path);
    uint64_t end = kernel->start + kernel->size;
    return table && lies_at(table, anchor, kernel->offset) &&
                   (lies_at(table, "_etext", end) || lies_at(table, "_edata", end))
               ? g_steal_pointer(&table)
               : NULL;
}

static bool is_running_kernel(const char *build_id)
{
    g_autofree char *notes = NULL;
    g_autoptr(GString) running = g_string_new(NULL);
    gsize size;
    if (!g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL))
        return false;
    for (Cursor cursor = {text_sized(notes, size)}; !text_is_empty(cursor.rest);) {
        uint64_t name_size = cursor_u32(&cursor), value_size = cursor_u32(&cursor),
                 type = cursor_u32(&cursor);
        Text name = cursor_bytes(&cursor, (name_size + 3) & ~3ULL), value = cursor_bytes(&cursor, value_size);
        cursor_bytes(&cursor, -value_size & 3);
        if (type == NT_GNU_BUILD_ID && text_equals(name, TEXT("GNU\0")))
            append_hex(running, value);
    }
    return is_same_build(build_id, running->str);
}

bool find_kernel_symbols(const Modules *modules, KernelSymbols *found, GError **error)
{
    static const char *const names[] = {"kallsyms", "kallsyms.zst", "kallsyms.gz", "kallsyms.xz"};
    const SymbolSearch *search = modules->search;
    *found = (KernelSymbols){0};
    if (search->kallsyms) {
        SymbolTable *table = load(search->kallsyms, error);
        bool is_read = table,
             ok =
                 adopt(modules, table, found) ||
                 (is_read &&
                  fail(error, "it has no symbols; without root, every address in /proc/kallsyms reads as 0"));
        if (!ok)
            g_prefix_error(error, "--kallsyms %s: ", search->kallsyms);
        return ok;
    }
    const char *build_id = module_build_id(modules, modules->kernel);
    g_autofree char *cached = path_in_build_id_cache(build_id, "kallsyms");
    if (adopt(modules, load_if_there(cached), found) ||
        adopt(modules, load_matching(modules->kernel, modules->kernel_anchor, search->symfs, "proc/kallsyms"),
              found))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (adopt(modules,
                  load_matching(modules->kernel, modules->kernel_anchor, search->trace_folder, names[i]),
                  found))
            return true;
    if (*build_id ? is_running_kernel(build_id) : perf_file_is_local(modules->file))
        adopt(modules, load(RUNNING_KALLSYMS, NULL), found);
    return true;
}
