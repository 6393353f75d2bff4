#include "model/raw.h"

#include <inttypes.h>

uint64_t raw_size(const Trace *trace)
{
    const RawBlocks *blocks = &trace->raw_blocks;
    return COUNT(*blocks) ? blocks->location[COUNT(*blocks) - 1] + blocks->size[COUNT(*blocks) - 1] : 0;
}

void raw_add_block(Builder *builder, uint64_t offset, uint32_t packed_size, uint32_t size, Codec codec)
{
    RawBlocks *blocks = &builder->trace->raw_blocks;
    uint64_t location = raw_size(builder->trace);
    if (location + size > MAX_RAW_SIZE && !builder->error)
        (void)fail(&builder->error, "too large: more than 1 TiB of events");
    uint32_t block = builder_add_row(builder, &blocks->table);
    blocks->location[block] = location;
    blocks->offset[block] = offset;
    blocks->packed_size[block] = packed_size;
    blocks->size[block] = size;
    blocks->codec[block] = codec;
}

void raw_add_range(Builder *builder, uint64_t offset, uint64_t size, uint32_t block_size)
{
    for (uint64_t done = 0; done < size && !builder->error; done += block_size) {
        uint32_t part = (uint32_t)MIN(block_size, size - done);
        raw_add_block(builder, offset + done, part, part, CODEC_NONE);
    }
}

void raw_add_attachment(Builder *builder, const char *name, uint64_t location, uint64_t size)
{
    Attachments *attachments = &builder->trace->attachments;
    uint32_t row = builder_add_row(builder, &attachments->table);
    attachments->name[row] = builder_string(builder, text_of(name));
    attachments->location[row] = location;
    attachments->size[row] = size;
}

static bool load_block(const Trace *trace, uint32_t block, Bulk *plain, Bulk *packed, bool *damaged,
                       GError **error)
{
    const RawBlocks *blocks = &trace->raw_blocks;
    uint32_t size = blocks->size[block], packed_size = blocks->packed_size[block];
    *damaged = false;
    if (!bulk_reserve(plain, (size_t)size + SOURCE_PADDING, error))
        return false;
    if (blocks->codec[block] == CODEC_NONE)
        return source_read(trace->source, blocks->offset[block], size, plain->data, error);
    if (!bulk_reserve(packed, (size_t)packed_size + 1, error) ||
        !source_read(trace->source, blocks->offset[block], packed_size, packed->data, error))
        return false;
    *damaged = !codec_unpack(blocks->codec[block], text_sized(packed->data, packed_size), plain->data, size);
    return !*damaged ||
           fail(error, "the compressed data at offset %" PRIu64 " is damaged", blocks->offset[block]);
}

bool raw_load_block(const Trace *trace, uint32_t block, BlockBuffer *buffer, Text *bytes, bool *damaged,
                    GError **error)
{
    if (!load_block(trace, block, &buffer->plain, &buffer->packed, damaged, error))
        return false;
    *bytes = text_sized(buffer->plain.data, trace->raw_blocks.size[block]);
    return true;
}

void block_buffer_free(BlockBuffer *buffer)
{
    bulk_free(&buffer->plain);
    bulk_free(&buffer->packed);
}

typedef struct {
    uint32_t block;
    bool used; /* since the hand last passed */
    Bulk plain;
} CacheSlot;

struct RawReader {
    const Trace *trace;
    CacheSlot *slots;
    uint32_t slot_count, hand;
    uint32_t *slot_of_block; /* right only if that slot names the block */
    uint32_t recent[2048];   /* blocks, by a few bits of the locations last asked for */
    Bulk packed, joined;
};

RawReader *raw_reader_new(const Trace *trace)
{
    RawReader *reader = g_new0(RawReader, 1);
    reader->trace = trace;
    /* Events in order of time come from a block of each CPU in turn. */
    reader->slot_count = 2 * COUNT(trace->cpus) + 8;
    reader->slots = g_new0(CacheSlot, reader->slot_count);
    for (uint32_t slot = 0; slot < reader->slot_count; slot++)
        reader->slots[slot].block = NONE;
    reader->slot_of_block = g_new0(uint32_t, COUNT(trace->raw_blocks));
    return reader;
}

void raw_reader_free(RawReader *reader)
{
    if (!reader)
        return;
    for (uint32_t slot = 0; slot < reader->slot_count; slot++)
        bulk_free(&reader->slots[slot].plain);
    bulk_free(&reader->packed);
    bulk_free(&reader->joined);
    g_free(reader->slot_of_block);
    g_free(reader->slots);
    g_free(reader);
}

static CacheSlot *cached_block(RawReader *reader, uint32_t block, GError **error)
{
    CacheSlot *slot = &reader->slots[reader->slot_of_block[block]];
    if (slot->block != block) {
        for (; (slot = &reader->slots[reader->hand])->used;
             reader->hand = (reader->hand + 1) % reader->slot_count)
            slot->used = false;
        bool damaged;
        slot->block = NONE;
        if (!load_block(reader->trace, block, &slot->plain, &reader->packed, &damaged, error))
            return NULL;
        slot->block = block;
        reader->slot_of_block[block] = reader->hand;
        reader->hand = (reader->hand + 1) % reader->slot_count;
    }
    slot->used = true;
    return slot;
}

/* From `location`, which is below raw_size, to the end of its block. */
static bool read_within_block(RawReader *reader, uint64_t location, Text *bytes, GError **error)
{
    const RawBlocks *blocks = &reader->trace->raw_blocks;
    uint32_t *block = &reader->recent[(location >> 15) % G_N_ELEMENTS(reader->recent)];
    if (location - blocks->location[*block] >= blocks->size[*block])
        *block = lower_bound_u64(blocks->location, (Rows){0, COUNT(*blocks)}, location + 1) - 1;
    const CacheSlot *slot = cached_block(reader, *block, error);
    if (!slot)
        return false;
    *bytes = text_sized(slot->plain.data, blocks->size[*block]);
    bytes->start += location - blocks->location[*block];
    return true;
}

static bool copy_range(RawReader *reader, uint64_t location, size_t size, Bulk *buffer, GError **error)
{
    if (!bulk_reserve(buffer, size + SOURCE_PADDING, error))
        return false;
    for (size_t done = 0; done < size;) {
        Text part;
        if (!read_within_block(reader, location + done, &part, error))
            return false;
        size_t length = MIN(text_length(part), size - done);
        g_assert(part.start);
        memcpy((char *)buffer->data + done, part.start, length);
        done += length;
    }
    ((char *)buffer->data)[size] = '\0';
    return true;
}

bool raw_read(RawReader *reader, uint64_t location, size_t size, Text *bytes, GError **error)
{
    uint64_t total = raw_size(reader->trace);
    if (location >= total)
        return fail(error, "damaged: an event lies outside the file");
    if (!read_within_block(reader, location, bytes, error))
        return false;
    size = MIN(size, total - location);
    if (text_length(*bytes) >= size)
        return true;
    if (!copy_range(reader, location, size, &reader->joined, error))
        return false;
    *bytes = text_sized(reader->joined.data, size);
    return true;
}

bool raw_read_field(RawReader *reader, uint64_t location, ProtoField *field, GError **error)
{
    for (size_t size = 1; size <= MAX_RAW_BLOCK_SIZE; size *= 8) {
        Text bytes;
        if (!raw_read(reader, location, size, &bytes, error))
            return false;
        if (proto_take_field(&bytes, field))
            return true;
        if (text_length(bytes) < size)
            break;
    }
    return fail(error, "damaged: an event is not where the file says");
}

bool raw_load_attachment(const Trace *trace, uint32_t origin, const char *name, Bulk *buffer, Text *bytes,
                         GError **error)
{
    uint32_t row = trace_attachment(trace, origin, name);
    uint64_t size = row == NONE ? 0 : trace->attachments.size[row];
    uint64_t location = size ? trace->attachments.location[row] : 0;
    const RawBlocks *blocks = &trace->raw_blocks;
    uint32_t block = lower_bound_u64(blocks->location, (Rows){0, COUNT(*blocks)}, location);
    g_autoptr(RawReader) reader = raw_reader_new(trace);
    /* One large block is unpacked straight into the buffer. */
    bool is_block =
        block < COUNT(*blocks) && blocks->location[block] == location && blocks->size[block] == size;
    if (!(is_block ? load_block(trace, block, buffer, &reader->packed, &(bool){}, error)
                   : copy_range(reader, location, size, buffer, error)))
        return false;
    ((char *)buffer->data)[size] = '\0';
    *bytes = text_sized(buffer->data, size);
    return true;
}
