#include "model/weft_file.h"

#include "base/file.h"
#include "base/parts.h"
#include "model/check.h"
#include "model/raw.h"
#include "model/summaries.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* The first byte is not text and the line ends show a transfer in text mode, as in PNG. */
#define MAGIC "\x89WEFT\r\n\x1a"
#define FORMAT_VERSION 2
#define SECTION_ALIGNMENT 64
#define BLOCKS_AT_ONCE 16

typedef struct {
    char magic[8];
    uint32_t version, section_count;
    uint64_t directory_offset, file_size;
} Header;

typedef struct {
    char name[48]; /* "table.column" */
    uint32_t type, count;
    uint64_t offset;
} Section;

static_assert(sizeof(Header) == 32 && sizeof(Section) == 64, "the layout of the file");

bool weft_file_detect(Text head)
{
    return text_starts_with(head, TEXT(MAGIC));
}

static void name_section(Section *section, const TraceTable *entry, const Column *column)
{
    g_snprintf(section->name, sizeof section->name, "%s.%s", entry->name, column->name);
}

typedef struct {
    Text file;
    const Section *sections;
    uint32_t section_count, version;
} Directory;

static const Section *find_section(const Directory *directory, const TraceTable *entry, const Column *column)
{
    Section wanted;
    name_section(&wanted, entry, column);
    for (uint32_t i = 0; i < directory->section_count; i++)
        if (strncmp(directory->sections[i].name, wanted.name, sizeof wanted.name) == 0)
            return &directory->sections[i];
    return NULL;
}

/* A column that came after the file's version is zeros, and such a table is empty. */
static bool borrow_table(const Directory *directory, const TraceTable *entry, Table *table, GError **error)
{
    size_t size = text_length(directory->file);
    for (const Column *column = entry->schema->columns; column->name; column++) {
        if (column->since > directory->version) {
            Bulk *zeros = &table->storage[column - entry->schema->columns];
            if (!bulk_reserve(zeros, ((size_t)table->count + 1) * column_width(column), error))
                return false;
            table_borrow_column(table, column, zeros->data);
            continue;
        }
        const Section *section = find_section(directory, entry, column);
        if (!section || section->type != column->type || section->offset % SECTION_ALIGNMENT ||
            section->offset > size || section->count > (size - section->offset) / column_width(column) ||
            section->count > TABLE_MAX_ROWS ||
            (column != entry->schema->columns && section->count != table->count))
            return fail(error, "damaged: section %s.%s is missing or malformed", entry->name, column->name);
        table->count = section->count;
        table_borrow_column(table, column, (void *)(directory->file.start + section->offset));
    }
    return true;
}

static bool read_directory(Text file, Directory *directory, GError **error)
{
    Header header;
    size_t size = text_length(file);
    if (size < sizeof header)
        return fail(error, "cut short: it ends inside its header");
    memcpy(&header, file.start, sizeof header);
    if (!header.version || header.version > FORMAT_VERSION)
        return fail(error, "has format version %u, and this weft reads up to %d; a newer weft opens it",
                    header.version, FORMAT_VERSION);
    if (header.file_size > size)
        return fail(error, "cut short: it has %zu of its %" PRIu64 " bytes; convert the trace again", size,
                    header.file_size);
    if (header.directory_offset % SECTION_ALIGNMENT || header.directory_offset > size ||
        header.section_count > (size - header.directory_offset) / sizeof(Section))
        return fail(error, "damaged: its directory lies outside it");
    *directory = (Directory){file, (const Section *)(file.start + header.directory_offset),
                             header.section_count, header.version};
    return true;
}

Trace *weft_file_open(Source *source, unsigned jobs, GError **error)
{
    g_autoptr(Trace) trace = trace_new(jobs);
    trace->source = source;
    trace->is_saved = true;
    if (source->fd >= 0 && !(trace->mapping = g_mapped_file_new_from_fd(source->fd, false, error)))
        return NULL;
    Text file = trace->mapping ? text_sized(g_mapped_file_get_contents(trace->mapping),
                                            g_mapped_file_get_length(trace->mapping))
                               : text_sized(source->memory.data, source->size);
    Directory directory;
    if (!read_directory(file, &directory, error))
        return NULL;

    bool has_summaries = true;
    for (const TraceTable *entry = trace_tables; entry->name; entry++) {
        if (entry->is_summary)
            has_summaries &= borrow_table(&directory, entry, trace_table(trace, entry), NULL);
        else if (!borrow_table(&directory, entry, trace_table(trace, entry), error))
            return NULL;
    }
    if (directory.version == 1)
        COUNT(trace->origins) = 1;
    if (!trace_check(trace, error))
        return NULL;
    trace->start = trace_property(trace, "start");
    trace->end = trace_property(trace, "end");
    if (trace->start <= -MAX_TIME || trace->start > trace->end || trace->end >= MAX_TIME) {
        (void)fail(error, "damaged: its range of time is not valid");
        return NULL;
    }
    if (!has_summaries || !trace_summaries_are_sound(trace)) {
        for (const TraceTable *entry = trace_tables; entry->name; entry++)
            if (entry->is_summary)
                table_free(trace_table(trace, entry));
        if (!summaries_build(trace, error))
            return NULL;
    }
    return g_steal_pointer(&trace);
}

typedef struct {
    const Trace *trace;
    int fd;
    uint64_t size;
    RawBlocks blocks; /* as they lie in the new file */
} Writer;

static bool put(Writer *writer, const void *bytes, size_t size, GError **error)
{
    writer->size += size;
    return !size || file_write(writer->fd, text_sized(bytes, size), error);
}

static bool align(Writer *writer, GError **error)
{
    static const char zeros[SECTION_ALIGNMENT];
    return put(writer, zeros, -writer->size % SECTION_ALIGNMENT, error);
}

/* Blocks that are compressed already are copied as they are. */
static bool pack_blocks(void *context, uint32_t part, unsigned worker, GString *out, GError **error)
{
    Writer *writer = context;
    const RawBlocks *old = &writer->trace->raw_blocks;
    g_auto(Bulk) loaded = {};
    Items blocks = items_of_part(COUNT(*old), BLOCKS_AT_ONCE, part);
    for (size_t block = blocks.first; block < blocks.end; block++) {
        Text bytes;
        size_t start = out->len;
        bool is_plain = old->codec[block] == CODEC_NONE;
        if (!source_read_text(writer->trace->source, old->offset[block], old->packed_size[block], &loaded,
                              &bytes, error))
            return false;
        if (!is_plain)
            append_text(out, bytes);
        else if (!codec_pack(bytes, out))
            return fail(error, "out of memory");
        writer->blocks.location[block] = old->location[block];
        writer->blocks.size[block] = old->size[block];
        writer->blocks.packed_size[block] = (uint32_t)(out->len - start);
        writer->blocks.codec[block] = is_plain ? CODEC_ZSTD : old->codec[block];
    }
    return true;
}

static bool put_blocks(void *writer, uint32_t part, Text bytes, GError **error)
{
    return put(writer, bytes.start, text_length(bytes), error);
}

static bool write_raw_blocks(Writer *writer, GError **error)
{
    uint32_t count = COUNT(writer->trace->raw_blocks);
    uint64_t offset = writer->size;
    if (!table_resize(&writer->blocks.table, count, error) ||
        !make_in_parts(writer->trace->jobs, part_count(count, BLOCKS_AT_ONCE), pack_blocks, put_blocks,
                       writer, error))
        return false;
    for (uint32_t block = 0; block < count; offset += writer->blocks.packed_size[block++])
        writer->blocks.offset[block] = offset;
    return true;
}

static bool write_tables(Writer *writer, GArray *sections, GError **error)
{
    for (const TraceTable *entry = trace_tables; entry->name; entry++) {
        const Table *table = trace_table(writer->trace, entry);
        if (table == &writer->trace->raw_blocks.table)
            table = &writer->blocks.table;
        for (const Column *column = entry->schema->columns; column->name; column++) {
            if (!align(writer, error))
                return false;
            Section section = {.type = column->type, .count = table->count, .offset = writer->size};
            name_section(&section, entry, column);
            g_array_append_val(sections, section);
            if (!put(writer, table_column(table, column), table->count * column_width(column), error))
                return false;
        }
    }
    return align(writer, error);
}

bool weft_file_write(const Trace *trace, int fd, GError **error)
{
    Writer writer = {.trace = trace, .fd = fd, .blocks.table.schema = trace->raw_blocks.table.schema};
    Header header = {.version = FORMAT_VERSION};
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(Section));
    bool ok = put(&writer, &header, sizeof header, error) && write_raw_blocks(&writer, error) &&
              write_tables(&writer, sections, error);
    table_free(&writer.blocks.table);
    header.directory_offset = writer.size;
    if (!ok || !put(&writer, sections->data, sections->len * sizeof(Section), error))
        return false;
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.section_count = sections->len;
    header.file_size = writer.size;
    return file_write_at(fd, text_sized(&header, sizeof header), 0, error);
}
