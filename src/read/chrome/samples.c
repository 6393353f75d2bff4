#include "read/chrome/samples.h"

#include "model/profiles.h"

typedef struct {
    uint32_t parent, frame, stack; /* NONE where there is none, or none yet */
    bool is_hidden;                /* V8's root, and its idle time */
} Node;

typedef struct {
    AppSample sample; /* its stack is a node */
    int64_t tid;
    uint32_t name;
} Pending;

/* The chunks of a profile of V8 come from another thread, and give times as steps. */
typedef struct {
    int64_t time;
    uint32_t thread;
} V8Profile;

struct JsonSamples {
    Builder *builder;
    App *app;
    JsonParser *outer, *inner, *strings;
    Map node_ids, frames, v8_ids;
    Bulk nodes, pending, v8_profiles;
    uint32_t node_count, pending_count;
};

JsonSamples *json_samples_new(Builder *builder, App *app)
{
    return g_memdup2(&(JsonSamples){builder, app, json_parser_new(), json_parser_new(), json_parser_new()},
                     sizeof(JsonSamples));
}

void json_samples_free(JsonSamples *samples)
{
    json_parser_free(samples->outer);
    json_parser_free(samples->inner);
    json_parser_free(samples->strings);
    map_free(&samples->node_ids);
    map_free(&samples->frames);
    map_free(&samples->v8_ids);
    bulk_free(&samples->nodes);
    bulk_free(&samples->pending);
    bulk_free(&samples->v8_profiles);
    g_free(samples);
}

static Node *node_at(JsonSamples *samples, uint32_t node)
{
    return builder_element(samples->builder, &samples->nodes, node, sizeof(Node));
}

/* `space` is 0 for "stackFrames", and something else for each profile of V8. */
static uint32_t node_of(JsonSamples *samples, uint64_t space, Text id)
{
    uint64_t key = text_hash(json_unquoted(id)) + space;
    uint32_t node = map_get(&samples->node_ids, key);
    if (node == NONE) {
        *node_at(samples, node = samples->node_count++) = (Node){NONE, NONE, NONE};
        builder_remember(samples->builder, &samples->node_ids, key, node);
    }
    return node;
}

static uint32_t frame_of(JsonSamples *samples, Text name, uint32_t binary)
{
    uint32_t function = builder_function(samples->builder, name, binary, false),
             frame = map_get(&samples->frames, function);
    if (frame == NONE)
        builder_remember(samples->builder, &samples->frames, function,
                         frame = builder_add_frame(samples->builder, function, 0));
    return frame;
}

static uint32_t binary_of(JsonSamples *samples, Text value)
{
    Text path = json_text(samples->strings, value);
    return builder_binary(samples->builder, path, TEXT(""),
                          text_equals(path, TEXT("Kernel")) || text_starts_with(path, TEXT("[kernel")));
}

static void add_pending(JsonSamples *samples, Pending pending)
{
    *(Pending *)builder_element(samples->builder, &samples->pending, samples->pending_count++,
                                sizeof pending) = pending;
}

void json_samples_add(JsonSamples *samples, const EventPiece *piece, const Record *record, uint32_t thread,
                      int64_t tid)
{
    Builder *builder = samples->builder;
    Text event =
        record->name.size ? json_text(samples->strings, text_at(piece, record->name)) : TEXT("samples");
    AppSample sample = {
        record->event.time,         (uint64_t)MAX(record->event.duration, 0),        thread, 0,
        (uint16_t)record->event.id, builder_profile(builder, event, PROFILE_SAMPLED)};
    sample.stack = node_of(samples, 0, text_at(piece, record->id));
    add_pending(samples, (Pending){sample, tid,
                                   builder_string(builder, json_text(samples->strings,
                                                                     text_at(piece, record->arguments)))});
}

typedef struct {
    JsonSamples *samples;
    uint64_t space;
    uint32_t node;
} Reading;

static void define_frame(void *context, const JsonMember *members, size_t count)
{
    const Reading *reading = context;
    JsonSamples *samples = reading->samples;
    Text parent_id = json_member(members, count, TEXT("parent"));
    uint32_t binary = binary_of(samples, json_member(members, count, TEXT("category")));
    uint32_t frame =
        frame_of(samples, json_text(samples->strings, json_member(members, count, TEXT("name"))), binary);
    uint32_t parent = text_is_empty(parent_id) || text_equals(parent_id, TEXT("null"))
                          ? NONE
                          : node_of(samples, 0, parent_id);
    *node_at(samples, reading->node) = (Node){parent, frame, NONE};
}

static void define_frames(void *context, const JsonMember *members, size_t count)
{
    Reading *reading = context;
    for (size_t i = 0; i < count; i++) {
        reading->node = node_of(reading->samples, 0, members[i].key);
        json_visit_objects(reading->samples->inner, members[i].value, define_frame, reading);
    }
}

void json_samples_add_frames(JsonSamples *samples, Text frames)
{
    if (*frames.start == '{' &&
        !json_visit_objects(samples->outer, frames, define_frames, &(Reading){samples}))
        builder_problem(samples->builder, PROBLEM_DAMAGED_RECORDS, 1);
}

static void define_call_frame(void *context, const JsonMember *members, size_t count)
{
    const Reading *reading = context;
    JsonSamples *samples = reading->samples;
    uint32_t binary = binary_of(samples, json_member(members, count, TEXT("url")));
    Text name = json_text(samples->strings, json_member(members, count, TEXT("functionName")));
    Node *node = node_at(samples, reading->node);
    node->is_hidden = text_equals(name, TEXT("(root)")) || text_equals(name, TEXT("(idle)"));
    node->frame = frame_of(samples, text_is_empty(name) ? TEXT("(anonymous)") : name, binary);
}

static void define_v8_node(void *context, const JsonMember *members, size_t count)
{
    Reading *reading = context;
    JsonSamples *samples = reading->samples;
    Text parent_id = json_member(members, count, TEXT("parent"));
    uint32_t parent = text_is_empty(parent_id) ? NONE : node_of(samples, reading->space, parent_id);
    reading->node = node_of(samples, reading->space, json_member(members, count, TEXT("id")));
    node_at(samples, reading->node)->parent = parent;
    json_visit_objects(samples->inner, json_member(members, count, TEXT("callFrame")), define_call_frame,
                       reading);
}

/* The next element of an array of numbers. */
static Text take_number(Text *array)
{
    text_take(array, TEXT("["));
    text_drop_suffix(array, TEXT("]"));
    return text_trim(text_take_until(array, ','));
}

bool json_samples_add_v8(JsonSamples *samples, const EventPiece *piece, const Record *record, uint32_t thread)
{
    Builder *builder = samples->builder;
    Text data = json_find(samples->outer, text_at(piece, record->arguments), TEXT("data"));
    uint64_t space = spread_bits(record->event.id + builder->trace->threads.process[thread]);
    uint32_t known = map_get(&samples->v8_ids, space),
             index = known == NONE ? (uint32_t)samples->v8_ids.count : known;
    if (!text_starts_with(text_at(piece, record->name), TEXT("\"Profile")))
        return false;
    V8Profile *profile = builder_element(builder, &samples->v8_profiles, index, sizeof *profile);
    if (known == NONE) {
        *profile = (V8Profile){record->event.time, thread};
        builder_remember(builder, &samples->v8_ids, space, index);
    }
    int64_t time;
    if (text_to_scaled(json_find(samples->outer, data, TEXT("startTime")), 3, &time))
        *profile = (V8Profile){time, thread};

    Text chunk = json_find(samples->outer, data, TEXT("cpuProfile")),
         steps = json_find(samples->outer, data, TEXT("timeDeltas"));
    Text ids = json_find(samples->outer, chunk, TEXT("samples"));
    json_visit_objects(samples->outer, json_find(samples->outer, chunk, TEXT("nodes")), define_v8_node,
                       &(Reading){samples, space});
    while (text_to_scaled(take_number(&steps), 3, &time)) {
        AppSample sample = {profile->time += time,
                            1,
                            profile->thread,
                            node_of(samples, space, take_number(&ids)),
                            NO_CPU,
                            builder_profile(builder, TEXT("JavaScript"), PROFILE_SAMPLED)};
        add_pending(samples, (Pending){sample});
    }
    return true;
}

/* NONE for a hidden node at the top. A loop of parents is cut where it closes. */
static uint32_t stack_of(JsonSamples *samples, uint32_t leaf, GArray *path)
{
    const uint32_t climbing = NONE - 1;
    Node *nodes = samples->nodes.data;
    uint32_t at = leaf;
    g_array_set_size(path, 0);
    for (; at != NONE && nodes[at].stack == NONE && !nodes[at].is_hidden; at = nodes[at].parent) {
        nodes[at].stack = climbing;
        g_array_append_val(path, at);
    }
    uint32_t stack = at == NONE || nodes[at].stack == climbing ? NONE : nodes[at].stack;
    for (guint i = path->len; i-- > 0;) {
        Node *node = &nodes[g_array_index(path, uint32_t, i)];
        uint32_t frame =
            node->frame != NONE ? node->frame : frame_of(samples, TEXT(""), binary_of(samples, TEXT("")));
        node->stack = stack = builder_stack(samples->builder, stack, frame);
    }
    return stack;
}

void json_samples_finish(JsonSamples *samples)
{
    Builder *builder = samples->builder;
    Threads *threads = &builder->trace->threads;
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    g_auto(Map) by_tid = {};
    for (uint32_t thread = IDLE_THREAD; thread < COUNT(*threads) && samples->pending_count; thread++)
        builder_remember(builder, &by_tid, (uint64_t)threads->tid[thread], thread);
    builder_remember(builder, &by_tid, 0, IDLE_THREAD);
    for (uint32_t i = 0; i < samples->pending_count && !builder->error; i++) {
        Pending pending = ((const Pending *)samples->pending.data)[i];
        AppSample *sample = &pending.sample;
        if (sample->thread == NONE && (sample->thread = map_get(&by_tid, (uint64_t)pending.tid)) == NONE) {
            sample->thread = app_thread(samples->app, pending.tid, pending.tid);
            builder->trace->processes.assumed[threads->process[sample->thread]] = true;
        }
        if (!threads->name[sample->thread])
            threads->name[sample->thread] = pending.name;
        if ((sample->stack = stack_of(samples, sample->stack, path)) != NONE)
            app_sample(samples->app, *sample);
    }
}
