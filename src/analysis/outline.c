#include "analysis/outline.h"

#include "analysis/samples.h"

#include <stdlib.h>

#define MOST_CPUS_OPEN 8
/* The page holds about 35 bytes of each, and stays below 100 MB. */
#define MOST_ROWS 1500000

static Cell *add_row(Result *rows, Cell key, Cell name, int level)
{
    Cell *cells = result_add_row(rows);
    cells[TIMELINE_ROW] = key;
    cells[TIMELINE_NAME] = name;
    cells[TIMELINE_LEVEL] = integer_cell(level);
    return cells;
}

static void add_load_rows(const Trace *trace, const Selection *selection, Result *rows)
{
    g_autofree bool *is_sampled = sampled_cpus(trace);
    unsigned count = 0;
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++)
        count += is_sampled[cpu] &= selects_cpu(selection, cpu);
    add_row(rows, text_cell("m"), text_cell("Share of samples"), 0);
    if (count)
        add_row(rows, EMPTY_CELL, text_cell("Samples by CPU"), 0)[TIMELINE_FOLDED] =
            integer_cell(count > MOST_CPUS_OPEN);
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++)
        if (is_sampled[cpu])
            add_row(rows, result_printf(rows, "s%u", cpu), result_printf(rows, "CPU %u", cpu), 1);
}

/* Moves the rows from `first` on to the start. */
static void move_to_start(Result *rows, size_t first)
{
    size_t size = rows->column_count * sizeof(Cell), count = rows->row_count - first;
    g_autofree Cell *moved = g_memdup2(result_row(rows, first), count * size);
    memmove(result_row(rows, count), rows->cells, first * size);
    memcpy(rows->cells, moved, count * size);
}

Result *outline_of_trace(const Trace *trace, const Selection *selection)
{
    Selection whole = *selection;
    whole.from = BEFORE_TRACE;
    whole.to = AFTER_TRACE;
    Result *rows = timeline_rows(trace, &whole, TOPIC_ALL);
    if (rows->row_count > MOST_ROWS) {
        rows->row_count = MOST_ROWS;
        rows->note = "the timeline has only the first 1,500,000 of its rows; the reports count all, and "
                     "--pid or --thread shows others";
    }
    size_t count = rows->row_count;
    g_autoptr(GArray) profiles = selected_profiles(trace, &SELECT_ALL);
    if (!profiles->len || trace->end == trace->start)
        return rows;
    add_load_rows(trace, selection, rows);
    /* Of what programs say of themselves, the slices matter most. */
    if (!COUNT(trace->slices) || COUNT(trace->events))
        move_to_start(rows, count);
    return rows;
}

static int compare_names(const void *a, const void *b)
{
    g_autofree char *first = g_ascii_strdown(((const Cell *)a)[TIMELINE_NAME].text, -1),
                    *second = g_ascii_strdown(((const Cell *)b)[TIMELINE_NAME].text, -1);
    return strverscmp(first, second);
}

Result *outline_of_added(const Trace *trace, const char *name, const char *by)
{
    Result *rows = timeline_rows(trace, &SELECT_ALL, TOPIC_ALL);
    size_t size = rows->column_count * sizeof(Cell);
    if (rows->row_count < 2)
        return rows;
    /* A heading comes first, and then either counters or the lanes of one track. */
    if (rows->row_count > 2 && result_row(rows, 2)[TIMELINE_NAME].type != CELL_EMPTY) {
        qsort(result_row(rows, 1), rows->row_count - 1, size, compare_names);
        for (size_t row = 1; *by && row < rows->row_count; row++)
            result_row(rows, row)[TIMELINE_NAME] =
                result_printf(rows, "%s %s", by, result_row(rows, row)[TIMELINE_NAME].text);
    } else {
        memmove(rows->cells, result_row(rows, 1), --rows->row_count * size);
    }
    rows->cells[TIMELINE_NAME] = result_copy_text(rows, text_of(name));
    rows->cells[TIMELINE_LEVEL] = integer_cell(0);
    rows->cells[TIMELINE_FOLDED] = EMPTY_CELL;
    return rows;
}

bool outline_row_has(const Cell *row, const char *text)
{
    const Cell *name = &row[TIMELINE_NAME], *number = &row[TIMELINE_NUMBER];
    if (name->type == CELL_EMPTY)
        return false;
    char digits[REAL_DIGITS];
    g_autoptr(GString) title = g_string_append_c(g_string_new(name->text), ' ');
    if (number->type != CELL_EMPTY)
        append_text(title, format_fixed(digits + sizeof digits, number->integer, 0));
    if (g_str_is_ascii(text) || !g_utf8_validate(title->str, -1, NULL))
        return strcasestr(title->str, text);
    g_autofree char *lower = g_utf8_strdown(title->str, -1);
    return strstr(lower, text);
}
