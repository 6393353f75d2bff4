#include "model/combine/stored.h"

#include "base/parallel.h"
#include "base/parts.h"
#include "model/events.h"

#define SETS_PER_PART 2048
#define BLOCK_SIZE ((size_t)256 << 10)

/* These numbers are part of the .weft format. */
enum { STORED_EVENT = 1 };
enum { STORED_FLAGS = 1, STORED_TEXT, STORED_FIELD };
enum { STORED_NAME = 1, STORED_TYPE, STORED_BITS, STORED_SPELLING };

/* The sets of arguments that the piece keeps, in the order of the file that they are read from. */
typedef struct {
    uint64_t set;
    uint64_t offset, size; /* of what is stored, in its part */
} Kept;

typedef struct {
    Builder *builder;
    const Trace *from;
    Kept *kept;
    size_t count;
    uint32_t *new_arguments; /* by the old row: what Slices.arguments is to hold */
    EventReaders readers;
    GString **plain; /* by worker */
} Store;

/* A part is compressed blocks, each after one of these. */
typedef struct {
    uint32_t size, packed_size;
} BlockSizes;

static void put_fields(GString *out, FieldList fields)
{
    for (unsigned i = 0; i < fields.count; i++) {
        const Field *field = &fields.items[i];
        size_t begun = proto_begin_message(out, STORED_FIELD);
        proto_put_bytes(out, STORED_NAME, field->name);
        proto_put_integer(out, STORED_TYPE, field->type);
        proto_put_integer(out, STORED_BITS, (uint64_t)field->number);
        if (!text_is_empty(field->text))
            proto_put_bytes(out, STORED_SPELLING, field->text);
        proto_end_message(out, begun);
    }
}

/* A busy trace repeats itself, and equal events of a part are stored once. `offsets` is by their hash. */
static bool store_event(EventReader *reader, Kept *kept, Map *offsets, GString *out, GError **error)
{
    const RawEvent *raw = event_load(reader, (uint32_t)kept->set, error);
    if (!raw)
        return false;
    uint64_t key = text_hash(raw->payload) ^ spread_bits(text_hash(text_of(raw->flags)) + raw->type);
    if ((kept->offset = map_get(offsets, key)) != NONE)
        return true;
    kept->offset = out->len;
    size_t begun = proto_begin_message(out, STORED_EVENT);
    proto_put_bytes(out, STORED_FLAGS, text_of(raw->flags));
    proto_put_bytes(out, STORED_TEXT, event_text(reader));
    const Fields *fields = event_fields(reader);
    put_fields(out, (FieldList){fields->items, fields->count});
    proto_end_message(out, begun);
    return map_put(offsets, key, (uint32_t)MIN(kept->offset, NONE), error);
}

static bool store_arguments(EventReader *reader, Kept *kept, GString *out, GError **error)
{
    FieldList fields;
    if (!arguments_load(reader, kept->set, &fields, error))
        return false;
    kept->offset = out->len;
    put_fields(out, fields);
    kept->size = out->len - kept->offset;
    return true;
}

static bool make_part(void *context, uint32_t part, unsigned worker, GString *out, GError **error)
{
    Store *store = context;
    EventReader *reader = event_readers_get(&store->readers, worker);
    GString *plain = g_string_truncate(store->plain[worker], 0);
    g_auto(Map) offsets = {};
    Items items = items_of_part(store->count, SETS_PER_PART, part);
    for (Kept *kept = store->kept + items.first; kept < store->kept + items.end; kept++)
        if (!(kept->set < COUNT(store->from->events) ? store_event(reader, kept, &offsets, plain, error)
                                                     : store_arguments(reader, kept, plain, error)))
            return false;
    for (size_t done = 0; done < plain->len; done += BLOCK_SIZE) {
        BlockSizes sizes = {(uint32_t)MIN(BLOCK_SIZE, plain->len - done)};
        size_t start = g_string_set_size(out, out->len + sizeof sizes)->len;
        if (!codec_pack(text_sized(plain->str + done, sizes.size), out))
            return fail(error, "out of memory");
        sizes.packed_size = (uint32_t)(out->len - start);
        memcpy(out->str + start - sizeof sizes, &sizes, sizeof sizes);
    }
    return true;
}

static bool take_part(void *context, uint32_t part, Text bytes, GError **error)
{
    const Store *store = context;
    Builder *builder = store->builder;
    Trace *piece = builder->trace;
    uint64_t first_location = raw_size(piece);
    for (BlockSizes sizes; !text_is_empty(bytes); bytes.start += sizeof sizes + sizes.packed_size) {
        memcpy(&sizes, bytes.start, sizeof sizes);
        raw_add_block(builder, piece->source->size, sizes.packed_size, sizes.size, CODEC_ZSTD);
        if (!source_append(piece->source, text_sized(bytes.start + sizeof sizes, sizes.packed_size), error))
            return false;
    }
    Items items = items_of_part(store->count, SETS_PER_PART, part);
    for (size_t i = items.first; i < items.end; i++) {
        const Kept *kept = &store->kept[i];
        if (i < COUNT(piece->events))
            event_set_location(&piece->events, (uint32_t)i, first_location + kept->offset);
        else if (kept->size)
            store->new_arguments[kept->set - COUNT(store->from->events)] =
                builder_add_arguments(builder, first_location + kept->offset, kept->size, 0);
    }
    return builder_check(builder, error);
}

static void list_kept(Store *store, const uint32_t *new_events)
{
    const Slices *slices = &store->builder->trace->slices;
    for (uint32_t event = 0; event < COUNT(store->from->events); event++)
        if (new_events[event])
            store->kept[store->count++].set = event;
    for (uint32_t slice = 0; slice < COUNT(*slices); slice++)
        if (slices->arguments[slice])
            store->new_arguments[slices->arguments[slice] - 1] = true;
    for (uint32_t row = 0; row < COUNT(store->from->arguments); row++) {
        if (store->new_arguments[row])
            store->kept[store->count++].set = (uint64_t)COUNT(store->from->events) + row;
        store->new_arguments[row] = 0;
    }
}

bool store_raw_bytes(Builder *builder, const Trace *from, const uint32_t *new_events, GError **error)
{
    Slices *slices = &builder->trace->slices;
    g_auto(Bulk) kept = {}, new_arguments = {};
    if (!bulk_reserve(&kept, ((size_t)COUNT(builder->trace->events) + COUNT(*slices) + 1) * sizeof(Kept),
                      error) ||
        !bulk_reserve(&new_arguments, (COUNT(from->arguments) + (size_t)1) * sizeof(uint32_t), error))
        return false;
    GString *plain[MAX_JOBS];
    for (unsigned worker = 0; worker < from->jobs; worker++)
        plain[worker] = g_string_new(NULL);
    Store store = {builder, from, kept.data, 0, new_arguments.data, event_readers_new(from), plain};
    list_kept(&store, new_events);
    bool ok = make_in_parts(from->jobs, part_count(store.count, SETS_PER_PART), make_part, take_part, &store,
                            error);
    for (uint32_t slice = 0; slice < COUNT(*slices); slice++)
        if (slices->arguments[slice])
            slices->arguments[slice] = store.new_arguments[slices->arguments[slice] - 1];
    for (unsigned worker = 0; worker < from->jobs; worker++)
        g_string_free(plain[worker], true);
    event_readers_free(&store.readers);
    return ok;
}

static bool load(void *state, RawReader *raw, uint64_t location, RawEvent *event, GError **error)
{
    ProtoField field;
    if (!raw_read_field(raw, location, &field, error))
        return false;
    Text flags = proto_find(event->payload = field.bytes, STORED_FLAGS).bytes;
    memcpy(event->flags, flags.start, MIN(text_length(flags), FLAGS_SIZE - 1));
    return true;
}

static void describe(void *state, const RawEvent *event, GString *text)
{
    append_text(text, proto_find(event->payload, STORED_TEXT).bytes);
}

static Field parse_field(Text message)
{
    Field field = {TEXT(""), .text = TEXT("")};
    FOR_EACH_FIELD(member, message) {
        if (member.number == STORED_NAME || member.number == STORED_SPELLING)
            *(member.number == STORED_NAME ? &field.name : &field.text) = member.bytes;
        else if (member.number == STORED_TYPE)
            field.type = (FieldType)MIN(member.value, FIELD_NULL);
        else
            field.number = (int64_t)member.value;
    }
    return field;
}

static void list_fields(void *state, const RawEvent *event, Fields *fields)
{
    FOR_EACH_FIELD(field, event->payload)
        if (field.number == STORED_FIELD)
            fields_add(fields, parse_field(field.bytes));
}

static void list_arguments(void *state, Text bytes, uint32_t context, ArgumentList *list)
{
    FOR_EACH_FIELD(field, bytes)
        arguments_add(list, parse_field(field.bytes));
}

const EventDecoder stored_decoder = {
    .load = load, .describe = describe, .list_fields = list_fields, .list_arguments = list_arguments};
