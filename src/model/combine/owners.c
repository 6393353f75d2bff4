/* What rows refer to: strings, threads, processes, tracks, labels and stacks. Within one boot, a thread or
 * process of a later part is the one of an earlier part that had its number at the same time. */
#include "model/combine/copy.h"
#include "model/profiles.h"

/* The kernel cuts longer names. */
#define TASK_NAME_LENGTH 15

/* Threads, or processes, of one boot and number are a list. */
typedef struct {
    uint32_t earlier;
    const Copy *taken_by;
} Link;

uint32_t copy_string(Copy *copy, uint32_t string)
{
    uint32_t *known = &copy->maps[MAP_STRINGS][string];
    if (!*known)
        *known = builder_string(copy->copier->builder, text_of(trace_string(copy->trace, string))) + 1;
    return *known - 1;
}

static int64_t shifted(const Copy *copy, int64_t time)
{
    bool is_cut_off = copy->copier->is_cut && time != AFTER_TRACE && time != BEFORE_TRACE &&
                      (time < copy->cut.from || time >= copy->cut.to);
    return is_cut_off ? (time < copy->cut.from ? BEFORE_TRACE : AFTER_TRACE)
           : time == BEFORE_TRACE || time == AFTER_TRACE ? time
                                                         : time + copy->part->shift;
}

static uint64_t key_in_boot(const Copy *copy, int64_t number)
{
    return spread_bits((uint64_t)number) + copy->part->boot;
}

static Link *link_of(const Copy *copy, Bulk *links, uint32_t row)
{
    return builder_element(copy->copier->builder, links, row, sizeof(Link));
}

static void add_link(const Copy *copy, Map *map, Bulk *links, int64_t number, uint32_t row)
{
    *link_of(copy, links, row) = (Link){map_get(map, key_in_boot(copy, number)), copy};
    builder_remember(copy->copier->builder, map, key_in_boot(copy, number), row);
}

/* Makes `row` the part's process, which may be one that an earlier part has described too. */
static uint32_t describe_process(Copy *copy, uint32_t process, uint32_t row)
{
    const Processes *old = &copy->trace->processes;
    Processes *new = &copy->copier->builder->trace->processes;
    copy->maps[MAP_PROCESSES][process] = row + 1;
    link_of(copy, &copy->copier->process_links, row)->taken_by = copy;
    /* A name of its own says more than its main thread's, which is cut to 15 letters. */
    uint32_t name = copy_string(copy, old->name[process]), label = copy_string(copy, old->label[process]);
    if (!new->name[row] || (name && !COUNT(copy->trace->events) && !COUNT(copy->trace->samples)))
        new->name[row] = name;
    new->label[row] = new->label[row] ? new->label[row] : label;
    new->assumed[row] &= old->assumed[process];
    return row;
}

uint32_t copy_process(Copy *copy, uint32_t process)
{
    Copier *copier = copy->copier;
    const Processes *old = &copy->trace->processes;
    Processes *new = &copier->builder->trace->processes;
    if (copy->maps[MAP_PROCESSES][process] || !process)
        return process ? copy->maps[MAP_PROCESSES][process] - 1 : 0;
    int64_t start = shifted(copy, old->start[process]), end = shifted(copy, old->end[process]);
    uint32_t row = map_get(&copier->by_pid, key_in_boot(copy, old->pid[process]));
    while (row != NONE && (link_of(copy, &copier->process_links, row)->taken_by == copy ||
                           new->start[row] > end || new->end[row] < start))
        row = link_of(copy, &copier->process_links, row)->earlier;
    if (row == NONE) {
        add_link(copy, &copier->by_pid, &copier->process_links, old->pid[process],
                 row = builder_add_process(copier->builder, old->pid[process]));
        new->start[row] = start;
        new->end[row] = end;
        new->assumed[row] = true;
    }
    return describe_process(copy, process, row);
}

/* Some moment at which the thread was alive. False if it left no trace but its name. */
static bool find_sign_of_life(const Copy *copy, uint32_t thread, int64_t *time)
{
    const Trace *trace = copy->trace;
    Rows samples = track_rows(&trace->sample_starts, thread),
         states = track_rows(&trace->state_starts, thread);
    uint32_t slice = copy->maps[MAP_FIRST_SLICES][thread];
    if (samples.first == samples.end && states.first == states.end && !slice)
        return false;
    *time = copy->part->shift +
            (samples.first < samples.end ? trace->samples.time[(samples.first + samples.end) / 2]
             : states.first < states.end ? trace->states.time[(states.first + states.end - 1) / 2]
                                         : trace->slices.time[slice - 1]);
    return true;
}

static uint32_t find_same_thread(const Copy *copy, uint32_t thread)
{
    Copier *copier = copy->copier;
    const Trace *old = copy->trace, *new = copier->builder->trace;
    int64_t start = shifted(copy, old->threads.start[thread]), end = shifted(copy, old->threads.end[thread]),
            alive = 0;
    bool has_sign = find_sign_of_life(copy, thread, &alive);
    uint32_t found = NONE;
    for (uint32_t row = map_get(&copier->by_tid, key_in_boot(copy, old->threads.tid[thread])); row != NONE;
         row = link_of(copy, &copier->thread_links, row)->earlier) {
        bool pids_agree = thread_pid(old, thread) == thread_pid(new, row);
        if (link_of(copy, &copier->thread_links, row)->taken_by == copy || new->threads.start[row] > end ||
            new->threads.end[row] < start ||
            !(pids_agree || old->processes.assumed[old->threads.process[thread]] ||
              new->processes.assumed[new->threads.process[row]]))
            continue;
        if (has_sign ? new->threads.start[row] <= alive && alive <= new->threads.end[row] : pids_agree)
            return row;
        found = pids_agree || !has_sign ? row : found;
    }
    return found;
}

uint32_t copy_thread(Copy *copy, uint32_t thread)
{
    Copier *copier = copy->copier;
    const Trace *old = copy->trace;
    Trace *new = copier->builder->trace;
    if (G_LIKELY(copy->maps[MAP_THREADS][thread]) || thread == IDLE_THREAD)
        return thread == IDLE_THREAD ? IDLE_THREAD : copy->maps[MAP_THREADS][thread] - 1;
    uint32_t row = find_same_thread(copy, thread), process = old->threads.process[thread];
    if (row == NONE)
        add_link(copy, &copier->by_tid, &copier->thread_links, old->threads.tid[thread],
                 row = builder_add_thread(copier->builder, old->threads.tid[thread]));
    link_of(copy, &copier->thread_links, row)->taken_by = copy;
    copy->maps[MAP_THREADS][thread] = row + 1;

    uint32_t known = new->threads.process[row];
    if (known != NONE && new->processes.pid[known] == old->processes.pid[process] &&
        !copy->maps[MAP_PROCESSES][process])
        describe_process(copy, process, known);
    else if (known == NONE || (new->processes.assumed[known] && !old->processes.assumed[process]))
        known = copy_process(copy, process);
    new->threads.process[row] = known;
    const char *name = trace_string(old, old->threads.name[thread]),
               *other = trace_string(new, new->threads.name[row]);
    if (!*other || (*name && strlen(name) > strlen(other) && strlen(other) == TASK_NAME_LENGTH))
        new->threads.name[row] = copy_string(copy, old->threads.name[thread]);
    if (new->threads.start[row] == BEFORE_TRACE)
        new->threads.start[row] = shifted(copy, old->threads.start[thread]);
    if (new->threads.end[row] == AFTER_TRACE)
        new->threads.end[row] = shifted(copy, old->threads.end[thread]);
    return row;
}

uint32_t copy_track(Copy *copy, uint32_t track)
{
    Builder *builder = copy->copier->builder;
    const Tracks *old = &copy->trace->tracks;
    if (copy->maps[MAP_TRACKS][track])
        return copy->maps[MAP_TRACKS][track] - 1;
    Scope scope = old->scope[track];
    uint32_t parent = old->parent[track] ? copy_track(copy, old->parent[track] - 1) + 1 : 0,
             owner = old->owner[track];
    owner = scope == SCOPE_CPU       ? copy->first_cpu + owner
            : scope == SCOPE_THREAD  ? copy_thread(copy, owner)
            : scope == SCOPE_PROCESS ? copy_process(copy, owner)
                                     : 0;
    uint32_t unit = copy_string(copy, old->unit[track]);
    uint32_t row =
        builder_add_track(builder, old->type[track], scope, owner, copy_string(copy, old->name[track]));
    builder->trace->tracks.unit[row] = unit;
    builder->trace->tracks.parent[row] = parent;
    copy->maps[MAP_TRACKS][track] = row + 1;
    return row;
}

uint32_t copy_label(Copy *copy, uint32_t label)
{
    const Labels *old = &copy->trace->labels;
    uint32_t *known = &copy->maps[MAP_LABELS][label];
    if (G_UNLIKELY(!*known)) {
        uint32_t category = copy_string(copy, old->category[label]);
        *known = builder_label(copy->copier->builder, category, copy_string(copy, old->name[label]),
                               old->number[label]) +
                 1;
    }
    return *known - 1;
}

static Text text_in(const Copy *copy, uint32_t string)
{
    return text_of(trace_string(copy->trace, string));
}

static uint32_t copy_function(Copy *copy, uint32_t function)
{
    const Trace *old = copy->trace;
    uint32_t *known = &copy->maps[MAP_FUNCTIONS][function], binary = old->functions.binary[function];
    if (!*known) {
        binary =
            builder_binary(copy->copier->builder, text_in(copy, old->binaries.path[binary]),
                           text_in(copy, old->binaries.build_id[binary]), old->binaries.is_kernel[binary]);
        *known = builder_function(copy->copier->builder, text_in(copy, old->functions.name[function]), binary,
                                  old->functions.is_inlined[function]) +
                 1;
    }
    return *known - 1;
}

static uint32_t copy_frame(Copy *copy, uint32_t frame)
{
    const Trace *old = copy->trace;
    uint32_t *known = &copy->maps[MAP_FRAMES][frame];
    if (!*known) {
        *known = builder_add_frame(copy->copier->builder, copy_function(copy, old->frames.function[frame]),
                                   old->frames.address[frame]) +
                 1;
        for (Rows rows = frame_sources(old, frame); rows.first < rows.end; rows.first++)
            builder_add_source(copy->copier->builder, *known - 1,
                               copy_function(copy, old->sources.function[rows.first]),
                               text_in(copy, old->sources.file[rows.first]), old->sources.line[rows.first]);
    }
    return *known - 1;
}

uint32_t copy_stack(Copy *copy, uint32_t stack)
{
    const Stacks *old = &copy->trace->stacks;
    uint32_t *known = copy->maps[MAP_STACKS], at = stack;
    if (G_LIKELY(known[stack]))
        return known[stack] - 1;
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    for (; at != NONE && !known[at]; at = old->caller[at])
        g_array_append_val(path, at);
    for (uint32_t caller = at == NONE ? NONE : known[at] - 1; path->len;
         g_array_set_size(path, path->len - 1)) {
        at = g_array_index(path, uint32_t, path->len - 1);
        known[at] =
            (caller = builder_stack(copy->copier->builder, caller, copy_frame(copy, old->frame[at]))) + 1;
    }
    return known[stack] - 1;
}
