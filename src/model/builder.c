#include "model/builder.h"

#include "model/slices.h"
#include "model/summaries.h"

#include <inttypes.h>

Builder *builder_new(unsigned jobs)
{
    Builder *builder = g_new0(Builder, 1);
    Trace *trace = builder->trace = trace_new(jobs);
    trace->start = AFTER_TRACE;
    trace->end = BEFORE_TRACE;
    builder->epoch_base = BEFORE_TRACE;
    builder->runs = (TrackWriter){.rows = &trace->runs.table, .starts = &trace->run_starts};
    builder->states = (TrackWriter){.rows = &trace->states.table, .starts = &trace->state_starts};
    builder->slices = (TrackWriter){.rows = &trace->slices.table, .starts = &trace->slice_starts};
    builder->samples = (TrackWriter){.rows = &trace->samples.table, .starts = &trace->sample_starts};
    builder->counters = (TrackWriter){.rows = &trace->counters.table, .starts = &trace->counter_starts};

    builder->blocked_reasons =
        (TrackWriter){.rows = &trace->blocked_reasons.table, .starts = &trace->blocked_reason_starts};

    /* Row 0 of every table must be there to be written to after a failure. These few bytes are as sure to
     * be had as the builder's own. */
    for (const TraceTable *entry = trace_tables; entry->name; entry++)
        if (!table_reserve(trace_table(trace, entry), 2, NULL))
            g_error("out of memory");
    builder_string(builder, TEXT(""));
    builder_add_row(builder, &trace->origins.table);
    uint32_t idle = builder_add_thread(builder, 0), name = builder_string(builder, TEXT("<idle>"));
    trace->threads.process[idle] = builder_add_process(builder, 0);
    trace->threads.name[idle] = trace->processes.name[0] = name;
    return builder;
}

static void free_scratch(Builder *builder)
{
    TrackWriter *writers[] = {&builder->runs,    &builder->states,   &builder->slices,
                              &builder->samples, &builder->counters, &builder->blocked_reasons};
    Map *maps[] = {&builder->strings,  &builder->labels,    &builder->tracks,
                   &builder->binaries, &builder->functions, &builder->stacks};
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        track_writer_free(writers[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        map_free(maps[i]);
    bulk_free(&builder->open_tracks);
    bulk_free(&builder->free_lanes);
}

void builder_free(Builder *builder)
{
    if (!builder)
        return;
    free_scratch(builder);
    for (Problem problem = 0; problem < PROBLEM_COUNT; problem++)
        g_free(builder->problems[problem].place);
    g_clear_error(&builder->error);
    g_clear_pointer(&builder->embedded, g_array_unref);
    trace_free(builder->trace);
    g_free(builder);
}

bool builder_check(const Builder *builder, GError **error)
{
    return !builder->error || fail(error, "%s", builder->error->message);
}

bool builder_check_contents(Builder *builder, GError **error)
{
    if (builder->error || builder->embedded || !trace_is_empty(builder->trace))
        return builder_check(builder, error);
    for (Problem problem = 0; problem < PROBLEM_COUNT; problem++) {
        if (!builder->problems[problem].count || problem_info[problem].severity != SEVERITY_WARNING)
            continue;
        g_autofree char *cause =
            problem_message(problem, builder->problems[problem].count, builder->problems[problem].place);
        return fail(error, "none of its events can be read: %s",
                    problem == PROBLEM_CUT_SHORT ? "it is cut short" : cause);
    }
    builder_problem(builder, PROBLEM_NOTHING_TO_SHOW, 1);
    return true;
}

uint32_t builder_add_row(Builder *builder, Table *table)
{
    if (builder->error || (G_UNLIKELY(table->count >= table->capacity) &&
                           !table_reserve(table, (uint64_t)table->count + 1, &builder->error)))
        return 0;
    return table->count++;
}

void builder_remember(Builder *builder, Map *map, uint64_t key, uint32_t id)
{
    if (!builder->error)
        map_put(map, key, id, &builder->error);
}

void *builder_element(Builder *builder, Bulk *array, uint32_t index, size_t size)
{
    size_t needed = ((size_t)index + 1) * size;
    if (needed > array->size && (builder->error || !bulk_reserve(array, needed, &builder->error))) {
        if (!bulk_reserve(array, size, NULL))
            g_error("out of memory");
        index = 0;
    }
    return (char *)array->data + index * size;
}

uint32_t builder_string(Builder *builder, Text text)
{
    Trace *trace = builder->trace;
    size_t length = text_is_empty(text) ? 0 : strnlen(text.start, text_length(text));
    text = length ? text_sized(text.start, length) : TEXT("");
    uint64_t key = text_hash(text);
    for (uint32_t string; (string = map_get(&builder->strings, key)) != NONE; key = next_key(key))
        if (text_equals(text_of(trace_string(trace, string)), text))
            return string;

    uint32_t offset = COUNT(trace->characters);
    if (builder->error || !table_resize(&trace->characters.table, offset + length + 1, &builder->error))
        return 0;
    memcpy(trace->characters.bytes + offset, text.start, length);
    uint32_t string = builder_add_row(builder, &trace->strings.table);
    trace->strings.offset[string] = offset;
    builder_remember(builder, &builder->strings, key, string);
    return string;
}

static uint32_t add_property(Builder *builder, const char *name)
{
    uint32_t row = builder_add_row(builder, &builder->trace->properties.table);
    builder->trace->properties.name[row] = builder_string(builder, text_of(name));
    return row;
}

void builder_property(Builder *builder, const char *name, int64_t number)
{
    uint32_t row = add_property(builder, name);
    builder->trace->properties.number[row] = number;
}

void builder_text_property(Builder *builder, const char *name, Text text)
{
    uint32_t row = add_property(builder, name);
    builder->trace->properties.text[row] = builder_string(builder, text);
}

void builder_problem(Builder *builder, Problem problem, uint64_t count)
{
    builder->problems[problem].count += count;
}

void builder_problem_at(Builder *builder, Problem problem, uint64_t count, const char *unit, uint64_t place)
{
    if (!builder->problems[problem].place)
        builder->problems[problem].place = g_strdup_printf("%s %" PRIu64, unit, place);
    builder_problem(builder, problem, count);
}

void builder_cut_short(Builder *builder, const char *unit, uint64_t place)
{
    if (!builder->problems[PROBLEM_CUT_SHORT].count)
        builder_problem_at(builder, PROBLEM_CUT_SHORT, 1, unit, place);
}

void builder_problem_about(Builder *builder, Problem problem, uint64_t count, char *subject)
{
    g_free(builder->problems[problem].place);
    builder->problems[problem].place = subject;
    builder_problem(builder, problem, count);
}

void builder_cpus(Builder *builder, uint32_t count)
{
    Cpus *cpus = &builder->trace->cpus;
    while (COUNT(*cpus) < count && !builder->error) {
        uint32_t cpu = builder_add_row(builder, &cpus->table);
        cpus->last_event[cpu] = BEFORE_TRACE;
    }
}

uint32_t builder_add_thread(Builder *builder, int64_t tid)
{
    Threads *threads = &builder->trace->threads;
    uint32_t thread = builder_add_row(builder, &threads->table);
    threads->tid[thread] = tid;
    threads->start[thread] = BEFORE_TRACE;
    threads->end[thread] = AFTER_TRACE;
    threads->process[thread] = NONE;
    return thread;
}

uint32_t builder_add_process(Builder *builder, int64_t pid)
{
    Processes *processes = &builder->trace->processes;
    uint32_t process = builder_add_row(builder, &processes->table);
    processes->pid[process] = pid;
    processes->start[process] = BEFORE_TRACE;
    processes->end[process] = AFTER_TRACE;
    processes->parent[process] = NONE;
    return process;
}

uint32_t builder_add_track(Builder *builder, TrackType type, Scope scope, uint32_t owner, uint32_t name)
{
    Tracks *tracks = &builder->trace->tracks;
    uint32_t track = builder_add_row(builder, &tracks->table);
    tracks->type[track] = type;
    tracks->scope[track] = scope;
    tracks->owner[track] = owner;
    tracks->name[track] = name;
    tracks->top_lane[track] = NONE;
    return track;
}

uint32_t builder_add_lane(Builder *builder, uint32_t track, uint32_t above, uint32_t depth)
{
    Lanes *lanes = &builder->trace->lanes;
    uint32_t lane = builder_add_row(builder, &lanes->table);
    if (builder->error)
        return NONE;
    lanes->track[lane] = track;
    lanes->depth[lane] = depth;
    lanes->above[lane] = above;
    lanes->below[lane] = NONE;
    *(above == NONE ? &builder->trace->tracks.top_lane[track] : &lanes->below[above]) = lane;
    return lane;
}

uint32_t builder_add_arguments(Builder *builder, uint64_t location, size_t size, uint32_t context)
{
    Arguments *arguments = &builder->trace->arguments;
    uint32_t row = builder_add_row(builder, &arguments->table);
    arguments->location[row] = location;
    arguments->size[row] = (uint32_t)size;
    arguments->context[row] = context;
    return row + 1;
}

static void clear_embedded(void *embedded)
{
    source_free(((Embedded *)embedded)->source);
}

void builder_embed(Builder *builder, Embedded embedded)
{
    if (!builder->embedded)
        builder->embedded = g_array_new(false, false, sizeof(Embedded));
    g_array_set_clear_func(builder->embedded, clear_embedded);
    g_array_append_val(builder->embedded, embedded);
}

static uint32_t find_track(Builder *builder, TrackType type, Scope scope, uint32_t owner, uint32_t name,
                           uint32_t parent)
{
    Tracks *tracks = &builder->trace->tracks;
    uint64_t key = hash_ids(type << 8 | scope, parent, owner, name);
    for (uint32_t track; (track = map_get(&builder->tracks, key)) != NONE; key = next_key(key))
        if (tracks->type[track] == type && tracks->scope[track] == scope && tracks->owner[track] == owner &&
            tracks->name[track] == name && tracks->parent[track] == parent)
            return track;
    uint32_t track = builder_add_track(builder, type, scope, owner, name);
    tracks->parent[track] = parent;
    builder_remember(builder, &builder->tracks, key, track);
    return track;
}

uint32_t builder_track(Builder *builder, TrackType type, Scope scope, uint32_t owner, uint32_t name)
{
    return find_track(builder, type, scope, owner, name, 0);
}

uint32_t builder_child_track(Builder *builder, uint32_t parent, TrackType type, Text name, Text unit)
{
    uint32_t track = find_track(builder, type, SCOPE_GLOBAL, 0, builder_string(builder, name), parent + 1);
    builder_unit(builder, track, unit);
    return track;
}

uint32_t builder_label(Builder *builder, uint32_t category, uint32_t name, int32_t number)
{
    Labels *labels = &builder->trace->labels;
    uint64_t key = hash_ids(category, name, (uint32_t)number, 0);
    for (uint32_t label; (label = map_get(&builder->labels, key)) != NONE; key = next_key(key))
        if (labels->category[label] == category && labels->name[label] == name &&
            labels->number[label] == number)
            return label;
    uint32_t label = builder_add_row(builder, &labels->table);
    labels->category[label] = category;
    labels->name[label] = name;
    labels->number[label] = number;
    builder_remember(builder, &builder->labels, key, label);
    return label;
}

void builder_add_epoch(Builder *builder, uint32_t event, int64_t time)
{
    Epochs *epochs = &builder->trace->epochs;
    uint32_t epoch = builder_add_row(builder, &epochs->table);
    epochs->first_event[epoch] = event;
    epochs->base[epoch] = builder->epoch_base = time - (uint32_t)time;
}

static void store_problems(Builder *builder)
{
    Problems *problems = &builder->trace->problems;
    for (Problem problem = 0; problem < PROBLEM_COUNT; problem++) {
        uint64_t count = builder->problems[problem].count;
        const ProblemInfo *info = &problem_info[problem];
        if (!count)
            continue;
        g_autofree char *message = problem_message(problem, count, builder->problems[problem].place);
        uint32_t row = builder_add_row(builder, &problems->table);
        problems->name[row] = builder_string(builder, text_of(info->name));
        problems->message[row] = builder_string(builder, text_of(message));
        problems->count[row] = count;
        problems->severity[row] = info->severity;
    }
}

/* A process has its main thread's birth, and its name for want of another, and ends with the last of its
 * threads. */
static void describe_processes(Trace *trace)
{
    const Threads *threads = &trace->threads;
    Processes *processes = &trace->processes;
    for (uint32_t thread = COUNT(*threads); thread-- > 0;) {
        uint32_t process = threads->process[thread];
        if (threads->tid[thread] == processes->pid[process] && !processes->name[process])
            processes->name[process] = threads->name[thread];
    }
    for (uint32_t thread = 0; thread < COUNT(*threads); thread++) {
        uint32_t process = threads->process[thread];
        if (threads->tid[thread] != processes->pid[process])
            continue;
        if (processes->start[process] == BEFORE_TRACE && processes->end[process] == AFTER_TRACE)
            processes->start[process] = threads->start[thread];
        processes->end[process] = threads->end[thread];
    }
    for (uint32_t thread = 0; thread < COUNT(*threads); thread++) {
        uint32_t process = threads->process[thread];
        processes->end[process] = MAX(processes->end[process], threads->end[thread]);
    }
}

Trace *builder_finish(Builder *builder, GError **error)
{
    Trace *trace = builder->trace;
    if (trace->start > trace->end)
        trace->start = trace->end = 0;
    if (!track_writer_is_bypassed(&builder->slices))
        slices_abandon_all(builder);
    store_problems(builder);
    builder_property(builder, "start", trace->start);
    builder_property(builder, "end", trace->end);
    if (!builder_check(builder, error))
        return NULL;
    describe_processes(trace);

    /* The largest first, so that the threads finish together. */
    TrackWriter *writers[] = {&builder->states,   &builder->runs,    &builder->slices,
                              &builder->counters, &builder->samples, &builder->blocked_reasons};
    uint32_t track_counts[] = {COUNT(trace->threads), COUNT(trace->cpus),    COUNT(trace->lanes),
                               COUNT(trace->tracks),  COUNT(trace->threads), COUNT(trace->threads)};
    if (!track_writers_finish(writers, track_counts, G_N_ELEMENTS(writers), trace->jobs, error))
        return NULL;
    free_scratch(builder);
    return summaries_build(trace, error) ? g_steal_pointer(&builder->trace) : NULL;
}
