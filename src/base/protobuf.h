/* The wire format of protocol buffers. */
#pragma once

#include "base/cursor.h"

typedef enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 } WireType;

typedef struct {
    uint32_t number;
    WireType type;
    uint64_t value; /* of an integer, or the bits of a real */
    Text bytes;     /* of a string or message; otherwise empty */
} ProtoField;

ALWAYS_INLINE bool proto_take_varint(Text *bytes, uint64_t *value)
{
    const char *at = bytes->start;
    if (G_LIKELY(at < bytes->end && !(*at & 0x80))) {
        *value = (uint8_t)*bytes->start++;
        return true;
    }
    *value = 0;
    for (unsigned shift = 0; shift < 64 && at < bytes->end; shift += 7) {
        *value |= (uint64_t)(*at & 0x7f) << shift;
        if (!(*at++ & 0x80)) {
            bytes->start = at;
            return true;
        }
    }
    return false;
}

/* Takes the next field. False at the end, and at damage, which leaves `message` not empty. */
ALWAYS_INLINE bool proto_take_field(Text *message, ProtoField *field)
{
    Text rest = *message;
    uint64_t tag, value = 0;
    if (!proto_take_varint(&rest, &tag) || tag < 8 || tag > UINT32_MAX)
        return false;
    WireType type = tag & 7;
    Text bytes = {rest.start, rest.start};
    if (type == WIRE_VARINT) {
        if (!proto_take_varint(&rest, &value))
            return false;
    } else if (type == WIRE_BYTES) {
        uint64_t size;
        if (!proto_take_varint(&rest, &size) || size > text_length(rest))
            return false;
        bytes = text_sized(rest.start, size);
        rest.start = bytes.end;
    } else {
        size_t size = type == WIRE_64_BITS ? 8 : 4;
        if ((type != WIRE_64_BITS && type != WIRE_32_BITS) || size > text_length(rest))
            return false;
        value = load_unsigned(rest.start, size, false);
        rest.start += size;
    }
    *field = (ProtoField){(uint32_t)(tag >> 3), type, value, bytes};
    *message = rest;
    return true;
}

/* Runs the statement that follows for each field of `message`. */
#define FOR_EACH_FIELD(field, message)                                                                       \
    for (Text field##_rest = (message), *field##_once = &field##_rest; field##_once; field##_once = NULL)    \
        for (ProtoField field; proto_take_field(&field##_rest, &(field));)

/* A small message at a glance: the last field of each low number. One that is absent has the number 0. */
#define GLANCE_FIELDS 20
typedef struct {
    ProtoField field[GLANCE_FIELDS];
} Glance;
Glance proto_glance(Text message);

/* The last field of that number, which is 0 if there is none. */
ProtoField proto_find(Text message, uint32_t number);

/* Whether it consists of whole fields. */
bool proto_is_sound(Text message);

/* Takes the next value from one field of a repeated number, packed or not. `type` is that of the values. */
bool proto_take_repeated(ProtoField *field, WireType type, uint64_t *value);

/* Of a float or a double. */
double proto_real(const ProtoField *field);

void proto_put_varint(GString *out, uint64_t value);
void proto_put_field(GString *out, const ProtoField *field);

/* Leaves out a zero, as that is the default. */
void proto_put_integer(GString *out, uint32_t number, uint64_t value);

/* For a field whose presence matters. */
void proto_put_explicit(GString *out, uint32_t number, uint64_t value);

void proto_put_real(GString *out, uint32_t number, double value);
void proto_put_bytes(GString *out, uint32_t number, Text bytes);

/* What is put between these two calls becomes one field. */
size_t proto_begin_message(GString *out, uint32_t number);
void proto_end_message(GString *out, size_t begun);

/* Adds `message` as a field, and empties it. */
void proto_move_message(GString *out, uint32_t number, GString *message);
