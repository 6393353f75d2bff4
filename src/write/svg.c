#include "write/svg.h"

#include "analysis/view.h"
#include "write/escape.h"

#include <math.h>

#define CHARACTER_WIDTH 6.6

void svg_start(GString *out, int height, const char *title)
{
    const int width = PICTURE_WIDTH;
    g_string_append_printf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
        "shape-rendering=\"crispEdges\">\n<style>text{font:11px sans-serif;fill:#20262e}"
        ".heading,.title{font-weight:bold}.title{font-size:14px}.time,.figure{fill:#667080}"
        ".figure{text-anchor:end}.inlined{font-style:italic}</style>\n"
        "<pattern id=\"unknown\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\">"
        "<path d=\"M0 6L6 0\" stroke=\"#c3c9d2\" shape-rendering=\"auto\"/></pattern>\n",
        width, height, width, height);
    svg_rectangle(out, 0, 0, width, height, 0xffffff);
    svg_text(out, MARGIN, 24, "title", title, width);
}

void svg_end(GString *out)
{
    g_string_append(out, "</svg>\n");
}

void svg_number(GString *out, double value)
{
    append_fixed(out, llround(value * 100), 2);
}

void svg_text(GString *out, int x, int y, const char *style, const char *text, int room)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    glong fits = (glong)(room / CHARACTER_WIDTH), length = g_utf8_strlen(valid, -1);
    if (fits < MIN(length, 4))
        return;
    g_string_append_printf(out, "<text x=\"%d\" y=\"%d\" class=\"%s\">", x, y, style);
    append_xml_text(out, (Text){valid, g_utf8_offset_to_pointer(valid, length <= fits ? length : fits - 1)});
    g_string_append(out, length <= fits ? "</text>\n" : "…</text>\n");
}

void svg_rectangle(GString *out, int x, int y, int width, int height, uint32_t colour)
{
    g_string_append_printf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"", x, y, width,
                           height);
    if (colour == HATCHED)
        g_string_append(out, "url(#unknown)\"/>\n");
    else
        g_string_append_printf(out, "#%06x\"/>\n", colour);
}

int svg_x_of_time(int64_t from, int64_t to, int64_t time)
{
    return LABEL_WIDTH + (int)((__int128)(time - from) * PLOT_WIDTH / (to - from));
}

void svg_time_axis(GString *out, int64_t from, int64_t to, int bottom)
{
    int64_t step = round_step((to - from) / 10), unit = 1;
    unsigned decimals = 9;
    for (; decimals && step % (unit * 10) == 0; unit *= 10)
        decimals--;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int64_t time = (from + (from > 0 ? step - 1 : 0)) / step * step; time < to; time += step) {
        int x = svg_x_of_time(from, to, time);
        append_fixed(g_string_truncate(text, 0), time / unit, decimals);
        svg_rectangle(out, x, AXIS_HEIGHT - 18, 1, bottom - AXIS_HEIGHT + 18, 0xe3e6ea);
        svg_text(out, x + 4, AXIS_HEIGHT - 7, "time", g_string_append(text, " s")->str, PICTURE_WIDTH - x);
    }
}
