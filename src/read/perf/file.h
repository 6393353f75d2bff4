/* What a perf.data file says of itself: its events, and its features. In pipe mode these come as records. */
#pragma once

#include "base/cursor.h"
#include "model/builder.h"

#include <linux/perf_event.h>

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_SWAPPED "2ELIFREP"

/* Records that perf adds to the kernel's. */
enum {
    RECORD_ATTRIBUTE = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_HARDWARE_TRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_2 = 83,
};

#define RECORD_HEADER_SIZE 8

typedef struct {
    uint32_t type;
    uint16_t misc;
    Cursor body;
} Record;

/* One event, as perf_event_attr describes it. */
typedef struct {
    uint32_t type;
    uint64_t config, fixed_period, sample_type, read_format, branch_sample_type, user_registers;
    bool has_trailers; /* sample_id_all */
    bool has_switches;
    char *name;
    uint32_t profile; /* NONE until it is known */
} Attribute;

/* Symbols that simpleperf and hiperf save with a recording. */
typedef struct {
    struct SymbolTable *table;
    uint64_t first_address, first_offset; /* of its code; the offset is UINT64_MAX if it is not given */
} EmbeddedSymbols;

typedef struct {
    Builder *builder;
    const Source *source;
    bool big_endian, is_pipe, is_cut, is_directory;
    uint64_t data_start, data_end;

    GArray *attributes;
    Map by_id; /* an attribute's index */
    char *host, *release, *machine;
    GHashTable *build_ids;   /* by path, in hexadecimal */
    GHashTable *embedded;    /* by path: EmbeddedSymbols */
    GHashTable *stack_nodes; /* hiperf's table of stacks, by key_of(pid, index) */
    GString *tracing_data;
} PerfFile;

bool perf_file_open(PerfFile *file, Builder *builder, GError **error);
void perf_file_clear(PerfFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfFile, perf_file_clear)

/* Takes in a record that describes the file, and passes over any other. */
void perf_file_learn(PerfFile *file, const Record *record);

static inline Attribute *perf_attribute(const PerfFile *file, uint32_t index)
{
    return &g_array_index(file->attributes, Attribute, index);
}

/* The header of the record that `bytes` start with, whose size may be more than theirs. */
static inline Record record_at(const PerfFile *file, Text bytes, size_t *size)
{
    Cursor cursor = {bytes, file->big_endian, false};
    Record record = {.type = cursor_u32(&cursor)};
    record.misc = cursor_u16(&cursor);
    *size = cursor_u16(&cursor);
    /* simpleperf's own records have the rest of their size in `misc`. */
    if (record.type >> 15 == 1)
        *size |= (size_t)record.misc << 16;
    record.body = cursor_part(&cursor, *size - RECORD_HEADER_SIZE);
    return record;
}

/* A 32-bit size, and text that is padded with NULs. */
static inline Text take_padded_string(Cursor *cursor)
{
    Text padded = cursor_bytes(cursor, cursor_u32(cursor));
    return text_take_until(&padded, '\0');
}

/* Whether it was recorded on this machine, under the running kernel's release. */
bool perf_file_is_local(const PerfFile *file);
