#include "write/sink.h"

static bool put(Sink *sink, Text bytes, GError **error)
{
    size_t skipped = MIN(sink->to_skip, text_length(bytes));
    sink->to_skip -= skipped;
    return file_write(sink->fd, (Text){bytes.start + skipped, bytes.end}, error);
}

void sink_flush(Sink *sink)
{
    if (!sink->error)
        put(sink, text_of_string(sink->out), &sink->error);
    g_string_truncate(sink->out, 0);
}

typedef struct {
    Sink *sink;
    size_t count, per_part;
    PartWriter write;
    void *context;
} Parts;

static bool make_part(void *context, uint32_t index, unsigned worker, GString *out, GError **error)
{
    const Parts *parts = context;
    Sink part = {-1, out};
    parts->write(parts->context, items_of_part(parts->count, parts->per_part, index), worker, &part);
    if (part.error)
        g_propagate_error(error, part.error);
    return !part.error;
}

static bool take_part(void *context, uint32_t index, Text bytes, GError **error)
{
    return put(((Parts *)context)->sink, bytes, error);
}

void sink_write_parts(Sink *sink, unsigned jobs, size_t count, size_t per_part, PartWriter write,
                      void *context)
{
    sink_flush(sink);
    if (!sink->error)
        make_in_parts(jobs, part_count(count, per_part), make_part, take_part,
                      &(Parts){sink, count, per_part, write, context}, &sink->error);
}

bool sink_close(Sink *sink, GError **error)
{
    sink_flush(sink);
    g_string_free(sink->out, true);
    if (sink->error)
        g_propagate_error(error, sink->error);
    return !sink->error;
}
