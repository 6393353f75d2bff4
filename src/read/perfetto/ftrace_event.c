#include "read/perfetto/ftrace_event.h"

#include "model/perfetto/ftrace_schema.h"

#include <stdio.h>

#define RECENT_KERNEL 600

unsigned kernel_version(const char *machine)
{
    Text rest = text_of(machine);
    uint64_t major, minor;
    text_take_until(&rest, ' ');
    text_take_until(&rest, ' ');
    return text_take_unsigned(&rest, &major) && text_take(&rest, TEXT(".")) &&
                   text_take_unsigned(&rest, &minor)
               ? (unsigned)(100 * major + MIN(minor, 99))
               : RECENT_KERNEL;
}

State state_of_bits(uint64_t bits, unsigned version)
{
    /* Some 4.14 kernels still report "preempted" by the bit of 4.8. */
    const char *letters = version >= 414   ? "SDTtXZPI+???+"
                          : version >= 408 ? "SDTtXZxK?PN?+"
                                           : "SDTtXZxK?PN+?";
    StateLetters set = 0;
    for (bits &= 0x1fff; bits; bits &= bits - 1)
        set |= state_letters(text_sized(letters + __builtin_ctzll(bits), 1));
    return state_of_letters(set);
}

static void add_generic_field(Text message, Fields *fields)
{
    Glance field = proto_glance(message);
    Text name = field.field[GENERIC_FIELD_NAME].bytes;
    if (field.field[GENERIC_SIGNED].number || field.field[GENERIC_UNSIGNED].number)
        fields_add(fields, (Field){name,
                                   field.field[GENERIC_SIGNED].number ? FIELD_SIGNED : FIELD_UNSIGNED,
                                   {(int64_t)(field.field[GENERIC_SIGNED].value |
                                              field.field[GENERIC_UNSIGNED].value)},
                                   TEXT("")});
    else
        fields_add(fields,
                   (Field){name, FIELD_TEXT, .text = fields_keep(fields, field.field[GENERIC_TEXT].bytes)});
}

void ftrace_event_fields(const ProtoField *payload, unsigned version, Fields *fields)
{
    const FtraceSchema *schema = ftrace_schema(payload->number);
    FOR_EACH_FIELD(field, payload->bytes) {
        if (payload->number == FTRACE_GENERIC) {
            if (field.number == GENERIC_FIELD)
                add_generic_field(field.bytes, fields);
            continue;
        }
        char kind = ftrace_field_kind(schema, field.number), numbered[24];
        Text name =
            kind != '-'
                ? text_of(schema->fields[field.number - 1])
                : fields_keep(fields, text_sized(numbered, (size_t)snprintf(numbered, sizeof numbered,
                                                                            "field%u", field.number)));
        text_drop_suffix(&field.bytes, TEXT("\n"));
        fields_add(fields,
                   (Field){name,
                           field.type == WIRE_BYTES     ? FIELD_TEXT
                           : kind == 'u' || kind == 'f' ? FIELD_UNSIGNED
                                                        : FIELD_SIGNED,
                           {(int64_t)field.value},
                           kind == 't' ? text_of(state_info[state_of_bits(field.value, version)].letters)
                                       : field.bytes});
    }
}

typedef struct {
    const Trace *trace;
    uint32_t origin;
} Attached;

typedef struct {
    const Trace *trace;
    unsigned version;
    Fields fields;
} Decoder;

static void *attach(const Trace *trace, uint32_t origin)
{
    return g_memdup2(&(Attached){trace, origin}, sizeof(Attached));
}

static void *open_decoder(void *shared, GError **error)
{
    const Attached *attached = shared;
    Decoder *decoder = g_new(Decoder, 1);
    decoder->trace = attached->trace;
    decoder->version = kernel_version(origin_property_text(attached->trace, attached->origin, "machine"));
    return decoder;
}

static bool load(void *state, RawReader *raw, uint64_t location, RawEvent *event, GError **error)
{
    ProtoField field;
    if (!raw_read_field(raw, location, &field, error))
        return false;
    FtraceEvent parsed = ftrace_event_parse(field.bytes);
    event->payload = parsed.payload.bytes;
    if (parsed.has_flags)
        spell_event_flags((uint8_t)parsed.flags, 0, event->flags);
    return true;
}

static void list_fields(void *state, const RawEvent *event, Fields *fields)
{
    const Decoder *decoder = state;
    ftrace_event_fields(
        &(ProtoField){decoder->trace->event_types.native_id[event->type], .bytes = event->payload},
        decoder->version, fields);
}

static void describe(void *state, const RawEvent *event, GString *text)
{
    Decoder *decoder = state;
    bool is_marker = decoder->trace->event_types.native_id[event->type] == FTRACE_PRINT;
    fields_clear(&decoder->fields);
    list_fields(state, event, &decoder->fields);
    for (const Field *field = decoder->fields.items; field < decoder->fields.items + decoder->fields.count;
         field++) {
        char digits[FIELD_DIGITS];
        if (is_marker && field->type != FIELD_TEXT)
            continue;
        if (!is_marker)
            g_string_append_printf(text, "%s%.*s=", text->len ? " " : "", TEXT_ARGS(field->name));
        append_text(text, field_spelling(field, digits));
    }
}

const EventDecoder ftrace_spool_decoder = {attach, g_free, open_decoder, g_free, load, describe, list_fields};
