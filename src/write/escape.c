#include "write/escape.h"

#include "base/compiler.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define NOT_UTF8 ((gunichar) - 1)

typedef uint8_t Bytes __attribute__((vector_size(16)));

/* Copies from the front the printable ASCII that is neither `a`, `b` nor `c`, and gives how much that was. */
ALWAYS_INLINE size_t copy_plain(GString *out, Text *text, uint8_t a, uint8_t b, uint8_t c)
{
    const char *at = text->start;
    for (; text->end - at >= 16; at += 16) {
        Bytes bytes;
        uint64_t halves[2];
        memcpy(&bytes, at, sizeof bytes);
        bytes = (Bytes)((Bytes)(bytes - ' ') > '~' - ' ') | (Bytes)(bytes == a) | (Bytes)(bytes == b) |
                (Bytes)(bytes == c);
        memcpy(halves, &bytes, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    while (at < text->end && (uint8_t)(*at - ' ') <= '~' - ' ' && *at != (char)a && *at != (char)b &&
           *at != (char)c)
        at++;
    size_t length = (size_t)(at - text->start);
    append_text(out, (Text){text->start, at});
    text->start = at;
    return length;
}

/* Takes one character, or one byte that is not UTF-8. */
static gunichar take_character(Text *text, Text *bytes)
{
    gunichar character =
        *text->start ? g_utf8_get_char_validated(text->start, (gssize)text_length(*text)) : 0;
    bool is_valid = character < 0x110000;
    *bytes = (Text){text->start, is_valid ? g_utf8_next_char(text->start) : text->start + 1};
    text->start = bytes->end;
    return is_valid ? character : NOT_UTF8;
}

/* Controls, and the marks that reorder the text around them. */
static bool is_control(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

size_t append_for_terminal(GString *out, Text text, int indent)
{
    size_t width = 0;
    while (width += copy_plain(out, &text, 0, 0, 0), !text_is_empty(text)) {
        Text bytes;
        gunichar c = take_character(&text, &bytes);
        if (c == '\n' && indent >= 0) {
            g_string_append_printf(out, "\n%*s", indent, "");
        } else if (c == '\t' && indent >= 0) {
            g_string_append_c(out, ' ');
        } else if (c == NOT_UTF8 || is_control(c)) {
            for (const char *byte = bytes.start; byte < bytes.end; byte++, width += 4)
                g_string_append_printf(out, "\\x%02x", (uint8_t)*byte);
        } else {
            append_text(out, bytes);
            width += g_unichar_iszerowidth(c) ? 0 : 1 + (size_t)g_unichar_iswide(c);
        }
    }
    return width;
}

void append_json_characters(GString *out, Text text)
{
    while (copy_plain(out, &text, '"', '\\', 0), !text_is_empty(text)) {
        Text bytes;
        gunichar c = take_character(&text, &bytes);
        if (c == '"' || c == '\\' || c == '\n')
            append_text(out, text_sized((char[]){'\\', (char)(c == '\n' ? 'n' : c)}, 2));
        else if (c != NOT_UTF8 && is_control(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            append_text(out, c == NOT_UTF8 ? TEXT(REPLACEMENT) : bytes);
    }
}

void append_json_string(GString *out, Text text)
{
    append_json_characters(g_string_append_c(out, '"'), text);
    g_string_append_c(out, '"');
}

void append_csv_field(GString *out, Text text)
{
    size_t start = out->len;
    Text rest = text, first = text_trim(text);
    bool is_formula = !text_is_empty(first) && (*first.start == '=' || *first.start == '+' ||
                                                *first.start == '-' || *first.start == '@');
    /* A semicolon is quoted too, as it is the separator of many spreadsheets. */
    copy_plain(out, &rest, '"', ',', ';');
    if (text_is_empty(rest) && !is_formula)
        return;
    g_string_append(g_string_truncate(out, start), is_formula ? "\"'" : "\"");
    while (copy_plain(out, &text, '"', 0, 0), !text_is_empty(text)) {
        Text bytes;
        gunichar c = take_character(&text, &bytes);
        bool is_kept = c == '\n' || c == '\t' || (c != NOT_UTF8 && !is_control(c));
        append_text(out, c == '"' ? TEXT("\"\"") : is_kept ? bytes : TEXT(REPLACEMENT));
    }
    g_string_append_c(out, '"');
}

void append_xml_text(GString *out, Text text)
{
    while (!text_is_empty(text)) {
        Text bytes;
        gunichar c = take_character(&text, &bytes);
        if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'')
            g_string_append_printf(out, "&#%u;", c);
        else
            append_text(out, c == NOT_UTF8 || is_control(c) || c == 0xfffe || c == 0xffff ? TEXT(REPLACEMENT)
                                                                                          : bytes);
    }
}
