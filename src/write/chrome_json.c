/* Chrome's trace-event JSON. Scheduling goes in as ftrace text. The tracks of CPUs and of the whole machine
 * become the threads of one more process. */
#include "model/clocks.h"
#include "model/profiles.h"
#include "write/escape.h"
#include "write/json_arguments.h"
#include "write/kernel_story.h"
#include "write/slice_walk.h"
#include "write/system_trace.h"
#include "write/traces.h"
#include "write/units.h"

#include <math.h>

#define SEPARATOR ",\n"

/* Each part is written through a copy. */
typedef struct {
    const Trace *trace;
    Sink *sink;
    GString *out; /* the sink's */
    EventReaders *readers;
    const SliceWalk *walk;
    int64_t machine_pid;
    int64_t pid, tid; /* of what is being written */
    bool is_async;
} Writer;

static Writer writer_of_part(const Writer *whole, Sink *part)
{
    return (Writer){whole->trace, part, part->out, whole->readers, whole->walk, whole->machine_pid};
}

/* Every element is written after a comma, which the first loses. */
static void begin_list(Writer *writer, const char *opening)
{
    g_string_append(writer->out, opening);
    sink_flush(writer->sink);
    writer->sink->to_skip = 1;
}

static void end_list(Writer *writer, const char *closing)
{
    sink_flush(writer->sink);
    writer->sink->to_skip = 0;
    g_string_append(writer->out, closing);
}

static void append_integer_member(GString *out, Text key, int64_t value)
{
    append_text(out, key);
    append_integer(out, value);
}

static void append_microseconds(GString *out, Text key, int64_t time)
{
    append_text(out, key);
    append_fixed(out, time % 1000 ? time : time / 1000, time % 1000 ? 3 : 0);
}

static void append_string_member(GString *out, Text key, const char *string)
{
    append_text(out, key);
    append_json_string(out, text_of(string));
}

/* Leaves the object open. */
static GString *begin_event(Writer *writer, char phase, const char *name, int64_t time)
{
    GString *out = writer->out;
    append_text(out, TEXT(SEPARATOR "{\"ph\":\""));
    append_string_member(g_string_append_c(out, phase), TEXT("\",\"name\":"), name);
    append_integer_member(out, TEXT(",\"pid\":"), writer->pid);
    append_integer_member(out, TEXT(",\"tid\":"), writer->tid);
    append_microseconds(out, TEXT(",\"ts\":"), time);
    return out;
}

static void write_metadata(Writer *writer, const char *kind, const char *key, const char *text)
{
    if (!*text)
        return;
    g_string_append_printf(begin_event(writer, 'M', kind, 0), ",\"args\":{\"%s\":", key);
    append_json_string(writer->out, text_of(text));
    g_string_append(writer->out, "}}");
    sink_pause(writer->sink);
}

static void write_names(Writer *writer)
{
    const Trace *trace = writer->trace;
    for (uint32_t process = 1; process < COUNT(trace->processes); process++) {
        writer->pid = writer->tid = trace->processes.pid[process];
        writer->machine_pid = MAX(writer->machine_pid, MIN(writer->pid, INT64_MAX - 1) + 1);
        write_metadata(
            writer, "process_name", "name",
            trace->processes.assumed[process] ? "" : trace_string(trace, trace->processes.name[process]));
        write_metadata(writer, "process_labels", "labels",
                       trace_string(trace, trace->processes.label[process]));
    }
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++) {
        writer->pid = thread_pid(trace, thread);
        writer->tid = trace->threads.tid[thread];
        write_metadata(writer, "thread_name", "name", trace_string(trace, trace->threads.name[thread]));
    }
}

/* No time picks out one slice for certain, so "weft_previous" binds a flow to the event before it. Other
 * viewers go by the time, which is inside the slice. */
static void write_flows(Writer *writer, uint32_t slice)
{
    for (uint32_t end = first_flow_end(writer->walk, slice); end != NONE;
         end = next_flow_end(writer->walk, end)) {
        append_integer_member(
            begin_event(writer, end % 2 ? 'f' : 's', "flow", writer->trace->slices.time[slice]),
            TEXT(",\"cat\":\"flow\",\"id\":"), end / 2);
        append_text(writer->out, end % 2 ? TEXT(",\"bp\":\"e\",\"weft_previous\":true}")
                                         : TEXT(",\"weft_previous\":true}"));
    }
}

static void write_step(Writer *writer, EventReader *reader, const SliceStep *step)
{
    const Trace *trace = writer->trace;
    int64_t start = trace->slices.time[step->slice], duration = trace->slices.duration[step->slice];
    if (step->is_end && !writer->is_async)
        return;
    char phase = (char)(writer->is_async ? (step->is_end ? 'e' : 'b') : step->stays_open ? 'B' : 'X');
    GString *out =
        begin_event(writer, phase, slice_name(trace, step->slice), start + (step->is_end ? duration : 0));
    append_string_member(out, TEXT(",\"cat\":"),
                         trace_string(trace, trace->labels.category[trace->slices.label[step->slice]]));
    if (phase == 'X')
        append_microseconds(out, TEXT(",\"dur\":"), duration);
    if (writer->is_async)
        g_string_append_printf(out, ",\"id2\":{\"local\":\"0x%x\"}", step->root);
    FieldList arguments =
        step->is_end ? (FieldList){} : exported_arguments(trace, reader, step->slice, writer->sink);
    if (arguments.count)
        append_json_arguments(g_string_append(out, ",\"args\":"), arguments);
    g_string_append_c(out, '}');
    if (!step->is_end)
        write_flows(writer, step->slice);
}

/* `lane` is NONE for a counter. */
static void enter_track(Writer *writer, uint32_t track, uint32_t lane)
{
    const Trace *trace = writer->trace;
    Scope scope = trace->tracks.scope[track];
    uint32_t owner = trace->tracks.owner[track];
    writer->pid = scope == SCOPE_THREAD    ? thread_pid(trace, owner)
                  : scope == SCOPE_PROCESS ? trace->processes.pid[owner]
                                           : writer->machine_pid;
    writer->tid = scope == SCOPE_THREAD                  ? trace->threads.tid[owner]
                  : scope < SCOPE_THREAD && lane != NONE ? writer->machine_pid + 1 + lane
                                                         : writer->pid;
    writer->is_async = scope == SCOPE_PROCESS;
}

static void write_machine_names(Writer *writer)
{
    const Trace *trace = writer->trace;
    bool is_named = false;
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        if (trace->tracks.scope[track] >= SCOPE_THREAD || is_told_by_kernel(trace, track))
            continue;
        g_autofree char *name = exported_track_name(trace, track);
        enter_track(writer, track, NONE);
        write_metadata(writer, "process_name", "name", is_named ? "" : "Machine");
        is_named = true;
        for (uint32_t lane = trace->tracks.top_lane[track]; lane != NONE; lane = trace->lanes.below[lane]) {
            enter_track(writer, track, lane);
            write_metadata(writer, "thread_name", "name", lane_has_roots(trace, lane) ? name : "");
        }
    }
}

static void write_steps(void *whole, Items items, unsigned worker, Sink *part)
{
    Writer writer = writer_of_part(whole, part);
    EventReader *reader = event_readers_get(writer.readers, worker);
    TrackCursor lane = {&writer.trace->slice_starts};
    for (size_t i = items.first; i < items.end; i++) {
        const SliceStep *step = slice_step(writer.walk, i);
        if (track_cursor_move(&lane, step->root))
            enter_track(&writer, writer.trace->lanes.track[lane.track], lane.track);
        write_step(&writer, reader, step);
    }
}

/* Counters are a process's, so a thread's has its tid in its name. To be freed. */
static char *counter_name(const Trace *trace, uint32_t track)
{
    g_autofree char *name = exported_track_name(trace, track);
    return trace->tracks.scope[track] == SCOPE_THREAD
               ? g_strdup_printf("%s %" G_GINT64_FORMAT, name, trace->threads.tid[trace->tracks.owner[track]])
               : g_steal_pointer(&name);
}

static void write_values(void *whole, Items rows, unsigned worker, Sink *part)
{
    Writer writer = writer_of_part(whole, part);
    const Trace *trace = writer.trace;
    TrackCursor at = {&trace->counter_starts};
    g_autofree char *name = NULL;
    for (size_t row = rows.first; row < rows.end; row++) {
        if (track_cursor_move(&at, (uint32_t)row) || !name) {
            g_free(name);
            name = counter_name(trace, at.track);
            enter_track(&writer, at.track, NONE);
        }
        if (is_told_by_kernel(trace, at.track))
            continue;
        double value = trace->counters.value[row];
        append_text(begin_event(&writer, 'C', name, trace->counters.time[row]), TEXT(",\"args\":{\"\":"));
        if (isfinite(value))
            append_real(writer.out, value);
        append_text(writer.out, isfinite(value) ? TEXT("}}") : TEXT("null}}"));
    }
}

static void write_stacks(void *whole, Items stacks, unsigned worker, Sink *part)
{
    const Trace *trace = ((const Writer *)whole)->trace;
    GString *out = part->out;
    for (uint32_t stack = (uint32_t)stacks.first; stack < stacks.end; stack++) {
        uint32_t function = stack_function(trace, stack);
        append_integer_member(out, TEXT(SEPARATOR "\""), stack);
        append_string_member(out, TEXT("\":{\"name\":"),
                             trace_string(trace, trace->functions.name[function]));
        append_string_member(out, TEXT(",\"category\":"),
                             trace_string(trace, trace->binaries.path[trace->functions.binary[function]]));
        if (trace->stacks.caller[stack] != NONE)
            append_integer_member(out, TEXT(",\"parent\":"), trace->stacks.caller[stack]);
        g_string_append_c(out, '}');
    }
}

static void write_samples(void *whole, Items rows, unsigned worker, Sink *part)
{
    Writer writer = writer_of_part(whole, part);
    const Trace *trace = writer.trace;
    const Samples *samples = &trace->samples;
    TrackCursor thread = {&trace->sample_starts};
    for (size_t row = rows.first; row < rows.end; row++) {
        if (trace->profiles.kind[samples->profile[row]] == PROFILE_TRACEPOINT)
            continue;
        track_cursor_move(&thread, (uint32_t)row);
        writer.pid = thread_pid(trace, thread.track);
        writer.tid = trace->threads.tid[thread.track];
        GString *out =
            begin_event(&writer, 'P', profile_name(trace, samples->profile[row]), samples->time[row]);
        append_integer_member(out, TEXT(",\"sf\":"), samples->stack[row]);
        append_integer_member(out, TEXT(",\"weight\":"), (int64_t)samples->period[row]);
        if (samples->cpu[row] != NO_CPU)
            append_integer_member(out, TEXT(",\"cpu\":"), samples->cpu[row]);
        g_string_append_c(out, '}');
    }
}

static void write_events(Writer *writer)
{
    const Trace *trace = writer->trace;
    g_auto(SliceWalk) walk = {};
    begin_list(writer, "\"traceEvents\":[");
    write_names(writer);
    write_machine_names(writer);
    sink_write_parts(writer->sink, trace->jobs, COUNT(trace->counters), STEPS_PER_PART, write_values, writer);
    Writer with_walk = *writer;
    with_walk.walk = &walk;
    if (!writer->sink->error && slice_walk_make(trace, &walk, &writer->sink->error))
        sink_write_parts(writer->sink, trace->jobs, walk.step_count, STEPS_PER_PART, write_steps, &with_walk);
    end_list(writer, "\n]");
}

static void write_profiles(Writer *writer)
{
    const Trace *trace = writer->trace;
    begin_list(writer, SEPARATOR "\"stackFrames\":{");
    sink_write_parts(writer->sink, trace->jobs, COUNT(trace->stacks), STEPS_PER_PART, write_stacks, writer);
    end_list(writer, "}");
    begin_list(writer, SEPARATOR "\"samples\":[");
    sink_write_parts(writer->sink, trace->jobs, COUNT(trace->samples), STEPS_PER_PART, write_samples, writer);
    end_list(writer, "]");
}

bool write_chrome_json(const Trace *trace, int fd, GError **error)
{
    g_auto(EventReaders) readers = event_readers_new(trace);
    GString *out = g_string_new("{\"displayTimeUnit\":\"ns\",");
    Sink sink = {fd, out};
    Writer writer = {trace, &sink, out, &readers, .machine_pid = 1};
    int64_t offset;
    if (trace_clock_offset(trace, CLOCK_REAL, &offset) && offset)
        g_string_append_printf(out, "\"baseTimeNanoseconds\":%" G_GINT64_FORMAT ",", offset);
    if (trace_clock_offset(trace, CLOCK_MONO, &offset) && !offset)
        g_string_append(out, "\"metadata\":{\"clock-domain\":\"LINUX_CLOCK_MONOTONIC\"},");
    write_events(&writer);
    if (COUNT(trace->samples))
        write_profiles(&writer);
    write_system_trace(trace, &readers, &sink);
    g_string_append(out, "}\n");
    return sink_close(&sink, error);
}
