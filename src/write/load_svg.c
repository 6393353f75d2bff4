#include "analysis/load_graphs.h"
#include "write/profile_svg.h"
#include "write/svg.h"
#include "write/units.h"

#define MACHINE_HEIGHT 240
#define CPU_HEIGHT 56
#define GAP 10
#define LEGEND_ROW_HEIGHT 16
#define PIXELS_PER_BUCKET 4

typedef struct {
    GString *out;
    int64_t from, to;
    const LoadGraphs *graphs;
} Plot;

static int x_of(const Plot *plot, int64_t time)
{
    return svg_x_of_time(plot->from, plot->to, CLAMP(time, plot->from, plot->to));
}

/* The bands are drawn from the top of the stack down, each from the floor, over the one before. */
static void draw_graph(const Plot *plot, const float *shares, int top, int height)
{
    const LoadGraphs *graphs = plot->graphs;
    uint32_t bands = graphs->bands->len;
    svg_rectangle(plot->out, LABEL_WIDTH, top + height, PLOT_WIDTH, 1, 0xc3c9d2);
    for (uint32_t band = 0; band < bands; band++) {
        g_string_append_printf(plot->out, "<path fill=\"#%06x\" d=\"M%d %d",
                               g_array_index(graphs->bands, Band, band).colour, x_of(plot, graphs->start),
                               top + height);
        for (uint32_t bucket = 0; bucket < graphs->bucket_count; bucket++) {
            double share = 0;
            for (uint32_t below = band; below < bands; below++)
                share += shares[bucket * bands + below];
            svg_number(g_string_append_c(plot->out, 'V'), top + height * (1 - share));
            g_string_append_printf(plot->out, "H%d",
                                   x_of(plot, graphs->start + (bucket + 1) * graphs->width));
        }
        g_string_append_printf(plot->out, "V%dz\"/>\n", top + height);
    }
}

/* Each item, with a line from its first sample to its last. */
static void draw_legend(const Plot *plot, int top)
{
    g_autoptr(GString) figure = g_string_new(NULL);
    for (guint i = 0; i < plot->graphs->bands->len; i++, top += LEGEND_ROW_HEIGHT) {
        const Band *band = &g_array_index(plot->graphs->bands, Band, i);
        Cell percent = real_cell(band->percent);
        int first = x_of(plot, band->first), last = x_of(plot, band->last);
        append_with_unit(g_string_truncate(figure, 0), &percent, UNIT_PERCENT);
        svg_rectangle(plot->out, MARGIN, top + 3, 9, 9, band->colour);
        svg_text(plot->out, MARGIN + 14, top + 12, "label", band->name, LABEL_WIDTH - MARGIN - 56);
        svg_text(plot->out, LABEL_WIDTH - 6, top + 12, "figure", figure->str, LABEL_WIDTH);
        svg_rectangle(plot->out, first, top + 7, last - first, 2, band->colour);
        svg_rectangle(plot->out, first, top + 3, 2, 10, band->colour);
        svg_rectangle(plot->out, last - 1, top + 3, 2, 10, band->colour);
    }
}

static GArray *list_graphs(const Trace *trace, const Selection *selection)
{
    GArray *cpus = g_array_new(false, false, sizeof(uint32_t));
    g_autofree bool *is_sampled = sampled_cpus(trace);
    g_array_append_vals(cpus, &(uint32_t){WHOLE_MACHINE}, 1);
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++)
        if (is_sampled[cpu] && selects_cpu(selection, cpu))
            g_array_append_val(cpus, cpu);
    return cpus;
}

bool write_load_svg(const Trace *trace, const Selection *selection, const char *title,
                    double threshold_percent, GString *out, GError **error)
{
    uint32_t profile = first_selected_profile(trace, selection, error);
    if (profile == NONE)
        return false;
    Selection shown = *selection;
    shown.from = MAX(selection->from, trace->start);
    shown.to = MAX(MIN(selection->to, trace->end + 1), shown.from);
    g_autoptr(GArray) cpus = list_graphs(trace, &shown);
    g_auto(LoadGraphs) graphs = {};
    LoadRequest request = {profile, PLOT_WIDTH / PIXELS_PER_BUCKET, threshold_percent,
                           (const uint32_t *)cpus->data, cpus->len};
    if (!load_graphs_make(trace, &shown, &request, &graphs, error))
        return false;
    if (!graphs.bands->len)
        return fail(error, "there is nothing to draw: no sample is selected");

    int legend_top = AXIS_HEIGHT + MACHINE_HEIGHT + GAP,
        cpus_top = legend_top + (int)graphs.bands->len * LEGEND_ROW_HEIGHT + GAP;
    int bottom = cpus_top + (int)(cpus->len - 1) * (CPU_HEIGHT + GAP);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: share of %s in each ", title, profile_name(trace, profile));
    append_duration(text, graphs.width);
    svg_start(out, bottom + MARGIN, text->str);
    svg_time_axis(out, shown.from, shown.to, bottom);
    Plot plot = {out, shown.from, shown.to, &graphs};
    for (guint graph = 0; graph < cpus->len; graph++) {
        int top = graph ? cpus_top + (int)(graph - 1) * (CPU_HEIGHT + GAP) : AXIS_HEIGHT;
        g_string_printf(text, graph ? "CPU %u" : "All CPUs", request.cpus[graph]);
        svg_text(out, MARGIN, top + 12, "heading", text->str, LABEL_WIDTH);
        svg_text(out, LABEL_WIDTH - 6, top + 12, "figure", "100%", LABEL_WIDTH);
        draw_graph(&plot, graphs.shares + (size_t)graph * graphs.bucket_count * graphs.bands->len, top,
                   graph ? CPU_HEIGHT : MACHINE_HEIGHT);
    }
    draw_legend(&plot, legend_top);
    svg_end(out);
    return true;
}
