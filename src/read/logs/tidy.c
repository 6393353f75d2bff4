#include "read/logs/tidy.h"

#include "base/source.h"
#include "read/lines.h"

#define CELL_EDGES ",;|\t\""
#define MAX_BROKEN_CELL 1024

/* It has no early exit, so that it is vectorised. */
static inline bool has_odd_bytes(Text text, char also)
{
    uint8_t found = 0;
    for (const char *at = text.start; at < text.end; at++)
        found |= ((int8_t)*at <= 0) | (*at == '\033') | (*at == also);
    return found;
}

/* A full-width comma is part of its cell, and must not become a separator. */
static void append_normalized(GString *out, Text word)
{
    g_autofree char *normal =
        has_odd_bytes(word, '\0') && g_utf8_validate_len(word.start, text_length(word), NULL)
            ? g_utf8_normalize(word.start, (gssize)text_length(word), G_NORMALIZE_NFKC)
            : NULL;
    append_text(out, normal && !strpbrk(normal, CELL_EDGES) ? text_of(normal) : word);
}

static void append_odd_line(GString *out, Text line)
{
    static const bool ends_word[256] = {[0] = true,   ['\033'] = true, [' '] = true,  [','] = true,
                                        [';'] = true, ['|'] = true,    ['\t'] = true, ['"'] = true};
    /* Some locales put this in every number, where normalising would take most of the time. */
    const Text thin_space = TEXT("\u202f");
    line = without_byte_order_mark(line); /* where files were joined */
    while (!text_is_empty(line)) {
        Text word = {line.start, line.start};
        while (!text_is_empty(line) && !ends_word[(uint8_t)*line.start] &&
               !text_starts_with(line, thin_space))
            word.end = ++line.start;
        if (!text_is_empty(word))
            append_normalized(out, word);
        if (text_take(&line, TEXT("\033["))) {
            while (!text_is_empty(line) && !g_ascii_isalpha(*line.start++))
                continue;
        } else if (text_take(&line, thin_space)) {
            g_string_append_c(out, ' ');
        } else if (!text_is_empty(line) && *line.start++) {
            g_string_append_c(out, line.start[-1]);
        }
    }
}

/* Whether the line ends inside a quoted cell that `rest` closes. If so, `*closing` is that quote. */
static bool is_broken(Text line, Text rest, bool is_continued, const char **closing)
{
    uint8_t quotes = is_continued;
    for (const char *at = line.start; at < line.end; at++)
        quotes += *at == '"';
    const char *opening = quotes % 2 ? text_find_last_char(line, '"') : NULL;
    if (!opening || (opening > line.start && !strchr(CELL_EDGES " ", opening[-1])))
        return false;
    *closing = text_find_char(text_sized(rest.start, MIN(text_length(rest), MAX_BROKEN_CELL)), '"');
    return *closing && (*closing + 1 == rest.end || strchr(CELL_EDGES "\r\n", (*closing)[1]));
}

Text tidy_lines(Text lines, GString *storage)
{
    lines = without_byte_order_mark(lines);
    if (G_LIKELY(!has_odd_bytes(lines, '"')))
        return lines;
    g_string_truncate(storage, 0);
    const char *closing = NULL;
    for (bool is_open = false; !text_is_empty(lines);) {
        Text line = take_line(&lines);
        (has_odd_bytes(line, '\0') ? append_odd_line : append_text)(storage, line);
        is_open = (is_open && closing >= lines.start) || is_broken(line, lines, is_open, &closing);
        if (lines.start > line.end)
            g_string_append_c(storage, is_open ? ' ' : '\n');
    }
    size_t length = storage->len;
    memset(g_string_set_size(storage, length + SOURCE_PADDING)->str + length, 0, SOURCE_PADDING);
    return text_sized(storage->str, length);
}
