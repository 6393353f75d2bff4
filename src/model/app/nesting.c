/* From marks to slices and counter values, a track at a time on every core. The size of each lane is known
 * before any slice is written, so they go straight to their rows. */
#include "base/parallel.h"
#include "base/sort.h"
#include "model/app/layers.h"

/* How far out an end looks for a slice of its name. */
#define NAMED_END_REACH 64

typedef struct {
    Layers layers;
    uint32_t unmatched_ends, unfinished;
} TrackPlan;

typedef struct {
    App *app;
    Marks *marks;
    uint32_t *order, *point_order; /* rows, in order of time within each track */
    TrackPlan *plans;
} Nesting;

static bool sort_by_time(const int64_t *times, Rows rows, uint32_t *order, GError **error)
{
    bool is_sorted = true;
    for (uint32_t row = rows.first; row < rows.end; row++)
        order[row] = row;
    for (uint32_t row = rows.first + 1; row < rows.end; row++)
        is_sorted &= times[row - 1] <= times[row];
    if (is_sorted)
        return true;
    g_auto(Bulk) items = {}, scratch = {};
    if (!bulk_reserve(&items, (rows.end - rows.first) * sizeof(Keyed), error))
        return false;
    for (uint32_t row = rows.first; row < rows.end; row++)
        ((Keyed *)items.data)[row - rows.first] = (Keyed){key_of_time(times[row]), row};
    if (!sort_keyed(&items, rows.end - rows.first, &scratch, error))
        return false;
    for (uint32_t row = rows.first; row < rows.end; row++)
        order[row] = (uint32_t)((const Keyed *)items.data)[row - rows.first].value;
    return true;
}

/* Open slices are a list, linked through `value`. */
static uint32_t take_open(const Nesting *nesting, uint32_t end)
{
    const Marks *marks = nesting->marks;
    const uint32_t *names = nesting->app->builder->trace->labels.name;
    uint32_t *innermost = &app_group(nesting->app, marks->group[end])->open, label = marks->label[end];
    uint32_t at = *innermost, inner = NONE;
    for (unsigned steps = 0; label != NONE && at != NONE && names[marks->label[at]] != names[label];
         steps++) {
        inner = at;
        at = steps < NAMED_END_REACH ? (uint32_t)marks->value[at] : NONE;
    }
    if (at != NONE && inner != NONE)
        marks->value[inner] = marks->value[at];
    else if ((at = *innermost) != NONE)
        *innermost = (uint32_t)marks->value[at];
    return at;
}

/* Gives each beginning its duration, and each end the row of its beginning, or NONE. */
static void pair(const Nesting *nesting, Rows rows, TrackPlan *plan)
{
    const Marks *marks = nesting->marks;
    Trace *trace = nesting->app->builder->trace;
    for (uint32_t i = rows.first; i < rows.end; i++) {
        uint32_t mark = nesting->order[i];
        if (marks->kind[mark] == MARK_BEGIN) {
            Group *group = app_group(nesting->app, marks->group[mark]);
            marks->value[mark] = group->open;
            group->open = mark;
        } else if (marks->kind[mark] == MARK_END) {
            uint32_t begin = take_open(nesting, mark), later = marks->arguments[mark];
            marks->value[mark] = begin;
            plan->unmatched_ends += begin == NONE;
            if (begin == NONE)
                continue;
            marks->kind[begin] = MARK_PAIRED;
            marks->value[begin] = marks->time[mark] - marks->time[begin];
            uint32_t earlier = marks->arguments[begin];
            if (later)
                *(earlier ? &trace->arguments.more[earlier - 1] : &marks->arguments[begin]) = later;
        }
    }
    for (uint32_t mark = rows.first; mark < rows.end; mark++) {
        if (marks->kind[mark] != MARK_BEGIN && marks->kind[mark] != MARK_UNFINISHED)
            continue;
        marks->kind[mark] = MARK_UNFINISHED;
        marks->value[mark] = trace->end - marks->time[mark];
        plan->unfinished++;
    }
}

static inline int64_t tie_rank(const Marks *marks, uint32_t mark)
{
    return marks->kind[mark] == MARK_END ? INT64_MAX : marks->value[mark];
}

static gint compare_ties(gconstpointer a, gconstpointer b, gpointer marks)
{
    int64_t first = tie_rank(marks, *(const uint32_t *)a), second = tie_rank(marks, *(const uint32_t *)b);
    return (first < second) - (first > second);
}

/* Of slices that start together the longer comes first. Beginnings and ends alone keep the file's order. */
static void order_ties(Marks *marks, uint32_t *ties, uint32_t count)
{
    bool has_whole_slice = false, is_in_order = true;
    for (uint32_t i = 0; i < count; i++) {
        has_whole_slice |= marks->kind[ties[i]] == MARK_SLICE && marks->value[ties[i]];
        is_in_order &= !i || tie_rank(marks, ties[i - 1]) >= tie_rank(marks, ties[i]);
    }
    if (has_whole_slice && !is_in_order)
        g_qsort_with_data(ties, (gint)count, sizeof *ties, compare_ties, marks);
}

/* Binds the flow points before `time`, which is when the slice `next` starts. */
static inline void bind_points(const Nesting *nesting, const Layers *layers, Rows *points,
                               uint32_t first_mark, int64_t time, uint32_t next)
{
    const FlowPoints *all = &nesting->app->points;
    for (; points->first < points->end && all->time[nesting->point_order[points->first]] < time;
         points->first++) {
        uint32_t point = nesting->point_order[points->first];
        if (all->binding[point] == BIND_LAST_MARK || all->slice[point] != NONE)
            continue;
        uint32_t mark = all->binding[point] == BIND_NEXT ? next : layers_enclosing(layers, all->time[point]);
        all->slice[point] = mark == NONE ? NONE : mark - first_mark;
    }
}

static void bind_points_to_next(const Nesting *nesting, Rows points, int64_t time, uint32_t place)
{
    const FlowPoints *all = &nesting->app->points;
    for (; points.first < points.end && all->time[nesting->point_order[points.first]] == time;
         points.first++) {
        uint32_t point = nesting->point_order[points.first];
        if (all->binding[point] == BIND_NEXT && all->slice[point] == NONE)
            all->slice[point] = place;
    }
}

static void find_lanes(const Nesting *nesting, Rows rows, Rows points, Layers *layers)
{
    Marks *marks = nesting->marks;
    uint32_t *order = nesting->order;
    for (uint32_t first = rows.first, end; first < rows.end; first = end) {
        int64_t time = marks->time[order[first]];
        for (end = first + 1; end < rows.end && marks->time[order[end]] == time;)
            end++;
        if (end - first > 1)
            order_ties(marks, order + first, end - first);
        for (uint32_t i = first, placed = 0; i < end; i++) {
            uint32_t mark = order[i];
            if (marks->kind[mark] == MARK_END) {
                if (marks->value[mark] != NONE)
                    marks->kind[marks->value[mark]] = MARK_SLICE;
                marks->group[mark] = NONE;
                continue;
            }
            if (!placed++ && points.first < points.end) {
                bind_points(nesting, layers, &points, rows.first, time, mark);
                bind_points_to_next(nesting, points, time, mark - rows.first);
            }
            marks->group[mark] = layers_add(layers, nesting->app, mark);
        }
    }
    bind_points(nesting, layers, &points, rows.first, AFTER_TRACE, NONE);
}

static bool plan_track(void *context, size_t index, unsigned worker, GError **error)
{
    const Nesting *nesting = context;
    App *app = nesting->app;
    uint32_t track = (uint32_t)index;
    Rows rows = track_rows(&app->mark_starts, track), points = track_rows(&app->point_starts, track);
    if (!sort_by_time(app->marks.time, rows, nesting->order, error))
        return false;
    if (track_is_counter(app->builder->trace->tracks.type[track]))
        return true;
    if (!sort_by_time(app->points.time, points, nesting->point_order, error))
        return false;
    pair(nesting, rows, &nesting->plans[track]);
    find_lanes(nesting, rows, points, &nesting->plans[track].layers);
    return true;
}

static bool allot_rows(const Nesting *nesting, GError **error)
{
    Builder *builder = nesting->app->builder;
    Trace *trace = builder->trace;
    uint32_t slices = 0, values = 0;
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        const TrackPlan *plan = &nesting->plans[track];
        const Layers *layers = &plan->layers;
        for (uint32_t layer = 0, above = NONE; layer < layers->layer_count; layer++) {
            for (uint32_t at = layers->layers[layer].top, depth = 0; at != NONE;
                 at = layers->lanes[at].below) {
                above = builder_add_lane(builder, track, above, depth++);
                builder_add_start(builder, &trace->slice_starts, layers->lanes[at].row = slices);
                slices += layers->lanes[at].count;
            }
        }
        Rows rows = track_rows(&nesting->app->mark_starts, track);
        builder_add_start(builder, &trace->counter_starts, values);
        values += track_is_counter(trace->tracks.type[track]) ? rows.end - rows.first : 0;
        builder_problem(builder, PROBLEM_UNMATCHED_ENDS, plan->unmatched_ends);
        builder_problem(builder, PROBLEM_UNFINISHED_SLICES, plan->unfinished);
        builder_problem(builder, PROBLEM_OVERLAPPING_SLICES, layers->overlaps);
        builder_problem(builder, PROBLEM_TOO_DEEP, layers->left_out);
    }
    builder_add_start(builder, &trace->slice_starts, slices);
    builder_add_start(builder, &trace->counter_starts, values);
    return builder_check(builder, error) && table_resize(&trace->slices.table, slices, error) &&
           table_resize(&trace->counters.table, values, error);
}

static void write_values(const Nesting *nesting, uint32_t track, Rows rows)
{
    const Trace *trace = nesting->app->builder->trace;
    for (uint32_t i = rows.first, row = trace->counter_starts.first[track]; i < rows.end; i++, row++) {
        trace->counters.time[row] = nesting->marks->time[nesting->order[i]];
        memcpy(&trace->counters.value[row], &nesting->marks->value[nesting->order[i]], sizeof(double));
    }
}

static void write_slices(const Nesting *nesting, Layers *layers, Rows rows)
{
    const Marks marks = *nesting->marks;
    const Slices slices = nesting->app->builder->trace->slices;
    Lane *lanes = layers->lanes;
    for (uint32_t lane = 0; lane < layers->lane_count; lane++)
        lanes[lane].count = 0;
    for (uint32_t i = rows.first; i < rows.end; i++) {
        uint32_t mark = nesting->order[i];
        if (marks.group[mark] == NONE)
            continue;
        Lane *lane = &lanes[marks.group[mark]];
        uint32_t row = marks.group[mark] = lane->row + lane->count++;
        slices.time[row] = marks.time[mark];
        slices.duration[row] = marks.value[mark];
        slices.label[row] = marks.label[mark];
        slices.parent[row] = lane->above == NONE ? NONE : lanes[lane->above].count - 1;
        slices.event[row] = NONE;
        slices.unfinished[row] = marks.kind[mark] == MARK_UNFINISHED;
        slices.arguments[row] = marks.arguments[mark];
    }
}

static bool write_track(void *context, size_t index, unsigned worker, GError **error)
{
    const Nesting *nesting = context;
    const App *app = nesting->app;
    const Marks *marks = nesting->marks;
    uint32_t track = (uint32_t)index;
    Rows rows = track_rows(&app->mark_starts, track), points = track_rows(&app->point_starts, track);
    bool is_counter = track_is_counter(app->builder->trace->tracks.type[track]);
    if (is_counter)
        write_values(nesting, track, rows);
    else
        write_slices(nesting, &nesting->plans[track].layers, rows);
    for (uint32_t *slice = app->points.slice + points.first; slice < app->points.slice + points.end;
         slice++) {
        uint32_t mark = *slice == NONE || is_counter ? NONE : rows.first + *slice;
        mark = mark != NONE && marks->kind[mark] == MARK_END ? (uint32_t)marks->value[mark] : mark;
        *slice = mark == NONE ? NONE : marks->group[mark];
    }
    return true;
}

bool marks_nest(App *app, GError **error)
{
    const Trace *trace = app->builder->trace;
    uint32_t tracks = COUNT(trace->tracks);
    g_auto(Bulk) orders = {};
    if (!bulk_reserve(&orders, ((size_t)COUNT(app->marks) + COUNT(app->points) + 1) * sizeof(uint32_t),
                      error))
        return false;
    g_autofree TrackPlan *plans = g_new0(TrackPlan, tracks);
    Nesting nesting = {app, &app->marks, orders.data, (uint32_t *)orders.data + COUNT(app->marks), plans};
    bool ok = parallel_for(trace->jobs, tracks, plan_track, &nesting, error) && allot_rows(&nesting, error) &&
              parallel_for(trace->jobs, tracks, write_track, &nesting, error);
    for (uint32_t track = 0; track < tracks; track++)
        layers_clear(&plans[track].layers);
    table_free(&app->marks.table);
    return ok;
}
