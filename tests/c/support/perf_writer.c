#include "support/perf_writer.h"

#include "base/codec.h"

/* Longer than any perf's, as a newer one's will be. */
#define ATTRIBUTE_SIZE 152
#define PACKED_RECORD_BYTES 1001

PerfWriter perf_writer(PerfStyle style, uint64_t members)
{
    return (PerfWriter){style, members, g_string_new(NULL), 0, g_string_new(NULL)};
}

void put_number(const PerfWriter *writer, GString *out, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        g_string_append_c(out, (char)(value >> 8 * (writer->style.big_endian ? size - 1 - i : i)));
}

static void pad(GString *out, size_t multiple)
{
    while (out->len % multiple)
        g_string_append_c(out, 0);
}

/* Frees `body`. */
static void put_framed(const PerfWriter *writer, GString *out, uint32_t type, uint16_t misc, GString *body)
{
    put_number(writer, out, type, 4);
    put_number(writer, out, misc, 2);
    put_number(writer, out, body->len + 8, 2);
    append_text(out, text_of_string(body));
    g_string_free(body, true);
}

static void put_stamp(const PerfWriter *writer, GString *body, Stamp stamp)
{
    put_number(writer, body, (uint32_t)stamp.pid, 4);
    put_number(writer, body, (uint32_t)stamp.tid, 4);
    put_number(writer, body, stamp.time, 8);
    if (writer->members & PERF_SAMPLE_CPU) {
        put_number(writer, body, stamp.cpu, 4);
        put_number(writer, body, 0, 4);
    }
}

void perf_put_record(PerfWriter *writer, uint32_t type, uint16_t misc, Stamp stamp, const char *layout, ...)
{
    GString *body = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, layout);
    // NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it loses track of va_start when given several files
    for (; *layout; layout++) {
        if (*layout == 's')
            pad(g_string_append_c(g_string_append(body, va_arg(arguments, const char *)), 0), 8);
        else
            put_number(writer, body, va_arg(arguments, uint64_t), (size_t)(*layout - '0'));
    }
    // NOLINTEND(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    put_stamp(writer, body, stamp);
    put_number(writer, body, 10, 8);
    put_framed(writer, writer->records, type, misc, body);
}

void perf_put_name(PerfWriter *writer, Stamp stamp, const char *name, bool is_exec)
{
    perf_put_record(writer, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, stamp, "44s",
                    (uint64_t)stamp.pid, (uint64_t)stamp.tid, name);
}

void perf_put_mapping(PerfWriter *writer, Stamp stamp, uint64_t start, uint64_t size, uint64_t offset,
                      const char *path)
{
    perf_put_record(writer, PERF_RECORD_MMAP, stamp.pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
                    stamp, "44888s", (uint64_t)stamp.pid, (uint64_t)stamp.tid, start, size, offset, path);
}

void perf_put_fork(PerfWriter *writer, Stamp child, int32_t parent)
{
    perf_put_record(writer, PERF_RECORD_FORK, 0, (Stamp){child.time, parent, parent, child.cpu}, "44448",
                    (uint64_t)child.pid, (uint64_t)parent, (uint64_t)child.tid, (uint64_t)parent, child.time);
}

void perf_put_round(PerfWriter *writer)
{
    put_framed(writer, writer->records, 68, 0, g_string_new(NULL));
}

void perf_put_sample(PerfWriter *writer, Stamp stamp, uint64_t id, uint64_t period, const uint64_t *addresses)
{
    GString *body = g_string_new(NULL);
    size_t depth = 0;
    while (addresses[depth])
        depth++;
    bool is_kernel = *addresses >> 63;
    put_number(writer, body, id, 8);
    put_number(writer, body, *addresses, 8);
    put_stamp(writer, body, stamp);
    put_number(writer, body, period, 8);
    const uint64_t group[] = {2, period >> 32, 10, (uint32_t)period, 20};
    for (size_t i = 0; writer->members & PERF_SAMPLE_READ && i < G_N_ELEMENTS(group); i++)
        put_number(writer, body, group[i], 8);
    put_number(writer, body, depth + 1, 8);
    put_number(writer, body, (uint64_t)(is_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER), 8);
    for (size_t i = 0; i < depth; i++)
        put_number(writer, body, addresses[i], 8);
    put_framed(writer, writer->records, PERF_RECORD_SAMPLE,
               is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, body);
}

static GString *attribute_of(const PerfWriter *writer, uint64_t config)
{
    GString *out = g_string_new(NULL);
    const unsigned mirror = writer->style.big_endian ? 63 : 0, sample_id_all = 18, context_switch = 26;
    put_number(writer, out, PERF_TYPE_HARDWARE, 4);
    put_number(writer, out, ATTRIBUTE_SIZE, 4);
    put_number(writer, out, config, 8);
    put_number(writer, out, 1000, 8);
    put_number(writer, out,
               PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                   PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | writer->members,
               8);
    put_number(writer, out, PERF_FORMAT_GROUP | PERF_FORMAT_ID, 8);
    put_number(writer, out, 1ULL << (sample_id_all ^ mirror) | 1ULL << (context_switch ^ mirror), 8);
    pad(out, ATTRIBUTE_SIZE);
    return out;
}

/* One zstd stream, cut into records at places that are not those of its contents. */
static void pack_records(PerfWriter *writer)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    assert_true(codec_pack(text_of_string(writer->records), packed));
    g_string_truncate(writer->records, 0);
    for (size_t done = 0; done < packed->len; done += PACKED_RECORD_BYTES) {
        GString *body = g_string_new(NULL);
        size_t size = MIN(PACKED_RECORD_BYTES, packed->len - done);
        put_number(writer, body, size, writer->style.packing == PACKING_SECOND ? 8 : 0);
        append_text(body, text_sized(packed->str + done, size));
        pad(body, writer->style.packing == PACKING_SECOND ? 8 : 1);
        put_framed(writer, writer->records, writer->style.packing, 0, body);
    }
}

static void put_file(const PerfWriter *writer, GString *out)
{
    const uint64_t entry = ATTRIBUTE_SIZE + 16, ids = 104, attributes = ids + 16,
                   data = attributes + 2 * entry;
    const uint64_t header[] = {104, entry, attributes, 2 * entry, data, writer->records->len, 0, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(header); i++)
        put_number(writer, out, header[i], 8);
    for (unsigned word = 0; word < 4; word++)
        put_number(writer, out,
                   writer->feature && writer->feature / 64 == word ? 1ULL << writer->feature % 64 : 0, 8);
    put_number(writer, out, 10, 8);
    put_number(writer, out, 20, 8);
    for (uint64_t event = 0; event < 2; event++) {
        g_autoptr(GString) attribute = attribute_of(writer, event);
        append_text(out, text_of_string(attribute));
        put_number(writer, out, ids + 8 * event, 8);
        put_number(writer, out, 8, 8);
    }
    append_text(out, text_of_string(writer->records));
    if (!writer->feature)
        return;
    put_number(writer, out, out->len + 16, 8);
    put_number(writer, out, writer->feature_data->len, 8);
    append_text(out, text_of_string(writer->feature_data));
}

GString *perf_writer_finish(PerfWriter *writer)
{
    GString *out = g_string_new(writer->style.big_endian ? "2ELIFREP" : "PERFILE2");
    if (writer->style.packing)
        pack_records(writer);
    if (writer->style.is_pipe) {
        put_number(writer, out, 16, 8);
        for (uint64_t event = 0; event < 2; event++) {
            GString *body = attribute_of(writer, event);
            put_number(writer, body, 10 + 10 * event, 8);
            put_framed(writer, out, 64, 0, body);
        }
        append_text(out, text_of_string(writer->records));
    } else {
        put_file(writer, out);
    }
    g_string_free(writer->records, true);
    g_string_free(writer->feature_data, true);
    return out;
}
