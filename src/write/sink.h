/* Output that is written out as it grows. */
#pragma once

#include "base/file.h"
#include "base/parts.h"

typedef struct {
    int fd; /* -1 for a part, which only grows */
    GString *out;
    GError *error;  /* once it is set, nothing more is written */
    size_t to_skip; /* bytes that are dropped from what is written next, such as a first separator */
} Sink;

void sink_flush(Sink *sink);

/* Between records. */
static inline void sink_pause(Sink *sink)
{
    if (sink->fd >= 0 && sink->out->len >= (size_t)256 << 10)
        sink_flush(sink);
}

/* Writes `count` items, `per_part` at a time on every core, each part into a sink of its own. */
typedef void (*PartWriter)(void *context, Items items, unsigned worker, Sink *part);
void sink_write_parts(Sink *sink, unsigned jobs, size_t count, size_t per_part, PartWriter write,
                      void *context);

bool sink_close(Sink *sink, GError **error);
