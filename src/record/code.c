#include "record/code.h"

#include "record/system_files.h"
#include "symbols/locate.h"

#include <stdio.h>
#include <sys/stat.h>

#define MAX_CHAIN 8000
#define KERNEL_ANCHOR "_stext"

Code *code_new(const EventSources *sources)
{
    Code *code = g_new0(Code, 1);
    g_autoptr(GString) bytes = g_string_new(NULL);
    code->builder = builder_new(1);
    put_header(bytes);
    source_append(code->builder->trace->source = source_new_spool(), text_of_string(bytes), NULL);
    perf_file_open(&code->file, code->builder, NULL);
    for (guint i = 0; i < sources->list->len; i++) {
        const EventSource *source = source_at(sources, i);
        perf_file_learn(
            &code->file,
            (Record){RECORD_ATTRIBUTE, .body = {text_sized(&source->attribute, sizeof source->attribute)}});
        for (guint id = 0; id < source->ids->len; id++)
            builder_remember(code->builder, &code->file.by_id, g_array_index(source->ids, uint64_t, id), i);
    }
    code->search.is_hurried = true;
    modules_init(&code->modules, &code->file, &code->search);
    spaces_init(&code->spaces, &code->modules);
    code->stacks = stack_maker_new(&code->spaces);
    code->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return code;
}

void code_free(Code *code)
{
    g_hash_table_unref(code->build_ids);
    stack_maker_free(code->stacks);
    spaces_clear(&code->spaces);
    modules_clear(&code->modules);
    perf_file_clear(&code->file);
    builder_free(code->builder);
    g_free(code);
}

static const char *build_id_of(Code *code, const char *path)
{
    struct stat status = {};
    bool is_vdso = strcmp(path, VDSO_NAME) == 0;
    if (!is_vdso && (*path != '/' || stat(path, &status) != 0))
        return "";
    g_autofree char *key = g_strdup_printf("%lx %lx %lx %lx", status.st_dev, status.st_ino,
                                           status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    char *id = g_hash_table_lookup(code->build_ids, key);
    if (!id) {
        g_autoptr(ElfFile) file = is_vdso ? open_own_vdso() : elf_file_open(path);
        g_hash_table_insert(code->build_ids, g_steal_pointer(&key),
                            id = g_strdup(file ? elf_file_build_id(file) : ""));
    }
    return id;
}

void code_map(Code *code, const Moment *at, Mapped mapped, GString *out)
{
    if (text_equals(mapped.path, TEXT(VDSO_NAME)) && mapped.start <= UINT32_MAX)
        mapped.path = TEXT("[vdso32]");
    g_autofree char *path = text_copy(mapped.path);
    size_t start = out->len;
    Record record;
    mapped.build_id = build_id_of(code, path);
    put_mapping(out, at, &mapped);
    record_read(&code->file, text_sized(out->str + start, out->len - start), &record);
    spaces_map(&code->spaces, record);
}

void code_map_existing(Code *code, int32_t pid, int64_t time, GString *out)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    Moment at = moment_of(time, pid, pid);
    for (Text lines = read_system_file(buffer, "/proc/%d/maps", pid); !text_is_empty(lines);) {
        Text line = text_take_until(&lines, '\n');
        Mapped mapped;
        uint64_t end;
        if (!text_take_hex(&line, &mapped.start) || !text_take(&line, TEXT("-")) ||
            !text_take_hex(&line, &end) || !text_take(&line, TEXT(" ")) ||
            !text_find_char(text_take_until(&line, ' '), 'x') || !text_take_hex(&line, &mapped.offset))
            continue;
        for (int before_path = 0; before_path < 3; before_path++)
            text_take_until(&line, ' ');
        mapped.size = end - mapped.start;
        mapped.path = text_trim(line);
        code_map(code, &at, mapped, out);
    }
}

void code_describe(Code *code, int32_t pid, GString *out)
{
    const GArray *mappings = space_of(&code->spaces, pid)->mappings;
    Moment at = moment_of(UNTIMED, pid, pid);
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        put_mapping(out, &at,
                    &(Mapped){mapping->start, mapping->end - mapping->start, mapping->start + mapping->shift,
                              text_of(mapping->module->kind == MODULE_FILE ? mapping->module->path : ""),
                              mapping->module->build_id});
    }
}

/* The anchor is among the first lines; all of them would take the kernel 50 ms. */
void put_kernel_mapping(GString *out)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    char line[600];
    uint64_t address = 0;
    while (symbols && !address && fgets(line, sizeof line, symbols))
        if (g_str_has_suffix(line, " " KERNEL_ANCHOR "\n") && !(address = g_ascii_strtoull(line, NULL, 16)))
            break;
    if (symbols)
        fclose(symbols);
    Moment at = moment_of(UNTIMED, -1, 0);
    if (address)
        put_mapping(out, &at, &(Mapped){address, ~address, address, TEXT(KERNEL_NAME KERNEL_ANCHOR), ""});
}

void code_put_sample(Code *code, const Sample *sample, uint16_t misc, GString *out)
{
    size_t start = sample_begin(out, &sample->head, misc), known = text_length(sample->chain.rest) / 8, count;
    const uint64_t *unwound = unwind_to_chain(code->stacks, sample, &count);
    count = MIN(count, MAX_CHAIN - MIN(known, MAX_CHAIN));
    put_u64(out, known + count + (count > 0));
    append_text(out, sample->chain.rest);
    if (count)
        put_u64(out, (uint64_t)PERF_CONTEXT_USER);
    append_text(out, text_sized(unwound, count * sizeof *unwound));
    record_end(out, start, NULL);
}
