#include "write/kernel_story.h"
#include "write/perfetto/writer.h"

typedef enum { UUID_PROCESS = 1, UUID_THREAD, UUID_TRACK, UUID_LANE } UuidKind;

static uint64_t uuid_of(UuidKind kind, uint32_t id)
{
    return (uint64_t)id << 3 | kind;
}

/* Gives what end_packet takes. */
static size_t begin_descriptor(Writer *writer, uint64_t uuid, uint64_t parent, size_t *packet)
{
    *packet = begin_packet(writer, MAIN_SEQUENCE, writer->trace->start);
    size_t descriptor = proto_begin_message(writer->out, PACKET_TRACK);
    proto_put_explicit(writer->out, TRACK_UUID, uuid);
    proto_put_integer(writer->out, TRACK_PARENT, parent);
    return descriptor;
}

static void describe_owner(Writer *writer, UuidKind kind, uint32_t id)
{
    const Trace *trace = writer->trace;
    size_t packet, descriptor = begin_descriptor(writer, uuid_of(kind, id), 0, &packet);
    size_t owner = proto_begin_message(writer->out, kind == UUID_THREAD ? TRACK_THREAD : TRACK_PROCESS);
    if (kind == UUID_THREAD) {
        proto_put_explicit(writer->out, THREAD_PID, pid_of(trace, trace->threads.process[id]));
        proto_put_explicit(writer->out, THREAD_TID, (uint64_t)trace->threads.tid[id]);
        put_string(writer, THREAD_NAME, trace->threads.name[id]);
    } else {
        proto_put_explicit(writer->out, PROCESS_PID, pid_of(trace, id));
        put_string(writer, PROCESS_NAME, trace->processes.name[id]);
        put_string(writer, PROCESS_LABEL, trace->processes.label[id]);
    }
    proto_end_message(writer->out, owner);
    end_packet(writer, descriptor, packet);
}

static void describe_track(Writer *writer, uint32_t track, uint64_t uuid)
{
    const Tracks *tracks = &writer->trace->tracks;
    uint64_t parent = tracks->parent[track] && device_of_track(writer->trace, track) == NONE
                          ? uuid_of(UUID_TRACK, tracks->parent[track] - 1)
                      : tracks->scope[track] == SCOPE_THREAD  ? uuid_of(UUID_THREAD, tracks->owner[track])
                      : tracks->scope[track] == SCOPE_PROCESS ? uuid_of(UUID_PROCESS, tracks->owner[track])
                                                              : 0;
    size_t packet, descriptor = begin_descriptor(writer, uuid, parent, &packet);
    g_autofree char *name = exported_track_name(writer->trace, track);
    proto_put_bytes(writer->out, TRACK_NAME, text_of(name));
    if (track_is_counter(tracks->type[track])) {
        size_t counter = proto_begin_message(writer->out, TRACK_OF_COUNTER);
        put_string(writer, COUNTER_UNIT_NAME, tracks->unit[track]);
        proto_end_message(writer->out, counter);
    }
    end_packet(writer, descriptor, packet);
}

static void put_annotation(GString *out, const Field *field)
{
    static const uint32_t numbers[] = {[FIELD_SIGNED] = ANNOTATION_SIGNED,
                                       [FIELD_UNSIGNED] = ANNOTATION_UNSIGNED,
                                       [FIELD_BOOLEAN] = ANNOTATION_BOOLEAN};
    size_t annotation = proto_begin_message(out, EVENT_ANNOTATION);
    proto_put_bytes(out, ANNOTATION_NAME, argument_name(field));
    if (field->type == FIELD_TEXT || field->type == FIELD_NULL)
        proto_put_bytes(out, field->type == FIELD_TEXT ? ANNOTATION_TEXT : ANNOTATION_JSON,
                        field->type == FIELD_TEXT ? field->text : TEXT("null"));
    else if (field->type == FIELD_REAL)
        proto_put_real(out, ANNOTATION_REAL, field->real);
    else
        proto_put_explicit(out, numbers[field->type], (uint64_t)field->number);
    proto_end_message(out, annotation);
}

/* What the parts of the slices and values share. */
typedef struct {
    const Writer *writer;
    SliceWalk walk;
    uint64_t *lane_uuids;
} Whole;

static void put_beginning(Writer *writer, const SliceWalk *walk, EventReader *reader, uint32_t slice)
{
    GString *out = writer->out;
    uint32_t label = writer->trace->slices.label[slice];
    proto_put_explicit(out, EVENT_NAME_ID, label + 1);
    proto_put_integer(out, EVENT_CATEGORY_ID, writer->trace->labels.category[label] ? label + 1 : 0);
    for (uint32_t end = first_flow_end(walk, slice); end != NONE; end = next_flow_end(walk, end))
        proto_put_field(out,
                        &(ProtoField){end % 2 ? EVENT_LAST_FLOW : EVENT_FLOW, WIRE_64_BITS, end / 2 + 1});
    FieldList arguments = exported_arguments(writer->trace, reader, slice, writer->sink);
    for (unsigned i = 0; i < arguments.count; i++)
        put_annotation(out, &arguments.items[i]);
}

static void write_step(Writer *writer, const Whole *whole, EventReader *reader, const SliceStep *step,
                       uint64_t track)
{
    const Trace *trace = writer->trace;
    GString *out = writer->out;
    uint32_t label = trace->slices.label[step->slice];
    bool is_instant = !trace->slices.duration[step->slice] && !step->stays_open && !step->has_children;
    if (is_instant && step->is_end)
        return;
    size_t packet = begin_packet(writer, MAIN_SEQUENCE,
                                 trace->slices.time[step->slice] +
                                     (step->is_end ? trace->slices.duration[step->slice] : 0));
    if (step->is_first_of_label) {
        size_t interned = proto_begin_message(out, PACKET_INTERNED);
        put_entry(out, INTERNED_CATEGORY, label + 1,
                  text_of(trace_string(trace, trace->labels.category[label])));
        put_entry(out, INTERNED_NAME, label + 1, text_of(slice_name(trace, step->slice)));
        proto_end_message(out, interned);
    }
    proto_put_explicit(out, PACKET_FLAGS, SEQUENCE_NEEDS_STATE);
    size_t event = proto_begin_message(out, PACKET_TRACK_EVENT);
    proto_put_explicit(out, EVENT_TYPE, step->is_end ? TYPE_END : is_instant ? TYPE_INSTANT : TYPE_BEGIN);
    proto_put_explicit(out, EVENT_TRACK, track);
    if (!step->is_end)
        put_beginning(writer, &whole->walk, reader, step->slice);
    end_packet(writer, event, packet);
}

static void write_steps(void *context, Items items, unsigned worker, Sink *part)
{
    const Whole *whole = context;
    Writer writer = writer_of_part(whole->writer, part);
    EventReader *reader = event_readers_get(writer.readers, worker);
    TrackCursor lane = {&writer.trace->slice_starts};
    for (size_t i = items.first; i < items.end; i++) {
        const SliceStep *step = slice_step(&whole->walk, i);
        track_cursor_move(&lane, step->root);
        write_step(&writer, whole, reader, step, whole->lane_uuids[lane.track]);
    }
}

static bool is_written(const Trace *trace, uint32_t track)
{
    return !is_told_by_kernel(trace, track) && trace->tracks.type[track] < TRACK_DEVICE;
}

static void write_values(void *context, Items rows, unsigned worker, Sink *part)
{
    Writer writer = writer_of_part(((const Whole *)context)->writer, part);
    const Counters *counters = &writer.trace->counters;
    TrackCursor at = {&writer.trace->counter_starts};
    for (size_t row = rows.first; row < rows.end; row++) {
        track_cursor_move(&at, (uint32_t)row);
        if (!is_written(writer.trace, at.track))
            continue;
        size_t packet = begin_packet(&writer, MAIN_SEQUENCE, counters->time[row]),
               event = proto_begin_message(writer.out, PACKET_TRACK_EVENT);
        proto_put_explicit(writer.out, EVENT_TYPE, TYPE_COUNTER);
        proto_put_explicit(writer.out, EVENT_TRACK, uuid_of(UUID_TRACK, at.track));
        proto_put_real(writer.out, EVENT_REAL_VALUE, counters->value[row]);
        end_packet(&writer, event, packet);
    }
}

/* A thread's first nested slices go on its own track. Each lane of slices that do not nest in those above has
 * a track of the same name, and Perfetto shows these together. */
static void describe_tracks(Writer *writer, uint64_t *lane_uuids)
{
    const Trace *trace = writer->trace;
    const Tracks *tracks = &trace->tracks;
    g_autofree uint8_t *threads = g_new0(uint8_t, COUNT(trace->threads)),
                       *processes = g_new0(uint8_t, COUNT(trace->processes));
    enum { DESCRIBED = 1, TAKEN };
    for (uint32_t track = 0; track < COUNT(*tracks); track++) {
        uint32_t owner = tracks->owner[track],
                 process = tracks->scope[track] == SCOPE_THREAD ? trace->threads.process[owner] : owner;
        if (!is_written(trace, track))
            continue;
        if (tracks->scope[track] >= SCOPE_THREAD && !processes[process]) {
            describe_owner(writer, UUID_PROCESS, process);
            processes[process] = DESCRIBED;
        }
        if (tracks->scope[track] == SCOPE_THREAD && !threads[owner]) {
            describe_owner(writer, UUID_THREAD, owner);
            threads[owner] = DESCRIBED;
        }
        bool is_own = tracks->scope[track] == SCOPE_THREAD && tracks->type[track] == TRACK_SLICES &&
                      threads[owner] != TAKEN;
        if (is_own)
            threads[owner] = TAKEN;
        else
            describe_track(writer, track, uuid_of(UUID_TRACK, track));

        for (uint32_t lane = tracks->top_lane[track]; lane != NONE; lane = trace->lanes.below[lane]) {
            lane_uuids[lane] = lane != tracks->top_lane[track] ? uuid_of(UUID_LANE, lane)
                               : is_own                        ? uuid_of(UUID_THREAD, owner)
                                                               : uuid_of(UUID_TRACK, track);
            if (lane != tracks->top_lane[track] && lane_has_roots(trace, lane))
                describe_track(writer, track, lane_uuids[lane]);
        }
    }
}

void write_tracks(Writer *writer)
{
    const Trace *trace = writer->trace;
    g_autofree uint64_t *lane_uuids = g_new0(uint64_t, COUNT(trace->lanes));
    Whole whole = {writer, .lane_uuids = lane_uuids};
    describe_tracks(writer, lane_uuids);
    sink_write_parts(writer->sink, trace->jobs, COUNT(trace->counters), STEPS_PER_PART, write_values, &whole);
    if (!writer->sink->error && slice_walk_make(trace, &whole.walk, &writer->sink->error))
        sink_write_parts(writer->sink, trace->jobs, whole.walk.step_count, STEPS_PER_PART, write_steps,
                         &whole);
    slice_walk_clear(&whole.walk);
}
