#include "write/slice_walk.h"

static bool list_flow_ends(const Trace *trace, SliceWalk *walk, GError **error)
{
    const Flows *flows = &trace->flows;
    if (!COUNT(*flows))
        return true;
    if (!bulk_reserve(&walk->next_ends, COUNT(*flows) * 2 * sizeof(uint32_t), error) ||
        !bulk_reserve(&walk->first_ends, COUNT(trace->slices) * sizeof(uint32_t), error))
        return false;
    uint32_t *first = walk->first_ends.data, *next = walk->next_ends.data;
    for (uint32_t end = 2 * COUNT(*flows); end-- > 0;) {
        uint32_t slice = (end % 2 ? flows->to : flows->from)[end / 2];
        next[end] = first[slice];
        first[slice] = end + 1;
    }
    return true;
}

void slice_walk_clear(SliceWalk *walk)
{
    bulk_free(&walk->steps);
    bulk_free(&walk->first_ends);
    bulk_free(&walk->next_ends);
}

uint32_t first_flow_end(const SliceWalk *walk, uint32_t slice)
{
    return walk->first_ends.data ? ((const uint32_t *)walk->first_ends.data)[slice] - 1 : NONE;
}

uint32_t next_flow_end(const SliceWalk *walk, uint32_t end)
{
    return ((const uint32_t *)walk->next_ends.data)[end] - 1;
}

FieldList exported_arguments(const Trace *trace, EventReader *reader, uint32_t slice, Sink *sink)
{
    FieldList list = {};
    if (!sink->error)
        arguments_load(reader, slice_argument_set(trace, slice), &list, &sink->error);
    return list;
}

bool lane_has_roots(const Trace *trace, uint32_t lane)
{
    Rows rows = track_rows(&trace->slice_starts, lane);
    while (rows.first < rows.end && trace->slices.parent[rows.first] != NONE)
        rows.first++;
    return rows.first < rows.end;
}

typedef struct {
    size_t step; /* that began it */
    uint32_t lane;
    Rows below; /* where its next child may be */
} Open;

typedef struct {
    const Trace *trace;
    SliceWalk *walk;
    SliceStep *steps;
    Open *stack;          /* as deep as there are lanes */
    uint32_t *last_start; /* by lane: where the children of the slice last opened above it started */
    bool *has_label;
} Walker;

static Open open_slice(const Walker *walker, uint32_t lane, uint32_t slice, uint32_t root)
{
    const Trace *trace = walker->trace;
    const Slices *slices = &trace->slices;
    uint32_t below = trace->lanes.below[lane];
    Rows rows = below == NONE ? (Rows){} : track_rows(&trace->slice_starts, below);
    if (below != NONE) {
        uint32_t hint = walker->last_start[below];
        rows.first = hint > rows.first && slices->time[hint - 1] < slices->time[slice] ? hint : rows.first;
        rows.first = walker->last_start[below] = lower_bound_near(slices->time, rows, slices->time[slice]);
    }
    walker->steps[walker->walk->step_count] =
        (SliceStep){slice, root,
                    .stays_open = slices->unfinished[slice] &&
                                  slices->time[slice] + slices->duration[slice] >= trace->end,
                    .is_first_of_label = !walker->has_label[slices->label[slice]]};
    walker->has_label[slices->label[slice]] = true;
    return (Open){walker->walk->step_count++, lane, rows};
}

static uint32_t take_child(const Trace *trace, uint32_t slice, Open *open)
{
    const Slices *slices = &trace->slices;
    uint32_t place = slice - trace->slice_starts.first[open->lane];
    for (Rows *rest = &open->below;
         rest->first < rest->end &&
         slices->time[rest->first] <= slices->time[slice] + slices->duration[slice];
         rest->first++) {
        if (slices->parent[rest->first] == place)
            return rest->first++;
        if (slices->parent[rest->first] != NONE && slices->parent[rest->first] > place)
            break;
    }
    return NONE;
}

static void walk_tree(const Walker *walker, uint32_t lane, uint32_t root)
{
    /* A damaged file may have a lane under several others, and so more steps than two for each slice. */
    size_t most = 2 * (size_t)COUNT(walker->trace->slices);
    Open *top = walker->stack + 1;
    if (walker->walk->step_count == most)
        return;
    for (*top = open_slice(walker, lane, root, root);
         top > walker->stack && walker->walk->step_count < most;) {
        SliceStep *begun = &walker->steps[top->step];
        uint32_t child = take_child(walker->trace, begun->slice, top);
        if (child != NONE) {
            begun->has_children = true;
            top[1] = open_slice(walker, walker->trace->lanes.below[top->lane], child, root);
            top++;
            continue;
        }
        if (!begun->stays_open)
            walker->steps[walker->walk->step_count++] =
                (SliceStep){begun->slice, root, true, begun->has_children};
        top--;
    }
}

bool slice_walk_make(const Trace *trace, SliceWalk *walk, GError **error)
{
    size_t lanes = COUNT(trace->lanes) + (size_t)2;
    g_auto(Bulk) stack = {}, last_start = {}, has_label = {};
    if (!list_flow_ends(trace, walk, error) ||
        !bulk_reserve(&walk->steps, 2 * (size_t)COUNT(trace->slices) * sizeof(SliceStep), error) ||
        !bulk_reserve(&stack, lanes * sizeof(Open), error) ||
        !bulk_reserve(&last_start, lanes * sizeof(uint32_t), error) ||
        !bulk_reserve(&has_label, COUNT(trace->labels), error))
        return false;
    Walker walker = {trace, walk, walk->steps.data, stack.data, last_start.data, has_label.data};
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++)
        for (uint32_t lane = trace->tracks.top_lane[track]; lane != NONE; lane = trace->lanes.below[lane])
            for (Rows roots = track_rows(&trace->slice_starts, lane); roots.first < roots.end; roots.first++)
                if (trace->slices.parent[roots.first] == NONE)
                    walk_tree(&walker, lane, roots.first);
    return true;
}

char *exported_track_name(const Trace *trace, uint32_t track)
{
    uint32_t device = device_of_track(trace, track);
    const char *name = track_name(trace, track);
    return trace->tracks.scope[track] == SCOPE_CPU
               ? g_strdup_printf("CPU %u %s", trace->tracks.owner[track], name)
           : device != NONE ? g_strdup_printf("%s %s", track_name(trace, device), name)
                            : g_strdup(name);
}
