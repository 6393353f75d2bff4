/* Version 6: the parts follow one another, and nothing is compressed. */
#include "read/tracedat/file.h"

#include <inttypes.h>

#define TAG_SIZE 10

typedef struct {
    uint32_t name;
    uint64_t offset;
} Instance;

static void skip_sized(DatFile *file, size_t size_of_size)
{
    dat_skip(file, dat_number(file, size_of_size));
}

static void skip_formats(DatFile *file)
{
    for (uint64_t count = dat_number(file, 4); count && !file->overrun; count--)
        skip_sized(file, 8);
}

/* Attaches what lies between `*start` and the position, where the next part then starts. */
static void attach_part(DatFile *file, const char *name, uint64_t *start)
{
    if (!file->overrun)
        dat_attach_plain(file, name, *start, file->position - *start);
    *start = file->position;
}

void dat_read_descriptions(DatFile *file)
{
    uint64_t start = file->position;
    for (int header = 0; header < 2; header++) {
        dat_string(file);
        skip_sized(file, 8);
    }
    attach_part(file, ATTACHED_HEADERS, &start);
    skip_formats(file);
    attach_part(file, ATTACHED_FTRACE_FORMATS, &start);
    for (uint64_t systems = dat_number(file, 4); systems && !file->overrun; systems--) {
        dat_string(file);
        skip_formats(file);
    }
    attach_part(file, ATTACHED_FORMATS, &start);
    skip_sized(file, 4);
    attach_part(file, ATTACHED_KALLSYMS, &start);
    skip_sized(file, 4);
    attach_part(file, ATTACHED_PRINTK, &start);
    skip_sized(file, 8);
    attach_part(file, ATTACHED_TASK_NAMES, &start);
}

static bool take_tag(DatFile *file, Text tag)
{
    uint64_t start = file->position;
    bool found = text_starts_with(dat_take(file, TAG_SIZE).rest, tag);
    if (!found && !file->overrun)
        file->position = start;
    return found;
}

/* Gives whether the table of CPUs is followed by the clock's name. */
static bool read_options(DatFile *file, GArray *instances)
{
    bool has_clock = false;
    for (Option option; (option = (Option)dat_number(file, 2)) != OPTION_DONE;) {
        Cursor data = dat_take(file, dat_number(file, 4));
        has_clock |= option == OPTION_TRACE_CLOCK;
        if (option == OPTION_BUFFER) {
            Instance instance = {.offset = cursor_u64(&data)};
            instance.name = builder_string(file->builder, cursor_string(&data));
            g_array_append_val(instances, instance);
        } else {
            dat_apply_option(file, option, data);
        }
    }
    return has_clock;
}

/* A buffer whose table is cut off has lost the events of every CPU. */
static bool read_buffer(DatFile *file, uint32_t name, GError **error)
{
    bool has_table = take_tag(file, TEXT("flyrecord"));
    if (!has_table && !file->overrun)
        return fail(error, "damaged: no table of CPU buffers at offset %" PRIu64, file->position);
    for (uint32_t cpu = 0, count = file->cpu_count; cpu < count; cpu++) {
        uint64_t offset = dat_number(file, 8), size = dat_number(file, 8);
        DatStream stream = {
            .cpu = (uint16_t)cpu, .buffer = name, .page_size = file->page_size, .is_cut = file->overrun};
        if (!dat_add_plain_stream(file, stream, offset, size, error))
            return false;
    }
    return true;
}

bool dat_read_version6(DatFile *file, GError **error)
{
    g_autoptr(GArray) instances = g_array_new(false, false, sizeof(Instance));
    dat_read_descriptions(file);
    if (!dat_set_cpu_count(file, dat_number(file, 4), error))
        return false;
    bool has_clock = take_tag(file, TEXT("options")) && read_options(file, instances);
    if (take_tag(file, TEXT("latency")))
        return fail(error, LATENCY_TEXT_MESSAGE);
    if (file->overrun)
        return fail(error, "cut short: it ends at offset %" PRIu64 ", before its first event",
                    file->source->size);
    if (!read_buffer(file, 0, error))
        return false;
    uint64_t clock_size = has_clock ? dat_number(file, 8) : 0;
    if (clock_size <= file->page_size)
        dat_note_clock(file, dat_take(file, clock_size).rest);
    for (guint i = 0; i < instances->len; i++) {
        dat_seek(file, g_array_index(instances, Instance, i).offset);
        if (!read_buffer(file, g_array_index(instances, Instance, i).name, error))
            return false;
    }
    return true;
}
