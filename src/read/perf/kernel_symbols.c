#include "read/perf/kernel_symbols.h"

#include "base/cursor.h"
#include "read/open.h"
#include "symbols/lists.h"
#include "symbols/locate.h"

#include <elf.h>

#define MAX_KALLSYMS_SIZE ((uint64_t)1 << 30)
#define RUNNING_KALLSYMS "/proc/kallsyms"

static SymbolTable *load(const char *path, GError **error)
{
    g_auto(Bulk) buffer = {};
    g_autofree char *contents = NULL;
    gsize size;
    /* It claims to be empty, so it is read to its end. */
    if (strcmp(path, RUNNING_KALLSYMS) == 0)
        return g_file_get_contents(path, &contents, &size, error)
                   ? kallsyms_parse(text_sized(contents, size), NULL)
                   : NULL;
    g_autoptr(Source) source = open_unpacked(path, error);
    Text text;
    return source && source_read_text(source, 0, MIN(source->size, MAX_KALLSYMS_SIZE), &buffer, &text, error)
               ? kallsyms_parse(text, &buffer)
               : NULL;
}

/* The kernel takes 50 ms to list its symbols. Those of its own code hold for a boot, so recordings share a
 * copy. */
static SymbolTable *load_running_once(uint64_t lowest, uint64_t highest)
{
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "weft", NULL),
                    *path = g_build_filename(folder, "kallsyms", NULL);
    g_autofree char *boot = NULL, *copy = NULL, *all = NULL;
    gsize size;
    if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL))
        return load(RUNNING_KALLSYMS, NULL);
    bool is_current = g_file_get_contents(path, &copy, &size, NULL) && g_str_has_prefix(copy, boot);
    g_autoptr(SymbolTable) table = is_current ? kallsyms_parse(text_sized(copy, size), NULL) : NULL;
    const Symbol *start = table ? symbol_table_named(table, "_stext") : NULL,
                 *end = table ? symbol_table_named(table, "_etext") : NULL;
    if (start && end && start->address <= lowest && highest < end->address)
        return g_steal_pointer(&table);
    if (!g_file_get_contents(RUNNING_KALLSYMS, &all, &size, NULL))
        return NULL;
    const char *last = strstr(all, " _etext\n");
    g_autofree char *core =
        last && !end ? g_strdup_printf("%s%.*s _etext\n", boot, (int)(last - all), all) : NULL;
    if (core && g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(path, core, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
    return kallsyms_parse(text_sized(all, size), NULL);
}

static bool lies_at(const SymbolTable *table, const char *name, uint64_t address)
{
    const Symbol *symbol = name ? symbol_table_named(table, name) : NULL;
    return symbol && symbol->address == address;
}

/* Takes over `table`. */
static bool adopt(const RecordedKernel *kernel, SymbolTable *table, KernelSymbols *found)
{
    if (!table || !symbol_table_count(table)) {
        symbol_table_free(table);
        return false;
    }
    const Symbol *anchor =
        kernel->anchor && kernel->anchor_address ? symbol_table_named(table, kernel->anchor) : NULL;
    *found = (KernelSymbols){table, anchor ? anchor->address - kernel->anchor_address : 0};
    return true;
}

static SymbolTable *load_if_there(const char *path)
{
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? load(path, NULL) : NULL;
}

/* A copy has no build id, so its kernel must start and end where the recorded one did. */
static SymbolTable *load_matching(const RecordedKernel *kernel, const char *folder, const char *name)
{
    g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
    g_autoptr(SymbolTable) table = load_if_there(path);
    uint64_t end = kernel->end;
    return table && lies_at(table, kernel->anchor, kernel->anchor_address) &&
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

static bool find(const SymbolSearch *search, const RecordedKernel *kernel, KernelSymbols *found,
                 GError **error)
{
    static const char *const names[] = {"kallsyms", "kallsyms.zst", "kallsyms.gz", "kallsyms.xz"};

    if (search->kallsyms) {
        SymbolTable *table = load(search->kallsyms, error);
        bool is_read = table,
             ok =
                 adopt(kernel, table, found) ||
                 (is_read &&
                  fail(error, "it has no symbols; without root, every address in /proc/kallsyms reads as 0"));
        if (!ok)
            g_prefix_error(error, "--kallsyms %s: ", search->kallsyms);
        return ok;
    }
    const char *build_id = kernel->build_id;
    g_autofree char *cached = path_in_build_id_cache(build_id, "kallsyms");
    if (adopt(kernel, load_if_there(cached), found) ||
        adopt(kernel, load_matching(kernel, search->symfs, "proc/kallsyms"), found))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (adopt(kernel, load_matching(kernel, search->trace_folder, names[i]), found))
            return true;
    if (*build_id ? is_running_kernel(build_id) : kernel->is_local)
        adopt(kernel, load(RUNNING_KALLSYMS, NULL), found);
    else if (!*build_id && kernel->anchor)
        adopt(kernel, load_matching(kernel, "/", RUNNING_KALLSYMS), found);
    return true;
}

struct KernelSearch {
    const SymbolSearch *places;
    RecordedKernel kernel;
    GThread *thread;
    KernelSymbols found;
    GError *error;
};

static void *run(void *context)
{
    KernelSearch *search = context;
    find(search->places, &search->kernel, &search->found, &search->error);
    return NULL;
}

KernelSearch *kernel_search_start(const SymbolSearch *search, RecordedKernel kernel, bool with_thread)
{
    KernelSearch *started = g_memdup2(&(KernelSearch){search, kernel}, sizeof *started);
    started->thread =
        with_thread && !kernel.is_own ? g_thread_try_new("weft-kallsyms", run, started, NULL) : NULL;
    return started;
}

const KernelSymbols *kernel_search_finish(KernelSearch *search, uint64_t lowest, uint64_t highest,
                                          GError **error)
{
    const RecordedKernel *kernel = &search->kernel;
    if (search->thread)
        g_thread_join(g_steal_pointer(&search->thread));
    else if (!kernel->is_own || !kernel->is_local || search->places->kallsyms ||
             !adopt(kernel, load_running_once(lowest, highest), &search->found))
        run(search);
    return !search->error || fail(error, "%s", search->error->message) ? &search->found : NULL;
}

void kernel_search_free(KernelSearch *search)
{
    if (search->thread)
        g_thread_join(search->thread);
    symbol_table_free(search->found.table);
    g_clear_error(&search->error);
    g_free(search->kernel.build_id);
    g_free(search->kernel.anchor);
    g_free(search);
}
