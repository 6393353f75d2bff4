/* Imports trace.dat. Each CPU's buffer is a stream, and a run of its blocks is a batch. */
#include "model/kernel/import.h"
#include "read/format.h"
#include "read/tracedat/decoder.h"
#include "read/tracedat/interpret.h"
#include "read/tracedat/layout.h"

#include <inttypes.h>

/* Every stream holds a few batches at once, so with many streams batches are smaller. */
#define MAX_BATCH_BYTES ((uint32_t)256 << 10)
#define ALL_BATCH_BYTES ((uint32_t)8 << 20)

#define TYPE_IDS 65536

/* A page's commit word: the size of its data, and whether events were lost before it. If their number is
 * stored, it follows the data. */
#define COMMIT_SIZE_MASK ((1U << 27) - 1)
#define COMMIT_LOST_STORED (1U << 30)
#define COMMIT_LOST (1U << 31)

/* An absolute timestamp has 59 bits, and takes the rest from the time before it. */
#define TIME_STAMP_HIGH_BITS ((uint64_t)0xf8 << 56)

typedef struct {
    const Plan *plan; /* NULL until it has been met */
    uint16_t type;
} KnownId;

typedef struct {
    BlockBuffer blocks;
    KnownId *by_id;
    GArray *ids_met; /* of uint16_t */
    uint32_t buffer; /* that the types in by_id are of */
    Interpreter interpreter;
} Worker;

typedef struct {
    const Trace *trace;
    const DatLayout *layout;
    Formats *formats;
    Plans *plans;
    TypeRegistry *types;
    char **buffer_names;        /* by stream: the trace's strings move while it is built */
    uint32_t *blocks_per_batch; /* by stream */
    Worker *workers;
} Reader;

/* The work on one batch. */
typedef struct {
    const Reader *reader;
    Worker *worker;
    Batch *batch;
    const char *buffer_name;
    uint16_t cpu;
    const char *block;
    uint64_t location, file_offset; /* of the block */
    bool is_compressed;
} Decoding;

static bool detect(Text head)
{
    return text_starts_with(head, TEXT(DAT_MAGIC));
}

static COLD void note_problem(const Decoding *decoding, Problem problem, const char *at)
{
    batch_problem(decoding->batch, problem,
                  decoding->file_offset + (decoding->is_compressed ? 0 : (uint64_t)(at - decoding->block)));
}

static COLD void meet_id(const Decoding *decoding, uint16_t id)
{
    Worker *worker = decoding->worker;
    const Plan *plan = plans_get(decoding->reader->plans, id);
    uint16_t type = type_registry_get(decoding->reader->types, plan->name, plan->system,
                                      text_of(decoding->buffer_name), plan->has_format ? id : NONE);
    worker->by_id[id] = (KnownId){plan, type};
    g_array_append_val(worker->ids_met, id);
}

ALWAYS_INLINE void add_event(const Decoding *decoding, const KnownId *by_id, const char *record, Text data,
                             int64_t time, bool big_endian)
{
    uint16_t id = (uint16_t)load_unsigned(data.start, 2, big_endian);
    if (G_UNLIKELY(!by_id[id].plan))
        meet_id(decoding, id);
    const Plan *plan = by_id[id].plan;
    KernelEvent event = {.time = time, .tid = -1, .type = by_id[id].type, .cpu = decoding->cpu};
    kernel_event_locate(&event, decoding->location + (uint64_t)(record - decoding->block));
    if (G_UNLIKELY(
            !interpret_event(&decoding->worker->interpreter, decoding->batch, event, plan, data, big_endian)))
        note_problem(decoding, plan_problem(plan), record);
}

/* False if the time is beyond what a trace can hold. */
static inline bool convert_time(const DatLayout *layout, uint64_t raw, int64_t *time)
{
    if (layout->multiplier)
        raw = (uint64_t)((unsigned __int128)raw * layout->multiplier >> layout->shift);
    *time = (int64_t)(raw + (uint64_t)layout->offset);
    return (uint64_t)*time + MAX_TIME - 1 < 2 * (uint64_t)MAX_TIME - 1;
}

/* False if a record does not fit. */
ALWAYS_INLINE bool decode_records(const Decoding *decoding, Text data, uint64_t raw_time, bool big_endian)
{
    const DatLayout layout = *decoding->reader->layout;
    const KnownId *by_id = decoding->worker->by_id;
    for (const char *record = data.start; record < data.end;) {
        RecordHeader header = record_header(record, big_endian);
        size_t left = (size_t)(data.end - record), size;
        int64_t time;
        if (G_LIKELY(header.kind < RECORD_PADDING)) {
            size_t start = event_extent(record, header, big_endian, &size);
            raw_time += header.delta;
            if (G_UNLIKELY(size < 8 || start + size > left || !convert_time(&layout, raw_time, &time)))
                return false;
            add_event(decoding, by_id, record, text_sized(record + start, size), time, big_endian);
            record += start + size;
            continue;
        }
        /* Padding without a delta fills the rest of the page; with one, it is an event that was discarded. */
        if (header.kind == RECORD_PADDING && !header.delta)
            return true;
        uint64_t word = load_unsigned(record + 4, 4, big_endian), wide = word << DELTA_BITS | header.delta;
        size = header.kind == RECORD_PADDING ? 4 + word : 8;
        if (size > left)
            return false;
        raw_time = header.kind == RECORD_TIME_STAMP
                       ? (raw_time & TIME_STAMP_HIGH_BITS) | wide
                       : raw_time + (header.kind == RECORD_PADDING ? header.delta : wide);
        record += size;
    }
    return true;
}

/* `page` is shorter than `page_size` only at the end of a file that is cut. */
static void decode_page(const Decoding *decoding, Text page, size_t page_size)
{
    const Formats *formats = decoding->reader->formats;
    size_t long_size = formats_long_size(formats);
    Cursor cursor = {page, formats_big_endian(formats), false};
    uint64_t raw_time = cursor_u64(&cursor), commit = cursor_unsigned(&cursor, long_size);
    size_t size = commit & COMMIT_SIZE_MASK;
    bool is_sound = size + 8 + long_size <= page_size;
    if (is_sound && !cursor.overrun) {
        Text data = cursor_bytes(&cursor, MIN(size, text_length(cursor.rest)));
        if (commit & COMMIT_LOST)
            batch_add_loss(decoding->batch, UNTIMED, decoding->cpu, LOSS_BY_KERNEL,
                           commit & COMMIT_LOST_STORED ? cursor_unsigned(&cursor, long_size) : 0);
        is_sound = cursor.big_endian ? decode_records(decoding, data, raw_time, true)
                                     : decode_records(decoding, data, raw_time, false);
    }
    if (!is_sound && text_length(page) == page_size) {
        note_problem(decoding, PROBLEM_DAMAGED_PAGES, page.start);
        batch_add_loss(decoding->batch, UNTIMED, decoding->cpu, LOSS_IN_FILE, 0);
    }
}

static bool decode_block(Decoding *decoding, uint32_t block, size_t page_size, GError **error)
{
    const RawBlocks *blocks = &decoding->reader->trace->raw_blocks;
    Text bytes;
    bool is_damaged;
    if (!raw_load_block(decoding->reader->trace, block, &decoding->worker->blocks, &bytes, &is_damaged,
                        error)) {
        if (!is_damaged)
            return false;
        g_clear_error(error);
        batch_problem(decoding->batch, PROBLEM_DAMAGED_BLOCKS, blocks->offset[block]);
        batch_add_loss(decoding->batch, UNTIMED, decoding->cpu, LOSS_IN_FILE, 0);
        return true;
    }
    decoding->block = bytes.start;
    decoding->location = blocks->location[block];
    decoding->file_offset = blocks->offset[block];
    decoding->is_compressed = blocks->codec[block] != CODEC_NONE;
    for (size_t done = 0; done < text_length(bytes); done += page_size)
        decode_page(decoding, text_sized(bytes.start + done, MIN(page_size, text_length(bytes) - done)),
                    page_size);
    return true;
}

/* Each buffer has types of its own. */
static void enter_buffer(Worker *worker, uint32_t buffer)
{
    if (!worker->by_id) {
        worker->ids_met = g_array_new(false, false, sizeof(uint16_t));
        worker->by_id = g_new0(KnownId, TYPE_IDS);
    }
    if (worker->buffer == buffer)
        return;
    for (guint i = 0; i < worker->ids_met->len; i++)
        worker->by_id[g_array_index(worker->ids_met, uint16_t, i)].plan = NULL;
    g_array_set_size(worker->ids_met, 0);
    worker->buffer = buffer;
}

static bool decode_batch(void *context, uint32_t stream_index, uint32_t index, Batch *batch, unsigned worker,
                         GError **error)
{
    const Reader *reader = context;
    const DatStream *stream = &g_array_index(reader->layout->streams, DatStream, stream_index);
    Decoding decoding = {.reader = reader,
                         .worker = &reader->workers[worker],
                         .batch = batch,
                         .buffer_name = reader->buffer_names[stream_index],
                         .cpu = stream->cpu};
    uint32_t first = stream->blocks.first + index * reader->blocks_per_batch[stream_index];
    uint32_t end = MIN(first + reader->blocks_per_batch[stream_index], stream->blocks.end);
    enter_buffer(decoding.worker, stream->buffer);
    for (uint32_t block = first; block < end; block++)
        if (!decode_block(&decoding, block, stream->page_size, error))
            return false;
    if (end == stream->blocks.end && stream->is_cut)
        batch_add_loss(batch, UNTIMED, stream->cpu, LOSS_IN_FILE, 0);
    return true;
}

static bool import_streams(Builder *builder, Reader *reader, Text saved_names, GError **error)
{
    const Trace *trace = builder->trace;
    uint32_t count = reader->layout->streams->len;
    uint32_t batch_bytes = MIN(MAX_BATCH_BYTES, ALL_BATCH_BYTES / count);
    g_autofree uint32_t *batch_counts = g_new(uint32_t, count), *blocks_per_batch = g_new(uint32_t, count);
    g_auto(GStrv) buffer_names = g_new0(char *, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const DatStream *stream = &g_array_index(reader->layout->streams, DatStream, i);
        uint32_t blocks = stream->blocks.end - stream->blocks.first;
        blocks_per_batch[i] = blocks ? MAX(batch_bytes / trace->raw_blocks.size[stream->blocks.first], 1) : 1;
        batch_counts[i] = MAX((blocks + blocks_per_batch[i] - 1) / blocks_per_batch[i], 1);
        buffer_names[i] = g_strdup(trace_string(trace, stream->buffer));
    }
    reader->blocks_per_batch = blocks_per_batch;
    reader->buffer_names = buffer_names;
    KernelFeed feed = {count, batch_counts, decode_batch, reader, reader->types, "offset", saved_names, 0};
    return kernel_import(builder, &feed, error);
}

static bool import_events(Builder *builder, const DatLayout *layout, GError **error)
{
    const Trace *trace = builder->trace;
    Formats *formats = trace_decoder(trace, 0)->shared;
    g_auto(Bulk) buffer = {};
    Cursor names = {TEXT(""), false, false};
    if (!formats_load(formats, error) ||
        !raw_load_attachment(trace, 0, ATTACHED_TASK_NAMES, &buffer, &names.rest, error))
        return false;
    cursor_u64(&names); /* their size */

    /* `uname` ends with the machine. The events do not tell a 32-bit program's calls, which are misnamed. */
    Text machine = text_of(trace_property_text(trace, "machine"));
    const char *space = text_find_last_char(machine, ' ');
    uint32_t architecture = space ? kernel_architecture((Text){space + 1, machine.end}) : 0;
    g_autofree Worker *workers = g_new0(Worker, trace->jobs);
    for (unsigned i = 0; i < trace->jobs; i++)
        workers[i].interpreter = (Interpreter){formats, {architecture}};

    g_autoptr(Plans) plans = plans_new(formats);
    g_autoptr(TypeRegistry) types = type_registry_new();
    Reader reader = {.trace = trace,
                     .layout = layout,
                     .formats = formats,
                     .plans = plans,
                     .types = types,
                     .workers = workers};
    bool ok = import_streams(builder, &reader, names.rest, error);
    for (Worker *worker = workers; worker < workers + trace->jobs; worker++) {
        block_buffer_free(&worker->blocks);
        g_clear_pointer(&worker->ids_met, g_array_unref);
        g_free(worker->by_id);
        syscall_names_clear(&worker->interpreter.syscalls);
    }
    return ok;
}

static bool read_tracedat(Builder *builder, const SymbolSearch *search, GError **error)
{
    g_auto(DatLayout) layout = {};
    if (!dat_layout_read(builder, &layout, error) ||
        (layout.streams->len && !import_events(builder, &layout, error)))
        return false;
    if (COUNT(builder->trace->events))
        return true;
    if (builder->problems[PROBLEM_CUT_SHORT].count)
        return fail(error, "cut short: it ends at offset %" PRIu64 ", before its first event",
                    builder->trace->source->size);
    bool is_damaged =
        builder->problems[PROBLEM_DAMAGED_BLOCKS].count || builder->problems[PROBLEM_DAMAGED_PAGES].count;
    return fail(error,
                is_damaged ? "damaged: none of its events can be read" : "a trace.dat with no events in it");
}

const Format tracedat_format = {"trace.dat", detect, read_tracedat, &tracedat_decoder};
