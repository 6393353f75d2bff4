/* The rows of the viewer's timeline, with the columns of timeline_rows. Saved views name headings by their
 * places in these lists. */
#pragma once

#include "analysis/timeline.h"

/* Besides those of timeline_rows, it has the load graphs: "m" is the machine's, and "s" and a number a CPU's.
 */
Result *outline_of_trace(const Trace *trace, const Selection *selection);

/* Of a custom track. Several lines get a heading, and each is called after the field that they are `by`. */
Result *outline_of_added(const Trace *trace, const char *name, const char *by);

/* Whether "NAME NUMBER" has `text`, which is in lower case, in any letter case. */
bool outline_row_has(const Cell *row, const char *text);
