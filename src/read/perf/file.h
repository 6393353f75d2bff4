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
    FIRST_OWN_RECORD = 0x5700, /* of weft; see recording.h */
};

enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_MACHINE = 6,
    FEATURE_CPUS = 7,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_OWN = 0x5700, /* weft made it */
};

#define UPDATE_OF_NAME 2
#define MISC_BUILD_ID_HAS_SIZE 0x8000
#define PIPE_HEADER_SIZE 16
#define RECORD_HEADER_SIZE 8
#define BUILD_ID_BYTES 20

typedef struct {
    uint32_t type;
    uint16_t misc;
    Cursor body;
} Record;

/* Where the members of a sample's head, or of another record's trailer, lie in it. */
typedef struct {
    uint8_t size, id, address, task, time, cpu, period;
} HeadLayout;

#define NOT_THERE UINT8_MAX

/* One event, as perf_event_attr describes it. */
typedef struct {
    uint32_t type;
    uint64_t config, fixed_period, sample_type, read_format, branch_sample_type, user_registers;
    HeadLayout head, trailer;
    bool has_switches, is_inherited;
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
    bool big_endian, is_cut, is_directory, is_own;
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

static inline bool describes_file(uint32_t type)
{
    return type == RECORD_ATTRIBUTE || type == RECORD_BUILD_ID || type == RECORD_FEATURE ||
           type == RECORD_EVENT_UPDATE;
}

/* perf's name for a generic event, or a made-up one. To be freed. */
char *usual_event_name(uint32_t type, uint64_t config);

/* Takes in such a record. */
void perf_file_learn(PerfFile *file, Record record);

static inline Attribute *perf_attribute(const PerfFile *file, uint32_t index)
{
    return &g_array_index(file->attributes, Attribute, index);
}

/* Reads the record that `bytes` start with, and gives its size. If that is more than theirs, or less than a
 * header, its body is empty and overrun. Member by member, since a whole copy would wait for its own parts.
 */
ALWAYS_INLINE size_t record_read(const PerfFile *file, Text bytes, Record *record)
{
    bool has_header = text_length(bytes) >= RECORD_HEADER_SIZE, big_endian = file->big_endian;
    const char *header = has_header ? bytes.start : (const char[RECORD_HEADER_SIZE]){};
    size_t size = load_unsigned(header + 6, 2, big_endian);
    record->type = (uint32_t)load_unsigned(header, 4, big_endian);
    record->misc = (uint16_t)load_unsigned(header + 4, 2, big_endian);
    /* simpleperf's own records have the rest of their size in `misc`. */
    if (G_UNLIKELY(record->type >> 15 == 1))
        size |= (size_t)record->misc << 16;
    bool is_whole = size >= RECORD_HEADER_SIZE && size <= text_length(bytes);
    record->body.rest.start = bytes.start + (is_whole ? RECORD_HEADER_SIZE : 0);
    record->body.rest.end = bytes.start + (is_whole ? size : 0);
    record->body.big_endian = big_endian;
    record->body.overrun = !is_whole;
    return size;
}

/* A 32-bit size, and text that is padded with NULs. */
static inline Text take_padded_string(Cursor *cursor)
{
    Text padded = cursor_bytes(cursor, cursor_u32(cursor));
    return text_take_until(&padded, '\0');
}

/* Whether it was recorded on this machine, under the running kernel's release. */
bool perf_file_is_local(const PerfFile *file);
