#include "model/app/phases.h"

/* The asynchronous slices of one id. They go on a track that is named after the earliest. */
typedef struct {
    int64_t first_time;
    uint64_t key;                   /* without its process */
    uint32_t group, process, label; /* label: NONE while nothing has begun */
} Operation;

struct Phases {
    Builder *builder;
    App *app;
    Map by_key, instant_groups;
    Bulk operations;
    uint32_t operation_count;
    uint32_t last_group; /* that got a slice's mark, or NONE */
};

Phases *phases_new(Builder *builder, App *app)
{
    return g_memdup2(&(Phases){builder, app, .last_group = NONE}, sizeof(Phases));
}

void phases_free(Phases *phases)
{
    map_free(&phases->by_key);
    map_free(&phases->instant_groups);
    bulk_free(&phases->operations);
    g_free(phases);
}

static uint32_t process_of(const Phases *phases, const PhasedEvent *event)
{
    return phases->builder->trace->threads.process[event->thread];
}

/* An id means something within a category. For phases that do not nest, the name counts too. */
static uint64_t key_of_id(const Phases *phases, const PhasedEvent *event, bool with_name, bool with_process)
{
    const Labels *labels = &phases->builder->trace->labels;
    uint64_t key = spread_bits(
        event->id + key_of(labels->category[event->label], with_name ? labels->name[event->label] + 1 : 0));
    return with_process ? spread_bits(key + process_of(phases, event)) : key;
}

static uint32_t group_of_operation(Phases *phases, const PhasedEvent *event, bool is_end)
{
    Builder *builder = phases->builder;
    bool with_name = !strchr("ben", event->phase);
    uint64_t key = key_of_id(phases, event, with_name, event->id_scope != ID_GLOBAL);
    uint32_t known = map_get(&phases->by_key, key);
    Operation *operation = builder_element(
        builder, &phases->operations, known == NONE ? phases->operation_count : known, sizeof *operation);
    if (known == NONE) {
        *operation =
            (Operation){AFTER_TRACE, key_of_id(phases, event, with_name, event->id_scope == ID_LOCAL),
                        app_add_group(phases->app, NONE), 0, NONE};
        builder_remember(builder, &phases->by_key, key, phases->operation_count++);
    }
    if (!is_end && event->time < operation->first_time) {
        operation->first_time = event->time;
        operation->process = process_of(phases, event);
        operation->label = event->label;
    }
    return operation->group;
}

static uint32_t group_of_instant(Phases *phases, const PhasedEvent *event)
{
    Builder *builder = phases->builder;
    if (event->instant_scope == SCOPE_THREAD)
        return app_group_of_thread(phases->app, event->thread);
    uint32_t owner = event->instant_scope == SCOPE_PROCESS ? process_of(phases, event) : 0;
    uint32_t group = map_get(&phases->instant_groups, owner);
    if (group == NONE) {
        group = app_add_group(phases->app, builder_track(builder, TRACK_ASYNC_SLICES, event->instant_scope,
                                                         owner, builder_string(builder, TEXT("Instants"))));
        builder_remember(builder, &phases->instant_groups, owner, group);
    }
    return group;
}

static uint32_t add_flow_point(Phases *phases, const PhasedEvent *event)
{
    bool follows_slice = event->binding == BIND_LAST_MARK && phases->last_group != NONE;
    uint32_t group = follows_slice ? phases->last_group : app_group_of_thread(phases->app, event->thread);
    app_flow(phases->app, group, event->time, key_of_id(phases, event, false, event->id_scope == ID_LOCAL),
             event->phase == 's'   ? FLOW_START
             : event->phase == 't' ? FLOW_STEP
                                   : FLOW_END,
             event->binding);
    return group;
}

inline void phases_add_bound_flow(Phases *phases, uint32_t group, const PhasedEvent *event)
{
    if (G_UNLIKELY(event->flows_in || event->flows_out))
        app_flow(phases->app, group, event->time, event->bind_id,
                 !event->flows_in   ? FLOW_START
                 : event->flows_out ? FLOW_STEP
                                    : FLOW_END,
                 BIND_LAST_MARK);
}

inline uint32_t phases_add(Phases *phases, const PhasedEvent *event)
{
    Mark mark = {event->time, 0, event->label, event->arguments, MARK_SLICE};
    uint32_t group;
    switch (event->phase) {
    case 'X':
        mark.kind = event->duration < 0 ? MARK_UNFINISHED : MARK_SLICE;
        mark.value = event->duration;
        group = app_group_of_thread(phases->app, event->thread);
        break;
    case 'B':
    case 'E':
        mark.kind = event->phase == 'B' ? MARK_BEGIN : MARK_END;
        mark.label = event->phase == 'B' ? mark.label : NONE;
        group = app_group_of_thread(phases->app, event->thread);
        break;
    case 'i':
    case 'I':
    case 'R':
        group = group_of_instant(phases, event);
        break;
    case 's':
    case 't':
    case 'f':
        return add_flow_point(phases, event);
    default:
        mark.kind = strchr("bS", event->phase)   ? MARK_BEGIN
                    : strchr("eF", event->phase) ? MARK_END
                                                 : MARK_SLICE;
        group = group_of_operation(phases, event, mark.kind == MARK_END);
    }
    app_mark(phases->app, group, mark);
    phases_add_bound_flow(phases, group, event);
    return phases->last_group = group;
}

void phases_finish(Phases *phases)
{
    Builder *builder = phases->builder;
    const Operation *operations = phases->operations.data;
    g_auto(Map) begun = {};
    for (uint32_t i = 0; i < phases->operation_count && !builder->error; i++) {
        const Operation *operation = &operations[i];
        if (operation->label == NONE)
            continue;
        app_place_group(phases->app, operation->group,
                        builder_track(builder, TRACK_ASYNC_SLICES, SCOPE_PROCESS, operation->process,
                                      builder->trace->labels.name[operation->label]));
        builder_remember(builder, &begun, operation->key, operation->group);
    }
    for (uint32_t i = 0; i < phases->operation_count && !builder->error; i++)
        if (operations[i].label == NONE)
            app_join_group(phases->app, operations[i].group, map_get(&begun, operations[i].key));
}
