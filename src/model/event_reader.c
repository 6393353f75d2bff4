#include "model/event_reader.h"

#include "model/events.h"

/* A busy trace repeats itself: the same threads switch and wake each other in the same way. Remembering
 * the text of recent payloads spares most calls to the kernel's printing library. */
#define MEMO_SLOTS 16384
#define MEMO_BYTES 248

typedef struct {
    uint32_t type_plus_one;
    uint16_t payload_size, text_size;
    char bytes[MEMO_BYTES]; /* the payload, then the text */
} Memo;

struct EventReader {
    const Trace *trace;
    void *state;
    RawReader *raw;
    RawEvent event;
    GString *text;
    Fields fields;
    Memo *memos;
};

Text field_spelling(const Field *field, char digits[FIELD_DIGITS])
{
    if (field->type == FIELD_TEXT || !text_is_empty(field->text))
        return field->text;
    /* So large a number is an address or a mask. */
    if (field->type == FIELD_UNSIGNED && (uint64_t)field->number >> 62)
        return text_sized(
            digits, (size_t)g_snprintf(digits, FIELD_DIGITS, "0x%" G_GINT64_MODIFIER "x", field->number));
    return format_fixed(digits + FIELD_DIGITS, field->number, 0);
}

EventReader *event_reader_new(const Trace *trace, GError **error)
{
    g_autoptr(EventReader) reader = g_new0(EventReader, 1);
    reader->trace = trace;
    reader->raw = raw_reader_new(trace);
    reader->text = g_string_new(NULL);

    if (!trace->decoder)
        return g_steal_pointer(&reader);
    if (trace->decoder->describing_is_slow)
        reader->memos = g_new0(Memo, MEMO_SLOTS);
    reader->state = trace->decoder->open(trace->decoder_state, error);
    return reader->state ? g_steal_pointer(&reader) : NULL;
}

void event_reader_free(EventReader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->trace->decoder->close(reader->state);
    raw_reader_free(reader->raw);
    g_string_free(reader->text, true);

    g_free(reader->memos);
    g_free(reader);
}

const RawEvent *event_load(EventReader *reader, uint32_t event, GError **error)
{
    const Trace *trace = reader->trace;
    reader->event = (RawEvent){.type = trace->events.type[event]};
    return trace->decoder->load(reader->state, reader->raw, event_location(trace, event), &reader->event,
                                error)
               ? &reader->event
               : NULL;
}

Text event_text(EventReader *reader)
{
    const RawEvent *event = &reader->event;
    size_t payload_size = text_length(event->payload);
    Memo *memo =
        reader->memos ? &reader->memos[(text_hash(event->payload) + event->type) % MEMO_SLOTS] : NULL;
    if (memo && memo->type_plus_one == event->type + 1 &&
        text_equals(text_sized(memo->bytes, memo->payload_size), event->payload))
        return text_sized(memo->bytes + payload_size, memo->text_size);

    GString *text = g_string_truncate(reader->text, 0);
    reader->trace->decoder->describe(reader->state, event, text);
    if (memo && payload_size + text->len <= MEMO_BYTES) {
        memo->type_plus_one = event->type + 1;
        memo->payload_size = (uint16_t)payload_size;
        memo->text_size = (uint16_t)text->len;
        memcpy(memo->bytes, event->payload.start, payload_size);
        memcpy(memo->bytes + payload_size, text->str, text->len);
    }
    return text_sized(text->str, text->len);
}

const Fields *event_fields(EventReader *reader)
{
    fields_clear(&reader->fields);
    reader->trace->decoder->list_fields(reader->state, &reader->event, &reader->fields);
    return &reader->fields;
}

EventReaders event_readers_new(const Trace *trace)
{
    return (EventReaders){trace, g_new0(EventReader *, trace->jobs)};
}

EventReader *event_readers_get(EventReaders *readers, unsigned worker, GError **error)
{
    if (!readers->by_worker[worker])
        readers->by_worker[worker] = event_reader_new(readers->trace, error);
    return readers->by_worker[worker];
}

void event_readers_free(EventReaders *readers)
{
    for (unsigned worker = 0; readers->by_worker && worker < readers->trace->jobs; worker++)
        event_reader_free(readers->by_worker[worker]);
    g_clear_pointer(&readers->by_worker, g_free);
}
