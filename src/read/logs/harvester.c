/* Harvester's raw-pcm.csv: time;microseconds;kind; and then a group of cells for each core. The kinds take
 * turns, so each event is watched only during its own rows. */
#include "read/logs/layout.h"

#define FIRST_GROUP_CELL 3
#define ROWS_TRIED 30

/* A name that starts with "*" is that of a ratio to the group's cycles. */
static const struct {
    const char *name;
    unsigned size;
    const char *cells[8], *trailing[4];
} kinds[MAX_ROW_KINDS] = {
    {"TLB", 4, {"*instructions", "cycles", "tlb_misses", "*tlb_cycles_lost"}},
    {"CACHE",
     8,
     {"*instructions", "cycles", "l3_misses", "l2_misses", "l3_hits", "l2_hits", "*l3_cycles_lost",
      "*l2_cycles_lost"},
     {"memory_read_bytes", "memory_write_bytes", "qpi_in_bytes", "qpi_out_bytes"}},
    {"COHERENCY_MEMORY", 3, {"l2_invalidations", "l1_invalidations", "dram_bytes"}},
};

static int kind_of(const Cells *row)
{
    for (int kind = 0; kind < MAX_ROW_KINDS; kind++)
        if (cell_is(cell_at(row, 2), kinds[kind].name) && row->count >= FIRST_GROUP_CELL + kinds[kind].size)
            return kind;
    return -1;
}

void harvester_drop_notes(Cells *row, unsigned least_count)
{
    while (row->count > least_count && !is_digit(*row->items[row->count - 1].start) &&
           !text_starts_with(row->items[row->count - 1], TEXT("-")))
        row->count--;
    /* A spreadsheet that did not know the separator puts a comma before its second column. */
    Text *last = &row->items[row->count - 1];
    for (const char *at = last->start; at + 1 < last->end; at++)
        if (*at == ',' && !is_digit(at[1]))
            last->end = at;
}

static LogColumn *add_count(Layout *layout, int cell, const char *name, int cpu)
{
    LogColumn *column =
        layout_add(layout, cell, TRACK_COUNT_IN_TURNS, name, g_str_has_suffix(name, "_bytes") ? "B" : "");
    column->cpu = cpu;
    return column;
}

/* A share of cycles lost is of the cycles of its own rows. */
static void add_core(Layout *layout, int kind, int cpu)
{
    int first = FIRST_GROUP_CELL + cpu * (int)kinds[kind].size, cycles = first + 1;
    for (int i = 0; i < (int)kinds[kind].size; i++) {
        const char *name = kinds[kind].cells[i];
        bool is_ratio = *name == '*', is_share = g_str_has_suffix(name, "_lost");
        LogColumn *column = add_count(
            layout, first + i, layout_keep(layout, "%s%s", name + is_ratio, is_share ? RATIO_PART : ""), cpu);
        column->formula = is_ratio ? TIMES_OTHER : AS_IT_IS;
        column->other = is_ratio ? cycles : NO_CELL;
        if (is_share)
            add_count(layout, cycles, layout_keep(layout, "%s" RATIO_WHOLE, name + 1), cpu);
    }
}

bool lay_out_harvester(Layout *layout, const Survey *survey)
{
    if (kind_of(survey->header) < 0)
        return false;
    unsigned cores = 0, widths[MAX_ROW_KINDS] = {};
    g_auto(Cells) row = {};
    Text rows = {survey->line.start, survey->rows.end};
    for (int tried = 0, kind; tried < ROWS_TRIED && take_cells(layout, &rows, &row); tried++) {
        harvester_drop_notes(&row, FIRST_GROUP_CELL);
        if ((kind = kind_of(&row)) < 0)
            continue;
        widths[kind] = MAX(widths[kind], row.count);
        cores = cores ? cores : MIN((row.count - FIRST_GROUP_CELL) / kinds[kind].size, MAX_CPUS);
    }
    for (int kind = 0; kind < MAX_ROW_KINDS; kind++) {
        unsigned width = FIRST_GROUP_CELL + cores * kinds[kind].size, first_column = layout->columns->len;
        for (unsigned cpu = 0; cpu < cores; cpu++)
            add_core(layout, kind, (int)cpu);
        for (size_t i = 0;
             i < G_N_ELEMENTS(kinds->trailing) && kinds[kind].trailing[i] && width < widths[kind]; i++)
            add_count(layout, (int)width++, kinds[kind].trailing[i], NO_CELL);
        layout->kinds[layout->kind_count++] =
            (RowKindOfLog){kinds[kind].name, {first_column, layout->columns->len}, width};
    }
    layout->format = "harvester";
    layout->time_cell = 0;
    layout->microseconds_cell = 1;
    layout->kind_cell = 2;
    return true;
}
