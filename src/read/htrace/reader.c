/* OpenHarmony's .htrace: sections with a header each, which hold records of plugins or a whole file. Times
 * become boot time if a snapshot relates the clocks. */
#include "base/protobuf.h"
#include "read/format.h"
#include "read/htrace/plugins.h"

#define MAGIC "OHOSPROF"
#define HEADER_SIZE 1024
#define MAX_RECORD_SIZE ((uint32_t)1 << 28)
#define COPY_SIZE ((size_t)1 << 20)

enum {
    AT_LENGTH = 8,
    AT_TYPE = 56,
    AT_BOOT = 60,
    AT_REAL = 68,
    AT_MONO = 84,
    AT_MONO_RAW = 100,
    AT_PLUGIN = 108,
    PLUGIN_NAME_SIZE = 128
};
enum { SECTION_OF_RECORDS, SECTION_OF_HIPERF };
enum { RECORD_NAME = 1, RECORD_DATA = 3 };

typedef struct {
    Builder *builder;
    const Source *source;
    Bulk buffer;
    ClockSnapshot clocks;
    FtracePlugin *ftrace;
    GPtrArray *reports, *profiles;
    Tally passed_over;
} Reader;

static bool detect(Text head)
{
    return text_starts_with(head, TEXT(MAGIC));
}

static void add_record(Reader *reader, Text record)
{
    Text name = proto_find(record, RECORD_NAME).bytes, data = proto_find(record, RECORD_DATA).bytes;
    g_autofree char *kind = text_is_empty(name) ? g_strdup("records without a name") : text_copy(name);
    if (!proto_is_sound(record))
        builder_problem(reader->builder, PROBLEM_DAMAGED_RECORDS, 1);
    else if (text_equals(name, TEXT("xpower-plugin")))
        g_ptr_array_add(reader->reports, g_bytes_new(data.start, text_length(data)));
    else if (text_equals(name, TEXT("ftrace-plugin")) || text_ends_with(name, TEXT("/libftrace_plugin.z.so")))
        ftrace_plugin_add(reader->ftrace, data, &reader->clocks);
    else if (text_equals(name, TEXT("xpower-plugin_config")) &&
             !*trace_property_text(reader->builder->trace, "bundle_name"))
        builder_text_property(reader->builder, "bundle_name", proto_find(data, 1).bytes);
    else if (!text_ends_with(name, TEXT("_config")))
        tally_add(&reader->passed_over, kind, 1);
}

/* Leaves `*offset` at `end`, or at the next section if that comes first. */
static bool read_records(Reader *reader, uint64_t *offset, uint64_t end, GError **error)
{
    for (Text text; *offset < end && !reader->builder->error; *offset += 4 + text_length(text)) {
        if (!source_read_text(reader->source, *offset, strlen(MAGIC), &reader->buffer, &text, error))
            return false;
        if (detect(text))
            return true;
        uint32_t size = (uint32_t)load_unsigned(text.start, 4, false);
        if (*offset + 4 + size > end || size > MAX_RECORD_SIZE || !size) {
            if (end == reader->source->size && size <= MAX_RECORD_SIZE)
                builder_cut_short(reader->builder, "offset", *offset);
            else
                builder_problem_at(reader->builder, PROBLEM_UNREADABLE_REST, 1, "offset", *offset);
            *offset = end;
            return true;
        }
        if (!source_read_text(reader->source, *offset + 4, size, &reader->buffer, &text, error))
            return false;
        add_record(reader, text);
    }
    return true;
}

static bool copy_profile(Reader *reader, uint64_t offset, uint64_t end, GError **error)
{
    Source *copy = source_new_spool();
    g_ptr_array_add(reader->profiles, copy);
    for (Text text; offset < end; offset += text_length(text))
        if (!source_read_text(reader->source, offset, MIN(COPY_SIZE, end - offset), &reader->buffer, &text,
                              error) ||
            !source_append(copy, text, error))
            return false;
    return true;
}

static void take_clocks(Reader *reader, const char *header)
{
    static const size_t places[] = {[CLOCK_BOOT] = AT_BOOT,
                                    [CLOCK_REAL] = AT_REAL,
                                    [CLOCK_MONO] = AT_MONO,
                                    [CLOCK_MONO_RAW] = AT_MONO_RAW};
    bool is_wanted = !reader->clocks.of[CLOCK_BOOT];
    for (Clock clock = 0; clock < CLOCK_UNKNOWN && is_wanted; clock++)
        reader->clocks.of[clock] =
            places[clock] ? (int64_t)(load_unsigned(header + places[clock], 8, false) % MAX_TIME) : 0;
}

/* A recorder that is killed leaves the length of the header alone. */
static bool read_section(Reader *reader, uint64_t *offset, GError **error)
{
    Text header;
    uint64_t left = reader->source->size - *offset;
    if (!source_read_text(reader->source, *offset, HEADER_SIZE + strlen("PERFILE2"), &reader->buffer, &header,
                          error))
        return false;
    if (left < HEADER_SIZE || !detect(header)) {
        builder_problem_at(reader->builder, left < HEADER_SIZE ? PROBLEM_CUT_SHORT : PROBLEM_UNREADABLE_REST,
                           1, "offset", *offset);
        *offset += left;
        return true;
    }
    uint64_t length = load_unsigned(header.start + AT_LENGTH, 8, false),
             type = load_unsigned(header.start + AT_TYPE, 4, false);
    uint64_t end = *offset + (length <= HEADER_SIZE ? left : MIN(length, left)),
             start = *offset + HEADER_SIZE;
    if (length > left)
        builder_cut_short(reader->builder, "offset", reader->source->size);
    take_clocks(reader, header.start);
    *offset = type == SECTION_OF_RECORDS ? start : end;
    if (type == SECTION_OF_RECORDS)
        return read_records(reader, offset, end, error);
    if (type == SECTION_OF_HIPERF || text_ends_with(header, TEXT("PERFILE2")))
        return copy_profile(reader, start, end, error);
    g_autofree char *name = g_strndup(header.start + AT_PLUGIN, PLUGIN_NAME_SIZE);
    tally_add(&reader->passed_over, *name ? name : "sections of other kinds", 1);
    return true;
}

static void finish(Reader *reader)
{
    Builder *builder = reader->builder;
    const ClockSnapshot *clocks = &reader->clocks;
    ftrace_plugin_finish(reader->ftrace, clocks);
    xpower_add_reports(builder, reader->reports, to_boot_time(clocks, CLOCK_REAL), &reader->passed_over);
    /* hiperf's own clock is taken for the monotonic one, as SmartPerf takes it. */
    for (guint i = 0; i < reader->profiles->len; i++)
        builder_embed(builder, (Embedded){reader->profiles->pdata[i], to_boot_time(clocks, CLOCK_MONO)});
    builder_clock(builder, clocks->of[CLOCK_BOOT] ? CLOCK_BOOT
                           : reader->reports->len ? CLOCK_REAL
                                                  : CLOCK_UNKNOWN);
    for (Clock clock = 0; clock < CLOCK_UNKNOWN && clocks->of[CLOCK_BOOT]; clock++)
        if (clock != CLOCK_BOOT && clocks->of[clock])
            builder_relate_clock(builder, clock, -to_boot_time(clocks, clock));
    tally_report(&reader->passed_over, builder, PROBLEM_NOT_UNDERSTOOD);
}

static bool read_htrace(Builder *builder, const SymbolSearch *search, GError **error)
{
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    Reader reader = {builder, builder->trace->source, .reports = reports, .profiles = profiles};
    reader.ftrace = ftrace_plugin_new(builder, &reader.passed_over);
    bool ok = true;
    for (uint64_t offset = 0; ok && offset < reader.source->size;)
        ok = read_section(&reader, &offset, error) && builder_check(builder, error);
    finish(&reader);
    bulk_free(&reader.buffer);
    tally_clear(&reader.passed_over);
    return ok;
}

const Format htrace_format = {"htrace", detect, read_htrace, &no_decoder};
