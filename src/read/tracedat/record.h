/* The kernel's ring-buffer records, and the fields inside them. */
#pragma once

#include "base/cursor.h"

#include <traceevent/event-parse.h>

/* A record starts with a 5-bit kind and a 27-bit time delta. Kinds 1 to 28 are an event of that many
 * words; 0 is a longer one, whose length follows. */
enum { RECORD_LONG_EVENT = 0, RECORD_PADDING = 29, RECORD_TIME_EXTEND = 30, RECORD_TIME_STAMP = 31 };
#define DELTA_BITS 27

typedef struct {
    uint32_t kind, delta;
} RecordHeader;

/* The two are bit-fields, so their order is the machine's. */
ALWAYS_INLINE RecordHeader record_header(const char *record, bool big_endian)
{
    uint32_t word = (uint32_t)load_unsigned(record, 4, big_endian);
    return big_endian ? (RecordHeader){word >> DELTA_BITS, word & ((1U << DELTA_BITS) - 1)}
                      : (RecordHeader){word & 31, word >> 5};
}

/* Where an event's data starts in its record, and its size. Eight bytes must be readable. */
ALWAYS_INLINE size_t event_extent(const char *record, RecordHeader header, bool big_endian, size_t *size)
{
    if (G_LIKELY(header.kind != RECORD_LONG_EVENT)) {
        *size = (size_t)header.kind * 4;
        return 4;
    }
    *size = (uint32_t)(load_unsigned(record + 4, 4, big_endian) - 1) & ~3U;
    return 8;
}

/* The bits of common_flags that say an event was logged in a hard interrupt, a softirq or an NMI. */
#define FLAGS_IN_INTERRUPT 0x58

/* Where a field is, in a form that is quick to apply. */
typedef struct {
    uint32_t offset, size;
    uint8_t unused_bits; /* of a 64-bit word that holds the number */
    bool is_signed, is_dynamic, is_relative;
} FieldPlace;

static inline FieldPlace field_place(const struct tep_format_field *field)
{
    return (FieldPlace){
        .offset = (uint32_t)CLAMP(field->offset, 0, UINT16_MAX),
        .size = (uint32_t)CLAMP(field->size, 0, UINT16_MAX),
        .unused_bits = (uint8_t)(64 - 8 * CLAMP(field->size, 1, 8)),
        .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
        .is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
        .is_relative = field->flags & TEP_FIELD_IS_RELATIVE,
    };
}

/* These take the field to lie within the event, and eight bytes to be readable from its start. */

ALWAYS_INLINE int64_t field_number(const char *event, const FieldPlace *place, bool big_endian)
{
    uint64_t word = load_unsigned(event + place->offset, 8, big_endian);
    word = big_endian ? word : word << place->unused_bits;
    return place->is_signed ? (int64_t)word >> place->unused_bits : (int64_t)(word >> place->unused_bits);
}

/* An array's bytes. One of size 0 is the rest of the event; a dynamic one is a length and an offset. */
ALWAYS_INLINE Text field_bytes(Text event, const FieldPlace *place, bool big_endian)
{
    if (G_LIKELY(!place->is_dynamic))
        return place->size ? text_sized(event.start + place->offset, place->size)
                           : (Text){event.start + place->offset, event.end};
    uint32_t word = (uint32_t)load_unsigned(event.start + place->offset, 4, big_endian);
    size_t offset =
        MIN((word & 0xffff) + (place->is_relative ? place->offset + place->size : 0), text_length(event));
    return text_sized(event.start + offset, MIN(word >> 16, text_length(event) - offset));
}
