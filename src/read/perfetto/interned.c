#include "read/perfetto/interned.h"

#include "base/protobuf.h"
#include "model/perfetto/fields.h"
#include "model/profiles.h"

void interned_clear(Interned *interned)
{
    map_free(&interned->values);
    map_free(&interned->frames);
}

Text interned_text(const Interned *interned, uint32_t context, uint32_t kind, uint64_t id)
{
    uint32_t string = interned_get(interned, context, kind, id);
    return string == NONE ? TEXT("") : text_of(trace_string(interned->builder->trace, string));
}

static void remember(Interned *interned, uint32_t context, uint32_t kind, uint64_t id, uint32_t value)
{
    builder_remember(interned->builder, &interned->values, interned_key_in(context, interned_key(kind, id)),
                     value);
}

/* For what arguments refer to, which are decoded later. */
static void keep(Interned *interned, uint32_t context, uint32_t kind, uint64_t id, Text text)
{
    Dictionary *dictionary = &interned->builder->trace->dictionary;
    uint32_t string = builder_string(interned->builder, text),
             row = builder_add_row(interned->builder, &dictionary->table);
    dictionary->context[row] = context;
    dictionary->key[row] = interned_key(kind, id);
    dictionary->text[row] = string;
}

static void add_text(Interned *interned, uint32_t context, const ProtoField *entry)
{
    const Glance glance = proto_glance(entry->bytes);
    uint64_t id = glance.field[ENTRY_ID].value;
    Text text = glance.field[ENTRY_CONTENT].bytes;
    char digits[24];
    switch (entry->number) {
    case INTERNED_SOURCE:
        keep(interned, context, INTERNED_SOURCE_FUNCTION, id, glance.field[SOURCE_FUNCTION].bytes);
        if (glance.field[SOURCE_LINE].number)
            keep(interned, context, INTERNED_SOURCE_LINE, id,
                 format_fixed(digits + sizeof digits, (uint32_t)glance.field[SOURCE_LINE].value, 0));
        [[fallthrough]];
    case INTERNED_ANNOTATION_NAME:
    case INTERNED_ANNOTATION_TEXT:
    case INTERNED_LOG:
        keep(interned, context, entry->number, id, text);
        break;
    case INTERNED_BUILD_ID: {
        g_autoptr(GString) hex = g_string_new(NULL);
        append_hex(hex, text);
        remember(interned, context, entry->number, id, builder_string(interned->builder, text_of(hex->str)));
        break;
    }
    case INTERNED_CATEGORY:
    case INTERNED_NAME:
    case INTERNED_FUNCTION:
    case INTERNED_PATH:
    case INTERNED_KERNEL_SYMBOL:
        remember(interned, context, entry->number, id, builder_string(interned->builder, text));
        break;
    default:
        break;
    }
}

static uint32_t make_binary(Interned *interned, uint32_t context, Text mapping)
{
    g_autoptr(GString) path = g_string_new(NULL);
    FOR_EACH_FIELD(field, mapping) {
        for (uint64_t id; field.number == MAPPING_PATH && proto_take_repeated(&field, WIRE_VARINT, &id);) {
            Text part = interned_text(interned, context, INTERNED_PATH, id);
            if (path->len || !(text_find_char(part, '/') || text_starts_with(part, TEXT("["))))
                g_string_append_c(path, '/');
            append_text(path, part);
        }
    }
    g_autofree char *build_id = text_copy(
        interned_text(interned, context, INTERNED_BUILD_ID, proto_find(mapping, MAPPING_BUILD_ID).value));
    bool is_kernel = strcmp(path->str, "/kernel") == 0 || g_str_has_prefix(path->str, "[kernel");
    return builder_binary(interned->builder, text_of(path->str), text_of(build_id), is_kernel);
}

static uint32_t frame_of(Interned *interned, Text name, uint32_t binary, uint64_t address)
{
    Builder *builder = interned->builder;
    uint32_t function = builder_function(
        builder, name, binary != NONE ? binary : builder_binary(builder, TEXT(""), TEXT(""), false), false);
    uint64_t key = spread_bits(address) + function;
    uint32_t frame = map_get(&interned->frames, key);
    if (frame == NONE)
        builder_remember(builder, &interned->frames, key,
                         frame = builder_add_frame(builder, function, address));
    return frame;
}

static uint32_t make_frame(Interned *interned, uint32_t context, Text message)
{
    const Glance frame = proto_glance(message);
    g_autofree char *name =
        text_copy(interned_text(interned, context, INTERNED_FUNCTION, frame.field[FRAME_FUNCTION].value));
    return frame_of(interned, text_of(name),
                    interned_get(interned, context, INTERNED_MAPPING, frame.field[FRAME_MAPPING].value),
                    frame.field[FRAME_ADDRESS].value);
}

uint32_t interned_unknown_stack(Interned *interned)
{
    return builder_stack(interned->builder, NONE, frame_of(interned, TEXT(""), NONE, 0));
}

static uint32_t make_stack(Interned *interned, uint32_t context, Text message)
{
    uint32_t stack = NONE;
    FOR_EACH_FIELD(field, message) {
        for (uint64_t id; field.number == ENTRY_CONTENT && proto_take_repeated(&field, WIRE_VARINT, &id);) {
            uint32_t frame = interned_get(interned, context, INTERNED_FRAME, id);
            stack = builder_stack(interned->builder, stack,
                                  frame != NONE ? frame : frame_of(interned, TEXT(""), NONE, 0));
        }
    }
    return stack;
}

void interned_add(Interned *interned, uint32_t context, Text data)
{
    /* Each refers to those before it. */
    static const struct {
        uint32_t kind;
        uint32_t (*make)(Interned *interned, uint32_t context, Text message);
    } steps[] = {{INTERNED_MAPPING, make_binary}, {INTERNED_FRAME, make_frame}, {INTERNED_STACK, make_stack}};
    FOR_EACH_FIELD(entry, data)
        add_text(interned, context, &entry);
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++)
        FOR_EACH_FIELD(entry, data)
            if (entry.number == steps[step].kind)
                remember(interned, context, entry.number, proto_find(entry.bytes, ENTRY_ID).value,
                         steps[step].make(interned, context, entry.bytes));
}
