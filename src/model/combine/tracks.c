/* Raw events, slices, flows, counters and samples. */
#include "model/combine/copy.h"
#include "model/combine/stored.h"
#include "model/counters.h"
#include "model/events.h"
#include "model/kernel/types.h"
#include "model/profiles.h"
#include "model/sheets.h"
#include "model/spans.h"

#include <math.h>

static uint16_t copy_type(Copy *copy, uint32_t type)
{
    Builder *builder = copy->copier->builder;
    const EventTypes *old = &copy->trace->event_types;
    EventTypes *new = &builder->trace->event_types;
    if (G_UNLIKELY(!copy->maps[MAP_TYPES][type])) {
        if (COUNT(*new) == MAX_EVENT_TYPES && !builder->error)
            (void)fail(&builder->error, "too many kinds of event: more than %d", MAX_EVENT_TYPES);
        uint32_t row = builder_add_row(builder, &new->table);
        new->name[row] = copy_string(copy, old->name[type]);
        new->system[row] = copy_string(copy, old->system[type]);
        new->buffer[row] = copy_string(copy, old->buffer[type]);
        new->native_id[row] = old->native_id[type];
        copy->maps[MAP_TYPES][type] = row + 1;
    }
    return (uint16_t)(copy->maps[MAP_TYPES][type] - 1);
}

static void copy_event(Copy *copy, uint32_t event, int64_t time)
{
    Builder *builder = copy->copier->builder;
    const Events *old = &copy->trace->events;
    Events *new = &builder->trace->events;
    if (!keeps_cpu(copy, old->cpu[event]) || !keeps_thread(copy, old->thread[event]))
        return;
    uint32_t row = builder_add_row(builder, &new->table), cpu = copy->first_cpu + old->cpu[event];
    if (time - (uint32_t)time != builder->epoch_base)
        builder_add_epoch(builder, row, time);
    new->time_low[row] = (uint32_t)time;
    new->thread[row] = copy_thread(copy, old->thread[event]);
    new->type[row] = copy_type(copy, old->type[event]);
    new->cpu[row] = (uint16_t)cpu;
    if (!copy->copier->is_cut)
        event_set_location(new, row, copy->first_location + event_location(copy->trace, event));
    copy->maps[MAP_EVENTS][event] = row + 1;
}

void copy_events(Copier *copier)
{
    typedef struct {
        Rows rest;
        EventClock clock;
    } Stream;
    g_autofree Stream *streams = g_new0(Stream, copier->count);
    for (uint32_t i = 0; i < copier->count; i++)
        streams[i].rest = (Rows){event_at(copier->copies[i].trace, copier->copies[i].cut.from),
                                 event_at(copier->copies[i].trace, copier->copies[i].cut.to)};
    while (!copier->builder->error) {
        uint32_t first = NONE;
        int64_t earliest = AFTER_TRACE;
        for (uint32_t i = 0; i < copier->count; i++) {
            const Copy *copy = &copier->copies[i];
            int64_t time = streams[i].rest.first < streams[i].rest.end
                               ? event_clock_time(&streams[i].clock, copy->trace, streams[i].rest.first) +
                                     copy->part->shift
                               : AFTER_TRACE;
            first = time < earliest ? i : first;
            earliest = MIN(earliest, time);
        }
        if (first == NONE)
            return;
        copy_event(&copier->copies[first], streams[first].rest.first++, earliest);
    }
}

/* The layers of a stack may be other threads. */
static bool is_stacked(const Trace *trace, uint32_t track)
{
    return device_of_track(trace, track) != NONE &&
           trace->tracks.type[device_of_track(trace, track)] == TRACK_STACK;
}

static bool keeps_track(const Copy *copy, uint32_t track)
{
    uint32_t owner = copy->trace->tracks.owner[track];
    switch (copy->trace->tracks.scope[track]) {
    case SCOPE_CPU:
        return keeps_cpu(copy, owner) &&
               (!copy->cut.threads || track_is_counter(copy->trace->tracks.type[track]));
    case SCOPE_THREAD:
        return keeps_thread(copy, owner);
    case SCOPE_PROCESS:
        return !copy->cut.processes || copy->cut.processes[owner];
    default:
        return !copy->cut.threads ||
               (track_is_counter(copy->trace->tracks.type[track]) && !is_stacked(copy->trace, track));
    }
}

static void copy_lane(Copy *copy, uint32_t lane, Rows rows, uint32_t new_lane)
{
    Builder *builder = copy->copier->builder;
    const Slices *old = &copy->trace->slices;
    Slices *new = &builder->trace->slices;
    uint32_t row = COUNT(*new), above = builder->trace->lanes.above[new_lane];
    builder_add_start(builder, &builder->trace->slice_starts, row);
    if (builder->error || !table_resize(&new->table, (uint64_t)row + rows.end - rows.first, &builder->error))
        return;
    for (uint32_t from = rows.first; from < rows.end; from++, row++) {
        int64_t end = old->time[from] + old->duration[from], start = MAX(old->time[from], copy->cut.from);
        uint32_t parent = parent_of_slice(copy->trace, lane, from), event = old->event[from];
        parent = parent == NONE ? NONE : copy->maps[MAP_SLICES][parent] - 1;
        new->time[row] = start + copy->part->shift;
        new->duration[row] = MIN(end, copy->cut.to) - start;
        new->label[row] = copy_label(copy, old->label[from]);
        new->parent[row] = parent == NONE ? NONE : parent - builder->trace->slice_starts.first[above];
        new->event[row] = event == NONE ? NONE : copy->maps[MAP_EVENTS][event] - 1;
        new->unfinished[row] = old->unfinished[from] || end > copy->cut.to;
        new->arguments[row] = old->arguments[from] ? copy->first_arguments + old->arguments[from] : 0;
        builder_problem(builder, PROBLEM_SLICES_CUT, new->duration[row] != old->duration[from]);
        copy->maps[MAP_SLICES][from] = row + 1;
    }
}

static void copy_flows(Copy *copy)
{
    const Flows *old = &copy->trace->flows;
    Flows *new = &copy->copier->builder->trace->flows;
    const uint32_t *slices = copy->maps[MAP_SLICES];
    for (uint32_t flow = 0; flow < COUNT(*old); flow++) {
        if (!slices[old->from[flow]] || !slices[old->to[flow]])
            continue;
        uint32_t row = builder_add_row(copy->copier->builder, &new->table);
        new->from[row] = slices[old->from[flow]] - 1;
        new->to[row] = slices[old->to[flow]] - 1;
    }
}

void copy_slices(Copier *copier)
{
    Builder *builder = copier->builder;
    for (Copy *copy = copier->copies; copy < copier->copies + copier->count; copy++) {
        const Trace *old = copy->trace;
        for (uint32_t track = 0; track < COUNT(old->tracks); track++) {
            uint32_t last = NONE;
            for (uint32_t lane = old->tracks.top_lane[track];
                 lane != NONE && keeps_track(copy, track) && !builder->error; lane = old->lanes.below[lane]) {
                Rows rows = spans_overlapping(old, SPANS_SLICES, lane, copy->cut.from, copy->cut.to);
                if (rows.first < rows.end && (last = builder_add_lane(builder, copy_track(copy, track), last,
                                                                      old->lanes.depth[lane])) != NONE)
                    copy_lane(copy, lane, rows, last);
            }
        }
        copy_flows(copy);
    }
    builder_add_start(builder, &builder->trace->slice_starts, COUNT(builder->trace->slices));
}

/* A reading that is cut keeps its share. */
static void copy_value(Copy *copy, uint32_t track, Rows rows, uint32_t row, uint32_t new_track)
{
    Builder *builder = copy->copier->builder;
    const Counters *old = &copy->trace->counters;
    int64_t start = old->time[row], end = counter_end(copy->trace, rows, row);
    int64_t kept = MIN(end, copy->cut.to) - MAX(start, copy->cut.from);
    bool is_cut = track_has_readings(copy->trace->tracks.type[track]) && kept < end - start;
    builder_counter(builder, new_track, MAX(start, copy->cut.from) + copy->part->shift,
                    is_cut ? old->value[row] * (double)kept / (double)(end - start) : old->value[row]);
    if (old->unwatched[row])
        builder->trace->counters.unwatched[track_tail(&builder->counters, new_track).last_row] =
            old->unwatched[row];
}

void copy_counters(Copy *copy)
{
    const Copier *copier = copy->copier;
    const Trace *old = copy->trace;
    /* The parts of one file end together. */
    bool ends_early =
        old->end + copy->part->shift < copier->end && copier->copies[copier->count - 1].part->name;
    for (uint32_t track = 0; track < COUNT(old->tracks); track++) {
        Rows rows = track_rows(&old->counter_starts, track);
        uint32_t first = lower_bound_i64(old->counters.time, rows, copy->cut.from),
                 end = lower_bound_i64(old->counters.time, rows, copy->cut.to);
        first -= first > rows.first && (first == rows.end || old->counters.time[first] > copy->cut.from);
        if (first >= end || !keeps_track(copy, track))
            continue;
        uint32_t new_track = copy_track(copy, track);
        for (uint32_t row = first; row < end; row++)
            copy_value(copy, track, rows, row, new_track);
        if (!isnan(old->counters.value[end - 1]) &&
            (ends_early || track_has_readings(old->tracks.type[track])))
            builder_counter(copier->builder, new_track, MIN(old->end, copy->cut.to) + copy->part->shift, NAN);
    }
}

/* They name threads and programs, so a piece for some threads has none. */
void copy_sheets(Copy *copy)
{
    const SheetRows *old = &copy->trace->sheet_rows;
    for (uint32_t row = 0; row < COUNT(*old) && !copy->cut.threads; row++) {
        Sheet sheet = old->sheet[row];
        int64_t cells[MAX_SHEET_CELLS];
        if (old->time[row] >= copy->cut.to || old->time[row] + MAX(old->duration[row], 1) <= copy->cut.from)
            continue;
        for (unsigned i = 0; i < sheet_width(sheet); i++) {
            int64_t cell = sheet_cells(copy->trace, row)[i];
            cells[i] = sheet_info[sheet].strings >> i & 1 ? copy_string(copy, (uint32_t)cell) : cell;
        }
        builder_sheet_row(copy->copier->builder, sheet, old->time[row] + copy->part->shift,
                          old->duration[row], cells);
    }
}

/* It joins one of its name only if their samples count alike. */
static uint16_t copy_profile(Builder *builder, const Trace *old, uint32_t profile)
{
    const char *plain = profile_name(old, profile);
    for (unsigned copy = 1;; copy++) {
        g_autofree char *name = copy == 1 ? g_strdup(plain) : g_strdup_printf("%s #%u", plain, copy);
        uint16_t row = builder_profile(builder, text_of(name), old->profiles.kind[profile]);
        if (builder->error || builder->trace->profiles.kind[row] == old->profiles.kind[profile])
            return row;
    }
}

void copy_samples(Copier *copier)
{
    Builder *builder = copier->builder;

    g_auto(MergedRows) rows = {};
    for (Copy *copy = copier->copies; copy < copier->copies + copier->count; copy++) {
        const Trace *old = copy->trace;
        for (uint32_t profile = 0; profile < COUNT(old->profiles); profile++)
            copy->maps[MAP_PROFILES][profile] = copy_profile(builder, old, profile);
        for (uint32_t thread = 0; thread < COUNT(old->threads); thread++)
            for (Rows own = samples_between(old, thread, copy->cut.from, copy->cut.to);
                 own.first < own.end && keeps_thread(copy, thread); own.first++)
                if (keeps_cpu(copy, old->samples.cpu[own.first]))
                    merged_rows_add(&rows, copy, own.first, old->samples.time[own.first]);
    }
    merged_rows_sort(&rows, builder);
    for (size_t i = 0; i < rows.count && !builder->error; i++) {
        uint32_t from;
        Copy *copy = merged_row(&rows, copier, i, &from);
        const Samples *old = &copy->trace->samples;
        uint32_t thread = copy_thread(copy, track_of_row(&copy->trace->sample_starts, from)),
                 stack = copy_stack(copy, old->stack[from]);
        uint32_t name = old->name[from] || thread == IDLE_THREAD ? copy_string(copy, old->name[from])
                                                                 : builder->trace->threads.name[thread];
        uint16_t cpu = old->cpu[from] == NO_CPU ? NO_CPU : (uint16_t)(copy->first_cpu + old->cpu[from]);
        builder_sample(builder, thread,
                       (NewSample){old->time[from] + copy->part->shift, old->period[from], stack, name, cpu,
                                   (uint16_t)copy->maps[MAP_PROFILES][old->profile[from]]});
    }
}
