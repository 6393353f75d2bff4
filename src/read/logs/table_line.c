/* One line of a log that is a table. */
#include "read/logs/layout.h"

#include <math.h>

/* `numbers` is by cell. */
static inline void read_numbers(const Layout *layout, LogPiece *piece, unsigned width, double *numbers)
{
    for (unsigned cell = 0; cell < width; cell++) {
        Text unit;
        if (!layout->cell_units[cell])
            continue;
        NumberKind kind =
            piece_number(piece, &layout->marks, cell_at(&piece->cells, (int)cell), &numbers[cell], &unit);
        if (G_UNLIKELY(kind == NUMBER_NONE ||
                       (!text_is_empty(unit) && !text_equals(unit, text_of(layout->cell_units[cell])) &&
                        !cell_is(unit, layout->cell_units[cell])))) {
            piece_problem(piece, PROBLEM_UNREADABLE_VALUES);
            numbers[cell] = NAN;
        }
    }
}

static inline double evaluate(const LogColumn *column, const double *numbers)
{
    double value = numbers[column->cell] * column->scale;
    if (column->formula == AS_IT_IS)
        return value;
    double other = numbers[column->other];
    if (column->formula == HITS)
        return other >= 0 && other < 1 ? value * other / (1 - other) : NAN;
    return other == 0 ? 0 : value < 0 ? NAN : value * other;
}

static bool find_kind(const Layout *layout, const Cells *cells, LogRow *row)
{
    while (layout->kind_cell != NO_CELL &&
           !cell_is(cell_at(cells, layout->kind_cell), layout->kinds[row->kind].name))
        if (++row->kind == layout->kind_count)
            return false;
    return true;
}

static bool is_remark(const Layout *layout, const Cells *cells)
{
    Text first = cell_at(cells, 0);
    return !cells->count || text_starts_with(first, TEXT("#")) || cell_is(first, "BEGIN System") ||
           (layout->header_start &&
            cells_are_alike(cell_at(cells, MAX(layout->time_cell, 0)), text_of(layout->header_start)));
}

static bool check_width(const Layout *layout, LogPiece *piece, unsigned width)
{
    unsigned count = piece->cells.count;
    if (count > width && layout->dialect.separator == ',' && layout->kind_cell == NO_CELL &&
        piece->is_first && !piece->row_count && !piece->refusal)
        piece->refusal =
            g_strdup_printf("it has %u cells and the header %u, as when decimal commas lie between commas; "
                            "save the log with decimal points or another separator",
                            count, width);
    return count == width || (count < width && (layout->has_short_rows ||
                                                (!piece->is_unfinished && layout->kind_cell == NO_CELL)));
}

static const char *join_inner_labels(const Layout *layout, LogPiece *piece)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    for (unsigned i = 1; i + 1 < layout->label_count; i++)
        append_text(g_string_append_c(joined, ' '), cell_at(&piece->cells, layout->label_cells[i]));
    return g_string_chunk_insert(piece->labels, joined->str);
}

static void read_place(const Layout *layout, LogPiece *piece, LogRow *row)
{
    const Cells *cells = &piece->cells;
    row->inner_labels = layout->label_count > 2 ? join_inner_labels(layout, piece) : NULL;
    int whose = layout->cpu_cell != NO_CELL ? layout->cpu_cell : layout->tid_cell;
    row->event = cell_at(cells, whose);
    row->key = row->kind + (whose == NO_CELL ? 0 : text_hash(row->event));
    for (unsigned i = 0; i < layout->label_count; i++) {
        Text label = cell_at(cells, layout->label_cells[i]);
        row->key = spread_bits(row->key) + text_hash(label);
        *(i ? &row->unit : &row->place) = label;
    }
}

/* False if it is no row. */
static bool read_times(const Layout *layout, GTimeZone *local, LogPiece *piece, LogRow *row)
{
    const Cells *cells = &piece->cells;
    if (layout->time_cell == NO_CELL)
        return is_digit(*cells->items[0].start) || text_equals(cells->items[0], TEXT("-"));
    if (!layout_time(layout, cells, local, &row->time)) {
        /* An ambiguous time refuses the log. */
        piece_number(piece, &layout->time_marks, cell_at(cells, layout->time_cell), &(double){}, &(Text){});
        return false;
    }
    return layout->microseconds_cell == NO_CELL ||
           (cell_to_scaled(&layout->marks, cell_at(cells, layout->microseconds_cell), 3, &row->duration) &&
            row->duration > 0 && row->duration <= DAY);
}

bool table_parse_line(const Layout *layout, GTimeZone *local, LogPiece *piece, Text line, LogRow *row,
                      double *values, size_t *count)
{
    const Cells *cells = &piece->cells;
    cells_split(&piece->cells, &layout->dialect, line);
    if (is_remark(layout, cells))
        return false;
    if (!find_kind(layout, cells, row) || !read_times(layout, local, piece, row))
        return skip_line(piece);
    const RowKindOfLog *kind = &layout->kinds[row->kind];
    if (layout->kind_cell != NO_CELL)
        harvester_drop_notes(&piece->cells, kind->width);
    if (!check_width(layout, piece, kind->width) ||
        (layout->time_cell == NO_CELL && cells->count == 2 && text_equals(cells->items[1], TEXT("sec"))))
        return layout->time_cell != NO_CELL && skip_line(piece);
    double *numbers = values + (*count = kind->columns.end - kind->columns.first);
    bool is_impossible = false;
    read_numbers(layout, piece, kind->width, numbers);
    for (uint32_t i = 0; i < *count; i++) {
        const LogColumn *column = column_at(layout, kind->columns.first + i);
        double value = evaluate(column, numbers);
        bool is_nonsense = column->guard != NO_CELL && (numbers[column->guard] < 0 || value >= 0x1p63);
        values[i] = is_nonsense ? NAN : value;
        is_impossible |= is_nonsense;
    }
    if (is_impossible)
        piece_problem(piece, PROBLEM_IMPOSSIBLE_VALUES);
    read_place(layout, piece, row);
    return true;
}
