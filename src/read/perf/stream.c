#include "read/perf/stream.h"

#include "base/relay.h"
#include "read/perf/recording.h"

#include <zstd.h>

/* More than any record that is read, and small enough to stay in the cache. */
#define PIECE_SIZE ((size_t)256 << 10)
#define PIECE_ENTRIES 2048
#define PARCELS 4
#define MAX_SLAB_BITS 5
#define MAX_TRACING_DATA ((uint32_t)256 << 20)

/* Records stay where they were read until the last of their piece is handled. */
typedef struct {
    size_t size, count;
    uint64_t latest;
    char bytes[PIECE_SIZE + SOURCE_PADDING];
    Entry entries[PIECE_ENTRIES];
} Piece;

typedef struct {
    Bulk entries;
    size_t count;
    GPtrArray *pieces; /* whose last entries these are */
} Parcel;

typedef struct {
    PerfFile *file;
    Relay *relay;
    Parcel parcels[PARCELS];
    GArray *slabs;           /* of Bulk: the memory of the pieces */
    GPtrArray *full, *spare; /* pieces that still have entries in the queue; free ones */
    Bulk queue, scratch;     /* of Keyed */
    size_t count, count_after_release, size_since_release;
    bool ends_with_loss;                     /* the queue does */
    uint64_t latest, end_of_round, released; /* times */

    ZSTD_DStream *unpacker;
    Piece *unpacked; /* from `unpacked_start` on, the start of a record that the next compressed one goes on
                        with */
    size_t unpacked_start;

    uint64_t place; /* in the file */
    uint64_t damaged, first_damaged, hardware_traces;
    bool is_cut, is_broken, found_disorder;
} Stream;

/* Slabs double up to a size that gets huge pages, which matters where a round is long. */
static bool add_slab(Stream *stream, GError **error)
{
    size_t count = (size_t)1 << MIN(stream->slabs->len, MAX_SLAB_BITS);
    Bulk slab = {};
    if (!bulk_reserve(&slab, count * sizeof(Piece), error))
        return false;
    g_array_append_val(stream->slabs, slab);
    while (count--)
        g_ptr_array_add(stream->spare, (Piece *)slab.data + count);
    return true;
}

static Piece *new_piece(Stream *stream, GError **error)
{
    if (!stream->spare->len && !add_slab(stream, error))
        return NULL;
    Piece *piece = g_ptr_array_steal_index_fast(stream->spare, stream->spare->len - 1);
    piece->size = piece->count = piece->latest = 0;
    return piece;
}

static void retire(Stream *stream, Piece *piece)
{
    if (piece)
        g_ptr_array_add(piece->count ? stream->full : stream->spare, piece);
}

/* The kernel tells of a loss just before the record that ends it, and some versions stamp it a little later
 * than that. */
static COLD void keep_loss_first(Stream *stream, const Entry *entry, uint64_t time)
{
    Keyed *loss = (Keyed *)stream->queue.data + stream->count - 1;
    if (time && entry_at(loss, 0)->head.at.cpu == entry->head.at.cpu)
        loss->key = MIN(loss->key, time);
}

ALWAYS_INLINE bool hold(Stream *stream, Piece *piece, Record *record, Text bytes, GError **error)
{
    Entry *entry = &piece->entries[piece->count];

    if (G_UNLIKELY(!record_read_head(stream->file, record, &entry->head))) {
        stream->first_damaged = stream->damaged++ ? stream->first_damaged : stream->place;
        return true;
    }
    if (G_UNLIKELY(entry->head.at.time == AT_THE_END))
        entry->head.at.time = (int64_t)stream->latest;
    uint64_t time = (uint64_t)MAX(entry->head.at.time, 0);
    if (G_UNLIKELY(time < stream->released && time)) {
        stream->found_disorder = true;
        return fail(error, "records are out of order");
    }
    size_t needed = (stream->count + 1) * sizeof(Keyed);
    if (G_UNLIKELY(needed > stream->queue.size) && !bulk_reserve(&stream->queue, needed, error))
        return false;
    if (G_UNLIKELY(stream->ends_with_loss))
        keep_loss_first(stream, entry, time);
    stream->ends_with_loss = record->type == PERF_RECORD_LOST;
    entry->bytes = bytes.start;
    entry->size = text_length(bytes);
    entry->stack_hash = sample_stack_hash(stream->file, record, &entry->head);
    ((Keyed *)stream->queue.data)[stream->count++] = (Keyed){time, GPOINTER_TO_SIZE(entry)};
    piece->count++;
    piece->latest = MAX(piece->latest, time);
    stream->latest = MAX(stream->latest, time);
    stream->size_since_release += text_length(bytes);
    return true;
}

/* Hands over the records up to a time. */
static bool release(Stream *stream, uint64_t limit, GError **error)
{
    Parcel *parcel =
        sort_keyed(&stream->queue, stream->count, &stream->scratch, error) ? relay_take(stream->relay) : NULL;
    if (!parcel)
        return false;
    while (parcel->pieces->len)
        g_ptr_array_add(stream->spare, g_ptr_array_steal_index_fast(parcel->pieces, 0));
    const Keyed *queue = stream->queue.data;
    size_t waiting = 0;
    while (waiting < stream->count && queue[stream->count - 1 - waiting].key > limit)
        waiting++;
    Bulk next_queue = parcel->entries;
    parcel->entries = stream->queue;
    parcel->count = stream->count - waiting;
    stream->queue = next_queue;
    if (!bulk_reserve(&stream->queue, (waiting + 1) * sizeof(Keyed), error))
        return false;
    if (waiting)
        memcpy(stream->queue.data, queue + parcel->count, waiting * sizeof(Keyed));
    stream->count = stream->count_after_release = waiting;
    stream->size_since_release = 0;
    stream->ends_with_loss = false;
    stream->released = parcel->count ? MAX(stream->released, queue[parcel->count - 1].key) : stream->released;
    for (guint i = stream->full->len; i-- > 0;)
        if (((const Piece *)stream->full->pdata[i])->latest <= limit)
            g_ptr_array_add(parcel->pieces, g_ptr_array_steal_index_fast(stream->full, i));
    relay_pass(stream->relay);
    return true;
}

/* Waiting for the queue to grow by a quarter bounds how often an entry is sorted. */
static bool end_round(Stream *stream, GError **error)
{
    uint64_t limit = stream->end_of_round;
    stream->end_of_round = stream->latest;
    return stream->file->builder->must_sort || stream->size_since_release < PIECE_SIZE ||
           stream->count < stream->count_after_release + stream->count_after_release / 4 ||
           release(stream, limit, error);
}

static bool is_wanted(uint32_t type)
{
    const uint32_t wanted = 1 << PERF_RECORD_MMAP | 1 << PERF_RECORD_LOST | 1 << PERF_RECORD_COMM |
                            1 << PERF_RECORD_EXIT | 1 << PERF_RECORD_FORK | 1 << PERF_RECORD_SAMPLE |
                            1 << PERF_RECORD_MMAP2 | 1 << PERF_RECORD_LOST_SAMPLES | 1 << PERF_RECORD_SWITCH |
                            1 << PERF_RECORD_SWITCH_CPU_WIDE | 1 << PERF_RECORD_KSYMBOL |
                            1 << PERF_RECORD_THROTTLE;
    return type < 32 ? wanted >> type & 1 : type >= FIRST_OWN_RECORD && type < END_OF_OWN_RECORDS;
}

ALWAYS_INLINE bool take_plain(Stream *stream, Piece *piece, Record *record, Text bytes, GError **error)
{
    if (G_LIKELY(is_wanted(record->type)))
        return hold(stream, piece, record, bytes, error);
    if (record->type == RECORD_FINISHED_ROUND)
        return end_round(stream, error);
    if (!describes_file(record->type))
        return true;
    /* The handler reads what this changes. */
    if (!relay_wait(stream->relay))
        return false;
    perf_file_learn(stream->file, *record);
    return builder_check(stream->file->builder, error);
}

/* Goes on in a new piece, with what is left of the last. */
static bool renew_unpacked(Stream *stream, GError **error)
{
    Piece *last = stream->unpacked, *next = new_piece(stream, error);
    if (!next)
        return false;
    if (last)
        memcpy(next->bytes, last->bytes + stream->unpacked_start,
               next->size = last->size - stream->unpacked_start);
    retire(stream, last);
    stream->unpacked = next;
    stream->unpacked_start = 0;
    return true;
}

static bool take_unpacked(Stream *stream, GError **error)
{
    for (size_t size;; stream->unpacked_start += size) {
        if (stream->unpacked->count == PIECE_ENTRIES && !renew_unpacked(stream, error))
            return false;
        Piece *piece = stream->unpacked;
        Text rest = {piece->bytes + stream->unpacked_start, piece->bytes + piece->size};
        Record record;
        size = record_read(stream->file, rest, &record);
        if (text_length(rest) < RECORD_HEADER_SIZE ||
            (stream->is_broken = size < RECORD_HEADER_SIZE || size > UINT16_MAX) || size > text_length(rest))
            return true;
        if (!take_plain(stream, piece, &record, text_sized(rest.start, size), error))
            return false;
    }
}

/* The compressed records of a file are one zstd stream, which is cut anywhere. */
static bool unpack(Stream *stream, Record *record, GError **error)
{
    Text packed = record->type == RECORD_COMPRESSED ? record->body.rest
                                                    : cursor_bytes(&record->body, cursor_u64(&record->body));
    if (!stream->unpacker && !(stream->unpacker = ZSTD_createDStream()))
        return fail(error, "out of memory");
    ZSTD_inBuffer in = {packed.start, text_length(packed), 0};
    for (bool is_full = true; (is_full || in.pos < in.size) && !stream->is_broken;) {
        if ((!stream->unpacked || stream->unpacked->size == PIECE_SIZE) && !renew_unpacked(stream, error))
            return false;
        ZSTD_outBuffer out = {stream->unpacked->bytes, PIECE_SIZE, stream->unpacked->size};
        if ((stream->is_broken = ZSTD_isError(ZSTD_decompressStream(stream->unpacker, &out, &in))))
            break;
        is_full = (stream->unpacked->size = out.pos) == out.size;
        if (!take_unpacked(stream, error))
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
    stream->is_cut |= size > file->data_end - start;
    size = MIN(size, file->data_end - start);
    *position += size;
    if (record.type == RECORD_HARDWARE_TRACE) {
        stream->hardware_traces++;
        return true;
    }
    if (size > MAX_TRACING_DATA)
        return fail(error, "damaged: its descriptions of tracepoints take more than 256 MiB");
    return relay_wait(stream->relay) &&
           source_read(file->source, start, size, g_string_set_size(file->tracing_data, size)->str, error);
}

/* Takes the records that lie whole in a piece, which starts at `*position`, and moves that past them. */
static bool take_piece(Stream *stream, Piece *piece, uint64_t *position, GError **error)
{
    const PerfFile *file = stream->file;
    for (uint64_t start = *position;
         *position - start < piece->size && piece->count < PIECE_ENTRIES && !stream->is_broken;) {
        Text rest = {piece->bytes + (*position - start), piece->bytes + piece->size};
        Record record;
        size_t size = record_read(file, rest, &record);
        stream->place = *position;
        if (G_UNLIKELY(record.body.overrun)) {
            if (*position > start)
                break;
            /* Only a record that is not read is longer than a piece. */
            stream->is_broken = size < RECORD_HEADER_SIZE && text_length(rest) >= RECORD_HEADER_SIZE;
            stream->is_cut |= size > file->data_end - start || text_length(rest) < RECORD_HEADER_SIZE;
            *position += MAX(size, RECORD_HEADER_SIZE);
            break;
        }
        *position += size;
        bool ok = record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED_2
                      ? unpack(stream, &record, error)
                  : record.type == RECORD_TRACING_DATA || record.type == RECORD_HARDWARE_TRACE
                      ? take_appendix(stream, record, position, error)
                      : take_plain(stream, piece, &record, text_sized(rest.start, size), error);
        if (!ok)
            return false;
    }
    return true;
}

static bool produce(void *context, Relay *relay, GError **error)
{
    Stream *stream = context;
    const PerfFile *file = stream->file;
    stream->relay = relay;
    for (uint64_t position = file->data_start, size = PIECE_SIZE;
         position < file->data_end && !stream->is_broken;) {
        uint64_t start = position;
        Piece *piece = new_piece(stream, error);
        if (!piece)
            return false;
        bool ok = source_read(file->source, position, piece->size = MIN(size, file->data_end - position),
                              piece->bytes, error) &&
                  take_piece(stream, piece, &position, error);
        /* With short records, a piece runs out of entries first, and the rest of it is read again. */
        size = piece->count == PIECE_ENTRIES ? CLAMP(position - start, UINT16_MAX, PIECE_SIZE) : PIECE_SIZE;
        retire(stream, piece);
        if (!ok)
            return false;
    }
    stream->is_cut |= stream->unpacked && stream->unpacked_start < stream->unpacked->size;
    return release(stream, UINT64_MAX, error);
}

typedef struct {
    EntryHandler handle;
    void *context;
} Consumer;

static bool consume(void *context, void *item, GError **error)
{
    const Consumer *consumer = context;
    const Parcel *parcel = item;
    return consumer->handle(consumer->context, parcel->entries.data, parcel->count, error);
}

static void report_problems(const Stream *stream)
{
    PerfFile *file = stream->file;
    Builder *builder = file->builder;
    file->is_cut |= stream->is_cut;
    builder->found_disorder = stream->found_disorder;
    builder_problem(builder, PROBLEM_HARDWARE_TRACE, stream->hardware_traces);
    if (stream->damaged)
        builder_problem_at(builder, PROBLEM_DAMAGED_RECORDS, stream->damaged, "offset",
                           stream->first_damaged);
    if (stream->is_broken)
        builder_problem_at(builder, PROBLEM_UNREADABLE_REST, 1, "offset", stream->place);
    else if (file->is_cut)
        builder_cut_short(builder, "offset", file->source->size);
}

bool stream_records(PerfFile *file, EntryHandler handle, void *context, GError **error)
{
    g_autoptr(GPtrArray) full = g_ptr_array_new();
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    g_autoptr(GArray) slabs = g_array_new(false, false, sizeof(Bulk));
    g_array_set_clear_func(slabs, (GDestroyNotify)bulk_free);
    Stream stream = {.file = file, .slabs = slabs, .full = full, .spare = spare};
    for (Parcel *parcel = stream.parcels; parcel < stream.parcels + PARCELS; parcel++)
        parcel->pieces = g_ptr_array_new();
    RelayPlan plan = {
        stream.parcels, PARCELS, sizeof(Parcel), produce, &stream, consume, &(Consumer){handle, context}};
    bool ok = relay_run(&plan, file->builder->trace->jobs > 1, error);
    report_problems(&stream);
    for (Parcel *parcel = stream.parcels; parcel < stream.parcels + PARCELS; parcel++) {
        g_ptr_array_unref(parcel->pieces);
        bulk_free(&parcel->entries);
    }
    bulk_free(&stream.queue);
    bulk_free(&stream.scratch);

    ZSTD_freeDStream(stream.unpacker);
    return ok;
}
