#include "read/tracedat/decoder.h"

#include "read/tracedat/formats.h"
#include "read/tracedat/record.h"

#include <inttypes.h>

/* libtraceevent trusts the offsets in an event, which reach this far at most. */
#define PRINT_BUFFER_SIZE ((size_t)192 << 10)
#define MAX_PRINTED_EVENT ((size_t)64 << 10)
#define COMMON_SIZE 8

typedef struct {
    Formats *formats;
    const Trace *trace;
    bool big_endian, has_printk;
    struct tep_handle *handle;
    struct tep_event **events; /* by type, once parsed */
    bool *is_parsed;
    uint8_t *prev_states; /* once a sched_switch has been met */
    char *padded;
    struct trace_seq printed;
} Decoder;

static void *attach(const Trace *trace)
{
    return formats_new(trace);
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
    decoder->events = g_new0(struct tep_event *, COUNT(decoder->trace->event_types));
    decoder->is_parsed = g_new0(bool, COUNT(decoder->trace->event_types));
    decoder->padded = g_malloc0(PRINT_BUFFER_SIZE);
    trace_seq_init(&decoder->printed);
    return decoder;
}

static void close_decoder(void *state)
{
    Decoder *decoder = state;
    trace_seq_destroy(&decoder->printed);
    tep_free(decoder->handle);
    g_free(decoder->events);
    g_free(decoder->is_parsed);
    g_free(decoder->prev_states);
    g_free(decoder->padded);
    g_free(decoder);
}

static struct tep_event *format_of(Decoder *decoder, uint32_t type)
{
    if (G_UNLIKELY(!decoder->is_parsed[type])) {
        uint32_t id = decoder->trace->event_types.native_id[type];
        struct tep_event *known = tep_find_event(decoder->handle, (int)id);
        decoder->events[type] = known ? known : formats_parse(decoder->formats, decoder->handle, id);
        decoder->is_parsed[type] = true;
    }
    return decoder->events[type];
}

/* As the kernel prints common_flags and common_preempt_count. */
static void spell_flags(uint8_t flags, uint8_t depths, char *text)
{
    static const char digits[] = ".123456789abcdef";
    text[0] = ".dbD"[(flags & 0x01) | (flags & 0x80) >> 6];
    text[1] = ".npN"[(flags & 0x04) >> 2 | (flags & 0x20) >> 4];
    text[2] = ".hsHzZzZ"[(flags & 0x18) >> 3 | (flags & 0x40) >> 4];
    text[3] = digits[depths & 15];
    text[4] = digits[depths >> 4];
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
    spell_flags((uint8_t)event->payload.start[2], (uint8_t)event->payload.start[3], event->flags);
    return true;
}

static void append_function(Decoder *decoder, uint64_t address, GString *text)
{
    const KernelSymbol *symbol = formats_symbol(decoder->formats, address);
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

static void append_hex(Text bytes, GString *text)
{
    for (const char *byte = bytes.start; byte < bytes.end; byte++) {
        g_string_append_c(text, "0123456789abcdef"[(uint8_t)*byte >> 4]);
        g_string_append_c(text, "0123456789abcdef"[*byte & 15]);
    }
}

static void describe(void *state, const RawEvent *event, GString *text)
{
    Decoder *decoder = state;
    struct tep_event *format = format_of(decoder, event->type);
    size_t size = MIN(text_length(event->payload), MAX_PRINTED_EVENT);
    const struct tep_format_field *callers;
    if (!format) {
        append_hex(text_sized(event->payload.start + COMMON_SIZE, size - COMMON_SIZE), text);
        return;
    }
    if (strcmp(format->name, "kernel_stack") == 0 && (callers = tep_find_field(format, "caller"))) {
        describe_stack(decoder, callers, event->payload, text);
        return;
    }
    if (!decoder->has_printk)
        formats_add_printk(decoder->formats, decoder->handle);
    decoder->has_printk = true;
    struct tep_record record = {.data = memcpy(decoder->padded, event->payload.start, size),
                                .size = (int)size};
    trace_seq_reset(&decoder->printed);
    tep_print_event(decoder->handle, &decoder->printed, &record, "%s", TEP_PRINT_INFO);
    memset(decoder->padded, 0, size);
    append_text(text, text_trim(text_sized(decoder->printed.buffer,
                                           strnlen(decoder->printed.buffer, decoder->printed.len))));
}

static bool holds_function(const char *name)
{
    static const char *const names[] = {"ip", "parent_ip", "func", "function", "call_site", "caller", NULL};
    return g_strv_contains(names, name);
}

/* A second spelling of a number, where it has a useful one. */
static Text spell_number(Decoder *decoder, const struct tep_format_field *field, int64_t number)
{
    if (field->name[0] == 'p' && strcmp(field->name, "prev_state") == 0 &&
        strcmp(field->event->name, "sched_switch") == 0) {
        if (!decoder->prev_states)
            formats_map_states(field->event, decoder->prev_states = g_malloc(PREV_STATE_VALUES));
        return text_of(state_info[decoder->prev_states[(uint64_t)number % PREV_STATE_VALUES]].letters);
    }
    const KernelSymbol *symbol =
        field->flags & (TEP_FIELD_IS_LONG | TEP_FIELD_IS_POINTER) && holds_function(field->name)
            ? formats_symbol(decoder->formats, (uint64_t)number)
            : NULL;
    return symbol ? text_of(symbol->name) : TEXT("");
}

static Text spell_array(Text bytes, GString *storage)
{
    size_t start = storage->len, room = (storage->allocated_len - start - 1) / 2;
    append_hex(text_sized(bytes.start, MIN(text_length(bytes), room)), storage);
    return (Text){storage->str + start, storage->str + storage->len};
}

static void list_fields(void *state, const RawEvent *event, Fields *fields)
{
    Decoder *decoder = state;
    const struct tep_event *format = format_of(decoder, event->type);
    for (const struct tep_format_field *field = format ? format->format.fields : NULL; field;
         field = field->next) {
        FieldPlace place = field_place(field);
        Field value = {.name = text_of(field->name)};
        if (place.offset + place.size > text_length(event->payload))
            continue;
        if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || !place.size || place.size > 8) {
            Text bytes = field_bytes(event->payload, &place, decoder->big_endian);
            bool is_string = field->flags & TEP_FIELD_IS_STRING || strcmp(field->type, "char") == 0;
            value.text = is_string ? text_take_until(&bytes, '\0') : spell_array(bytes, fields->storage);
            text_drop_suffix(&value.text, TEXT("\n"));
        } else {
            value.type = place.is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
            value.number = field_number(event->payload.start, &place, decoder->big_endian);
            value.text = spell_number(decoder, field, value.number);
        }
        fields_add(fields, value);
    }
}

const EventDecoder tracedat_decoder = {attach, detach,   open_decoder, close_decoder,
                                       load,   describe, list_fields,  true};
