/* The checked cursor that binary input goes through. A read past the end gives zero or empty text
 * and sets `overrun` for good, so a run of reads needs one check, at its end. */
#pragma once

#include "base/compiler.h"
#include "base/text.h"

typedef struct {
    Text rest;
    bool big_endian;
    bool overrun;
} Cursor;

/* Unchecked. Sizes other than 1, 2, 4 and 8 give 0. */
ALWAYS_INLINE uint64_t load_unsigned(const void *bytes, size_t size, bool big_endian)
{
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (size) {
    case 1:
        return *(const uint8_t *)bytes;
    case 2:
        memcpy(&two, bytes, sizeof two);
        return big_endian ? __builtin_bswap16(two) : two;
    case 4:
        memcpy(&four, bytes, sizeof four);
        return big_endian ? __builtin_bswap32(four) : four;
    case 8:
        memcpy(&eight, bytes, sizeof eight);
        return big_endian ? __builtin_bswap64(eight) : eight;
    default:
        return 0;
    }
}

static inline int64_t sign_extend(uint64_t value, size_t size)
{
    unsigned unused = size && size < 8 ? 64 - 8 * (unsigned)size : 0;
    return (int64_t)(value << unused) >> unused;
}

static inline Text cursor_bytes(Cursor *cursor, uint64_t size)
{
    if (size > text_length(cursor->rest)) {
        cursor->overrun = true;
        cursor->rest.start = cursor->rest.end;
        size = 0;
    }
    Text bytes = text_sized(cursor->rest.start, size);
    cursor->rest.start = bytes.end;
    return bytes;
}

ALWAYS_INLINE uint64_t cursor_unsigned(Cursor *cursor, size_t size)
{
    Text bytes = cursor_bytes(cursor, size);
    return text_is_empty(bytes) ? 0 : load_unsigned(bytes.start, size, cursor->big_endian);
}

static inline uint16_t cursor_u16(Cursor *cursor)
{
    return (uint16_t)cursor_unsigned(cursor, 2);
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    return (uint32_t)cursor_unsigned(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    return cursor_unsigned(cursor, 8);
}

/* A NUL-terminated string, without its NUL. */
static inline Text cursor_string(Cursor *cursor)
{
    cursor->overrun |= !text_find_char(cursor->rest, '\0');
    return text_take_until(&cursor->rest, '\0');
}

/* A cursor over the next `size` bytes. */
static inline Cursor cursor_part(Cursor *cursor, uint64_t size)
{
    Text bytes = cursor_bytes(cursor, size);
    return (Cursor){bytes, cursor->big_endian, cursor->overrun};
}
