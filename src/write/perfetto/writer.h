/* What the parts of the Perfetto writer share. */
#pragma once

#include "base/protobuf.h"
#include "model/perfetto/fields.h"
#include "write/slice_walk.h"

enum { MAIN_SEQUENCE = 1, FIRST_PROFILE_SEQUENCE };

typedef struct {
    const Trace *trace;
    Sink *sink;
    GString *out;  /* the sink's */
    int64_t shift; /* its times cannot be negative */
    EventReaders *readers;
} Writer;

static inline Writer writer_of_part(const Writer *whole, Sink *part)
{
    return (Writer){whole->trace, part, part->out, whole->shift, whole->readers};
}

/* Ids have 32 bits. */
static inline uint64_t narrow_id(int64_t id, uint32_t row)
{
    return (uint64_t)(id == (int32_t)id ? id : INT32_MIN + (int64_t)row);
}

static inline uint64_t pid_of(const Trace *trace, uint32_t process)
{
    return narrow_id(trace->processes.pid[process], process);
}

static inline size_t begin_packet(const Writer *writer, uint32_t sequence, int64_t time)
{
    size_t packet = proto_begin_message(writer->out, TRACE_PACKET);
    proto_put_explicit(writer->out, PACKET_TIME, (uint64_t)(time + writer->shift));
    proto_put_explicit(writer->out, PACKET_SEQUENCE, sequence);
    return packet;
}

static inline void end_packet(Writer *writer, size_t inner, size_t packet)
{
    proto_end_message(writer->out, inner);
    proto_end_message(writer->out, packet);
    sink_pause(writer->sink);
}

static inline void put_string(const Writer *writer, uint32_t number, uint32_t string)
{
    if (string)
        proto_put_bytes(writer->out, number, text_of(trace_string(writer->trace, string)));
}

static inline void put_entry(GString *out, uint32_t kind, uint64_t id, Text text)
{
    size_t entry = proto_begin_message(out, kind);
    proto_put_explicit(out, ENTRY_ID, id);
    proto_put_bytes(out, ENTRY_CONTENT, text);
    proto_end_message(out, entry);
}

/* kernel.c */
void write_process_tree(Writer *writer);
void write_kernel_events(Writer *writer);

/* tracks.c */
void write_tracks(Writer *writer);

/* samples.c */
void write_profile(Writer *writer, uint32_t profile);
