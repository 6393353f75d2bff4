#include "write/timeline_svg.h"

#include "analysis/colour.h"
#include "analysis/stack.h"
#include "model/spans.h"
#include "write/svg.h"
#include "write/units.h"

#include <math.h>

#define LEGEND_HEIGHT 30
#define HEADING_HEIGHT 22
#define TICK_HEIGHT 4

#define MOST_LANES 100
#define WOKEN_COLOUR 0x0072b2
#define PREEMPTED_COLOUR 0xe69f00
#define BLOCKED_COLOUR 0xa01a45

static const int row_heights[ROW_KINDS] = {32, 26, 17, 32, 110, 32, 32};

#define HEAT_STEPS 32
#define HEAT_MAP_HEIGHT 200
#define KEY_WIDTH 130
#define KEY_HEIGHT 16

typedef struct {
    const Trace *trace;
    GString *out;
    int64_t from, to;
    uint32_t pixels;
    int top; /* of the row being drawn */
} Plot;

/* A piece of a column of pixels. Equal ones side by side are drawn as one. */
typedef struct {
    uint32_t colour;
    int y, height; /* from the row's top; no height, no box */
    const char *name;
    uint32_t identity; /* keeps neighbours apart */
} Box;

typedef Box (*BoxOf)(const Plot *plot, const Cell *row, const Pixel *pixel, int layer);

static int x_of(const Plot *plot, uint32_t pixel)
{
    return LABEL_WIDTH + (int)((uint64_t)pixel * PLOT_WIDTH / MAX(plot->pixels, 1));
}

static bool same_box(Box a, Box b)
{
    return a.colour == b.colour && a.y == b.y && a.height == b.height && a.identity == b.identity;
}

static void draw_layer(const Plot *plot, const Cell *row, const Pixel *pixels, BoxOf box_of, int layer,
                       bool is_lane)
{
    Box open = {};
    for (uint32_t i = 0, start = 0; i <= plot->pixels; i++) {
        Box box = i < plot->pixels ? box_of(plot, row, &pixels[i], layer) : (Box){};
        if (i < plot->pixels && same_box(box, open) && !(is_lane && pixels[i].lane.is_new))
            continue;
        int x = x_of(plot, start), width = x_of(plot, i) - x;
        if (open.height > 0)
            svg_rectangle(plot->out, x, plot->top + open.y, width - (is_lane && width > 3), open.height,
                          open.colour);
        if (open.height > 12 && open.name)
            svg_text(plot->out, x + 4, plot->top + open.y + open.height / 2 + 4, "name", open.name,
                     width - 8);
        open = box;
        start = i;
    }
}

static int height_of(unsigned share, int room)
{
    return (int)(MIN(share, FULL_SHARE) * (unsigned)room + FULL_SHARE - 1) / FULL_SHARE;
}

enum {
    LAYER_UNKNOWN,
    LAYER_TICKS,
    LAYER_RUNNING,
    LAYER_WOKEN,
    LAYER_PREEMPTED,
    LAYER_BLOCKED,
    THREAD_LAYERS
};

static Box cpu_box(const Plot *plot, const Cell *row, const Pixel *pixel, int layer)
{
    int floor = row_heights[ROW_CPU] - 2, room = floor - TICK_HEIGHT - 3,
        height = height_of(pixel->cpu.busy, room);
    uint32_t thread = pixel->cpu.thread == NONE ? IDLE_THREAD : pixel->cpu.thread;
    if (layer == LAYER_UNKNOWN)
        return (Box){HATCHED, floor - room,
                     COUNT(plot->trace->runs) ? height_of(pixel->cpu.unknown, room) : 0};
    if (layer == LAYER_TICKS)
        return pixel->cpu.has_event ? (Box){thread_colour(plot->trace, thread), 2, TICK_HEIGHT} : (Box){};
    return height ? (Box){thread_colour(plot->trace, thread), floor - height, height,
                          thread_name(plot->trace, thread), thread}
                  : (Box){};
}

static Box thread_box(const Plot *plot, const Cell *row, const Pixel *pixel, int layer)
{
    const uint32_t colours[] = {cpu_colour(pixel->thread.cpu), WOKEN_COLOUR, PREEMPTED_COLOUR,
                                BLOCKED_COLOUR};
    const unsigned shares[] = {pixel->thread.running, pixel->thread.woken, pixel->thread.preempted,
                               pixel->thread.blocked};
    int floor = row_heights[ROW_THREAD] - 2, room = floor - TICK_HEIGHT - 3, height = 0;
    if (layer == LAYER_UNKNOWN)
        return (Box){HATCHED, floor - room,
                     COUNT(plot->trace->runs) ? height_of(pixel->thread.unknown, room) : 0};
    if (layer == LAYER_TICKS)
        return (Box){(uint32_t)row[TIMELINE_COLOUR].integer, 2, pixel->thread.has_event * TICK_HEIGHT};
    /* Waits are stacked on the running time, and are a third as thick. */
    for (int below = LAYER_RUNNING; below <= layer; below++)
        floor -= height = height_of(shares[below - LAYER_RUNNING], below == LAYER_RUNNING ? room : room / 3);
    return height ? (Box){colours[layer - LAYER_RUNNING], floor, height} : (Box){};
}

static Box lane_box(const Plot *plot, const Cell *row, const Pixel *pixel, int layer)
{
    if (pixel->lane.label == NONE)
        return (Box){};
    const char *name = trace_string(plot->trace, plot->trace->labels.name[pixel->lane.label]);
    return (Box){name_colour(name), 0, row_heights[ROW_LANE] - 1, name, pixel->lane.label};
}

/* From 0 to 1, or NaN. */
static double share_on_scale(const Cell *row, const Pixel *pixel)
{
    double low = MIN(row[TIMELINE_MINIMUM].real, 0), span = MAX(row[TIMELINE_MAXIMUM].real, 0) - low;
    return isnan(pixel->counter.maximum) ? NAN
           : span > 0                    ? CLAMP((pixel->counter.maximum - low) / span, 0, 1)
                                         : 0;
}

static Box counter_box(const Plot *plot, const Cell *row, const Pixel *pixel, int layer)
{
    double share = share_on_scale(row, pixel);
    int floor = row_heights[ROW_COUNTER] - 2, height = isnan(share) ? 0 : 1 + (int)(share * (floor - 3));
    return (Box){(uint32_t)row[TIMELINE_COLOUR].integer, floor - height, height};
}

static int heat_height(const Cell *row)
{
    return (int)CLAMP(HEAT_MAP_HEIGHT / row[TIMELINE_HEAT].integer, 2, 14);
}

static Box heat_box(const Plot *plot, const Cell *row, const Pixel *pixel, int layer)
{
    double share = share_on_scale(row, pixel);
    return isnan(share) ? (Box){}
                        : (Box){ramp_colour(round(share * HEAT_STEPS) / HEAT_STEPS), 0, heat_height(row)};
}

static void draw_scale(const Plot *plot, const Cell *row, const char *before, double value, int x, int y)
{
    g_autoptr(GString) scale = g_string_new(before);
    append_quantity(scale, value, row[TIMELINE_UNIT].type == CELL_TEXT ? row[TIMELINE_UNIT].text : "");
    svg_text(plot->out, x, y, "label", scale->str, PLOT_WIDTH);
}

static void draw_heat_key(const Plot *plot, const Cell *heading)
{
    const int left = LABEL_WIDTH + 70;
    draw_scale(plot, heading, "", MIN(heading[TIMELINE_MINIMUM].real, 0), LABEL_WIDTH + 4, plot->top + 15);
    for (int step = 0; step <= HEAT_STEPS; step++)
        svg_rectangle(plot->out, left + 3 * step, plot->top + 6, 3, 10,
                      ramp_colour((double)step / HEAT_STEPS));
    draw_scale(plot, heading, "", heading[TIMELINE_MAXIMUM].real, left + 3 * HEAT_STEPS + 10, plot->top + 15);
}

typedef struct {
    const float *levels;
    size_t count;
    double scale;
} Bars;

static Box bar_at(const Bars *bars, uint32_t pixel, size_t layer)
{
    double below = 0;
    for (size_t i = 0; i < layer; i++)
        below += bars->levels[pixel * bars->count + i];
    int bottom = (int)lround(below * bars->scale),
        top = (int)lround((below + bars->levels[pixel * bars->count + layer]) * bars->scale);
    return (Box){0, row_heights[ROW_STACK] - 2 - top, top - bottom};
}

/* Gives its height, with the key under it. */
static int draw_stack(const Plot *plot, const Cell *row, uint32_t track)
{
    g_autoptr(Result) layers = stack_layers(plot->trace, track);
    g_autofree float *levels = stack_levels(plot->trace, track, layers, plot->from, plot->to, plot->pixels);
    const int keys_in_line = PLOT_WIDTH / KEY_WIDTH, height = row_heights[ROW_STACK];
    double tallest = 0;
    for (size_t pixel = 0; pixel < plot->pixels; pixel++) {
        double sum = 0;
        for (size_t layer = 0; layer < layers->row_count; layer++)
            sum += levels[pixel * layers->row_count + layer];
        tallest = fmax(tallest, sum);
    }
    Bars bars = {levels, layers->row_count, tallest > 0 ? (height - 18) / tallest : 0};
    for (size_t layer = 0; layer < bars.count; layer++) {
        const Cell *cells = result_row(layers, layer);
        for (uint32_t start = 0, end; start < plot->pixels; start = end) {
            Box box = bar_at(&bars, start, layer);
            for (end = start + 1; end < plot->pixels && same_box(box, bar_at(&bars, end, layer));)
                end++;
            if (box.height > 0)
                svg_rectangle(plot->out, x_of(plot, start), plot->top + box.y,
                              x_of(plot, end) - x_of(plot, start), box.height,
                              (uint32_t)cells[LAYER_COLOUR].integer);
        }
        int x = LABEL_WIDTH + (int)layer % keys_in_line * KEY_WIDTH,
            y = plot->top + height + (int)layer / keys_in_line * KEY_HEIGHT;
        svg_rectangle(plot->out, x, y + 3, 9, 9, (uint32_t)cells[LAYER_COLOUR].integer);
        svg_text(plot->out, x + 14, y + 12, "label", cells[LAYER_NAME].text, KEY_WIDTH - 18);
    }
    draw_scale(plot, row, "max ", round(tallest * 1000) / 1000, LABEL_WIDTH + 4, plot->top + 12);
    return height + ((int)bars.count + keys_in_line - 1) / keys_in_line * KEY_HEIGHT + 4;
}

static void draw_label(const Plot *plot, const Cell *row, int height)
{
    bool is_heading = row[TIMELINE_ROW].type == CELL_EMPTY;
    int x = MARGIN + 10 * (int)row[TIMELINE_LEVEL].integer, y = plot->top + height / 2 + 4;
    if (row[TIMELINE_NAME].type == CELL_EMPTY)
        return;
    g_autoptr(GString) text = g_string_new(row[TIMELINE_NAME].text);
    if (row[TIMELINE_NUMBER].type != CELL_EMPTY)
        append_integer(g_string_append_c(text, ' '), row[TIMELINE_NUMBER].integer);
    if (is_heading)
        svg_rectangle(plot->out, 0, plot->top, PICTURE_WIDTH, height, 0xf0f2f5);
    else
        svg_rectangle(plot->out, 0, plot->top, PICTURE_WIDTH, 1, 0xe8eaee);
    svg_text(plot->out, x, y, is_heading ? "heading" : "label", text->str,
             LABEL_WIDTH - x - (row[TIMELINE_BUSY].type == CELL_EMPTY ? 6 : 46));
    if (row[TIMELINE_BUSY].type != CELL_EMPTY) {
        append_with_unit(g_string_truncate(text, 0), &row[TIMELINE_BUSY], UNIT_PERCENT);
        svg_text(plot->out, LABEL_WIDTH - 6, y, "figure", text->str, 60);
    }
}

static int draw_row(const Plot *plot, const Cell *row)
{
    static const BoxOf boxes[ROW_KINDS] = {cpu_box, thread_box,  lane_box,   counter_box,
                                           NULL,    counter_box, counter_box};
    RowId id;
    bool is_track =
        row[TIMELINE_ROW].type != CELL_EMPTY && row_id_parse(plot->trace, cell_text(&row[TIMELINE_ROW]), &id);
    bool is_heat = row[TIMELINE_HEAT].type != CELL_EMPTY;
    int height = !is_track ? HEADING_HEIGHT : is_heat ? heat_height(row) : row_heights[id.kind];
    if (height > 11)
        draw_label(plot, row, height);
    if (!is_track && is_heat)
        draw_heat_key(plot, row);
    if (!is_track || id.kind == ROW_STACK)
        return is_track ? draw_stack(plot, row, id.id) : height;
    Pixel pixels[PLOT_WIDTH];
    view_rows(plot->trace, plot->from, plot->to, plot->pixels, &id, 1, pixels);
    for (int layer = 0; layer < (id.kind == ROW_CPU      ? LAYER_RUNNING + 1
                                 : id.kind == ROW_THREAD ? THREAD_LAYERS
                                                         : 1);
         layer++)
        draw_layer(plot, row, pixels, is_heat ? heat_box : boxes[id.kind], layer, id.kind == ROW_LANE);
    if (row[TIMELINE_MAXIMUM].type != CELL_EMPTY && !is_heat)
        draw_scale(plot, row, "max ", row[TIMELINE_MAXIMUM].real, LABEL_WIDTH + 4, plot->top + 12);
    return height;
}

static void draw_legend(const Plot *plot, int y)
{
    static const struct {
        uint32_t colour;
        const char *name;
    } keys[] = {{WOKEN_COLOUR, "runnable"},
                {PREEMPTED_COLOUR, "preempted"},
                {BLOCKED_COLOUR, "blocked"},
                {HATCHED, "unknown"}};
    for (int i = 0; i < (int)G_N_ELEMENTS(keys); i++) {
        svg_rectangle(plot->out, LABEL_WIDTH + 110 * i, y - 9, 18, 10, keys[i].colour);
        svg_text(plot->out, LABEL_WIDTH + 110 * i + 24, y, "time", keys[i].name, 100);
    }
    svg_text(plot->out, LABEL_WIDTH + 460, y, "time",
             "A CPU has the colour of its thread, and a thread that of its CPU. Height is the busy share; "
             "ticks are events.",
             PLOT_WIDTH);
}

/* Folded groups are left out, and so are lanes with nothing in the range. */
static void draw_rows(Plot *plot, const Result *rows, size_t thread_limit)
{
    bool is_folded = false;
    for (size_t i = 0, threads = 0, lanes = 0; i < rows->row_count; i++) {
        const Cell *row = result_row(rows, i);
        RowId id = {ROW_KINDS, 0};
        if (row[TIMELINE_ROW].type != CELL_EMPTY)
            row_id_parse(plot->trace, cell_text(&row[TIMELINE_ROW]), &id);
        if (row[TIMELINE_LEVEL].integer == 0)
            is_folded = row[TIMELINE_FOLDED].integer;
        bool is_thread = id.kind == ROW_THREAD ||
                         (id.kind == ROW_LANE && row[TIMELINE_COLOUR].type != CELL_EMPTY) ||
                         (id.kind == ROW_COUNTER && row[TIMELINE_NUMBER].type != CELL_EMPTY);
        if (threads == thread_limit && (is_thread || row[TIMELINE_NUMBER].type != CELL_EMPTY))
            break;
        threads += is_thread;
        Rows slices = id.kind == ROW_LANE
                          ? spans_overlapping(plot->trace, SPANS_SLICES, id.id, plot->from, plot->to)
                          : (Rows){0, 1};
        lanes = row[TIMELINE_NAME].type == CELL_EMPTY ? lanes : 0;
        if (is_folded || slices.first >= slices.end || lanes++ > MOST_LANES)
            continue;
        if (lanes > MOST_LANES)
            svg_text(plot->out, LABEL_WIDTH, (plot->top += 18) - 5, "time",
                     "The viewer has the deeper slices.", PLOT_WIDTH);
        else
            plot->top += draw_row(plot, row);
    }
}

bool write_timeline_svg(const Trace *trace, const Selection *selection, Topic topic, const char *title,
                        size_t thread_limit, GString *out, GError **error)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(Result) rows = timeline_rows(trace, selection, topic);
    Plot plot = {trace, body,       MAX(selection->from, trace->start), MIN(selection->to, trace->end + 1),
                 0,     AXIS_HEIGHT};
    if (plot.from >= plot.to)
        return fail(error, "there is nothing to draw: the range holds none of the trace");
    if (topic != TOPIC_ALL && !rows->row_count)
        return fail(error, "there is nothing to draw: %s",
                    topic == TOPIC_GPU ? "the trace has nothing of a GPU" : "no counter is selected");
    plot.pixels = (uint32_t)MIN(PLOT_WIDTH, plot.to - plot.from);
    draw_rows(&plot, rows, thread_limit);

    plot.out = out;
    svg_start(out, plot.top + LEGEND_HEIGHT, title);
    svg_time_axis(out, plot.from, plot.to, plot.top);
    append_text(out, text_of_string(body));
    if (topic == TOPIC_ALL && (COUNT(trace->runs) || COUNT(trace->events)))
        draw_legend(&plot, plot.top + 20);
    svg_end(out);
    return true;
}
