#include "base/protobuf.h"

#include "base/cursor.h"

enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 };

static uint64_t take_varint(Cursor *cursor)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; shift < 64 && byte & 0x80; shift += 7)
        value |= ((byte = cursor_unsigned(cursor, 1)) & 0x7f) << shift;
    return value;
}

bool proto_take_field(Text *message, ProtoField *field)
{
    Cursor cursor = {*message, false, false};
    uint64_t tag = take_varint(&cursor);
    *field = (ProtoField){(uint32_t)(tag >> 3), 0, TEXT("")};
    if ((tag & 7) == WIRE_VARINT)
        field->value = take_varint(&cursor);
    else if ((tag & 7) == WIRE_BYTES)
        field->bytes = cursor_bytes(&cursor, take_varint(&cursor));
    else if ((tag & 7) == WIRE_64_BITS || (tag & 7) == WIRE_32_BITS)
        field->value = cursor_unsigned(&cursor, (tag & 7) == WIRE_64_BITS ? 8 : 4);
    else
        return false;
    if (!cursor.overrun)
        *message = cursor.rest;
    return !cursor.overrun;
}

void proto_put_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

void proto_put_integer(GString *out, uint32_t number, uint64_t value)
{
    if (!value)
        return;
    proto_put_varint(out, number << 3 | WIRE_VARINT);
    proto_put_varint(out, value);
}

void proto_put_bytes(GString *out, uint32_t number, Text bytes)
{
    proto_put_varint(out, number << 3 | WIRE_BYTES);
    proto_put_varint(out, text_length(bytes));
    append_text(out, bytes);
}

void proto_move_message(GString *out, uint32_t number, GString *message)
{
    proto_put_bytes(out, number, text_sized(message->str, message->len));
    g_string_truncate(message, 0);
}
