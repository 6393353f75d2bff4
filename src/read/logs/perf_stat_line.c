/* perf-stat(1) lists the fields: time, place, number of CPUs, value, unit, event, cgroup, variance, run time,
 * percentage and metrics. Most are optional, so each is told by its form. */
#include "read/logs/perf_stat_line.h"

#include "read/lines.h"
#include "read/logs/tidy.h"

#include <math.h>

#define LINES_TRIED 40
#define LINES_LEARNT_FROM 400

static bool is_digits(Text text, size_t length)
{
    uint64_t unused;
    return (!length || text_length(text) == length) && text_take_unsigned(&text, &unused) &&
           text_is_empty(text);
}

static bool is_number_like(Text cell)
{
    return !text_is_empty(cell) && is_digit(*cell.start) && is_digit(cell.end[-1]) &&
           !text_find_char(cell, '-');
}

static bool is_value_like(Text cell)
{
    return text_starts_with(cell, TEXT("<not")) || is_number_like(cell);
}

/* Like S0-D0-C1 or N0, after which comes the number of CPUs in it. */
static inline bool is_set_of_cpus(Text place)
{
    uint64_t unused;
    if (text_is_empty(place) || ((*place.start | 0x20) != 's' && (*place.start | 0x20) != 'n'))
        return false;
    place.start++;
    text_drop_suffix(&place, TEXT("."));
    return text_take_unsigned(&place, &unused) &&
           (text_is_empty(place) || (text_take(&place, TEXT("-")) && !is_digits(place, 0)));
}

static Text joined(const Cells *cells, int first, int last)
{
    return (Text){cells->items[first].start, cells->items[last].end};
}

/* Leaves `*at` at the value. */
static void take_place(const Cells *cells, int *at, LogRow *row)
{
    while ((unsigned)*at < cells->count && !is_value_like(cell_at(cells, *at)) &&
           !text_is_empty(cell_at(cells, *at)))
        row->place = joined(cells, 1, (*at)++);
    *at += is_set_of_cpus(row->place);
}

/* Where the locale has a decimal comma, perf writes it even between commas. */
static bool take_decimals(const StatForm *form, const Cells *cells, int *at, double *value)
{
    Text next = cell_at(cells, *at);
    if (form->dialect.separator != ',' || !is_digits(next, 2))
        return false;
    *value += ((next.start[0] - '0') * 10 + next.start[1] - '0') / 100.0;
    ++*at;
    return true;
}

static bool has_open_slash(Text event)
{
    const char *slash = text_find_char(event, '/');
    return slash && slash == text_find_last_char(event, '/');
}

static bool parse_separated(const StatForm *form, LogPiece *piece, LogRow *row, double *values)
{
    const Cells *cells = &piece->cells;
    int at = 1;
    Text unit;
    take_place(cells, &at, row);
    /* Only a name with the separator in it takes several cells, and it ends in a thread's id. */
    if (at > 2 + is_set_of_cpus(row->place) && !is_digit(row->place.end[-1]))
        return skip_line(piece);
    /* A further metric of the event before has a line of its own. */
    if (text_is_empty(cell_at(cells, at)) && text_is_empty(cell_at(cells, at + 2)) &&
        cells->count > (unsigned)at + 3)
        return false;
    if (form->dialect.separator == ' ' && text_equals(cell_at(cells, at), TEXT("<not")))
        at += 2;
    else if (piece_number(piece, &form->marks, cell_at(cells, at++), &values[STAT_VALUE], &unit) ==
             NUMBER_NONE)
        return skip_line(piece);
    take_decimals(form, cells, &at, &values[STAT_VALUE]);
    /* Before Linux 3.14 there was no unit. */
    if ((unsigned)at + 1 < cells->count)
        row->unit = cell_at(cells, at++);
    row->event = cell_at(cells, at);
    for (int first = at++; has_open_slash(row->event) && (unsigned)at < cells->count;)
        row->event = joined(cells, first, at++);
    if (text_is_empty(row->event) || is_number_like(row->event) || is_number_like(row->unit))
        return skip_line(piece);
    if ((unsigned)at < cells->count && !is_number_like(cell_at(cells, at)) &&
        !text_ends_with(cell_at(cells, at), TEXT("%"))) {
        row->event =
            text_is_empty(cell_at(cells, at)) ? row->event : (Text){row->event.start, cells->items[at].end};
        at++;
    }
    at += text_ends_with(cell_at(cells, at), TEXT("%"));
    piece_number(piece, &form->marks, cell_at(cells, at++), &values[STAT_RUN_TIME], &unit);
    piece_number(piece, &form->marks, cell_at(cells, at++), &values[STAT_PERCENT], &unit);
    if (is_digits(cell_at(cells, at - 1), 0) &&
        (text_is_empty(cell_at(cells, at + 1)) || is_digit(*cell_at(cells, at + 1).start)))
        take_decimals(form, cells, &at, &values[STAT_PERCENT]);
    return true;
}

static bool has_two_decimals(Text number)
{
    const char *separator = NULL;
    for (const char *at = number.start; at < number.end; at++)
        separator = is_digit(*at) ? separator : at;
    return separator && number.end - separator == 3;
}

/* With any locale's separators. perf writes either no decimals or two. */
static double plain_number(Text text)
{
    double value = 0;
    for (const char *at = text.start; at < text.end; at++)
        value = is_digit(*at) ? 10 * value + (*at - '0') : value;
    return !is_number_like(text) ? NAN : has_two_decimals(text) ? value / 100 : value;
}

static bool parse_plain(LogPiece *piece, LogRow *row, double *values)
{
    const Cells *cells = &piece->cells;
    int at = 1, end = 1;
    if (!text_find_char(cells->items[0], '.'))
        return skip_line(piece);
    while ((unsigned)end < cells->count && !strchr("#([", *cells->items[end].start))
        end++;
    take_place(cells, &at, row);
    if (at >= end)
        return (unsigned)end == cells->count && skip_line(piece);
    int value = at++;
    at += text_equals(cell_at(cells, value), TEXT("<not"));
    while (at < end && is_number_like(cell_at(cells, at)))
        at++;
    if (at >= end)
        return skip_line(piece);
    values[STAT_VALUE] = plain_number(joined(cells, value, at - 1));
    /* A unit is printed only with a value that has decimals, or for times. */
    Text number = cell_at(cells, at - 1), word = cell_at(cells, at);
    if (at + 1 < end &&
        (isnan(values[STAT_VALUE]) || has_two_decimals(number) || text_equals(word, TEXT("ns"))))
        row->unit = cell_at(cells, at++);
    row->event = joined(cells, at, end - 1);
    Text last = cell_at(cells, (int)cells->count - 1);
    if (text_drop_suffix(&last, TEXT("%)")) || text_drop_suffix(&last, TEXT("%]"))) {
        last.start += strspn(last.start, "([");
        values[STAT_PERCENT] = plain_number(last);
    }
    return true;
}

typedef struct {
    LogRow *row;
    double *values;
    bool has_time, has_bad_time;
} JsonLine;

static void take_members(void *context, const JsonMember *members, size_t count)
{
    static const char *const places[] = {"cpu",   "core",    "die",    "socket", "node",
                                         "cache", "cluster", "thread", "cgroup"};
    static const char *const numbers[STAT_VALUES] = {"counter-value", "pcnt-running", "event-runtime"};
    JsonLine *line = context;
    for (const JsonMember *member = members; member < members + count; member++) {
        Text value = text_equals(member->value, TEXT("null")) ? TEXT("") : json_unquoted(member->value);
        if (text_equals(member->key, TEXT("interval")))
            line->has_bad_time = !(line->has_time = text_to_scaled(value, 9, &line->row->time));
        else if (text_equals(member->key, TEXT("event")))
            line->row->event = value;
        else if (text_equals(member->key, TEXT("unit")))
            line->row->unit = value;
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            if (text_equals(member->key, text_of(numbers[i])) && !text_to_real(value, &line->values[i]))
                line->values[i] = NAN;
        for (size_t i = 0; i < G_N_ELEMENTS(places) && text_is_empty(line->row->place); i++) {
            if (text_equals(member->key, text_of(places[i]))) {
                line->row->place = value;
                line->row->kind = !i;
            }
        }
    }
}

static bool parse_json(LogPiece *piece, Text text, LogRow *row, double *values)
{
    JsonLine line = {row, values};
    /* perf writes a locale's decimal commas here too, and a comma may follow the last member. The text is in
     * the piece's own buffer. */
    for (const char *at = text.start + 1;
         (at = text_find_char((Text){at, text.end}, ',')) && at + 1 < text.end; at++)
        if (is_digit(at[-1]) && is_digit(at[1]))
            *(char *)at = '.';
        else if (text_starts_with(text_trim((Text){at + 1, text.end}), TEXT("}")))
            *(char *)at = ' ';
    piece->parser = piece->parser ? piece->parser : json_parser_new();
    if (!json_visit_objects(piece->parser, text, take_members, &line) || line.has_bad_time)
        return skip_line(piece);
    /* The totals of --summary have no time, and a further metric no event. */
    return line.has_time && !text_is_empty(row->event);
}

/* With --summary, totals follow the last interval. They start with a number too, but not with nine decimals.
 */
static bool is_in_summary(LogPiece *piece, Text line)
{
    if (!piece->is_in_summary)
        return piece->is_in_summary = text_starts_with(line, TEXT("Performance counter stats"));
    Text decimals = cell_at(&piece->cells, 0);
    text_take_until(&decimals, '.');
    return piece->is_in_summary = !is_digits(decimals, 9) || text_find(line, TEXT(" seconds "));
}

/* Most rows have the time of the row before. */
static inline bool read_time(LogPiece *piece, Text cell, int64_t *time)
{
    if (!piece->row_count || !text_equals(cell, piece->time_cell)) {
        if (!cell_to_scaled(&(Marks){MARK_DECIMAL, MARK_DECIMAL}, cell, 9, time) || *time < 0)
            return false;
        piece->time_cell = cell;
        piece->time = *time;
    }
    *time = piece->time;
    return true;
}

bool stat_parse_line(const StatForm *form, LogPiece *piece, Text line, LogRow *row, double *values)
{
    line = text_trim(line);
    values[STAT_VALUE] = values[STAT_PERCENT] = values[STAT_RUN_TIME] = NAN;
    if (text_is_empty(line))
        return false;
    if (form->style == STAT_JSON)
        return *line.start != '#' && parse_json(piece, line, row, values);
    cells_split(&piece->cells, &form->dialect, line);
    Text first = cell_at(&piece->cells, 0);
    if (form->style == STAT_PLAIN && is_in_summary(piece, line))
        return false;
    if (!read_time(piece, first, &row->time))
        return piece->cells.count && !text_starts_with(first, TEXT("#")) &&
               !text_equals(first, TEXT("summary")) && skip_line(piece);
    return form->style == STAT_PLAIN ? parse_plain(piece, row, values)
                                     : parse_separated(form, piece, row, values);
}

/* The separator is whatever follows the time. */
static bool guess_form(Text line, StatForm *form)
{
    uint64_t unused;
    *form = (StatForm){STAT_JSON};
    line = text_trim(line);
    if (text_starts_with(line, TEXT("{")))
        return text_find(line, TEXT("\"counter-value\""));
    bool is_quoted = text_take(&line, TEXT("\""));
    text_skip_blanks(&line);
    if (!text_take_unsigned(&line, &unused))
        return false;
    Text rest = line;
    if ((text_take(&rest, TEXT(".")) || text_take(&rest, TEXT(","))) && text_take_unsigned(&rest, &unused) &&
        (*line.start == '.' || !text_starts_with(rest, TEXT(","))))
        line = rest;
    if ((is_quoted && !text_take(&line, TEXT("\""))) || text_is_empty(line) || g_ascii_isalnum(*line.start))
        return false;
    size_t length = 1;
    while (length < text_length(line) && g_ascii_ispunct(line.start[length]) &&
           !strchr("\"<", line.start[length]))
        length++;
    /* A thread's name may start with punctuation too. */
    while (length > 1 && !text_find((Text){line.start + length, line.end}, text_sized(line.start, length)))
        length--;
    bool is_plain =
        *line.start == ' ' && (text_starts_with(line, TEXT("  ")) || text_find(line, TEXT("    ")));
    *form = is_plain ? (StatForm){STAT_PLAIN, {BLANKS}}
                     : (StatForm){STAT_SEPARATED, {*line.start, (unsigned)length}};
    return true;
}

/* perf writes no value with three decimals, so where no number tells, 1.234 is a count. */
static Marks learn_marks(const Dialect *dialect, Text lines)
{
    g_auto(Cells) cells = {};
    Marks marks = {};
    for (unsigned i = 0; i < LINES_LEARNT_FROM; i++) {
        cells_split(&cells, dialect, take_line(&lines));
        for (unsigned cell = 1; cell < cells.count; cell++)
            marks_learn(&marks, cells.items[cell]);
    }
    return marks_or(marks, (Marks){MARK_GROUPS, MARK_GROUPS});
}

bool stat_form_find(Text head, StatForm *form, uint64_t *first_offset)
{
    g_autoptr(GString) tidied = g_string_new(NULL);
    Text rest = head = tidy_lines(head, tidied);
    bool has_begun = false;
    *form = (StatForm){};
    for (unsigned tried = 0; !text_is_empty(rest) && tried < LINES_TRIED;) {
        Text lines = rest, line = take_line(&rest);
        tried += !text_is_empty(line);
        char separator = form->dialect.separator;
        bool follows_its_like = has_begun;
        if (!(has_begun = guess_form(line, form)))
            continue;
        /* A damaged first row is to be counted, unlike a title. */
        if (!follows_its_like || separator != form->dialect.separator)
            *first_offset = (uint64_t)(line.start - head.start);
        if (form->style == STAT_JSON)
            return true;
        if (form->style == STAT_SEPARATED)
            form->marks = learn_marks(&form->dialect, lines);
        LogPiece piece = {};
        LogRow row = {.place = TEXT(""), .unit = TEXT("")};
        double values[STAT_VALUES];
        bool is_row = stat_parse_line(form, &piece, line, &row, values) &&
                      g_ascii_isalpha(*row.event.start) &&
                      (form->style == STAT_PLAIN || piece.cells.count > 3 ||
                       text_length(cell_at(&piece.cells, 0)) > 10);
        cells_clear(&piece.cells);
        g_free(piece.refusal);
        if (is_row)
            return true;
    }
    return false;
}
