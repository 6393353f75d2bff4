/* What is gathered for app_finish. Private to this folder. */
#pragma once

#include "model/app/app.h"

/* A MARK_BEGIN with its duration, until nesting passes its end. */
#define MARK_PAIRED MARK_FLOW

typedef struct {
    Table table;
    int64_t *time, *value;
    uint32_t *label, *arguments;
    uint32_t *group; /* nesting makes this its lane in the track, and then its row of Slices; or NONE */
    uint8_t *kind;
} Marks;

typedef struct {
    Table table;
    int64_t *time;
    uint64_t *key;
    uint32_t *slice; /* a mark's place in the track, and after nesting a row of Slices; or NONE */
    uint32_t *order; /* in the file */
    uint8_t *role, *binding;
} FlowPoints;

#define RECENT_LAYERS 4

typedef struct {
    uint32_t track;
    uint32_t joined;                /* or NONE */
    uint32_t last_mark;             /* its place in the track, or NONE */
    uint32_t open;                  /* while pairing: the innermost open mark, or NONE */
    uint16_t layers[RECENT_LAYERS]; /* those but the first that it last started in, up to a 0 */
} Group;

struct App {
    Builder *builder;
    Map processes, threads, made_up_ids;
    Bulk groups, thread_groups;
    uint32_t group_count;

    /* Both have a track for each row of Tracks. */
    Marks marks;
    FlowPoints points;
    Starts mark_starts, point_starts;
    TrackWriter mark_writer, point_writer;
    uint32_t point_count;

    Bulk waiting, samples; /* marks of groups without a track; AppSample */
    uint32_t waiting_count, sample_count;
};

static inline Group *app_group(const App *app, uint32_t group)
{
    return (Group *)app->groups.data + group;
}

/* nesting.c: fills the trace's lanes, slices and counters, and gives each flow point its slice. */
bool marks_nest(App *app, GError **error);

/* flows.c */
bool flows_link(App *app, GError **error);
