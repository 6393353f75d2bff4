#include "read/perf/spaces.h"

/* simpleperf's mark on a mapping whose symbols have the addresses of the process. hiperf leaves garbage
 * there. */
#define PROTECTION_GENERATED 0x4000

static void clear_space(void *space)
{
    g_array_unref(((Space *)space)->mappings);
}

static GArray *no_mappings(void)
{
    return g_array_new(false, false, sizeof(Mapping));
}

void spaces_init(Spaces *spaces, Modules *modules)
{
    *spaces = (Spaces){modules, g_array_new(false, false, sizeof(Space)), .kernel = {no_mappings()}};
    g_array_set_clear_func(spaces->of_processes, clear_space);
}

void spaces_clear(Spaces *spaces)
{
    g_array_unref(spaces->of_processes);
    map_free(&spaces->by_pid);
    g_array_unref(spaces->kernel.mappings);
}

Space *spaces_add(Spaces *spaces, int32_t pid)
{
    guint index = spaces->of_processes->len;
    builder_remember(spaces->modules->file->builder, &spaces->by_pid, (uint32_t)pid, index);
    return &g_array_index(g_array_append_vals(spaces->of_processes, &(Space){no_mappings()}, 1), Space,
                          index);
}

static void put_space(Spaces *spaces, int32_t pid, Space replacement)
{
    Space *space = space_of(spaces, pid);
    clear_space(space);
    *space = replacement;
}

void spaces_fork(Spaces *spaces, int32_t parent, int32_t child)
{
    Space *space = space_of(spaces, parent);
    space->is_shared = true;
    g_array_ref(space->mappings);
    put_space(spaces, child, *space);
}

void spaces_exec(Spaces *spaces, int32_t pid)
{
    put_space(spaces, pid, (Space){no_mappings()});
}

static bool is_same_mapping(const Mapping *old, Mapping added)
{
    return old && old->module == added.module && old->shift == added.shift && added.end <= old->end;
}

/* What it overlaps is cut away. */
static void insert(Spaces *spaces, Space *space, Mapping added)
{
    if (is_same_mapping(space_find(space, added.start), added))
        return;
    if (space->is_shared) {
        g_autoptr(GArray) shared = space->mappings;
        *space = (Space){g_array_copy(shared)};
    }
    const Mapping *old = (const Mapping *)space->mappings->data;
    guint end = space->mappings->len;
    for (guint low = 0; low < end;) {
        guint middle = (low + end) / 2;
        if (old[middle].start < added.end)
            low = middle + 1;
        else
            end = middle;
    }
    guint first = end, count = 0;
    while (first && old[first - 1].end > added.start)
        first--;
    Mapping pieces[3];
    if (first < end && old[first].start < added.start)
        pieces[count++] = (Mapping){old[first].start, added.start, old[first].shift, old[first].module};
    pieces[count++] = added;
    if (first < end && old[end - 1].end > added.end)
        pieces[count++] = (Mapping){added.end, old[end - 1].end, old[end - 1].shift, old[end - 1].module};
    if (first < end)
        g_array_remove_range(space->mappings, first, end - first);
    g_array_insert_vals(space->mappings, first, pieces, count);
    space->version = ++spaces->versions;
}

static bool is_anonymous(Text path)
{
    static const char *const starts[] = {
        "//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[anon", "[heap]", "[stack"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (text_starts_with(path, text_of(starts[i])))
            return true;
    return text_is_empty(path);
}

static Module *kernel_module(Modules *modules, Text path, const char *build_id)
{
    if (!text_take(&path, TEXT(KERNEL_NAME)))
        return modules_get(modules, MODULE_KERNEL_PART, path, build_id);
    if (!modules->kernel_anchor && !text_is_empty(path))
        modules->kernel_anchor = text_copy(path);
    if (*build_id)
        g_hash_table_insert(modules->file->build_ids, g_strdup(KERNEL_NAME), g_strdup(build_id));
    return modules->kernel;
}

void spaces_map(Spaces *spaces, Record record)
{
    Modules *modules = spaces->modules;
    Cursor *body = &record.body;
    int32_t pid = (int32_t)cursor_u32(body);
    cursor_u32(body);
    uint64_t start = cursor_u64(body), size = cursor_u64(body), offset = cursor_u64(body);
    g_autoptr(GString) build_id = g_string_new(NULL);
    uint32_t protection = 0;
    if (record.type == PERF_RECORD_MMAP2) {
        Text identity = cursor_bytes(body, 4 + BUILD_ID_BYTES);
        if (record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID && !body->overrun)
            append_hex(build_id,
                       text_sized(identity.start + 4, MIN((uint8_t)*identity.start, BUILD_ID_BYTES)));
        protection = cursor_u32(body);
        cursor_u32(body);
    }
    Text path = text_take_until(&body->rest, '\0');
    unsigned mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool is_kernel = mode == PERF_RECORD_MISC_KERNEL;
    if (body->overrun || !size || record.misc & PERF_RECORD_MISC_MMAP_DATA || mode > PERF_RECORD_MISC_USER)
        return;

    g_autofree char *name = text_copy(path);
    bool is_embedded = g_hash_table_contains(modules->file->embedded, name);
    g_autofree char *map_path =
        !is_embedded && is_anonymous(path) ? g_strdup_printf("/tmp/perf-%d.map", pid) : NULL;
    text_drop_suffix(&path, is_embedded ? TEXT("") : TEXT(" (deleted)"));
    Module *module =
        is_kernel  ? kernel_module(modules, path, build_id->str)
        : map_path ? modules_get(modules, MODULE_GENERATED, text_of(map_path), "")
                   : modules_get(modules,
                                 is_embedded && (protection & ~7U) == PROTECTION_GENERATED ? MODULE_GENERATED
                                                                                           : MODULE_FILE,
                                 path, build_id->str);
    if (!module->size) {
        module->start = start;
        module->offset = offset;
        module->size = size;
    }
    if (module != modules->kernel)
        insert(spaces, is_kernel ? &spaces->kernel : space_of(spaces, pid),
               (Mapping){start, start + MIN(size, ~start), module->kind == MODULE_FILE ? offset - start : 0,
                         module});
}
