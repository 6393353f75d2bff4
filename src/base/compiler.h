#pragma once

/* For a body that is written once and specialised by its constant arguments. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
              "weft runs on 64-bit little-endian machines");
