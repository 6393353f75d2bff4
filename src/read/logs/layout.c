#include "read/logs/layout.h"

#include "read/format.h"
#include "read/lines.h"
#include "read/logs/tidy.h"

#define LINES_TRIED 40
#define ROWS_LEARNT_FROM 300

LogColumn *layout_add(Layout *layout, int cell, TrackType type, const char *name, const char *unit)
{
    g_array_append_vals(layout->columns,
                        &(LogColumn){layout_keep(layout, "%s", name), layout_keep(layout, "%s", unit), type,
                                     cell, NO_CELL, .scale = 1, .cpu = NO_CELL, .guard = NO_CELL},
                        1);
    return &g_array_index(layout->columns, LogColumn, layout->columns->len - 1);
}

const char *layout_keep(Layout *layout, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(layout->strings, text);
}

int cells_find(const Cells *cells, const char *name)
{
    for (unsigned i = 0; i < cells->count; i++)
        if (cell_is(cells->items[i], name))
            return (int)i;
    return NO_CELL;
}

bool take_cells(const Layout *layout, Text *lines, Cells *cells)
{
    for (cells->count = 0; !cells->count && !text_is_empty(*lines);)
        cells_split(cells, &layout->dialect, take_line(lines));
    return cells->count;
}

void layout_clear(Layout *layout)
{
    g_clear_pointer(&layout->columns, g_array_unref);
    g_clear_pointer(&layout->strings, g_string_chunk_free);
    g_clear_pointer(&layout->cell_units, g_free);
}

static bool has_counts(const Layout *layout)
{
    for (guint i = 0; i < layout->columns->len; i++)
        if (column_at(layout, i)->type == TRACK_COUNT)
            return true;
    return layout->label_names_counter;
}

/* A spreadsheet may keep the times as text and rewrite the values, so each goes by its own marks first. Where
 * no number tells, 1.234 has decimals, unless the separator or a column of counts casts doubt on that. */
static void learn_marks(Layout *layout, Text rows)
{
    g_auto(Cells) cells = {};
    Marks values = {}, times = {};
    for (int row = 0; row < ROWS_LEARNT_FROM && take_cells(layout, &rows, &cells); row++)
        for (int i = 0; i < (int)cells.count; i++)
            marks_learn(i == layout->time_cell ? &times : &values, cells.items[i]);
    char separator = layout->dialect.separator;
    bool is_in_doubt = !values.has_ungrouped && separator != ',' && separator != BLANKS &&
                       (separator == ';' || has_counts(layout));
    layout->marks = marks_or(values, marks_or(times, (Marks){is_in_doubt ? MARK_UNSEEN : MARK_DECIMAL}));
    layout->time_marks = marks_or(times, layout->marks);
}

static void settle_cells(Layout *layout)
{
    unsigned width = 1;
    for (unsigned kind = 0; kind < layout->kind_count; kind++)
        width = MAX(width, layout->kinds[kind].width);
    layout->cell_units = g_new0(const char *, width);
    for (guint i = 0; i < layout->columns->len; i++) {
        const LogColumn *column = column_at(layout, i);
        const int used[] = {column->cell, column->other, column->guard};
        for (size_t j = 0; j < G_N_ELEMENTS(used); j++)
            if (used[j] != NO_CELL)
                layout->cell_units[used[j]] = column->cell_unit ? column->cell_unit : column->unit;
    }
}

/* A title may well have a word like "time" in it, so the surer ways to find a header are tried first. */
typedef enum { BY_KNOWN_NAMES, BY_TIMES_BELOW, BY_TIMES_SOON, WAYS } Way;

static bool try_header(Layout *layout, Way way, char separator, const Survey *survey, Text tail)
{
    static bool (*const kinds[])(Layout *, const Survey *) = {lay_out_harvester, lay_out_pcm,
                                                              lay_out_turbostat, lay_out_csv};
    const size_t any_csv = G_N_ELEMENTS(kinds) - 1;
    for (size_t i = way == BY_KNOWN_NAMES ? 0 : any_csv; i < any_csv + (way != BY_KNOWN_NAMES); i++) {
        layout_clear(layout);
        *layout = (Layout){.dialect = {separator},
                           .first_offset = (uint64_t)(survey->rows.start - survey->head.start),
                           .columns = g_array_new(false, false, sizeof(LogColumn)),
                           .strings = g_string_chunk_new(1024),
                           .time_cell = NO_CELL,
                           .date_cell = NO_CELL,
                           .kind_cell = NO_CELL,
                           .microseconds_cell = NO_CELL,
                           .cpu_cell = NO_CELL,
                           .tid_cell = NO_CELL,
                           .time_decimals = -1,
                           .label_prefix = ""};
        if (!kinds[i](layout, survey))
            continue;
        Text rows = survey->rows;
        if (layout->kind_count) {
            layout->first_offset = (uint64_t)((rows.start = survey->line.start) - survey->head.start);
        } else {
            layout->kinds[layout->kind_count++] =
                (RowKindOfLog){NULL, {0, layout->columns->len}, survey->header->count};
            layout->header_start =
                layout_keep(layout, "%.*s", TEXT_ARGS(cell_at(survey->header, MAX(layout->time_cell, 0))));
        }
        if (separator != BLANKS && text_is_empty(text_trim(rows))) {
            layout->refusal = "it has a header, but no rows below it";
            return true;
        }
        learn_marks(layout, rows);
        if (!layout_settle_time(layout, rows, tail, way == BY_TIMES_BELOW ? 1 : 3))
            return false;
        settle_cells(layout);
        return layout->columns->len;
    }
    return false;
}

static bool find_header(Layout *layout, Way way, Text head, Text tail)
{
    static const char separators[] = {'\t', ';', ',', '|', BLANKS};
    g_auto(Cells) header = {};
    Text rest = head;
    /* turbostat first tells all that it knows of the machine. */
    bool has_preamble =
        way == BY_KNOWN_NAMES && (text_find(head, TEXT("turbostat")) || text_find(head, TEXT("CPUID(")));
    for (unsigned tried = 0; !text_is_empty(rest) && (tried < LINES_TRIED || has_preamble);) {
        Text line = take_line(&rest);
        if (strspn(line.start, " \t;,|\"") >= text_length(line))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
            cells_split(&header, &(Dialect){separators[i]}, line);
            if (header.count < 2 && (separators[i] != BLANKS || way != BY_KNOWN_NAMES))
                continue;
            if (try_header(layout, way, separators[i], &(Survey){head, line, rest, &header}, tail))
                return true;
        }
        tried++;
    }
    return false;
}

bool layout_find(Layout *layout, Text head, Text tail)
{
    g_autoptr(GString) tidy_head = g_string_new(NULL);
    g_autoptr(GString) tidy_tail = g_string_new(NULL);
    if (text_length(head) == HEAD_SIZE && text_find_char(head, '\n'))
        head.end = text_find_last_char(head, '\n');
    head = tidy_lines(head, tidy_head);
    tail = tidy_lines(tail, tidy_tail);
    *layout = (Layout){};
    for (Way way = 0; way < WAYS; way++)
        if (find_header(layout, way, head, tail))
            return true;
    return false;
}
