/* The raw bytes of a piece that was cut out: each event and each set of arguments as it was decoded. They
 * need no formats, symbols or interned text, which would tell of the rest of the trace. */
#pragma once

#include "model/event_reader.h"

#define STORED_FORMAT "stored"
extern const EventDecoder stored_decoder;

/* Fills the source of the builder's trace, whose events then get their locations and whose slices their
 * arguments. Until then the slices have those of `from`. `new_events` is not 0 for each event of `from` that
 * was kept. */
bool store_raw_bytes(Builder *builder, const Trace *from, const uint32_t *new_events, GError **error);
