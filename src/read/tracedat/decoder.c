#include "read/tracedat/decoder.h"

#include "read/tracedat/event_printer.h"
#include "read/tracedat/record.h"

#include <inttypes.h>

#define COMMON_SIZE 8

typedef struct {
    Text name;
    FieldPlace place;
    enum { AS_NUMBER, AS_STATE, AS_FUNCTION, AS_STRING, AS_BYTES } reading;
} FieldLayout;

typedef struct {
    struct tep_event *event; /* NULL if the file has no format for it */
    GArray *fields;          /* of FieldLayout; NULL until the type has been met */
    uint8_t *prev_states;
    size_t least_size;                      /* that libtraceevent can be given */
    const struct tep_format_field *callers; /* of a kernel_stack */
} TypeLayout;

typedef struct {
    Formats *formats;
    const Trace *trace;
    bool big_endian;
    struct tep_handle *handle;
    TypeLayout *types;
    EventPrinter *printer; /* once there is a text to print */
    GString *scratch;
} Decoder;

static void *attach(const Trace *trace, uint32_t origin)
{
    return formats_new(trace, origin);
}

static void detach(void *shared)
{
    formats_free(shared);
}

static void *open_decoder(void *shared, GError **error)
{
    if (!formats_load(shared, error))
        return NULL;
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->formats = shared;
    decoder->trace = formats_trace(shared);
    decoder->big_endian = formats_big_endian(shared);
    decoder->handle = formats_new_handle(shared);
    decoder->types = g_new0(TypeLayout, COUNT(decoder->trace->event_types));
    decoder->scratch = g_string_new(NULL);

    return decoder;
}

static void close_decoder(void *state)
{
    Decoder *decoder = state;
    g_clear_pointer(&decoder->printer, event_printer_free);
    tep_free(decoder->handle);
    for (uint32_t type = 0; type < COUNT(decoder->trace->event_types); type++) {
        g_clear_pointer(&decoder->types[type].fields, g_array_unref);
        g_free(decoder->types[type].prev_states);
    }
    g_free(decoder->types);
    g_string_free(decoder->scratch, true);

    g_free(decoder);
}

static FieldLayout lay_out_field(const struct tep_format_field *field)
{
    static const char *const functions[] = {"ip",        "parent_ip", "func", "function",
                                            "call_site", "caller",    NULL};
    FieldLayout layout = {text_of(field->name), field_place(field), AS_NUMBER};
    if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || !layout.place.size ||
        layout.place.size > 8)
        layout.reading =
            field->flags & TEP_FIELD_IS_STRING || strcmp(field->type, "char") == 0 ? AS_STRING : AS_BYTES;
    else if (strcmp(field->name, "prev_state") == 0 && strcmp(field->event->name, "sched_switch") == 0)
        layout.reading = AS_STATE;
    else if (field->flags & (TEP_FIELD_IS_LONG | TEP_FIELD_IS_POINTER) &&
             g_strv_contains(functions, field->name))
        layout.reading = AS_FUNCTION;
    return layout;
}

static const TypeLayout *layout_of(Decoder *decoder, uint32_t type)
{
    TypeLayout *layout = &decoder->types[type];
    if (G_LIKELY(layout->fields))
        return layout;
    uint32_t id = decoder->trace->event_types.native_id[type];
    struct tep_event *known = tep_find_event(decoder->handle, (int)id);
    layout->event = known ? known : formats_parse(decoder->formats, decoder->handle, id);
    if (layout->event && strcmp(layout->event->name, "kernel_stack") == 0)
        layout->callers = tep_find_field(layout->event, "caller");
    layout->fields = g_array_new(false, false, sizeof(FieldLayout));
    for (const struct tep_format_field *field = layout->event ? layout->event->format.fields : NULL; field;
         field = field->next) {
        FieldLayout added = lay_out_field(field);
        g_array_append_val(layout->fields, added);
        /* An array at the end may be shorter than it is declared. */
        layout->least_size =
            MAX(layout->least_size,
                added.place.offset + added.place.size > MAX_PRINTED_EVENT ? SIZE_MAX : added.place.offset);
        if (added.reading == AS_STATE && !layout->prev_states)
            formats_map_states(layout->event, layout->prev_states = g_malloc(PREV_STATE_VALUES));
    }
    return layout;
}

static bool load(void *state, RawReader *raw, uint64_t location, RawEvent *event, GError **error)
{
    const Decoder *decoder = state;
    Text bytes;
    size_t size;
    if (!raw_read(raw, location, 1, &bytes, error))
        return false;
    size_t start = event_extent(bytes.start, record_header(bytes.start, decoder->big_endian),
                                decoder->big_endian, &size);
    if (size < COMMON_SIZE || start + size > text_length(bytes))
        return fail(error, "the file has changed since it was opened");
    event->payload = text_sized(bytes.start + start, size);
    spell_event_flags((uint8_t)event->payload.start[2], (uint8_t)event->payload.start[3], event->flags);
    return true;
}

static void append_function(Decoder *decoder, uint64_t address, GString *text)
{
    const Symbol *symbol = formats_symbol(decoder->formats, address);
    if (symbol)
        g_string_append(text, symbol->name);
    else
        g_string_append_printf(text, "0x%" PRIx64, address);
}

/* The print format of a stack shows eight frames, whatever it has. */
static void describe_stack(Decoder *decoder, const struct tep_format_field *callers, Text event,
                           GString *text)
{
    size_t word = formats_long_size(decoder->formats);
    Cursor frames = {event, decoder->big_endian, false};
    cursor_bytes(&frames, field_place(callers).offset);
    g_string_append(text, "<stack trace>");
    for (uint64_t address; (address = cursor_unsigned(&frames, word)) && sign_extend(address, word) != -1;) {
        g_string_append(text, "\n => ");
        append_function(decoder, address, text);
    }
}

static void describe(void *state, const RawEvent *event, GString *text)
{
    Decoder *decoder = state;
    const TypeLayout *type = layout_of(decoder, event->type);
    Text bytes = text_sized(event->payload.start, MIN(text_length(event->payload), MAX_PRINTED_EVENT));
    if (!type->event || text_length(bytes) < type->least_size) {
        append_hex(text, (Text){bytes.start + COMMON_SIZE, bytes.end});
    } else if (type->callers) {
        describe_stack(decoder, type->callers, event->payload, text);
    } else {
        if (!decoder->printer)
            decoder->printer = event_printer_new(decoder->formats, decoder->handle);
        append_text(text, text_trim(event_printer_print(decoder->printer, event->type, type->event, bytes)));
    }
}

static Field read_field(Decoder *decoder, const TypeLayout *type, const FieldLayout *layout, Text event,
                        Fields *fields)
{
    if (layout->reading >= AS_STRING) {
        Text bytes = field_bytes(event, &layout->place, decoder->big_endian);
        if (layout->reading == AS_BYTES) {
            append_hex(g_string_truncate(decoder->scratch, 0), bytes);
            return (Field){layout->name, FIELD_TEXT, {}, fields_keep(fields, text_of(decoder->scratch->str))};
        }
        Text text = text_take_until(&bytes, '\0');
        text_drop_suffix(&text, TEXT("\n"));
        return (Field){layout->name, FIELD_TEXT, {}, text};
    }
    int64_t number = field_number(event.start, &layout->place, decoder->big_endian);
    const Symbol *symbol =
        layout->reading == AS_FUNCTION ? formats_symbol(decoder->formats, (uint64_t)number) : NULL;
    const char *spelling = layout->reading == AS_STATE
                               ? state_info[type->prev_states[(uint64_t)number % PREV_STATE_VALUES]].letters
                           : symbol ? symbol->name
                                    : NULL;
    return (Field){layout->name,
                   layout->place.is_signed ? FIELD_SIGNED : FIELD_UNSIGNED,
                   {number},
                   spelling ? text_of(spelling) : TEXT("")};
}

static void list_fields(void *state, const RawEvent *event, Fields *fields)
{
    const TypeLayout *type = layout_of(state, event->type);
    for (guint i = 0; i < type->fields->len; i++) {
        const FieldLayout *layout = &g_array_index(type->fields, FieldLayout, i);
        if (layout->place.offset + layout->place.size <= text_length(event->payload))
            fields_add(fields, read_field(state, type, layout, event->payload, fields));
    }
}

const EventDecoder tracedat_decoder = {attach, detach,   open_decoder, close_decoder,
                                       load,   describe, list_fields};
