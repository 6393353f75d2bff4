/* The wire format of protocol buffers. */
#pragma once

#include "base/text.h"

typedef struct {
    uint32_t number;
    uint64_t value; /* of an integer */
    Text bytes;     /* of a string or message; otherwise empty */
} ProtoField;

/* Takes the next field. False at the end, and at damage, which leaves `message` not empty. */
bool proto_take_field(Text *message, ProtoField *field);

void proto_put_varint(GString *out, uint64_t value);

/* Leaves out a zero, as that is the default. */
void proto_put_integer(GString *out, uint32_t number, uint64_t value);
void proto_put_bytes(GString *out, uint32_t number, Text bytes);

/* Adds `message` as a field, and empties it. */
void proto_move_message(GString *out, uint32_t number, GString *message);
