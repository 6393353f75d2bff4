/* Perfetto's protobuf format: scheduling as ftrace bundles, slices and counters as track events. */
#include "write/perfetto/writer.h"

#include "write/traces.h"

/* prev_state is read by the kernel's version, and is written as kernels since 4.14 have it. */
#define RELEASE "6.1.0"

static void put_reading(GString *out, uint32_t clock, int64_t time)
{
    size_t reading = proto_begin_message(out, SNAPSHOT_CLOCK);
    proto_put_explicit(out, READING_CLOCK, clock);
    proto_put_explicit(out, READING_TIME, (uint64_t)time);
    proto_end_message(out, reading);
}

static void write_preamble(Writer *writer)
{
    const Trace *trace = writer->trace;
    GString *out = writer->out;
    size_t packet = begin_packet(writer, MAIN_SEQUENCE, trace->start);
    proto_put_explicit(out, PACKET_FLAGS, SEQUENCE_CLEARED);
    size_t inner = proto_begin_message(out, PACKET_CLOCK_SNAPSHOT);
    put_reading(out, BUILTIN_BOOTTIME, trace->start + writer->shift);
    for (Clock clock = 0; clock < CLOCK_UNKNOWN; clock++) {
        int64_t offset;
        bool is_known = trace_clock_offset(trace, clock, &offset);
        if (clock == CLOCK_BOOT)
            proto_put_integer(out, SNAPSHOT_MISNAMES_PRIMARY, !is_known || offset != writer->shift);
        else if (is_known && trace->start + offset >= 0)
            put_reading(out, perfetto_clock_id(clock), trace->start + offset);
    }
    end_packet(writer, inner, packet);
    if (!COUNT(trace->runs))
        return;

    g_auto(GStrv) words = g_strsplit(trace_property_text(trace, "machine"), " ", 0);
    guint count = g_strv_length(words);
    packet = begin_packet(writer, MAIN_SEQUENCE, trace->start);
    inner = proto_begin_message(out, PACKET_SYSTEM_INFO);
    size_t name = proto_begin_message(out, SYSTEM_UNAME);
    proto_put_bytes(out, UNAME_SYSTEM, TEXT("Linux"));
    proto_put_bytes(out, UNAME_RELEASE,
                    text_of(count > 2 && g_ascii_strtoll(words[2], NULL, 10) >= 5 ? words[2] : RELEASE));
    proto_put_bytes(out, UNAME_MACHINE, text_of(count > 3 ? words[count - 1] : ""));
    proto_end_message(out, name);
    end_packet(writer, inner, packet);
}

bool write_perfetto(const Trace *trace, int fd, GError **error)
{
    g_auto(EventReaders) readers = event_readers_new(trace);
    Sink sink = {fd, g_string_new(NULL)};
    Writer writer = {trace, &sink, sink.out, MAX(-trace->start, 0), &readers};
    write_preamble(&writer);
    write_process_tree(&writer);
    write_kernel_events(&writer);
    write_tracks(&writer);
    for (uint32_t profile = 0; profile < COUNT(trace->profiles); profile++)
        if (trace->profiles.kind[profile] != PROFILE_TRACEPOINT)
            write_profile(&writer, profile);
    return sink_close(&sink, error);
}
