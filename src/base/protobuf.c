#include "base/protobuf.h"

#define MAX_VARINT_SIZE 10

Glance proto_glance(Text message)
{
    Glance glance;
    for (unsigned number = 0; number < GLANCE_FIELDS; number++)
        glance.field[number] = (ProtoField){.bytes = TEXT("")};
    FOR_EACH_FIELD(field, message)
        if (field.number < GLANCE_FIELDS)
            glance.field[field.number] = field;
    return glance;
}

ProtoField proto_find(Text message, uint32_t number)
{
    ProtoField found = {.bytes = TEXT("")};
    FOR_EACH_FIELD(field, message)
        if (field.number == number)
            found = field;
    return found;
}

bool proto_is_sound(Text message)
{
    for (ProtoField field; proto_take_field(&message, &field);)
        continue;
    return text_is_empty(message);
}

bool proto_take_repeated(ProtoField *field, WireType type, uint64_t *value)
{
    if (field->type != WIRE_BYTES) {
        field->type = WIRE_BYTES;
        *value = field->value;
        return true;
    }
    if (type == WIRE_VARINT)
        return proto_take_varint(&field->bytes, value);
    Cursor cursor = {field->bytes, false, false};
    *value = cursor_unsigned(&cursor, type == WIRE_64_BITS ? 8 : 4);
    field->bytes = cursor.rest;
    return !cursor.overrun;
}

double proto_real(const ProtoField *field)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } real = {field->value};
    return field->type == WIRE_32_BITS ? real.narrow : real.wide;
}

static inline char *encode_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at = (char)value;
    return at + 1;
}

void proto_put_varint(GString *out, uint64_t value)
{
    string_end_at(out, encode_varint(string_room(out, MAX_VARINT_SIZE), value));
}

ALWAYS_INLINE void put_field(GString *out, uint32_t number, WireType type, uint64_t value, Text bytes)
{
    size_t size = type == WIRE_BYTES ? text_length(bytes) : 0;
    char *at = encode_varint(string_room(out, 2 * MAX_VARINT_SIZE + size), (uint64_t)number << 3 | type);
    if (type == WIRE_64_BITS || type == WIRE_32_BITS)
        at = mempcpy(at, &value, type == WIRE_64_BITS ? 8 : 4);
    else
        at = encode_varint(at, type == WIRE_BYTES ? size : value);
    string_end_at(out, size ? mempcpy(at, bytes.start, size) : at);
}

void proto_put_field(GString *out, const ProtoField *field)
{
    put_field(out, field->number, field->type, field->value, field->bytes);
}

void proto_put_integer(GString *out, uint32_t number, uint64_t value)
{
    if (value)
        proto_put_explicit(out, number, value);
}

void proto_put_explicit(GString *out, uint32_t number, uint64_t value)
{
    put_field(out, number, WIRE_VARINT, value, TEXT(""));
}

void proto_put_real(GString *out, uint32_t number, double value)
{
    proto_put_field(out, &(ProtoField){number, WIRE_64_BITS, load_unsigned(&value, sizeof value, false)});
}

void proto_put_bytes(GString *out, uint32_t number, Text bytes)
{
    put_field(out, number, WIRE_BYTES, 0, bytes);
}

size_t proto_begin_message(GString *out, uint32_t number)
{
    put_field(out, number, WIRE_BYTES, 0, TEXT(""));
    return out->len;
}

void proto_end_message(GString *out, size_t begun)
{
    char length[MAX_VARINT_SIZE];
    size_t size = (size_t)(encode_varint(length, out->len - begun) - length);
    out->str[begun - 1] = length[0];
    if (size > 1)
        g_string_insert_len(out, (gssize)begun, length + 1, (gssize)size - 1);
}

void proto_move_message(GString *out, uint32_t number, GString *message)
{
    proto_put_bytes(out, number, text_of_string(message));
    g_string_truncate(message, 0);
}
