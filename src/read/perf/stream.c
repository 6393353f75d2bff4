#include "read/perf/stream.h"

#include "base/sort.h"
#include "read/perf/sample.h"

#include <zstd.h>

/* More than any record that is read, and small enough to stay in the cache. */
#define PIECE_SIZE ((size_t)256 << 10)
#define MAX_TRACING_DATA ((uint32_t)256 << 20)

typedef struct {
    PerfFile *file;
    RecordHandler handle;
    void *context;

    Bulk held, kept;     /* the bytes of records that wait; and where those that wait on are moved to */
    Bulk queue, scratch; /* of Keyed: a time, and an offset in `held` */
    size_t held_size, count, size_after_release;
    uint64_t latest, end_of_round, released; /* times */

    ZSTD_DStream *unpacker;
    Bulk unpacked;
    size_t unpacked_size; /* the start of a record that the next compressed one goes on with */
    uint64_t place;       /* in the file, for problems */
    bool is_broken;
} Stream;

static bool hold(Stream *stream, Record record, Text bytes, GError **error)
{
    Builder *builder = stream->file->builder;
    Sample sample;
    if (!sample_read_head(stream->file, &record, &sample)) {
        builder_problem_at(builder, PROBLEM_DAMAGED_RECORDS, 1, "offset", stream->place);
        return true;
    }
    uint64_t time = (uint64_t)MAX(sample.at.time, 0);
    if (time && time < stream->released) {
        builder->found_disorder = true;
        return fail(error, "records are out of order");
    }
    size_t end = stream->held_size + text_length(bytes);
    if ((end + SOURCE_PADDING > stream->held.size &&
         !bulk_reserve(&stream->held, end + SOURCE_PADDING, error)) ||
        ((stream->count + 1) * sizeof(Keyed) > stream->queue.size &&
         !bulk_reserve(&stream->queue, (stream->count + 1) * sizeof(Keyed), error)))
        return false;
    memcpy((char *)stream->held.data + stream->held_size, bytes.start, text_length(bytes));
    ((Keyed *)stream->queue.data)[stream->count++] = (Keyed){time, stream->held_size};
    stream->held_size = end;
    stream->latest = MAX(stream->latest, time);
    return true;
}

/* Hands over the records up to a time. */
static bool release(Stream *stream, uint64_t limit, GError **error)
{
    if (!sort_keyed(&stream->queue, stream->count, &stream->scratch, error))
        return false;
    Keyed *queue = stream->queue.data;
    const char *held = stream->held.data;
    size_t waiting = 0, kept_size = 0, size;
    for (size_t i = 0; i < stream->count; i++) {
        Text bytes = {held + queue[i].value, held + stream->held_size};
        __builtin_prefetch(held + queue[MIN(i + 8, stream->count - 1)].value);
        Record record = record_at(stream->file, bytes, &size);
        if (queue[i].key <= limit) {
            stream->released = MAX(stream->released, queue[i].key);
            if (!stream->handle(stream->context, &record, error))
                return false;
            continue;
        }
        if (!bulk_reserve(&stream->kept, kept_size + size + SOURCE_PADDING, error))
            return false;
        memcpy((char *)stream->kept.data + kept_size, bytes.start, size);
        queue[waiting++] = (Keyed){queue[i].key, kept_size};
        kept_size += size;
    }
    Bulk emptied = stream->held;
    stream->held = stream->kept;
    stream->kept = emptied;
    stream->held_size = stream->size_after_release = kept_size;
    stream->count = waiting;
    return true;
}

/* Waiting for what is held to grow by half bounds how often a record is moved. */
static bool end_round(Stream *stream, GError **error)
{
    uint64_t limit = stream->end_of_round;
    stream->end_of_round = stream->latest;
    return stream->file->builder->must_sort ||
           stream->held_size < MAX(PIECE_SIZE, stream->size_after_release * 3 / 2) ||
           release(stream, limit, error);
}

static bool is_wanted(uint32_t type)
{
    const uint32_t wanted = 1 << PERF_RECORD_MMAP | 1 << PERF_RECORD_LOST | 1 << PERF_RECORD_COMM |
                            1 << PERF_RECORD_EXIT | 1 << PERF_RECORD_FORK | 1 << PERF_RECORD_SAMPLE |
                            1 << PERF_RECORD_MMAP2 | 1 << PERF_RECORD_LOST_SAMPLES | 1 << PERF_RECORD_SWITCH |
                            1 << PERF_RECORD_SWITCH_CPU_WIDE | 1 << PERF_RECORD_KSYMBOL;
    return type < 32 && wanted >> type & 1;
}

static inline bool take_plain(Stream *stream, const Record *record, Text bytes, GError **error)
{
    if (is_wanted(record->type))
        return hold(stream, *record, bytes, error);
    if (record->type == RECORD_FINISHED_ROUND)
        return end_round(stream, error);
    perf_file_learn(stream->file, record);
    return true;
}

static bool take_unpacked(Stream *stream, Text rest, GError **error)
{
    for (size_t size; text_length(rest) >= RECORD_HEADER_SIZE; rest.start += size) {
        Record record = record_at(stream->file, rest, &size);
        if ((stream->is_broken = size < RECORD_HEADER_SIZE || size > UINT16_MAX) || size > text_length(rest))
            break;
        if (!take_plain(stream, &record, text_sized(rest.start, size), error))
            return false;
    }
    memmove(stream->unpacked.data, rest.start, stream->unpacked_size = text_length(rest));
    return true;
}

/* The compressed records of a file are one zstd stream, which is cut anywhere. */
static bool unpack(Stream *stream, Record record, GError **error)
{
    Text packed = record.type == RECORD_COMPRESSED ? record.body.rest
                                                   : cursor_bytes(&record.body, cursor_u64(&record.body));
    if (!stream->unpacker && !(stream->unpacker = ZSTD_createDStream()))
        return fail(error, "out of memory");
    if (!bulk_reserve(&stream->unpacked, PIECE_SIZE, error))
        return false;
    ZSTD_inBuffer in = {packed.start, text_length(packed), 0};
    for (bool is_full = true; (is_full || in.pos < in.size) && !stream->is_broken;) {
        ZSTD_outBuffer out = {stream->unpacked.data, PIECE_SIZE, stream->unpacked_size};
        if ((stream->is_broken = ZSTD_isError(ZSTD_decompressStream(stream->unpacker, &out, &in))))
            break;
        is_full = out.pos == out.size;
        if (!take_unpacked(stream, text_sized(out.dst, out.pos), error))
            return false;
    }
    return true;
}

/* Two kinds of record are followed by bytes that their size leaves out. */
static bool take_appendix(Stream *stream, Record record, uint64_t *position, GError **error)
{
    PerfFile *file = stream->file;
    uint64_t size = record.type == RECORD_TRACING_DATA ? cursor_u32(&record.body) : cursor_u64(&record.body);
    uint64_t start = *position;
    file->is_cut |= size > file->data_end - start;
    size = MIN(size, file->data_end - start);
    *position += size;
    if (record.type == RECORD_HARDWARE_TRACE) {
        builder_problem(file->builder, PROBLEM_HARDWARE_TRACE, 1);
        return true;
    }
    if (size > MAX_TRACING_DATA)
        return fail(error, "damaged: its descriptions of tracepoints take more than 256 MiB");
    return source_read(file->source, start, size, g_string_set_size(file->tracing_data, size)->str, error);
}

static bool walk(Stream *stream, GError **error)
{
    PerfFile *file = stream->file;
    g_auto(Bulk) buffer = {0};
    Text piece = TEXT("");
    uint64_t piece_start = 0;
    for (uint64_t position = file->data_start;
         position < file->data_end && !stream->is_broken && !file->builder->error;) {
        uint64_t piece_end = piece_start + text_length(piece);
        if (position + UINT16_MAX > piece_end && piece_end < file->data_end &&
            !source_read_text(file->source, piece_start = position,
                              MIN(PIECE_SIZE, file->data_end - position), &buffer, &piece, error))
            return false;
        size_t size;
        Text bytes = {piece.start + (position - piece_start), piece.end};
        Record record = record_at(file, bytes, &size);
        stream->place = position;
        if (text_length(bytes) < RECORD_HEADER_SIZE || size > file->data_end - position)
            return file->is_cut = true;
        if ((stream->is_broken = size < RECORD_HEADER_SIZE))
            break;
        position += size;
        bool ok = record.body.overrun ||
                  (record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED_2
                       ? unpack(stream, record, error)
                   : record.type == RECORD_TRACING_DATA || record.type == RECORD_HARDWARE_TRACE
                       ? take_appendix(stream, record, &position, error)
                       : take_plain(stream, &record, text_sized(bytes.start, size), error));
        if (!ok)
            return false;
    }
    return true;
}

bool stream_records(PerfFile *file, RecordHandler handle, void *context, GError **error)
{
    Stream stream = {.file = file, .handle = handle, .context = context};
    bool ok =
        walk(&stream, error) && builder_check(file->builder, error) && release(&stream, UINT64_MAX, error);
    if (stream.is_broken)
        builder_problem_at(file->builder, PROBLEM_UNREADABLE_REST, 1, "offset", stream.place);
    else if ((file->is_cut || stream.unpacked_size) && !file->builder->problems[PROBLEM_CUT_SHORT].count)
        builder_problem_at(file->builder, PROBLEM_CUT_SHORT, 1, "offset", file->source->size);
    Bulk *blocks[] = {&stream.held, &stream.kept, &stream.queue, &stream.scratch, &stream.unpacked};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        bulk_free(blocks[i]);
    ZSTD_freeDStream(stream.unpacker);
    return ok;
}
