#include "analysis/stack.h"

#include "analysis/colour.h"
#include "analysis/counter_tracks.h"
#include "analysis/view.h"
#include "base/map.h"
#include "model/spans.h"

#include <math.h>

typedef struct {
    int64_t id; /* a track, or a frequency */
    double order;
} Layer;

static gint compare_layers(gconstpointer a, gconstpointer b)
{
    const Layer *first = a, *second = b;
    return (first->order > second->order) - (first->order < second->order);
}

static GArray *list_layers(const Trace *trace, uint32_t track, bool *is_numbered)
{
    GArray *layers = g_array_new(false, false, sizeof(Layer));
    g_auto(Map) seen = {};
    *is_numbered = true;
    for (Rows rows = track_rows(&trace->counter_starts, track); rows.first < rows.end; rows.first++) {
        double hertz = trace->counters.value[rows.first];
        if (fabs(hertz) < (double)MAX_TIME && map_get(&seen, (uint64_t)llround(hertz)) == NONE &&
            map_put(&seen, (uint64_t)llround(hertz), 0, NULL))
            g_array_append_vals(layers, &(Layer){llround(hertz), hertz}, 1);
    }
    for (uint32_t child = track + 1; child < COUNT(trace->tracks); child++)
        *is_numbered &=
            trace->tracks.parent[child] != track + 1 || g_str_has_suffix(track_name(trace, child), "Hz");
    for (uint32_t child = track + 1; child < COUNT(trace->tracks) && trace->tracks.type[track] == TRACK_STACK;
         child++) {
        double total = trace->tracks.parent[child] == track + 1
                           ? counter_totals(trace, child, BEFORE_TRACE, AFTER_TRACE, &(CounterHint){}).sum
                           : 0;
        if (total != 0)
            g_array_append_vals(
                layers,
                &(Layer){child, *is_numbered ? g_ascii_strtod(track_name(trace, child), NULL) : -total}, 1);
    }
    g_array_sort(layers, compare_layers);
    return layers;
}

Result *stack_layers(const Trace *trace, uint32_t track)
{
    static const ResultColumn columns[] = {{"name", UNIT_TEXT}, {"colour", UNIT_ID}, {"id", UNIT_ID}, {}};
    bool is_numbered;
    g_autoptr(GArray) layers = list_layers(trace, track, &is_numbered);
    Result *result = result_new(columns);
    uint32_t count = MIN(layers->len, MAX_LAYERS);
    for (uint32_t i = 0; i < count; i++) {
        int64_t id = g_array_index(layers, Layer, i).id;
        char digits[REAL_DIGITS];
        Cell name = i + 1 == count && count < layers->len ? text_cell("others")
                    : trace->tracks.type[track] == TRACK_STACK
                        ? text_cell(track_name(trace, (uint32_t)id))
                        : result_printf(result, "%.*s MHz", TEXT_ARGS(format_real(digits, (double)id / 1e6)));
        result_add(result, name,
                   integer_cell(is_numbered ? ramp_colour(0.25 + 0.7 * (i + 0.5) / count) : series_colour(i)),
                   integer_cell(id));
    }
    return result;
}

/* The last for an id that is not listed. */
static uint32_t layer_of(const Map *places, const Result *layers, int64_t id)
{
    uint32_t place = map_get(places, (uint64_t)id);
    return place != NONE ? place : (uint32_t)layers->row_count - 1;
}

float *stack_levels(const Trace *trace, uint32_t track, const Result *layers, int64_t from, int64_t to,
                    uint32_t pixels)
{
    const Counters *counters = &trace->counters;
    size_t count = layers->row_count;
    float *levels = g_new0(float, pixels *count + 1);
    g_auto(Map) places = {};
    for (uint32_t i = 0; i < count; i++)
        map_put(&places, (uint64_t)result_row(layers, i)[LAYER_ID].integer, i, NULL);
    for (uint32_t own = track; own < COUNT(trace->tracks) && count; own++) {
        if (own != track &&
            (trace->tracks.parent[own] != track + 1 || trace->tracks.type[track] != TRACK_STACK))
            continue;
        Rows rows = track_rows(&trace->counter_starts, own);
        uint32_t row = lower_bound_i64(counters->time, rows, from), pixel = 0;
        for (row -= row > rows.first; row < rows.end && counters->time[row] < to; row++) {
            int64_t start = counters->time[row], end = counter_end(trace, rows, row);
            double level = counter_level(trace, own, row);
            if (!(fabs(level) < (double)MAX_TIME))
                continue;
            float *column = levels + layer_of(&places, layers, own == track ? llround(level) : own);
            for (; pixel < pixels; pixel++) {
                int64_t left = view_edge(from, to, pixels, pixel),
                        right = view_edge(from, to, pixels, pixel + 1),
                        overlap = MIN(end, right) - MAX(start, left);
                column[pixel * count] +=
                    overlap > 0
                        ? (float)((own == track ? 100 : level) * (double)overlap / (double)(right - left))
                        : 0;
                if (right >= end)
                    break;
            }
        }
    }
    return levels;
}

Cell stack_unit(Result *result, const Trace *trace, uint32_t track)
{
    for (uint32_t child = track + 1; child < COUNT(trace->tracks) && trace->tracks.type[track] == TRACK_STACK;
         child++)
        if (trace->tracks.parent[child] == track + 1)
            return trace->tracks.type[child] == TRACK_ENERGY_SPENT ? text_cell("a second, unit not known")
                                                                   : level_unit(result, trace, child);
    return text_cell("% of the time");
}

char *stack_describe(const Trace *trace, uint32_t track, int64_t time, int64_t *start, int64_t *end)
{
    g_autoptr(Result) layers = stack_layers(trace, track);
    GString *text = g_string_new(NULL);
    for (size_t i = layers->row_count; i-- > 0;) {
        uint32_t child = (uint32_t)result_row(layers, i)[LAYER_ID].integer;
        Rows rows = track_rows(&trace->counter_starts, child);
        uint32_t row = row_at(trace->counters.time, rows, time);
        char digits[REAL_DIGITS];
        if (row == NONE || isnan(trace->counters.value[row]))
            continue;
        *start = trace->counters.time[row];
        *end = counter_end(trace, rows, row);
        g_string_append_printf(text, "%s%s: %.*s %s", text->len ? "\n" : "", track_name(trace, child),
                               TEXT_ARGS(format_real(digits, trace->counters.value[row])),
                               trace_string(trace, trace->tracks.unit[child]));
    }
    return g_string_free(text, !text->len);
}
