#include "model/app/marks.h"

#include "base/cursor.h"
#include "base/sort.h"
#include "model/profiles.h"

static const Schema marks_schema = {"slices and values",
                                    {COLUMN(Marks, time), COLUMN(Marks, value), COLUMN(Marks, label),
                                     COLUMN(Marks, arguments), COLUMN(Marks, group), COLUMN(Marks, kind)}};
static const Schema points_schema = {"flows",
                                     {COLUMN(FlowPoints, time), COLUMN(FlowPoints, key),
                                      COLUMN(FlowPoints, slice), COLUMN(FlowPoints, order),
                                      COLUMN(FlowPoints, role), COLUMN(FlowPoints, binding)}};

typedef struct {
    Mark mark;
    uint32_t group;
} Waiting;

App *app_new(Builder *builder)
{
    App *app = g_new0(App, 1);
    app->builder = builder;
    app->marks.table.schema = &marks_schema;
    app->points.table.schema = &points_schema;
    app->mark_starts.table.schema = app->point_starts.table.schema = &starts_schema;
    app->mark_writer = (TrackWriter){.rows = &app->marks.table, .starts = &app->mark_starts};
    app->point_writer = (TrackWriter){.rows = &app->points.table, .starts = &app->point_starts};
    /* As in builder_new. */
    if (!table_reserve(&app->marks.table, 1, NULL) || !table_reserve(&app->points.table, 1, NULL))
        g_error("out of memory");
    return app;
}

void app_free(App *app)
{
    map_free(&app->processes);
    map_free(&app->threads);
    map_free(&app->made_up_ids);
    bulk_free(&app->groups);
    bulk_free(&app->thread_groups);
    table_free(&app->marks.table);
    table_free(&app->points.table);
    table_free(&app->mark_starts.table);
    table_free(&app->point_starts.table);
    track_writer_free(&app->mark_writer);
    track_writer_free(&app->point_writer);
    bulk_free(&app->waiting);
    bulk_free(&app->samples);
    g_free(app);
}

uint32_t app_process(App *app, int64_t pid)
{
    uint32_t process = map_get(&app->processes, (uint64_t)pid);
    if (process == NONE)
        builder_remember(app->builder, &app->processes, (uint64_t)pid,
                         process = builder_add_process(app->builder, pid));
    return process;
}

uint32_t app_thread(App *app, int64_t pid, int64_t tid)
{
    Threads *threads = &app->builder->trace->threads;
    uint32_t process = app_process(app, pid), thread;
    uint64_t key = spread_bits((uint64_t)tid) + process;
    for (; (thread = map_get(&app->threads, key)) != NONE; key = next_key(key))
        if (threads->tid[thread] == tid && threads->process[thread] == process)
            return thread;
    thread = builder_add_thread(app->builder, tid);
    threads->process[thread] = process;
    builder_remember(app->builder, &app->threads, key, thread);
    return thread;
}

int64_t app_id_of_text(App *app, Text text)
{
    uint32_t string = builder_string(app->builder, text), number = map_get(&app->made_up_ids, string);
    if (number == NONE)
        builder_remember(app->builder, &app->made_up_ids, string, number = (uint32_t)app->made_up_ids.count);
    return FIRST_MADE_UP_ID - (int64_t)number;
}

uint32_t app_add_group(App *app, uint32_t track)
{
    *(Group *)builder_element(app->builder, &app->groups, app->group_count, sizeof(Group)) =
        (Group){track, NONE, NONE, NONE};
    return app->builder->error ? 0 : app->group_count++;
}

void app_place_group(App *app, uint32_t group, uint32_t track)
{
    app_group(app, group)->track = track;
}

void app_join_group(App *app, uint32_t group, uint32_t other)
{
    app_group(app, group)->joined = other;
}

uint32_t app_group_of_thread(App *app, uint32_t thread)
{
    Builder *builder = app->builder;
    uint32_t *group_plus_one = builder_element(builder, &app->thread_groups, thread, sizeof(uint32_t));
    if (!*group_plus_one)
        *group_plus_one =
            1 + app_add_group(app, builder_add_track(builder, TRACK_SLICES, SCOPE_THREAD, thread,
                                                     builder_string(builder, TEXT("Slices"))));
    return *group_plus_one - 1;
}

static void add_point(App *app, const Group *group, const Mark *mark)
{
    FlowPoints *points = &app->points;
    uint32_t row = track_append(&app->point_writer, group->track, &app->builder->error);
    points->time[row] = mark->time;
    points->key[row] = (uint64_t)mark->value;
    points->slice[row] = mark->arguments == BIND_LAST_MARK ? group->last_mark : NONE;
    points->order[row] = app->point_count++;
    points->role[row] = (uint8_t)mark->label;
    points->binding[row] = (uint8_t)mark->arguments;
}

inline void app_mark(App *app, uint32_t id, Mark mark)
{
    Builder *builder = app->builder;
    Group *group = app_group(app, id);
    if (G_UNLIKELY(group->track == NONE)) {
        *(Waiting *)builder_element(builder, &app->waiting, app->waiting_count++, sizeof(Waiting)) =
            (Waiting){mark, id};
        return;
    }
    int64_t end = mark.time + (mark.kind == MARK_SLICE ? mark.value : 0);
    if (G_UNLIKELY(mark.time <= -MAX_TIME || end >= MAX_TIME || end < mark.time)) {
        builder_problem(builder, PROBLEM_DAMAGED_RECORDS, 1);
        return;
    }
    if (mark.kind == MARK_FLOW) {
        add_point(app, group, &mark);
        return;
    }
    Marks *marks = &app->marks;
    group->last_mark = track_tail(&app->mark_writer, group->track).count;
    uint32_t row = track_append(&app->mark_writer, group->track, &builder->error);
    marks->time[row] = mark.time;
    marks->value[row] = mark.value;
    marks->label[row] = mark.label;
    marks->arguments[row] = mark.arguments;
    marks->group[row] = id;
    marks->kind[row] = mark.kind;
    builder_cover(builder, mark.time);
    builder_cover(builder, end);
}

void app_value(App *app, uint32_t group, int64_t time, double value)
{
    app_mark(app, group,
             (Mark){time, (int64_t)load_unsigned(&value, sizeof value, false), .kind = MARK_VALUE});
}

void app_flow(App *app, uint32_t group, int64_t time, uint64_t key, FlowRole role, FlowBinding binding)
{
    app_mark(app, group, (Mark){time, (int64_t)key, role, binding, MARK_FLOW});
}

void app_sample(App *app, AppSample sample)
{
    if (sample.time <= -MAX_TIME || sample.time >= MAX_TIME) {
        builder_problem(app->builder, PROBLEM_DAMAGED_RECORDS, 1);
        return;
    }
    *(AppSample *)builder_element(app->builder, &app->samples, app->sample_count++, sizeof sample) = sample;
    builder_cover(app->builder, sample.time);
    if (sample.cpu != NO_CPU)
        builder_cpus(app->builder, sample.cpu + 1U);
}

/* A group that never got a track has nothing but ends. */
static void add_waiting_marks(App *app)
{
    for (uint32_t i = 0, count = app->waiting_count; i < count && !app->builder->error; i++) {
        Waiting waiting = ((const Waiting *)app->waiting.data)[i];
        uint32_t joined = app_group(app, waiting.group)->joined,
                 group = joined == NONE ? waiting.group : joined;
        if (app_group(app, group)->track != NONE)
            app_mark(app, group, waiting.mark);
        else
            builder_problem(app->builder, PROBLEM_UNMATCHED_ENDS, waiting.mark.kind == MARK_END);
    }
    bulk_free(&app->waiting);
}

static bool add_samples(App *app, GError **error)
{
    Builder *builder = app->builder;

    const AppSample *given = app->samples.data;
    g_auto(Bulk) order = {}, scratch = {};
    if (!bulk_reserve(&order, app->sample_count * sizeof(Keyed), error))
        return false;
    for (uint32_t i = 0; i < app->sample_count; i++)
        ((Keyed *)order.data)[i] = (Keyed){key_of_time(given[i].time), i};
    if (!sort_keyed(&order, app->sample_count, &scratch, error))
        return false;
    for (uint32_t i = 0; i < app->sample_count; i++) {
        const AppSample *sample = &given[((const Keyed *)order.data)[i].value];
        builder_sample(builder, sample->thread,
                       (NewSample){sample->time, sample->period, sample->stack,
                                   builder->trace->threads.name[sample->thread], sample->cpu,
                                   sample->profile});
    }
    return true;
}

bool app_finish(App *app, GError **error)
{
    const Trace *trace = app->builder->trace;
    add_waiting_marks(app);
    TrackWriter *writers[] = {&app->mark_writer, &app->point_writer};
    const uint32_t track_counts[] = {COUNT(trace->tracks), COUNT(trace->tracks)};
    return builder_check(app->builder, error) &&
           track_writers_finish(writers, track_counts, G_N_ELEMENTS(writers), trace->jobs, error) &&
           marks_nest(app, error) && flows_link(app, error) && add_samples(app, error) &&
           builder_check(app->builder, error);
}
