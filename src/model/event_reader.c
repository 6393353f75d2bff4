#include "model/event_reader.h"

#include "model/events.h"

struct ArgumentList {
    GArray *fields;
    GStringChunk *text;
};

struct EventReader {
    const Trace *trace;
    void **states;               /* by origin; NULL until it is needed */
    const EventDecoder *decoder; /* and its state, for what was last loaded */
    void *state;
    RawReader *raw;
    RawEvent event;
    GString *text;
    Fields fields;
    ArgumentList arguments;
};

const EventDecoder no_decoder = {};

Text field_spelling(const Field *field, char digits[FIELD_DIGITS])
{
    if (field->type == FIELD_TEXT || !text_is_empty(field->text))
        return field->text;
    if (field->type == FIELD_REAL)
        return format_real(digits, field->real);
    if (field->type > FIELD_REAL)
        return field->type == FIELD_NULL ? TEXT("null") : field->number ? TEXT("true") : TEXT("false");
    /* So large a number is an address or a mask. */
    if (field->type == FIELD_UNSIGNED && (uint64_t)field->number >> 62)
        return text_sized(
            digits, (size_t)g_snprintf(digits, FIELD_DIGITS, "0x%" G_GINT64_MODIFIER "x", field->number));
    return format_fixed(digits + FIELD_DIGITS, field->number, 0);
}

EventReader *event_reader_new(const Trace *trace)
{
    EventReader *reader = g_new0(EventReader, 1);
    reader->trace = trace;
    reader->states = g_new0(void *, trace->decoders->len);
    reader->raw = raw_reader_new(trace);
    reader->text = g_string_new(NULL);
    reader->arguments = (ArgumentList){g_array_new(false, false, sizeof(Field)), g_string_chunk_new(16384)};
    return reader;
}

void event_reader_free(EventReader *reader)
{
    if (!reader)
        return;
    for (guint origin = 0; origin < reader->trace->decoders->len; origin++) {
        const EventDecoder *decoder = trace_decoder(reader->trace, origin)->decoder;
        if (reader->states[origin] && decoder->close)
            decoder->close(reader->states[origin]);
    }
    g_free(reader->states);
    raw_reader_free(reader->raw);
    g_string_free(reader->text, true);
    g_array_unref(reader->arguments.fields);
    g_string_chunk_free(reader->arguments.text);

    g_free(reader);
}

static bool choose_decoder(EventReader *reader, uint64_t location, bool of_arguments, GError **error)
{
    uint32_t origin = origin_of(reader->trace, location);
    const AttachedDecoder *attached = trace_decoder(reader->trace, origin);
    const EventDecoder *decoder = reader->decoder = attached->decoder;
    if (of_arguments ? !decoder->list_arguments : !decoder->load)
        return fail(error, "damaged: an event lies in the wrong part of the file");
    if (!reader->states[origin])
        reader->states[origin] = decoder->open ? decoder->open(attached->shared, error) : attached->shared;

    return (reader->state = reader->states[origin]) != NULL;
}

const RawEvent *event_load(EventReader *reader, uint32_t event, GError **error)
{
    uint64_t location = event_location(reader->trace, event);
    reader->event = (RawEvent){.type = reader->trace->events.type[event]};
    return choose_decoder(reader, location, false, error) &&
                   reader->decoder->load(reader->state, reader->raw, location, &reader->event, error)
               ? &reader->event
               : NULL;
}

Text event_text(EventReader *reader)
{
    reader->decoder->describe(reader->state, &reader->event, g_string_truncate(reader->text, 0));
    return text_of_string(reader->text);
}

const Fields *event_fields(EventReader *reader)
{
    fields_clear(&reader->fields);
    reader->decoder->list_fields(reader->state, &reader->event, &reader->fields);
    return &reader->fields;
}

static Text keep(ArgumentList *list, Text text)
{
    size_t length = text_length(text);
    return length ? text_sized(g_string_chunk_insert_len(list->text, text.start, (gssize)length), length)
                  : TEXT("");
}

void arguments_add(ArgumentList *list, Field field)
{
    if (list->fields->len == MAX_ARGUMENTS)
        return;
    field.name = keep(list, field.name);
    field.text = keep(list, field.text);
    g_array_append_val(list->fields, field);
}

static bool add_row_of_arguments(EventReader *reader, uint32_t row, GError **error)
{
    const Arguments *arguments = &reader->trace->arguments;
    Text bytes;
    if (!choose_decoder(reader, arguments->location[row], true, error) ||
        !raw_read(reader->raw, arguments->location[row], arguments->size[row], &bytes, error))
        return false;
    bytes.end = bytes.start + MIN(text_length(bytes), arguments->size[row]);
    reader->decoder->list_arguments(reader->state, bytes, arguments->context[row], &reader->arguments);
    return true;
}

/* What a slice's end says replaces what its beginning said under the same name. */
static void drop_replaced(GArray *fields, guint first_later)
{
    g_autoptr(GHashTable) later = g_hash_table_new(g_str_hash, g_str_equal);
    Field *items = (Field *)fields->data;
    guint kept = 0;
    for (guint i = first_later; i < fields->len; i++)
        g_hash_table_add(later, (void *)items[i].name.start);
    for (guint i = 0; i < fields->len; i++)
        if (i >= first_later || !g_hash_table_contains(later, items[i].name.start))
            items[kept++] = items[i];
    g_array_set_size(fields, kept);
}

bool arguments_load(EventReader *reader, uint64_t set, FieldList *list, GError **error)
{
    const Trace *trace = reader->trace;
    *list = (FieldList){};
    if (set >= argument_set_count(trace))
        return true;
    if (set < COUNT(trace->events)) {
        if (!event_load(reader, (uint32_t)set, error))
            return false;
        const Fields *fields = event_fields(reader);
        *list = (FieldList){fields->items, fields->count};
        return true;
    }
    uint32_t row = (uint32_t)(set - COUNT(trace->events)), more = trace->arguments.more[row];
    GArray *fields = g_array_set_size(reader->arguments.fields, 0);
    g_string_chunk_clear(reader->arguments.text);
    if (!add_row_of_arguments(reader, row, error))
        return false;
    guint first_later = fields->len;
    if (more && !add_row_of_arguments(reader, more - 1, error))
        return false;
    if (more)
        drop_replaced(fields, first_later);
    *list = (FieldList){(const Field *)fields->data, fields->len};
    return true;
}

Text argument_name(const Field *field)
{
    Text name = field->name;
    (void)(text_take(&name, TEXT("args.")) || text_take(&name, TEXT("debug.")));
    return name;
}

EventReaders event_readers_new(const Trace *trace)
{
    return (EventReaders){trace, g_new0(EventReader *, trace->jobs)};
}

EventReader *event_readers_get(EventReaders *readers, unsigned worker)
{
    if (!readers->by_worker[worker])
        readers->by_worker[worker] = event_reader_new(readers->trace);
    return readers->by_worker[worker];
}

void event_readers_free(EventReaders *readers)
{
    for (unsigned worker = 0; readers->by_worker && worker < readers->trace->jobs; worker++)
        event_reader_free(readers->by_worker[worker]);
    g_clear_pointer(&readers->by_worker, g_free);
}

void spell_event_flags(uint8_t flags, uint8_t depths, char text[FLAGS_SIZE])
{
    static const char digits[] = ".123456789abcdef";
    text[0] = ".dbD"[(flags & 0x01) | (flags & 0x80) >> 6];
    text[1] = ".npN"[(flags & 0x04) >> 2 | (flags & 0x20) >> 4];
    text[2] = ".hsHzZzZ"[(flags & 0x18) >> 3 | (flags & 0x40) >> 4];
    text[3] = digits[depths & 15];
    text[4] = digits[depths >> 4];
}
