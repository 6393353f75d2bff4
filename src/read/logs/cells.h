/* The cells of a line of a log, as programs write them and spreadsheets save them. */
#pragma once

#include "base/text.h"

/* A separator that stands for any run of blanks. */
#define BLANKS '\0'

typedef struct {
    char separator;
    unsigned separator_length; /* perf takes several characters for one; 0 is as 1 */
} Dialect;

/* A cell is trimmed, and without its quotes. Empty cells at the end do not count. */
typedef struct {
    Text *items;
    unsigned count, capacity;
} Cells;

void cells_split(Cells *cells, const Dialect *dialect, Text line);
void cells_clear(Cells *cells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cells, cells_clear)

static inline Text cell_at(const Cells *cells, int index)
{
    return (unsigned)index < cells->count ? cells->items[index] : TEXT("");
}

/* Whether they differ only in letter case, spaces, underscores or a final period. */
bool cells_are_alike(Text one, Text other);

/* Whether it is like one of the words, which have spaces between them. */
bool cell_is(Text cell, const char *words);

/* The one of the words that it is like; or else the cell. */
Text cell_respelled(Text cell, const char *words);

/* A hash of a name in any script, without regard to letter case or a final period. */
uint64_t cell_key(Text cell);
