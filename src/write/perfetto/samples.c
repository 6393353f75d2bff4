#include "analysis/samples.h"
#include "write/perfetto/writer.h"

static void put_frame(Writer *writer, uint32_t frame)
{
    const Trace *trace = writer->trace;
    GString *out = writer->out;
    uint32_t function = trace->frames.function[frame];
    put_entry(out, INTERNED_FUNCTION, frame + 1,
              text_of(trace_string(trace, trace->functions.name[function])));
    size_t entry = proto_begin_message(out, INTERNED_FRAME);
    proto_put_explicit(out, ENTRY_ID, frame + 1);
    proto_put_explicit(out, FRAME_FUNCTION, frame + 1);
    proto_put_explicit(out, FRAME_MAPPING, trace->functions.binary[function] + 1);
    proto_put_explicit(out, FRAME_ADDRESS, trace->frames.address[frame]);
    proto_end_message(out, entry);
}

static void start_profile(Writer *writer, uint32_t profile)
{
    const Trace *trace = writer->trace;
    GString *out = writer->out;
    size_t packet = begin_packet(writer, FIRST_PROFILE_SEQUENCE + profile, trace->start);
    proto_put_explicit(out, PACKET_FLAGS, SEQUENCE_CLEARED);
    size_t defaults = proto_begin_message(out, PACKET_DEFAULTS),
           of_samples = proto_begin_message(out, DEFAULTS_PERF_SAMPLE),
           timebase = proto_begin_message(out, SAMPLE_DEFAULTS_TIMEBASE);
    put_string(writer, TIMEBASE_NAME, trace->profiles.name[profile]);
    proto_end_message(out, timebase);
    proto_end_message(out, of_samples);
    proto_end_message(out, defaults);
    size_t interned = proto_begin_message(out, PACKET_INTERNED);
    for (uint32_t binary = 0; binary < COUNT(trace->binaries); binary++) {
        put_entry(out, INTERNED_PATH, binary + 1, text_of(trace_string(trace, trace->binaries.path[binary])));
        uint8_t build_id[64];
        size_t id_size =
            bytes_of_hex(trace_string(trace, trace->binaries.build_id[binary]), build_id, sizeof build_id);
        if (id_size)
            put_entry(out, INTERNED_BUILD_ID, binary + 1, text_sized(build_id, id_size));
        size_t entry = proto_begin_message(out, INTERNED_MAPPING);
        proto_put_explicit(out, ENTRY_ID, binary + 1);
        proto_put_integer(out, MAPPING_BUILD_ID, id_size ? binary + 1 : 0);
        proto_put_integer(out, MAPPING_PATH, trace->binaries.path[binary] ? binary + 1 : 0);
        proto_end_message(out, entry);
    }
    end_packet(writer, interned, packet);
}

static void intern_stack(Writer *writer, uint32_t stack, bool *has_frame)
{
    const Stacks *stacks = &writer->trace->stacks;
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
    size_t interned = proto_begin_message(writer->out, PACKET_INTERNED);
    for (uint32_t at = stack; at != NONE; at = stacks->caller[at]) {
        if (!has_frame[stacks->frame[at]])
            put_frame(writer, stacks->frame[at]);
        has_frame[stacks->frame[at]] = true;
        g_array_append_val(frames, stacks->frame[at]);
    }
    size_t entry = proto_begin_message(writer->out, INTERNED_STACK);
    proto_put_explicit(writer->out, ENTRY_ID, stack + 1);
    for (guint i = frames->len; i-- > 0;)
        proto_put_explicit(writer->out, ENTRY_CONTENT, g_array_index(frames, uint32_t, i) + 1);
    proto_end_message(writer->out, entry);
    proto_end_message(writer->out, interned);
}

void write_profile(Writer *writer, uint32_t profile)
{
    const Trace *trace = writer->trace;
    const Samples *samples = &trace->samples;
    GString *out = writer->out;
    g_autofree bool *has_stack = g_new0(bool, COUNT(trace->stacks)),
                    *has_frame = g_new0(bool, COUNT(trace->frames));
    start_profile(writer, profile);
    for (SampleWalk walk = walk_samples(trace, &SELECT_ALL, profile); next_sample(&walk);) {
        uint32_t stack = samples->stack[walk.row];
        size_t packet = begin_packet(writer, FIRST_PROFILE_SEQUENCE + profile, samples->time[walk.row]);
        if (!has_stack[stack])
            intern_stack(writer, stack, has_frame);
        has_stack[stack] = true;
        proto_put_explicit(out, PACKET_FLAGS, SEQUENCE_NEEDS_STATE);
        size_t sample = proto_begin_message(out, PACKET_PERF_SAMPLE);
        if (samples->cpu[walk.row] != NO_CPU)
            proto_put_explicit(out, SAMPLE_CPU, samples->cpu[walk.row]);
        proto_put_explicit(out, SAMPLE_PID, (uint32_t)pid_of(trace, trace->threads.process[walk.thread]));
        proto_put_explicit(out, SAMPLE_TID,
                           (uint32_t)narrow_id(trace->threads.tid[walk.thread], walk.thread));
        proto_put_explicit(out, SAMPLE_STACK, stack + 1);
        proto_put_explicit(out, SAMPLE_PERIOD, samples->period[walk.row]);
        end_packet(writer, sample, packet);
    }
}
