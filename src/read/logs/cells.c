#include "read/logs/cells.h"

static inline void add_cell(Cells *cells, Text cell)
{
    if (G_UNLIKELY(cells->count == cells->capacity))
        cells->items = g_renew(Text, cells->items, cells->capacity = MAX(32, 2 * cells->capacity));
    cells->items[cells->count++] = cell;
}

/* `*at` is the opening quote, and then what follows the closing one. */
static Text take_quoted(const char **at, const char *end)
{
    Text cell = {++*at, end};
    for (; *at < end; ++*at)
        if (**at == '"' && (++*at == end || **at != '"'))
            return text_trim((Text){cell.start, *at - 1});
    return cell;
}

/* A spreadsheet that did not know the separator holds each line in its first column, and saves it so. */
static inline Text without_outer_table(Text line, char separator)
{
    while (separator != ',' && text_ends_with(line, TEXT(",")))
        line.end--;
    if (text_length(line) < 3 || *line.start != '"' || line.end[-1] != '"')
        return line;
    Text inside = {line.start + 1, line.end - 1};
    return text_find_char(inside, '"') ? line : inside;
}

void cells_split(Cells *cells, const Dialect *dialect, Text line)
{
    line = without_outer_table(line, dialect->separator);
    const char separator = dialect->separator;
    const unsigned step = MAX(dialect->separator_length, 1);
    unsigned used = cells->count = 0;
    for (const char *at = line.start; at < line.end; at += step) {
        while (at < line.end && is_blank(*at) && *at != separator)
            at++;
        bool is_quoted = at < line.end && *at == '"';
        Text cell = is_quoted ? take_quoted(&at, line.end) : (Text){at, at};
        if (separator == BLANKS)
            while (at < line.end && !is_blank(*at))
                at++;
        else
            while (at < line.end && *at != separator)
                at++;
        add_cell(cells, is_quoted ? cell : text_trim_end((Text){cell.start, at}));
        used = text_is_empty(cells->items[cells->count - 1]) ? used : cells->count;
    }
    cells->count = used;
}

void cells_clear(Cells *cells)
{
    g_clear_pointer(&cells->items, g_free);
}

static inline void skip_gaps(Text *text)
{
    while (text_take(text, TEXT(" ")) || text_take(text, TEXT("_")))
        continue;
}

bool cells_are_alike(Text one, Text other)
{
    text_drop_suffix(&one, TEXT("."));
    text_drop_suffix(&other, TEXT("."));
    for (;; one.start++, other.start++) {
        skip_gaps(&one);
        skip_gaps(&other);
        if (text_is_empty(one) || text_is_empty(other) ||
            g_ascii_tolower(*one.start) != g_ascii_tolower(*other.start))
            return text_is_empty(one) && text_is_empty(other);
    }
}

/* Empty if there is none. */
static Text find_alike(Text cell, const char *words)
{
    for (Text rest = text_of(words), word; !text_is_empty(rest);)
        if (cells_are_alike(cell, word = text_take_until(&rest, ' ')))
            return word;
    return TEXT("");
}

bool cell_is(Text cell, const char *words)
{
    return !text_is_empty(find_alike(cell, words));
}

Text cell_respelled(Text cell, const char *words)
{
    Text word = find_alike(cell, words);
    return text_is_empty(word) ? cell : word;
}

uint64_t cell_key(Text cell)
{
    text_drop_suffix(&cell, TEXT("."));
    g_autofree char *valid = g_utf8_make_valid(cell.start, (gssize)text_length(cell)),
                    *folded = g_utf8_casefold(valid, -1);
    return text_hash(text_of(folded));
}
