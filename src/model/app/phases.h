/* What the phases of Chrome's trace events mean. They come in JSON, and as Perfetto's legacy events. */
#pragma once

#include "model/app/app.h"

/* Whose an id is. One that does not say is its process's, unless only another process begins it. */
typedef enum { ID_UNSCOPED, ID_LOCAL, ID_GLOBAL } IdScope;

typedef struct {
    int64_t time, duration; /* duration: negative if it has none */
    uint64_t id, bind_id;   /* hashes; `id` covers the event's "scope" too */
    uint32_t thread, label, arguments;
    char phase;
    uint8_t id_scope, instant_scope; /* IdScope; Scope */
    uint8_t binding;                 /* a FlowBinding, for the phases of flows */
    bool flows_in, flows_out;        /* by `bind_id` */
} PhasedEvent;

typedef struct Phases Phases;
Phases *phases_new(Builder *builder, App *app);
void phases_free(Phases *phases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Phases, phases_free)

static inline bool phase_is_of_flow(char phase)
{
    return phase == 's' || phase == 't' || phase == 'f';
}

static inline bool phase_is_of_slice(char phase)
{
    static const bool table[256] = {['X'] = true, ['B'] = true, ['E'] = true, ['i'] = true, ['I'] = true,
                                    ['R'] = true, ['b'] = true, ['e'] = true, ['n'] = true, ['S'] = true,
                                    ['T'] = true, ['p'] = true, ['F'] = true};
    return table[(uint8_t)phase];
}

/* For the phases of slices and flows. Gives the group of its mark. */
uint32_t phases_add(Phases *phases, const PhasedEvent *event);

/* The flow that the event names by `bind_id`, if any, for the last mark of the group. */
void phases_add_bound_flow(Phases *phases, uint32_t group, const PhasedEvent *event);

/* Before app_finish. */
void phases_finish(Phases *phases);
