/* What the plots share. They have no script, and refer to nothing outside themselves. */
#pragma once

#include "base/text.h"

#define LABEL_WIDTH 210
#define PLOT_WIDTH 1300
#define MARGIN 14
#define AXIS_HEIGHT 58
#define PICTURE_WIDTH (LABEL_WIDTH + PLOT_WIDTH + MARGIN)

/* A colour that is drawn as hatching. */
#define HATCHED 0x1000000

void svg_start(GString *out, int height, const char *title);
void svg_end(GString *out);

/* Cut to `room` pixels. The styles are label, inlined, heading, title, time and figure. */
void svg_text(GString *out, int x, int y, const char *style, const char *text, int room);
void svg_rectangle(GString *out, int x, int y, int width, int height, uint32_t colour);

/* Marks at round times on the trace's clock, from the top of the picture down to `bottom`. */
void svg_time_axis(GString *out, int64_t from, int64_t to, int bottom);
int svg_x_of_time(int64_t from, int64_t to, int64_t time);

/* Whatever the locale, with two decimals. */
void svg_number(GString *out, double value);
