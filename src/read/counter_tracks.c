#include "read/counter_tracks.h"

Whose whose_cpu(Builder *builder, uint32_t cpu)
{
    builder_cpus(builder, cpu + 1);
    return (Whose){SCOPE_CPU, cpu, NONE};
}

Whose whose_device(Builder *builder, Text name)
{
    return (Whose){SCOPE_GLOBAL, 0,
                   builder_track(builder, TRACK_DEVICE, SCOPE_GLOBAL, 0, builder_string(builder, name))};
}

Whose whose_thread(Builder *builder, Map *threads, int64_t tid, Text name)
{
    Trace *trace = builder->trace;
    uint32_t thread = map_get(threads, (uint64_t)tid);
    if (thread == NONE) {
        uint32_t process = builder_add_process(builder, tid), string = builder_string(builder, name);
        builder_remember(builder, threads, (uint64_t)tid, thread = builder_add_thread(builder, tid));
        trace->processes.assumed[process] = true;
        trace->threads.process[thread] = process;
        trace->threads.name[thread] = string;
    }
    return (Whose){SCOPE_THREAD, thread, NONE};
}

uint32_t log_track(Builder *builder, Whose whose, TrackType type, Text name, Text unit)
{
    if (whose.device != NONE)
        return builder_child_track(builder, whose.device, type, name, unit);
    uint32_t track = builder_track(builder, type, whose.scope, whose.owner, builder_string(builder, name));
    builder_unit(builder, track, unit);
    return track;
}
