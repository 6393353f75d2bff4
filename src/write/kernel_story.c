/* Neither format can say that a CPU's time is unknown. So the story has what makes it unknown in a recording:
 * a loss, or a switch away from a thread that the last one did not switch to. */
#include "write/kernel_story.h"

#include "base/map.h"
#include "base/sort.h"
#include "model/events.h"
#include "model/kernel/catalog.h"
#include "model/spans.h"

#include <math.h>

/* In the order in which those of one time are told. */
typedef enum { OF_EVENT, OF_COUNTER, OF_STATE, OF_RUN } Kind;

static inline void add_item(KernelStory *story, Kind kind, uint32_t row, int64_t time)
{
    ((Keyed *)story->items.data)[story->count++] = (Keyed){key_of_time(time), key_of(kind, row)};
}

static bool is_only_listed(const char *name)
{
    const Meaning *meaning = kernel_meaning(TEXT(""), text_of(name));
    return (!meaning || meaning->op == OP_MARKER) && strcmp(name, "zero") != 0 &&
           strcmp(name, "dpu_tracing_mark_write") != 0;
}

bool kernel_story_gather(const Trace *trace, KernelStory *story, GError **error)
{
    EventClock clock = {};
    g_autofree bool *is_listed = g_new0(bool, COUNT(trace->event_types) + 1);
    g_auto(Bulk) scratch = {};
    size_t most = COUNT(trace->runs) + (size_t)1;
    for (uint32_t type = 0; type < COUNT(trace->event_types); type++)
        is_listed[type] = is_only_listed(trace_string(trace, trace->event_types.name[type]));
    for (uint32_t event = 0; event < COUNT(trace->events); event++)
        most += is_listed[trace->events.type[event]];
    for (uint32_t row = 0; row < COUNT(trace->states); row++)
        most += state_is_woken(trace->states.state[row]);
    if (!bulk_reserve(&story->items, (most + COUNT(trace->counters)) * sizeof(Keyed), error))
        return false;
    for (uint32_t event = 0; event < COUNT(trace->events); event++)
        if (is_listed[trace->events.type[event]])
            add_item(story, OF_EVENT, event, event_clock_time(&clock, trace, event));
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++)
        for (Rows rows = track_rows(&trace->counter_starts, track);
             rows.first < rows.end && is_told_by_kernel(trace, track); rows.first++)
            if (!isnan(trace->counters.value[rows.first]))
                add_item(story, OF_COUNTER, rows.first, trace->counters.time[rows.first]);
    for (uint32_t row = 0; row < COUNT(trace->states) && COUNT(trace->runs); row++)
        if (state_is_woken(trace->states.state[row]))
            add_item(story, OF_STATE, row, trace->states.time[row]);
    for (uint32_t row = 0; row < COUNT(trace->runs); row++)
        add_item(story, OF_RUN, row, trace->runs.time[row]);
    return sort_keyed(&story->items, story->count, &scratch, error);
}

void kernel_story_clear(KernelStory *story)
{
    bulk_free(&story->items);
}

/* The thread that the CPU had until then, or NONE. */
static uint32_t running_before(const Trace *trace, uint32_t cpu, int64_t time)
{
    uint32_t run = row_at(trace->runs.time, span_rows(trace, SPANS_RUNS, cpu), time - 1);
    return run == NONE ? NONE : trace->runs.thread[run];
}

static Field number_field(const char *name, int64_t number)
{
    return (Field){text_of(name), FIELD_SIGNED, {number}, TEXT("")};
}

static Field name_field(const Teller *teller, const char *name, uint32_t thread)
{
    return (Field){text_of(name), FIELD_TEXT,
                   .text = text_of(thread == NONE          ? "<...>"
                                   : thread == IDLE_THREAD ? "swapper"
                                                           : thread_name(teller->trace, thread))};
}

static void tell_fields(const Teller *teller, ToldEvent event, const Field *fields, unsigned count)
{
    event.fields = (FieldList){fields, count};
    teller->tell(teller->context, &event);
}

/* Markers that made slices or counters are told as those. */
static bool tell_event(const Teller *teller, uint32_t row, int64_t time, GError **error)
{
    const Trace *trace = teller->trace;
    if (!event_load(teller->reader, row, error))
        return false;
    const Fields *fields = event_fields(teller->reader);
    const char *name = trace_string(trace, trace->event_types.name[trace->events.type[row]]);
    const Field *marker = strcmp(name, "print") == 0 ? fields_find(fields, TEXT("buf")) : NULL;
    if (marker && marker_is_interpreted(marker->text))
        return true;
    ToldEvent event = {TOLD_AS_RECORDED,          time,  trace->events.cpu[row],
                       trace->events.thread[row], false, name};
    event.text = marker ? marker->text : teller->with_text ? event_text(teller->reader) : TEXT("");
    tell_fields(teller, event, fields->items, fields->count);
    return true;
}

static void tell_counter(const Teller *teller, uint32_t row, int64_t time)
{
    const Trace *trace = teller->trace;
    uint32_t track = track_of_row(&trace->counter_starts, row), cpu = trace->tracks.owner[track];
    double value = trace->counters.value[row];
    const Field fields[] = {
        number_field("state", value >= 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX),
        number_field("cpu_id", cpu)};
    tell_fields(teller,
                (ToldEvent){TOLD_FROM_MODEL, time, cpu, running_before(trace, cpu, time), false,
                            trace->tracks.type[track] == TRACK_CPU_IDLE ? "cpu_idle" : "cpu_frequency"},
                fields, G_N_ELEMENTS(fields));
}

static uint32_t cpu_of_waker(const Trace *trace, uint32_t waker, int64_t time)
{
    uint32_t row = row_at(trace->states.time, span_rows(trace, SPANS_STATES, waker), time - 1);
    if (row != NONE && state_is_running(trace->states.state[row]) && trace->states.detail[row] != NONE)
        return trace->states.detail[row];
    uint32_t event = event_last_of(trace, SCOPE_THREAD, waker, (Rows){0, event_at(trace, time + 1)});
    return event == NONE ? 0 : trace->events.cpu[event];
}

static void tell_waking(const Teller *teller, uint32_t row, int64_t time)
{
    const Trace *trace = teller->trace;
    const States *states = &trace->states;
    uint32_t thread = track_of_row(&trace->state_starts, row), detail = states->detail[row];
    bool by_interrupt = states->state[row] == STATE_WOKEN_BY_INTERRUPT;
    uint32_t cpu = by_interrupt ? detail : cpu_of_waker(trace, detail, time);
    bool runs_next = row + 1 < span_rows(trace, SPANS_STATES, thread).end &&
                     states->state[row + 1] == STATE_RUNNING && states->detail[row + 1] != NONE;
    uint32_t target = runs_next ? states->detail[row + 1] : cpu;
    uint32_t run = runs_next
                       ? row_at(trace->runs.time, span_rows(trace, SPANS_RUNS, target), states->time[row + 1])
                       : NONE;
    const Field fields[] = {name_field(teller, "comm", thread), number_field("pid", told_tid(trace, thread)),
                            number_field("prio", run == NONE ? 0 : trace->runs.priority[run]),
                            number_field("target_cpu", target)};
    tell_fields(teller,
                (ToldEvent){TOLD_FROM_MODEL, time, cpu,
                            by_interrupt ? running_before(trace, cpu, time) : detail, by_interrupt,
                            "sched_waking"},
                fields, G_N_ELEMENTS(fields));
}

static void tell_switch(const Teller *teller, ToldEvent event, uint32_t from, State state, uint32_t next,
                        int16_t priority)
{
    const Trace *trace = teller->trace;
    Field fields[] = {name_field(teller, "prev_comm", event.thread),
                      number_field("prev_pid", told_tid(trace, event.thread)),
                      number_field("prev_prio", from == NONE ? 0 : trace->runs.priority[from]),
                      number_field("prev_state", state_kernel_number(state)),
                      name_field(teller, "next_comm", next),
                      number_field("next_pid", told_tid(trace, next)),
                      number_field("next_prio", priority)};
    fields[PREV_STATE].text = text_of(state_info[state].letters);
    event.name = "sched_switch";
    tell_fields(teller, event, fields, G_N_ELEMENTS(fields));
}

static void tell_run(const Teller *teller, uint32_t row, int64_t time)
{
    const Trace *trace = teller->trace;
    const Runs *runs = &trace->runs;
    uint32_t cpu = track_of_row(&trace->run_starts, row), thread = runs->thread[row];
    Rows rows = span_rows(trace, SPANS_RUNS, cpu);
    uint32_t previous = row > rows.first ? runs->thread[row - 1] : NONE;
    ToldEvent event = {TOLD_FROM_MODEL, time, cpu, previous, false, "weft_running"};
    State ending = previous == NONE ? STATE_UNKNOWN : runs->ending[row - 1] & ~RUN_START_UNSEEN;
    bool is_seen = !(runs->ending[row] & RUN_START_UNSEEN);

    if (is_seen || ending != STATE_UNKNOWN)
        tell_switch(teller, event, previous == NONE ? NONE : row - 1,
                    ending == STATE_UNKNOWN ? STATE_SLEEPING : ending, is_seen ? thread : IDLE_THREAD,
                    is_seen ? runs->priority[row] : 0);
    else if (previous != NONE)
        teller->tell(teller->context, &event);
    if (is_seen)
        return;
    uint32_t believed = ending != STATE_UNKNOWN ? IDLE_THREAD : previous,
             later = thread != NONE ? row : row + 1;
    if (believed != NONE &&
        (later == rows.end || (runs->thread[later] == believed && runs->ending[later] & RUN_START_UNSEEN) ||
         COUNT(trace->gaps)))
        teller->tell(teller->context, &(ToldEvent){TOLD_LOSS, time, cpu});
    event.thread = thread;
    if (thread != NONE)
        teller->tell(teller->context, &event);
}

bool kernel_story_tell(const KernelStory *story, Items items, const Teller *teller, GError **error)
{
    for (size_t i = items.first; i < items.end; i++) {
        Keyed item = ((const Keyed *)story->items.data)[i];
        int64_t time = (int64_t)key_of_time((int64_t)item.key);
        uint32_t row = (uint32_t)item.value;
        Kind kind = item.value >> 32;
        if (kind == OF_RUN)
            tell_run(teller, row, time);
        else if (kind == OF_STATE)
            tell_waking(teller, row, time);
        else if (kind == OF_COUNTER)
            tell_counter(teller, row, time);
        else if (!tell_event(teller, row, time, error))
            return false;
    }
    return true;
}
