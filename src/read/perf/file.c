#include "read/perf/file.h"

#include "model/clocks.h"
#include "read/perf/embedded.h"

#include <inttypes.h>
#include <sys/utsname.h>

#define FILE_HEADER_SIZE 104

#define SECTION_SIZE 16
#define FEATURE_COUNT 256
#define MAX_ATTRIBUTES 65536

/* Bits of perf_event_attr's flags. */
enum {
    FLAG_INHERIT = 1,
    FLAG_FREQUENCY = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_USE_CLOCK_ID = 25,
    FLAG_CONTEXT_SWITCH = 26
};

char *usual_event_name(uint32_t type, uint64_t config)
{
    static const char *const names[][10] = {
        [PERF_TYPE_HARDWARE] = {"cycles", "instructions", "cache-references", "cache-misses", "branches",
                                "branch-misses", "bus-cycles", "stalled-cycles-frontend",
                                "stalled-cycles-backend", "ref-cycles"},
        [PERF_TYPE_SOFTWARE] = {"cpu-clock", "task-clock", "page-faults", "context-switches",
                                "cpu-migrations", "minor-faults", "major-faults", "alignment-faults",
                                "emulation-faults", "dummy"},
    };
    /* A hybrid CPU has the kind of core in the high half. */
    uint32_t event = (uint32_t)config;
    if (type < G_N_ELEMENTS(names) && event < G_N_ELEMENTS(names[0]))
        return g_strdup(names[type][event]);
    return type == PERF_TYPE_TRACEPOINT ? g_strdup_printf("tracepoint %" PRIu64, config)
                                        : g_strdup_printf("event %" PRIu32 "/0x%" PRIx64, type, config);
}

static uint8_t place_member(HeadLayout *layout, uint64_t is_there)
{
    return is_there ? (layout->size += 8) - 8 : NOT_THERE;
}

static HeadLayout lay_out(uint64_t members, bool is_trailer)
{
    HeadLayout layout = {};
    uint64_t of_sample = is_trailer ? 0 : members;
    uint8_t first = place_member(&layout, of_sample & PERF_SAMPLE_IDENTIFIER);
    layout.address = place_member(&layout, of_sample & PERF_SAMPLE_IP);
    layout.task = place_member(&layout, members & PERF_SAMPLE_TID);
    layout.time = place_member(&layout, members & PERF_SAMPLE_TIME);
    place_member(&layout, of_sample & PERF_SAMPLE_ADDR);
    layout.id = place_member(&layout, members & PERF_SAMPLE_ID);
    place_member(&layout, members & PERF_SAMPLE_STREAM_ID);
    layout.cpu = place_member(&layout, members & PERF_SAMPLE_CPU);
    layout.period = place_member(&layout, of_sample & PERF_SAMPLE_PERIOD);
    if (members & PERF_SAMPLE_IDENTIFIER)
        layout.id = is_trailer ? place_member(&layout, true) : first;
    return layout;
}

/* Members beyond an older, shorter struct read as zero. */
static void add_attribute(PerfFile *file, Cursor fields, Cursor ids)
{
    Attribute added = {.type = cursor_u32(&fields), .profile = NONE};
    cursor_u32(&fields);
    added.config = cursor_u64(&fields);
    uint64_t period = cursor_u64(&fields);
    added.sample_type = cursor_u64(&fields);
    added.read_format = cursor_u64(&fields);
    uint64_t flags = cursor_u64(&fields);
    cursor_bytes(&fields, 24);
    added.branch_sample_type = cursor_u64(&fields);
    added.user_registers = cursor_u64(&fields);
    cursor_u32(&fields);
    int32_t clock_id = (int32_t)cursor_u32(&fields);

    /* Bit-fields start from the other end on a big-endian machine. */
    unsigned mirror = file->big_endian ? 63 : 0;
    added.fixed_period = flags >> (FLAG_FREQUENCY ^ mirror) & 1 ? 1 : MAX(period, 1);
    added.head = lay_out(added.sample_type, false);
    added.trailer = lay_out(flags >> (FLAG_SAMPLE_ID_ALL ^ mirror) & 1 ? added.sample_type : 0, true);
    added.is_inherited = flags >> (FLAG_INHERIT ^ mirror) & 1;
    added.has_switches = flags >> (FLAG_CONTEXT_SWITCH ^ mirror) & 1;
    if (!file->attributes->len)
        builder_clock(file->builder, flags >> (FLAG_USE_CLOCK_ID ^ mirror) & 1 ? clock_of_linux_id(clock_id)
                                                                               : CLOCK_SCHEDULER);
    added.name = usual_event_name(added.type, added.config);
    if (file->attributes->len == MAX_ATTRIBUTES && !file->builder->error)
        (void)fail(&file->builder->error, "too many events: more than %d", MAX_ATTRIBUTES);
    while (text_length(ids.rest) >= 8)
        builder_remember(file->builder, &file->by_id, cursor_u64(&ids), file->attributes->len);
    g_array_append_val(file->attributes, added);
}

static void replace_string(char **string, Text text)
{
    if (text_is_empty(text))
        return;
    g_free(*string);
    *string = text_copy(text);
}

static void read_event_names(PerfFile *file, Cursor data)
{
    uint32_t count = cursor_u32(&data), attribute_size = cursor_u32(&data);
    for (uint32_t i = 0; i < MIN(count, file->attributes->len); i++) {
        cursor_bytes(&data, attribute_size);
        uint64_t id_count = cursor_u32(&data);
        replace_string(&perf_attribute(file, i)->name, take_padded_string(&data));
        cursor_bytes(&data, id_count * 8);
    }
}

static void add_build_id(PerfFile *file, Record record)
{
    cursor_u32(&record.body);
    Text id = cursor_bytes(&record.body, BUILD_ID_BYTES + 4);
    unsigned mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (record.body.overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    size_t size = record.misc & MISC_BUILD_ID_HAS_SIZE
                      ? MIN((uint8_t)id.start[BUILD_ID_BYTES], BUILD_ID_BYTES)
                      : BUILD_ID_BYTES;
    GString *digits = g_string_new(NULL);
    append_hex(digits, text_sized(id.start, size));
    g_hash_table_insert(file->build_ids, text_copy(cursor_string(&record.body)),
                        g_string_free(digits, false));
}

static void read_build_ids(PerfFile *file, Cursor data)
{
    for (size_t size; text_length(data.rest) >= RECORD_HEADER_SIZE; cursor_bytes(&data, size)) {
        /* Their type is left unset. */
        Cursor header = data;
        cursor_u32(&header);
        uint16_t misc = cursor_u16(&header);
        if ((size = cursor_u16(&header)) < RECORD_HEADER_SIZE)
            return;
        add_build_id(file, (Record){RECORD_BUILD_ID, misc, cursor_part(&header, size - RECORD_HEADER_SIZE)});
    }
}

/* A version and a clock's id, and then one moment in real time and on that clock. */
static void read_clock_data(PerfFile *file, Cursor data)
{
    cursor_u64(&data);
    uint64_t real = cursor_u64(&data), own = cursor_u64(&data);
    if (!data.overrun)
        builder_relate_clock(file->builder, CLOCK_REAL, (int64_t)(real - own));
}

static void read_feature(PerfFile *file, uint64_t feature, Cursor data)
{
    uint32_t cpus;
    switch (feature) {
    case FEATURE_TRACING_DATA:
        append_text(g_string_truncate(file->tracing_data, 0), data.rest);
        break;
    case FEATURE_BUILD_IDS:
        read_build_ids(file, data);
        break;
    case FEATURE_HOST:
    case FEATURE_RELEASE:
    case FEATURE_MACHINE:
        replace_string(feature == FEATURE_HOST      ? &file->host
                       : feature == FEATURE_RELEASE ? &file->release
                                                    : &file->machine,
                       take_padded_string(&data));
        break;
    case FEATURE_CPUS:
        cpus = cursor_u32(&data);
        builder_cpus(file->builder, cpus <= MAX_CPUS ? cpus : 0);
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(file, data);
        break;
    case FEATURE_CLOCK_DATA:
        read_clock_data(file, data);
        break;
    case FEATURE_OWN:
        file->is_own = true;
        break;
    case FEATURE_DIRECTORY:
        file->is_directory = true;
        break;
    default:
        read_embedded(file, feature, data);
    }
}

void perf_file_learn(PerfFile *file, Record record)
{
    Cursor body = record.body;
    if (record.type == RECORD_ATTRIBUTE) {
        uint64_t size = cursor_unsigned(
            &(Cursor){{MIN(body.rest.start + 4, body.rest.end), body.rest.end}, body.big_endian}, 4);
        Cursor fields = cursor_part(&body, size ? size : PERF_ATTR_SIZE_VER0);
        add_attribute(file, fields, body);
    } else if (record.type == RECORD_BUILD_ID) {
        add_build_id(file, record);
    } else if (record.type == RECORD_FEATURE) {
        uint64_t feature = cursor_u64(&body);
        read_feature(file, feature, body);
    } else if (record.type == RECORD_EVENT_UPDATE && cursor_u64(&body) == UPDATE_OF_NAME) {
        uint32_t index = map_get(&file->by_id, cursor_u64(&body));
        if (index != NONE)
            replace_string(&perf_attribute(file, index)->name, cursor_string(&body));
    }
}

/* Reads the section whose offset and size come next in `table`. One that the file lacks is empty, and
 * overrun. */
static bool load_section(PerfFile *file, Cursor *table, Bulk *buffer, Cursor *section, GError **error)
{
    uint64_t offset = cursor_u64(table), size = cursor_u64(table);
    *section = (Cursor){TEXT(""), file->big_endian,
                        table->overrun || offset > file->source->size || size > file->source->size - offset};
    file->is_cut |= section->overrun;
    return section->overrun || source_read_text(file->source, offset, size, buffer, &section->rest, error);
}

static bool read_attributes(PerfFile *file, uint64_t entry_size, Cursor entries, GError **error)
{
    g_auto(Bulk) buffer = {};
    if (entries.overrun)
        return fail(error, "cut short: it ends inside its header");
    if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE)
        return fail(error, "damaged: it does not describe its events");
    for (uint64_t ids_size = 0; text_length(entries.rest) >= entry_size && !file->builder->error;) {
        Cursor fields = cursor_part(&entries, entry_size - SECTION_SIZE), ids;
        if (!load_section(file, &entries, &buffer, &ids, error))
            return false;
        if ((ids_size += text_length(ids.rest)) > file->source->size)
            return fail(error, "damaged: the ids of its events overlap");
        add_attribute(file, fields, ids);
    }
    return true;
}

/* The table of sections follows the data. */
static bool read_features(PerfFile *file, Cursor bitmap, GError **error)
{
    g_auto(Bulk) table_buffer = {};
    g_auto(Bulk) buffer = {};
    Cursor table = {TEXT(""), file->big_endian, false}, section;
    if (!source_read_text(file->source, file->data_end, (size_t)FEATURE_COUNT * SECTION_SIZE, &table_buffer,
                          &table.rest, error))
        return false;
    uint64_t bits = 0;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++, bits >>= 1) {
        bits = feature % 64 ? bits : cursor_u64(&bitmap);
        if (!(bits & 1))
            continue;
        if (!load_section(file, &table, &buffer, &section, error))
            return false;
        read_feature(file, feature, section);
    }
    return true;
}

static void clear_attribute(void *attribute)
{
    g_free(((Attribute *)attribute)->name);
}

bool perf_file_open(PerfFile *file, Builder *builder, GError **error)
{
    *file = (PerfFile){
        .builder = builder,
        .source = builder->trace->source,
        .attributes = g_array_new(false, false, sizeof(Attribute)),
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .embedded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, embedded_symbols_free),
        .tracing_data = g_string_new(NULL),
    };
    g_array_set_clear_func(file->attributes, clear_attribute);
    g_auto(Bulk) header_buffer = {};
    g_auto(Bulk) buffer = {};
    Cursor header = {}, entries;
    if (!source_read_text(file->source, 0, FILE_HEADER_SIZE, &header_buffer, &header.rest, error))
        return false;
    header.big_endian = file->big_endian = text_equals(cursor_bytes(&header, 8), TEXT(PERF_MAGIC_SWAPPED));

    file->data_start = PIPE_HEADER_SIZE;
    file->data_end = file->source->size;
    if (cursor_u64(&header) == PIPE_HEADER_SIZE)
        return true;
    uint64_t entry_size = cursor_u64(&header);
    if (!load_section(file, &header, &buffer, &entries, error) ||
        !read_attributes(file, entry_size, entries, error))
        return false;
    uint64_t start = cursor_u64(&header), size = cursor_u64(&header);
    cursor_bytes(&header, SECTION_SIZE);
    file->data_start = MIN(start, file->source->size);
    /* The size is written last, so a recorder that was killed leaves 0. */
    if (!size || size > file->source->size - file->data_start)
        return file->is_cut = true;
    file->data_end = start + size;
    return read_features(file, header, error);
}

void perf_file_clear(PerfFile *file)
{
    g_array_unref(file->attributes);
    map_free(&file->by_id);
    g_free(file->host);
    g_free(file->release);
    g_free(file->machine);
    g_hash_table_unref(file->build_ids);
    g_hash_table_unref(file->embedded);
    g_clear_pointer(&file->stack_nodes, g_hash_table_unref);
    g_string_free(file->tracing_data, true);
}

bool perf_file_is_local(const PerfFile *file)
{
    struct utsname own;
    return uname(&own) == 0 && g_strcmp0(file->host, own.nodename) == 0 &&
           g_strcmp0(file->release, own.release) == 0;
}
