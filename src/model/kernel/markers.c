/* What programs write to trace_marker, in the conventions of Android's atrace and OpenHarmony's hitrace:
 *
 *   B|pid|name   E[|pid]        a slice of the thread
 *   I|pid|name                  an instant
 *   S|pid|name|id   F|pid|name|id          a slice of the process, which any of its threads may end
 *   G|pid|track|name|id   H|pid|track|id   the same, on a named track
 *   C|pid|name|value            a counter of the process
 *
 * hitrace starts a name with "H:", may put a space before the id or value, and may add further fields.
 * Any other text is only listed. */
#include "model/kernel/catalog.h"
#include "model/kernel/kernel.h"

#include "model/slices.h"

static bool is_hitrace(Text text)
{
    return text_starts_with(text, TEXT("H:"));
}

/* Splits "name|last". An atrace name may hold bars, and a hitrace name may be followed by many fields. */
static bool split_name(Text text, Text *name, Text *last)
{
    const char *cut = is_hitrace(text) ? text_find_char(text, '|') : text_find_last_char(text, '|');
    if (!cut && !(cut = text_find_last_char(text, ' ')))
        return false;
    *name = text_trim((Text){text.start, cut});
    Text rest = {cut + 1, text.end};
    *last = text_trim(text_take_until(&rest, '|'));
    return true;
}

static uint32_t label_of(Kernel *kernel, Text name)
{
    return builder_label(kernel->builder, 0, builder_string(kernel->builder, name), -1);
}

static uint32_t process_track(Kernel *kernel, TrackType type, int32_t pid, Text name)
{
    uint32_t process = pid > 0 ? task_process_of_pid(kernel, pid) : 0;
    return builder_track(kernel->builder, type, pid > 0 ? SCOPE_PROCESS : SCOPE_GLOBAL, process,
                         builder_string(kernel->builder, name));
}

static uint64_t async_key(int32_t pid, Text track_name, Text id)
{
    const uint64_t parts[] = {(uint64_t)pid, text_hash(track_name), text_hash(id)};
    return text_hash(text_sized(parts, sizeof parts));
}

static void begin_async(Kernel *kernel, int32_t pid, Text track_name, Text name, Text id, uint32_t raw)
{
    Builder *builder = kernel->builder;
    uint32_t track = process_track(kernel, TRACK_ASYNC_SLICES, pid, track_name);
    uint32_t lane = async_slice_begin(builder, track, kernel->now, label_of(kernel, name), raw);
    /* An id may be begun again before it is finished; the lanes then form a stack. */
    uint64_t key = async_key(pid, track_name, id);
    if (lane == NONE)
        return;
    builder_remember(builder, &kernel->async_lanes, lane, map_get(&kernel->async_lanes, key));
    builder_remember(builder, &kernel->async_lanes, key, lane);
}

static void end_async(Kernel *kernel, int32_t pid, Text track_name, Text id)
{
    uint64_t key = async_key(pid, track_name, id);
    uint32_t lane = map_get(&kernel->async_lanes, key);
    if (lane == NONE) {
        builder_problem(kernel->builder, PROBLEM_UNMATCHED_ENDS, 1);
        return;
    }
    async_slice_end(kernel->builder, lane, kernel->now);
    builder_remember(kernel->builder, &kernel->async_lanes, key, map_get(&kernel->async_lanes, lane));
}

static void set_counter(Kernel *kernel, int32_t pid, Text text)
{
    /* Chromium adds a category after the value. */
    Text rest = text, name = text_take_until(&rest, '|'), number = text_trim(text_take_until(&rest, '|'));
    double value;
    if (text_to_real(number, &value) || (split_name(text, &name, &number) && text_to_real(number, &value)))
        builder_counter(kernel->builder, process_track(kernel, TRACK_COUNTER, pid, text_trim(name)),
                        kernel->now, value);
}

static void apply_to_process(Kernel *kernel, char phase, int32_t pid, Text text, uint32_t raw)
{
    Text track_name, name, id;
    if (phase == 'C') {
        set_counter(kernel, pid, text);
    } else if (phase == 'G') {
        track_name = text_take_until(&text, '|');
        if (split_name(text, &name, &id))
            begin_async(kernel, pid, track_name, name, id, raw);
    } else if (phase == 'H') {
        track_name = text_take_until(&text, '|');
        end_async(kernel, pid, track_name, split_name(text, &name, &id) ? id : text);
    } else if (split_name(text, &name, &id)) {
        if (phase == 'S')
            begin_async(kernel, pid, name, name, id, raw);
        else
            end_async(kernel, pid, name, id);
    }
}

/* Leaves `text` at what follows the pid. */
static bool take_phase(Text *text, char *phase, int64_t *pid)
{
    *text = text_trim(text_take_until(text, '\n'));
    if (text_is_empty(*text) || !strchr("BEISFGHC", *text->start))
        return false;
    *phase = *text->start++;
    bool has_pid = text_take(text, TEXT("|")) && text_take_integer(text, pid);
    return *phase == 'E' ? text_is_empty(*text) || *text->start == '|'
                         : has_pid && text_take(text, TEXT("|"));
}

bool marker_is_interpreted(Text text)
{
    return take_phase(&text, &(char){}, &(int64_t){});
}

void marker_apply(Kernel *kernel, uint32_t thread, uint16_t cpu, Text text, uint32_t raw)
{
    Builder *builder = kernel->builder;
    char phase;
    int64_t pid = 0;
    if (!take_phase(&text, &phase, &pid))
        return;
    if (!strchr("BEI", phase)) {
        apply_to_process(kernel, phase, (int32_t)pid, text, raw);
        return;
    }
    uint32_t track = kernel_slice_track(kernel, thread, cpu, TEXT("Markers"));
    if (phase != 'E') {
        task_set_pid(kernel, thread, (int32_t)pid);
        Text name = is_hitrace(text) ? text_trim(text_take_until(&text, '|')) : text;
        slice_begin(builder, track, kernel->now, label_of(kernel, name), raw);
    }
    if (phase != 'B')
        slice_end(builder, track, kernel->now);
}
