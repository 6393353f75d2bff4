#include "model/clocks.h"
#include "read/tracedat/file.h"

#include <inttypes.h>

#define WINDOW_SIZE ((size_t)4 << 10)
#define MAX_STRING_SIZE 1024
#define MAX_PAGE_SIZE ((uint32_t)64 << 20)

void dat_skip(DatFile *file, uint64_t size)
{
    file->overrun |= file->position > file->source->size || size > file->source->size - file->position;
    file->position = file->overrun ? file->source->size : file->position + size;
}

Cursor dat_take(DatFile *file, uint64_t size)
{
    uint64_t start = file->position;
    dat_skip(file, size);
    if (!file->overrun && !file->error &&
        (start < file->window_offset || start + size > file->window_offset + text_length(file->window))) {
        file->window_offset = start;
        source_read_text(file->source, start, MAX(size, WINDOW_SIZE), &file->buffer, &file->window,
                         &file->error);
    }
    file->overrun |= file->error != NULL;
    Text bytes = file->overrun || !size
                     ? TEXT("")
                     : text_sized(file->window.start + (start - file->window_offset), size);
    return (Cursor){bytes, file->big_endian, file->overrun};
}

uint64_t dat_number(DatFile *file, size_t size)
{
    Cursor cursor = dat_take(file, size);
    return cursor_unsigned(&cursor, size);
}

Text dat_string(DatFile *file)
{
    uint64_t start = file->position, left = file->source->size - MIN(start, file->source->size);
    Cursor cursor = dat_take(file, MIN(left, MAX_STRING_SIZE));
    Text string = cursor_string(&cursor);
    file->overrun |= cursor.overrun;
    file->position = start + text_length(string) + 1;
    return string;
}

void dat_note_clock(DatFile *file, Text clock)
{
    if (text_find_char(clock, '[')) {
        text_take_until(&clock, '[');
        clock = text_take_until(&clock, ']');
    }
    if (text_is_empty(clock) || *trace_property_text(file->builder->trace, "clock"))
        return;
    builder_text_property(file->builder, "clock", clock);
    file->clock_is_in_ticks = text_equals(clock, TEXT("counter")) || text_equals(clock, TEXT("uptime")) ||
                              text_equals(clock, TEXT("x86-tsc")) || text_equals(clock, TEXT("ppc-tb"));
}

void dat_apply_option(DatFile *file, Option option, Cursor data)
{
    DatLayout *layout = file->layout;
    Text rest = data.rest, string = text_take_until(&rest, '\0');
    int64_t number;
    if ((option == OPTION_DATE || option == OPTION_OFFSET) && text_to_integer(string, &number)) {
        layout->offset += option == OPTION_DATE ? number * 1000 : number;
        builder_shift_clock(file->builder, option == OPTION_DATE ? number * 1000 : number);
        if (option == OPTION_DATE)
            builder_relate_clock(file->builder, CLOCK_REAL, 0);
    } else if (option == OPTION_TSC_TO_NS) {
        layout->multiplier = cursor_u32(&data);
        layout->shift = cursor_u32(&data) % 64;
    } else if (option == OPTION_TRACE_CLOCK) {
        dat_note_clock(file, string);
    } else if (option == OPTION_UNAME && !*trace_property_text(file->builder->trace, "machine")) {
        builder_text_property(file->builder, "machine", string);
    }
}

bool dat_check_page_size(uint64_t size, GError **error)
{
    return (size >= 256 && size <= MAX_PAGE_SIZE && !(size & (size - 1))) ||
           fail(error, "damaged: its page size is given as %" PRIu64, size);
}

bool dat_set_cpu_count(DatFile *file, uint64_t count, GError **error)
{
    if (count > MAX_CPUS)
        return fail(error, "it claims %" PRIu64 " CPUs, and the limit is %d", count, MAX_CPUS);
    file->cpu_count = MAX(file->cpu_count, (uint32_t)count);
    return true;
}

bool dat_add_stream(DatFile *file, DatStream stream, GError **error)
{
    if (file->layout->streams->len == MAX_STREAMS)
        return fail(error, "it has more than %d CPU buffers", MAX_STREAMS);
    stream.blocks.end = COUNT(file->builder->trace->raw_blocks);
    file->is_cut |= stream.is_cut;
    if (stream.is_cut || stream.blocks.first < stream.blocks.end)
        g_array_append_val(file->layout->streams, stream);
    return dat_set_cpu_count(file, stream.cpu + 1U, error) && builder_check(file->builder, error);
}

bool dat_add_plain_stream(DatFile *file, DatStream stream, uint64_t offset, uint64_t size, GError **error)
{
    uint64_t present = MIN(size, file->source->size - MIN(offset, file->source->size));
    if (raw_size(file->builder->trace) + present > file->source->size)
        return fail(error, "damaged: its CPU buffers overlap");
    stream.is_cut |= present < size;
    stream.blocks.first = COUNT(file->builder->trace->raw_blocks);
    raw_add_range(file->builder, offset, present, MAX(RAW_BLOCK_SIZE, stream.page_size));
    return dat_add_stream(file, stream, error);
}

void dat_attach_plain(DatFile *file, const char *name, uint64_t offset, uint64_t size)
{
    raw_add_attachment(file->builder, name, raw_size(file->builder->trace), size);
    raw_add_range(file->builder, offset, size, 2 * RAW_BLOCK_SIZE);
}

/* Gives the version, to be freed. */
static char *read_start(DatFile *file)
{
    dat_skip(file, strlen(DAT_MAGIC));
    char *version = text_copy(dat_string(file));
    file->big_endian = dat_number(file, 1);
    dat_skip(file, 1); /* the size of a long in user space; the kernel's is in its page header */
    file->page_size = (uint32_t)dat_number(file, 4);
    builder_property(file->builder, PROPERTY_BIG_ENDIAN, file->big_endian);
    return version;
}

void dat_attach_descriptions(Builder *builder)
{
    DatFile file = {.builder = builder, .source = builder->trace->source, .window = TEXT("")};
    g_free(read_start(&file));
    dat_read_descriptions(&file);
    bulk_free(&file.buffer);
    g_clear_error(&file.error);
}

static bool read_file(DatFile *file, GError **error)
{
    g_autofree char *version = read_start(file);
    if (file->overrun)
        return fail(error, "cut short: it ends inside its header");
    if (strcmp(version, "6") != 0 && strcmp(version, "7") != 0)
        return fail(error, "a trace.dat of version %.8s; weft reads versions 6 and 7", version);
    return dat_check_page_size(file->page_size, error) &&
           (*version == '6' ? dat_read_version6(file, error) : dat_read_version7(file, error));
}

bool dat_layout_read(Builder *builder, DatLayout *layout, GError **error)
{
    *layout = (DatLayout){.streams = g_array_new(false, false, sizeof(DatStream))};
    DatFile file = {
        .builder = builder, .layout = layout, .source = builder->trace->source, .window = TEXT("")};
    bool ok = read_file(&file, error);
    bulk_free(&file.buffer);
    if (file.error) {
        g_clear_error(error);
        g_propagate_error(error, file.error);
        return false;
    }
    builder_cpus(builder, file.cpu_count);
    builder_problem(builder, PROBLEM_CLOCK_IN_TICKS, file.clock_is_in_ticks && !layout->multiplier);
    if (file.is_cut)
        builder_cut_short(builder, "offset", file.source->size);
    return ok && builder_check(builder, error);
}

void dat_layout_clear(DatLayout *layout)
{
    g_clear_pointer(&layout->streams, g_array_unref);
}
