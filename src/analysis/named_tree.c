#include "analysis/named_tree.h"

#include "analysis/colour.h"
#include "analysis/why/batches.h"
#include "analysis/why/why.h"
#include "model/builder.h"

#define AHEAD 16

static const uint32_t state_colours[WHY_STATES] = {0xb9c2cc, 0x7fd6a4, 0x9cc3f0, 0xf4a19b, 0xd5d8dc};

static uint32_t id_of(NamedTree *tree, const char *name, uint32_t colour)
{
    uint64_t key = text_hash(text_of(name));
    uint32_t id = map_get(&tree->ids, key);
    if (id == NONE && !tree->error && map_put(&tree->ids, key, id = tree->names->len, &tree->error)) {
        g_ptr_array_add(tree->names, g_string_chunk_insert(tree->characters, name));
        g_array_append_val(tree->colours, colour);
    }
    return id;
}

static uint32_t child_by_id(NamedTree *tree, uint32_t parent, uint32_t id)
{
    size_t size = (tree->tree.count + (size_t)1) * sizeof(Sides);
    uint32_t node =
        tree->error || (size > tree->sides.size && !bulk_reserve(&tree->sides, size, &tree->error))
            ? NONE
            : call_tree_child(&tree->tree, parent, id, &tree->error);
    return node == NONE ? 0 : node;
}

static uint32_t child(NamedTree *tree, uint32_t parent, const char *name, uint32_t colour)
{
    return child_by_id(tree, parent, id_of(tree, name, colour));
}

void named_tree_init(NamedTree *tree)
{
    *tree = (NamedTree){.names = g_ptr_array_new(),
                        g_string_chunk_new(1 << 16),
                        g_array_new(false, false, sizeof(uint32_t)),
                        .is_time = true};
    child(tree, NONE, "all", 0);
    if (tree->error)
        g_error("%s", tree->error->message);
}

void named_tree_clear(NamedTree *tree)
{
    if (!tree->names)
        return;
    call_tree_clear(&tree->tree);
    map_free(&tree->ids);
    g_free(tree->function_ids[0]);
    g_free(tree->function_ids[1]);
    g_string_chunk_free(tree->characters);
    g_ptr_array_unref(tree->names);
    g_array_unref(tree->colours);
    map_free(&tree->cause_ids);
    bulk_free(&tree->sides);
    g_clear_error(&tree->error);
}

static uint32_t function_child(NamedTree *tree, const Trace *trace, unsigned side, uint32_t parent,
                               uint32_t function)
{
    if (!tree->function_ids[side])
        tree->function_ids[side] = g_new0(uint32_t, COUNT(trace->functions));
    uint32_t *known = &tree->function_ids[side][function];
    if (!*known) {
        g_autoptr(GString) name = g_string_new(NULL);
        append_function(name, trace, function);
        *known = id_of(tree, name->str, function_colour(trace, function)) + 1;
    }
    return child_by_id(tree, parent, *known - 1);
}

void named_tree_add_tree(NamedTree *tree, const Wording *wording, const CallTree *source, bool of_slices,
                         double scale, unsigned side)
{
    const Trace *trace = wording->evidence->trace;
    g_autofree uint32_t *nodes = g_new0(uint32_t, source->count + 1);
    for (uint32_t i = 1; i < source->count; i++) {
        const CallNode *node = &source->nodes[i];
        const char *name = of_slices ? trace_string(trace, node->function) : NULL;
        nodes[i] = of_slices
                       ? child(tree, nodes[node->parent],
                               g_strcmp0(name, wording->name) == 0 ? wording->alias : name, name_colour(name))
                       : function_child(tree, trace, side, nodes[node->parent], node->function);
        sides_of(tree, nodes[i])->amounts[side] +=
            scale ? (double)node->self.period * scale : (double)node->self.samples;
        sides_of(tree, nodes[i])->samples[side] += of_slices ? 0 : node->self.samples;
    }
}

static uint32_t add_stack(NamedTree *tree, const Trace *trace, unsigned side, uint32_t node, uint32_t stack)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(uint32_t));
    for (; stack != NONE; stack = trace->stacks.caller[stack])
        g_array_append_vals(functions, &(uint32_t){stack_function(trace, stack)}, 1);
    for (guint i = functions->len; i-- > 0;)
        node = function_child(tree, trace, side, node, g_array_index(functions, uint32_t, i));
    return node;
}

/* All that a cause's name depends on. */
static uint64_t cause_key(const Cause *cause, unsigned side)
{
    return hash_ids(cause->state | cause->kind << 8 | cause->ending << 16 | (cause->stack != NONE) << 24,
                    side, cause->subject, cause->place);
}

static uint32_t cause_id(const PartAdder *adder, Cause cause)
{
    NamedTree *tree = adder->tree;
    uint64_t key = cause_key(&cause, adder->side);
    uint32_t id = map_get(&tree->cause_ids, key);
    if (id != NONE || tree->error)
        return id;
    g_autoptr(GString) name = g_string_new(why_state_names[cause.state]);
    bool is_placed = cause.stack != NONE && cause.kind == CAUSE_SLEEP;
    cause.stack = NONE;
    if (!is_placed || cause.place || cause.ending != ENDED_BY_UNKNOWN)
        append_cause(g_string_append(name, ": "), adder->wording, &cause);
    id = id_of(tree, name->str, state_colours[cause.state]);
    return !tree->error && map_put(&tree->cause_ids, key, id, &tree->error) ? id : NONE;
}

void named_tree_add_parts(void *context, const TimePart *parts, size_t count)
{
    const PartAdder *adder = context;
    NamedTree *tree = adder->tree;
    const Trace *trace = adder->wording->evidence->trace;
    uint32_t thread = NONE, of_thread = 0;
    for (size_t i = 0; i < count; i++) {
        const Cause *cause = &parts[i].cause;
        map_prefetch(&tree->cause_ids, cause_key(&parts[MIN(i + AHEAD, count - 1)].cause, adder->side));
        if (adder->admits && !adder->admits(cause))
            continue;
        if (adder->with_threads && cause->thread != thread) {
            thread = cause->thread;
            of_thread = child(tree, 0, worded_thread(adder->wording, thread), thread_colour(trace, thread));
        }
        uint32_t node =
            cause->stack == NONE ? of_thread : add_stack(tree, trace, adder->side, of_thread, cause->stack);
        if (cause->kind != CAUSE_SAMPLED)
            node = child_by_id(tree, node, cause_id(adder, *cause));
        sides_of(tree, node)->amounts[adder->side] += (double)parts[i].duration;
        sides_of(tree, node)->samples[adder->side] += cause->kind == CAUSE_SAMPLED ? parts[i].count : 0;
    }
}

bool named_tree_finish(NamedTree *tree, GError **error)
{
    for (uint32_t node = tree->tree.count; node-- > 0;) {
        CallNode *own = &tree->tree.nodes[node];
        Sides *sides = sides_of(tree, node);
        uint64_t width =
            (uint64_t)CLAMP(MAX(sides->amounts[0], sides->amounts[1]) + 0.5, 0, (double)MAX_TIME);
        own->self = (Weight){width > 0, width};
        weight_add(&own->total, own->self);
        for (int side = 0; side < 2; side++) {
            sides->totals[side] += sides->amounts[side];
            if (node)
                sides_of(tree, own->parent)->totals[side] += sides->totals[side];
        }
        if (node)
            weight_add(&tree->tree.nodes[own->parent].total, own->total);
    }
    return !tree->error || fail(error, "%s", tree->error->message);
}

static bool is_alive(const Cause *cause)
{
    return cause->kind != CAUSE_NOT_ALIVE;
}

static bool is_waiting(const Cause *cause)
{
    return cause->state != WHY_RUNNING && cause->state != WHY_UNKNOWN;
}

typedef struct {
    PartAdder adder;
    uint32_t last_name;
} WallTree;

/* The nodes under earlier names need not be found again, so the map of children can stay small. */
static void add_wall_time(void *context, const TimePart *parts, size_t count)
{
    WallTree *wall = context;
    const uint32_t *names = wall->adder.wording->evidence->trace->threads.name;
    if (!count)
        return;
    if (names[parts->cause.thread] != wall->last_name)
        map_free(&wall->adder.tree->tree.children);
    named_tree_add_parts(&wall->adder, parts, count);
    wall->last_name = names[parts[count - 1].cause.thread];
}

bool wall_tree(NamedTree *tree, const Evidence *evidence, const GArray *stretches, bool is_off_cpu,
               GError **error)
{
    WallTree wall = {{tree, &(Wording){evidence}, is_off_cpu ? is_waiting : is_alive, true}};
    named_tree_init(tree);
    return split_in_batches(evidence, stretches, add_wall_time, &wall, error) &&
           named_tree_finish(tree, error);
}

GArray *selected_stretches(const Trace *trace, const Selection *selection)
{
    GArray *stretches = g_array_new(false, false, sizeof(Stretch));
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++) {
        Stretch own = {thread, NONE, MAX(MAX(trace->start, selection->from), trace->threads.start[thread]),
                       MIN(MIN(trace->end, selection->to), thread_last_seen(trace, thread))};
        if (own.from < own.to && trace->threads.tid[thread] != -1 &&
            (selection->threads ? selection->threads[thread] : is_of_recorded_command(trace, thread)))
            g_array_append_val(stretches, own);
    }
    return stretches;
}
