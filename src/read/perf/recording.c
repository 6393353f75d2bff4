#include "read/perf/recording.h"

#include "model/combine/combine.h"
#include "model/slices.h"
#include "read/counter_tracks.h"

bool take_mark(Cursor *entries, RecordedMark *mark)
{
    if (text_length(entries->rest) < WEFT_MARK_HEAD_)
        return false;
    const char *head = entries->rest.start;
    size_t length = (uint8_t)head[9], value_size = head[8] == WEFT_MARK_COUNTER_ ? sizeof(double) : 0;
    cursor_bytes(entries, WEFT_MARK_SIZE_(length + value_size));
    if (entries->overrun)
        return false;
    *mark = (RecordedMark){(int64_t)load_unsigned(head, 8, false), (uint8_t)head[8],
                           text_sized(head + WEFT_MARK_HEAD_, length)};
    memcpy(&mark->value, mark->name.end, value_size);
    if (mark->kind == WEFT_MARK_LAUNCH_ && length >= sizeof mark->launch) {
        memcpy(&mark->launch, mark->name.start, sizeof mark->launch);
        mark->name.start += sizeof mark->launch;
    }
    return mark->time > 0 && mark->time < MAX_TIME;
}

static void add_launch(Builder *builder, uint32_t process, const RecordedMark *mark)
{
    int64_t start = mark->launch.started + mark->launch.to_host,
            duration = mark->launch.ended - mark->launch.started;
    if (process == NONE || start < builder->trace->start || start > mark->time || duration < 0 ||
        duration >= MAX_TIME - start)
        return;
    uint32_t track = builder_track(builder, TRACK_ASYNC_SLICES, SCOPE_PROCESS, process,
                                   builder_string(builder, TEXT("OpenCL kernels")));
    slice_add_on_free_lane(builder, track, start, duration,
                           builder_label(builder, builder_string(builder, TEXT("opencl")),
                                         builder_string(builder, mark->name), -1),
                           MAX_LANES);
}

static void add_marks(Builder *builder, uint32_t thread, Cursor entries)
{
    uint32_t track = NONE, label = NONE;
    Text last_name = TEXT("");
    for (RecordedMark mark; take_mark(&entries, &mark);) {
        builder_cover(builder, mark.time);
        if (mark.kind == WEFT_MARK_LAUNCH_)
            add_launch(builder, builder->trace->threads.process[thread], &mark);
        else if (track == NONE)
            track = builder_track(builder, TRACK_SLICES, SCOPE_THREAD, thread, 0);
        if (mark.kind == WEFT_MARK_BEGIN_ || mark.kind == WEFT_MARK_INSTANT_) {
            if (label == NONE || !text_equals(mark.name, last_name))
                label = builder_label(builder, 0, builder_string(builder, last_name = mark.name), -1);
            slice_begin(builder, track, mark.time, label, NONE);
        }
        if (mark.kind == WEFT_MARK_END_ || mark.kind == WEFT_MARK_INSTANT_)
            slice_end(builder, track, mark.time);
    }
}

static Whose whose_value(Builder *builder, Kernel *kernel, Scope scope, const Moment *at, Text device)
{
    if (scope == SCOPE_GLOBAL)
        return text_is_empty(device) ? OF_MACHINE : whose_device(builder, device);
    if (scope == SCOPE_CPU)
        return at->cpu == NO_CPU ? OF_MACHINE : whose_cpu(builder, at->cpu);
    uint32_t thread = kernel_thread_at(kernel, at), process = builder->trace->threads.process[thread];
    return scope == SCOPE_THREAD ? (Whose){scope, thread, NONE}
           : process != NONE     ? (Whose){scope, process, NONE}
                                 : OF_MACHINE;
}

static void add_value(Builder *builder, Kernel *kernel, Cursor body, const Moment *at)
{
    RecordedValue told = {};
    Text fixed = cursor_bytes(&body, sizeof told), device = cursor_string(&body),
         stack = cursor_string(&body), name = cursor_string(&body), unit = cursor_string(&body);
    memcpy(&told, fixed.start, text_length(fixed));
    if (body.overrun || !track_is_counter(told.type) || told.type >= TRACK_DEVICE ||
        told.scope >= SCOPE_COUNT) {
        builder_problem(builder, PROBLEM_DAMAGED_RECORDS, 1);
        return;
    }
    Whose whose = whose_value(builder, kernel, told.scope, at, device);
    if (whose.device != NONE && !text_is_empty(stack))
        whose.device = builder_child_track(builder, whose.device, TRACK_STACK, stack, unit);
    uint32_t track = log_track(builder, whose, told.type, name, unit);
    Trace *trace = builder->trace;
    if (told.start) {
        uint32_t row =
            builder_reading(builder, track, CLAMP(told.start, trace->start, at->time), at->time, told.value);
        trace->counters.unwatched[row] = MIN(told.unwatched, WHOLLY_UNWATCHED);
        return;
    }
    Tail tail = track_tail(&builder->counters, track);
    /* Sensors are read again and again; a program's own counters keep every value. */
    if (!tail.count || trace->counters.value[tail.last_row] != told.value || text_is_empty(unit))
        builder_counter(builder, track, at->time, told.value);
}

void recording_apply(Builder *builder, Kernel *kernel, Record record, const Moment *at)
{
    if (record.type == RECORD_ABOUT) {
        Text missing = cursor_string(&record.body);
        builder_text_property(builder, PROPERTY_MADE_OF, TEXT(RECORDING_FORMAT));
        builder_property(builder, PROPERTY_RECORDED_PID, at->pid);
        if (!text_is_empty(missing))
            builder_problem_about(builder, PROBLEM_NOT_RECORDED, 1, text_copy(missing));
    }
    builder_problem(builder, PROBLEM_POLLED_STATES, record.type == RECORD_POLLED);
    if (at->time == UNTIMED)
        return;
    builder_cover(builder, at->time);
    if (record.type == RECORD_VALUE)
        add_value(builder, kernel, record.body, at);
    else if (record.type == RECORD_STATE && record.misc < STATE_LOST_TRACK && !state_is_woken(record.misc))
        kernel_find_state(kernel, at, record.misc);
    else if (record.type == RECORD_WAIT)
        kernel_find_wait(kernel, at, record.misc, cursor_string(&record.body));
    else if (record.type == RECORD_MARKS && at->tid > 0)
        add_marks(builder, kernel_thread_at(kernel, at), record.body);
    else if (record.type == RECORD_LOST_MARKS)
        builder_problem(builder, PROBLEM_LOST_MARKS, cursor_u64(&record.body));
}
