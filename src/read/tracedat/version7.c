/* Version 7: sections, found through a chain of options, any of them compressed.
 *
 * trace-cmd writes a buffer's table of CPUs after its data, so a file that is cut short has lost it. The
 * sections are then found by walking from one to the next, and the CPUs by the shape of their data. */
#include "read/tracedat/file.h"

#include <inttypes.h>

#define SECTION_IS_COMPRESSED 1
#define LAST_KNOWN_SECTION 64

typedef struct {
    Option id;
    bool is_compressed;
    uint64_t start, size; /* of its contents */
} Section;

typedef struct {
    DatFile *file;
    Codec codec;
    GArray *buffers_read; /* the offsets of their sections */
    GArray *busy_cpus;    /* of each buffer in turn, those that recorded anything */
    GArray *buffer_names; /* for each entry of busy_cpus */
    uint32_t stats_buffer;
} Version7;

static bool read_section(DatFile *file, uint64_t offset, Section *section)
{
    dat_seek(file, offset);
    section->id = (Option)dat_number(file, 2);
    section->is_compressed = dat_number(file, 2) & SECTION_IS_COMPRESSED;
    dat_skip(file, 4); /* its description */
    section->size = dat_number(file, 8);
    section->start = file->position;
    return !file->overrun;
}

/* Adds the compressed block at the position, unless it is cut or makes no sense. */
static bool add_packed_block(Version7 *reader)
{
    DatFile *file = reader->file;
    uint32_t packed_size = (uint32_t)dat_number(file, 4), size = (uint32_t)dat_number(file, 4);
    uint64_t offset = file->position;
    dat_skip(file, packed_size);
    if (file->overrun || !packed_size || size > MAX_RAW_BLOCK_SIZE)
        return false;
    if (size)
        raw_add_block(file->builder, offset, packed_size, size, reader->codec);
    return !file->builder->error;
}

static void attach_section(Version7 *reader, Option id, uint64_t offset)
{
    static const char *const names[] = {ATTACHED_HEADERS,  ATTACHED_FTRACE_FORMATS, ATTACHED_FORMATS,
                                        ATTACHED_KALLSYMS, ATTACHED_PRINTK,         ATTACHED_TASK_NAMES};
    DatFile *file = reader->file;
    const Trace *trace = file->builder->trace;
    const char *name = names[id - OPTION_HEADERS];
    uint64_t location = raw_size(trace);
    Section section;
    if (trace_attachment(trace, 0, name) != NONE)
        return;
    if (!read_section(file, offset, &section) || section.id != id ||
        section.size > file->source->size - section.start)
        file->is_cut = true;
    else if (!section.is_compressed || reader->codec == CODEC_NONE)
        dat_attach_plain(file, name, section.start, section.size);
    else if (add_packed_block(reader))
        raw_add_attachment(file->builder, name, location, raw_size(trace) - location);
}

/* The position is at the count of chunks, and ends up after the last. */
static bool add_packed_stream(Version7 *reader, DatStream stream, GError **error)
{
    DatFile *file = reader->file;
    stream.blocks.first = COUNT(file->builder->trace->raw_blocks);
    uint64_t chunks = dat_number(file, 4);
    while (chunks && add_packed_block(reader))
        chunks--;
    stream.is_cut = chunks || file->overrun;
    return dat_add_stream(file, stream, error);
}

static bool read_buffer_option(Version7 *reader, Cursor data, GError **error)
{
    DatFile *file = reader->file;
    uint64_t offset = cursor_u64(&data);
    DatStream stream = {.buffer = builder_string(file->builder, cursor_string(&data))};
    dat_note_clock(file, cursor_string(&data));
    stream.page_size = cursor_u32(&data);
    Section section;
    bool is_compressed =
        read_section(file, offset, &section) && section.is_compressed && reader->codec != CODEC_NONE;
    g_array_append_val(reader->buffers_read, offset);
    for (uint32_t count = cursor_u32(&data); count; count--) {
        uint32_t cpu = cursor_u32(&data);
        uint64_t start = cursor_u64(&data), size = cursor_u64(&data);
        if (data.overrun)
            return fail(error, "damaged: the table of the buffer at offset %" PRIu64 " is incomplete",
                        offset);
        if (!dat_check_page_size(stream.page_size, error) ||
            !dat_set_cpu_count(file, cpu + (uint64_t)1, error))
            return false;
        stream.cpu = (uint16_t)cpu;
        dat_seek(file, start);
        if (size && !(is_compressed ? add_packed_stream(reader, stream, error)
                                    : dat_add_plain_stream(file, stream, start, size, error)))
            return false;
    }
    return true;
}

/* The statistics come as "\nBuffer: NAME\n\n" before a named buffer's, and one option for each CPU. */
static void read_cpu_stats(Version7 *reader, Text stats)
{
    uint64_t cpu, count = 0;
    stats = text_trim(text_take_until(&stats, '\0'));
    if (text_take(&stats, TEXT("Buffer: ")))
        reader->stats_buffer = builder_string(reader->file->builder, text_take_until(&stats, '\n'));
    if (!text_take(&stats, TEXT("CPU: ")) || !text_take_unsigned(&stats, &cpu) || cpu >= MAX_CPUS)
        return;
    while (!text_is_empty(stats) && !count) {
        Text line = text_take_until(&stats, '\n');
        if (text_take(&line, TEXT("entries: ")) || text_take(&line, TEXT("read events: ")))
            text_take_unsigned(&line, &count);
    }
    if (count) {
        g_array_append_vals(reader->busy_cpus, &(uint16_t){(uint16_t)cpu}, 1);
        g_array_append_val(reader->buffer_names, reader->stats_buffer);
    }
}

static bool apply_option(Version7 *reader, Option option, Cursor data, GError **error)
{
    if (option == OPTION_BUFFER)
        return read_buffer_option(reader, data, error);
    if (option == OPTION_BUFFER_TEXT)
        return fail(error, LATENCY_TEXT_MESSAGE);
    if (option == OPTION_CPU_COUNT)
        return dat_set_cpu_count(reader->file, cursor_u32(&data), error);
    if (option == OPTION_CPU_STATS)
        read_cpu_stats(reader, data.rest);
    else if (option >= OPTION_HEADERS && option <= OPTION_TASK_NAMES)
        attach_section(reader, option, cursor_u64(&data));
    else
        dat_apply_option(reader->file, option, data);
    return true;
}

/* Copies a section's contents, since applying them reads other parts of the file. */
static bool load_section(Version7 *reader, const Section *section, Bulk *buffer, Cursor *contents,
                         GError **error)
{
    DatFile *file = reader->file;
    bool is_compressed = section->is_compressed && reader->codec != CODEC_NONE;
    uint64_t packed_size = is_compressed ? dat_number(file, 4) : section->size;
    uint64_t size = is_compressed ? dat_number(file, 4) : section->size;
    *contents = (Cursor){TEXT(""), file->big_endian, true};
    if (size > MAX_RAW_BLOCK_SIZE || packed_size > MAX_RAW_BLOCK_SIZE)
        return true;
    Cursor packed = dat_take(file, packed_size);
    if (packed.overrun)
        return true;
    if (!bulk_reserve(buffer, size + 1, error))
        return false;
    if (!is_compressed)
        memcpy(buffer->data, packed.rest.start, size);
    if (!is_compressed || codec_unpack(reader->codec, packed.rest, buffer->data, size))
        *contents = (Cursor){text_sized(buffer->data, size), file->big_endian, false};
    return true;
}

/* Sets file->is_cut if the chain breaks. */
static bool read_options(Version7 *reader, uint64_t offset, GError **error)
{
    DatFile *file = reader->file;
    g_auto(Bulk) buffer = {};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    do {
        Section section;
        Cursor options = {.rest = TEXT(""), .overrun = true};
        if (offset && g_hash_table_add(seen, GSIZE_TO_POINTER(offset)) &&
            read_section(file, offset, &section) && section.id == OPTION_DONE &&
            !load_section(reader, &section, &buffer, &options, error))
            return false;
        for (Option option = OPTION_DATE; option != OPTION_DONE;) {
            option = cursor_u16(&options);
            Cursor data = cursor_part(&options, cursor_u32(&options));
            file->is_cut |= data.overrun;
            if (option == OPTION_DONE || data.overrun)
                offset = cursor_u64(&data);
            else if (!apply_option(reader, option, data, error))
                return false;
        }
    } while (offset);
    return true;
}

static uint64_t page_aligned(const DatFile *file, uint64_t offset)
{
    return (offset + file->page_size - 1) & ~(uint64_t)(file->page_size - 1);
}

/* One CPU's pages end where a page is earlier than the one before it. */
static uint64_t end_of_plain_stream(DatFile *file, uint64_t offset, uint64_t end)
{
    for (uint64_t previous = 0, time; offset < end; offset += file->page_size, previous = time) {
        dat_seek(file, offset);
        if ((time = dat_number(file, 8)) < previous)
            break;
    }
    return MIN(offset, end);
}

/* Reads the data of a buffer without its table. `cpus` are its entries in busy_cpus. */
static bool recover_buffer(Version7 *reader, const Section *section, Rows cpus, GError **error)
{
    DatFile *file = reader->file;
    uint64_t left = file->source->size - section->start;
    bool is_whole = section->size && section->size <= left, has_stats = cpus.first < cpus.end;
    uint64_t offset = page_aligned(file, section->start),
             end = section->start + (is_whole ? section->size : left);
    builder_problem(file->builder, PROBLEM_CPUS_GUESSED, !has_stats);
    for (uint32_t i = 0; i < (has_stats ? cpus.end - cpus.first : MAX(file->cpu_count, 1)); i++) {
        DatStream stream = {
            .cpu = has_stats ? g_array_index(reader->busy_cpus, uint16_t, cpus.first + i) : (uint16_t)i,
            .buffer = has_stats ? g_array_index(reader->buffer_names, uint32_t, cpus.first) : 0,
            .page_size = file->page_size,
        };
        if (offset >= end && is_whole)
            break;
        if (section->is_compressed && reader->codec != CODEC_NONE) {
            dat_seek(file, offset);
            if (!add_packed_stream(reader, stream, error))
                return false;
            offset = page_aligned(file, file->position);
        } else {
            uint64_t stream_end = end_of_plain_stream(file, MIN(offset, end), end);
            stream.is_cut = stream_end == end && !is_whole;
            if (!dat_add_plain_stream(file, stream, offset, stream_end - MIN(offset, end), error))
                return false;
            offset = stream_end;
        }
    }
    return true;
}

static bool was_read(const Version7 *reader, uint64_t offset)
{
    for (guint i = 0; i < reader->buffers_read->len; i++)
        if (g_array_index(reader->buffers_read, uint64_t, i) == offset)
            return true;
    return false;
}

/* The entries of busy_cpus, after `previous`, that are of one buffer. */
static Rows next_busy_cpus(const Version7 *reader, Rows previous)
{
    const uint32_t *names = (const uint32_t *)reader->buffer_names->data;
    Rows cpus = {previous.end, previous.end};
    while (cpus.end < reader->buffer_names->len && names[cpus.end] == names[cpus.first])
        cpus.end++;
    return cpus;
}

/* Whether a section, be it only the last and least, runs past the end of the file. */
static bool has_cut_section(DatFile *file, uint64_t offset)
{
    for (Section section; offset < file->source->size; offset = section.start + section.size) {
        if (!read_section(file, offset, &section))
            return true;
        if (section.id > LAST_KNOWN_SECTION || !section.size)
            return false;
        if (section.size > file->source->size - section.start)
            return true;
    }
    return false;
}

static bool walk_sections(Version7 *reader, uint64_t offset, GError **error)
{
    DatFile *file = reader->file;
    Rows cpus = {};
    for (Section section; read_section(file, offset, &section) && section.id <= LAST_KNOWN_SECTION;
         offset = section.start + section.size) {
        if (section.id >= OPTION_HEADERS && section.id <= OPTION_TASK_NAMES)
            attach_section(reader, section.id, offset);
        /* A buffer in which no CPU recorded anything has no data, and no entries either. */
        if (section.id == OPTION_BUFFER &&
            (!section.size || section.size > page_aligned(file, section.start) - section.start)) {
            cpus = next_busy_cpus(reader, cpus);
            if (!was_read(reader, offset) && !recover_buffer(reader, &section, cpus, error))
                return false;
        }
        if (!section.size || section.size > file->source->size - section.start)
            break;
    }
    return true;
}

static bool read_codec(DatFile *file, Codec *codec, GError **error)
{
    Text name = dat_string(file);
    if (text_equals(name, TEXT("zstd")))
        *codec = CODEC_ZSTD;
    else if (text_equals(name, TEXT("zlib")))
        *codec = CODEC_ZLIB;
    else if (!text_equals(name, TEXT("none")) && !file->overrun)
        return fail(error, "it is compressed with \"%.*s\"; weft reads zstd and zlib", TEXT_ARGS(name));
    dat_string(file); /* the compressor's version */
    return true;
}

bool dat_read_version7(DatFile *file, GError **error)
{
    g_autoptr(GArray) buffers_read = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) busy_cpus = g_array_new(false, false, sizeof(uint16_t));
    g_autoptr(GArray) buffer_names = g_array_new(false, false, sizeof(uint32_t));
    Version7 reader = {file, CODEC_NONE, buffers_read, busy_cpus, buffer_names, 0};
    if (!read_codec(file, &reader.codec, error))
        return false;
    uint64_t options = dat_number(file, 8), first_section = file->position;
    if (!read_options(&reader, options, error))
        return false;
    /* A recorder that was killed leaves a whole chain that leads to no buffer. */
    guint streams = file->layout->streams->len;
    if ((file->is_cut || !buffers_read->len) && !walk_sections(&reader, first_section, error))
        return false;
    file->is_cut |= file->layout->streams->len > streams || has_cut_section(file, first_section);
    return true;
}
