#include "model/app/layers.h"

#include "base/compiler.h"
#include "model/slices.h"

/* A flow is looked for in no more than this many. */
#define SEARCHED_LAYERS 16

void layers_clear(Layers *layers)
{
    g_free(layers->lanes);
    g_free(layers->layers);
    g_free(layers->free_at);
}

static COLD uint32_t add_lane(Layers *layers, uint32_t above)
{
    uint32_t lane = layers->lane_count;
    if (lane == MAX_LANES)
        return NONE;
    if (!(lane & (lane - 1)))
        layers->lanes = g_renew(Lane, layers->lanes, MAX(2 * lane, 1));
    layers->lanes[lane] = (Lane){.above = above, .below = NONE};
    if (above != NONE)
        layers->lanes[above].below = lane;
    return layers->lane_count++;
}

static void set_free_at(Layers *layers, uint32_t layer, int64_t time)
{
    for (uint32_t node = layers->leaves + layer; node; node /= 2) {
        layers->free_at[node] = time;
        time = MIN(time, layers->free_at[node ^ 1]);
    }
}

static COLD uint32_t add_layer(Layers *layers)
{
    uint32_t lane = add_lane(layers, NONE);
    if (lane == NONE)
        return NONE;
    if (layers->layer_count == layers->leaves) {
        layers->leaves = MAX(2 * layers->leaves, 1);
        layers->layers = g_renew(Layer, layers->layers, layers->leaves);
        layers->free_at = g_renew(int64_t, layers->free_at, 2 * layers->leaves);
        for (uint32_t node = 0; node < 2 * layers->leaves; node++)
            layers->free_at[node] = AFTER_TRACE;
        for (uint32_t layer = 0; layer < layers->layer_count; layer++)
            set_free_at(layers, layer, layers->lanes[layers->layers[layer].top].end);
    }
    layers->layers[layers->layer_count] = (Layer){lane};
    return layers->layer_count++;
}

static uint32_t free_layer(Layers *layers, int64_t time)
{
    if (!layers->leaves || layers->free_at[1] > time)
        return add_layer(layers);
    uint32_t node = 1;
    while (node < layers->leaves)
        node = 2 * node + (layers->free_at[2 * node] > time);
    return node - layers->leaves;
}

/* An instant at the very end of a slice is inside it if the file had it before that end. */
static inline const Lane *innermost_open(const Layers *layers, Layer *layer, const Marks *marks,
                                         int64_t start, int64_t end)
{
    for (; layer->innermost != NONE; layer->innermost = layers->lanes[layer->innermost].above) {
        const Lane *lane = &layers->lanes[layer->innermost];
        if (lane->end > start || (lane->end == end && marks->kind[lane->mark] != MARK_SLICE))
            return lane;
    }
    return NULL;
}

inline uint32_t layers_add(Layers *layers, App *app, uint32_t mark)
{
    const Marks *marks = &app->marks;
    const int64_t start = marks->time[mark], end = start + marks->value[mark];
    const uint32_t group = marks->group[mark];
    uint16_t *recent = app_group(app, group)->layers;
    const Lane *parent = NULL;
    Layer *home = NULL;
    bool overlaps = false;
    for (unsigned i = 0; i < (layers->layer_count > 1 ? RECENT_LAYERS + 1 : layers->layer_count); i++) {
        if (i && !recent[i - 1])
            break;
        Layer *layer = &layers->layers[i ? recent[i - 1] : 0];
        const Lane *open = layer->group == group ? innermost_open(layers, layer, marks, start, end) : NULL;
        overlaps |= open != NULL;
        if (open && open->end >= end && (!parent || open->start > parent->start)) {
            parent = open;
            home = layer;
        }
    }

    uint32_t lane = NONE, layer;
    if (parent) {
        lane = parent->below != NONE ? parent->below : add_lane(layers, home->innermost);
    } else if ((layer = free_layer(layers, start)) != NONE) {
        if (layer && recent[0] != layer) {
            memmove(recent + 1, recent, (RECENT_LAYERS - 1) * sizeof *recent);
            recent[0] = (uint16_t)layer;
        }
        set_free_at(layers, layer, end);
        home = &layers->layers[layer];
        home->group = group;
        lane = home->top;
        layers->overlaps += overlaps;
    }
    if (G_UNLIKELY(lane == NONE)) {
        layers->left_out++;
        return NONE;
    }
    home->innermost = lane;
    layers->lanes[lane].start = start;
    layers->lanes[lane].end = end;
    layers->lanes[lane].mark = mark;
    layers->lanes[lane].count++;
    return lane;
}

uint32_t layers_enclosing(const Layers *layers, int64_t time)
{
    const Lane *found = NULL, *just_ended = NULL;
    for (uint32_t layer = 0; layer < MIN(layers->layer_count, SEARCHED_LAYERS); layer++) {
        for (uint32_t at = layers->layers[layer].innermost; at != NONE; at = layers->lanes[at].above) {
            const Lane *lane = &layers->lanes[at];
            if (lane->end > time || lane->start == time) {
                found = !found || lane->start > found->start ? lane : found;
                break;
            }
            just_ended = !just_ended && lane->end == time ? lane : just_ended;
        }
    }
    return found ? found->mark : just_ended ? just_ended->mark : NONE;
}
