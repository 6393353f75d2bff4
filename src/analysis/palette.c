#include "analysis/palette.h"

#include "analysis/colour.h"

typedef struct {
    uint32_t place; /* 0 until it has one */
    bool is_named;
} Entry;

typedef struct {
    const Trace *trace;
    uint32_t least_named;
    GArray *colours;
    Result *names;
    Entry *threads, *labels;
} Palette;

static uint32_t place_of(const Palette *palette, bool is_thread, uint32_t id, uint32_t length)
{
    const Trace *trace = palette->trace;
    Entry *entry = is_thread ? &palette->threads[id] : &palette->labels[id];
    if (!entry->place) {
        uint32_t colour = is_thread ? thread_colour(trace, id) : name_colour(label_name(trace, id));
        entry->place = palette->colours->len;
        g_array_append_val(palette->colours, colour);
    }
    if (length < palette->least_named || entry->is_named)
        return entry->place;
    entry->is_named = true;
    Cell name = is_thread ? result_printf(palette->names, "%s %" G_GINT64_FORMAT, thread_name(trace, id),
                                          trace->threads.tid[id])
                          : text_cell(label_name(trace, id));
    result_add(palette->names, integer_cell(entry->place), name);
    return entry->place;
}

/* A CPU's thread lies where a lane's label does. */
static void apply_to_row(const Palette *palette, bool is_cpu, Pixel *pixels, uint32_t width)
{
    for (uint32_t first = 0, end = 0; first < width;) {
        uint32_t id = pixels[first].lane.label;
        while (end < width && pixels[end].lane.label == id)
            end++;
        for (uint32_t place = id == NONE ? NONE : place_of(palette, is_cpu, id, end - first); first < end;
             first++)
            pixels[first].lane.label = place;
    }
}

Result *palette_apply(const Trace *trace, const RowId *rows, uint32_t count, Pixel *pixels, uint32_t width,
                      uint32_t least_named, GArray *colours)
{
    static const ResultColumn columns[] = {{"place", UNIT_ID}, {"name", UNIT_TEXT}, {}};
    g_autofree Entry *threads = g_new0(Entry, COUNT(trace->threads)),
                     *labels = g_new0(Entry, COUNT(trace->labels));
    Palette palette = {trace, least_named, colours, result_new(columns), threads, labels};
    g_array_append_vals(colours, &(uint32_t){thread_colour(trace, IDLE_THREAD)}, 1);
    for (uint32_t row = 0; row < count; row++, pixels += width)
        if (rows[row].kind == ROW_CPU || rows[row].kind == ROW_LANE)
            apply_to_row(&palette, rows[row].kind == ROW_CPU, pixels, width);
    return palette.names;
}
