#include "read/tracedat/print_format.h"

#define DEEPEST_BRACKETS 64

static bool is_declared(Text fields, Text name)
{
    for (const char *at; !text_is_empty(name) && (at = text_find(fields, name)); fields.start = at + 1) {
        const char *after = at + text_length(name);
        if (at > fields.start && !is_word(at[-1]) && after < fields.end && (*after == ';' || *after == '['))
            return true;
    }
    return false;
}

static bool skip_quoted(Text *text, char quote)
{
    for (; !text_is_empty(*text) && *text->start != quote; text->start++)
        text->start += *text->start == '\\' && text_length(*text) > 1;
    return text_take(text, text_sized(&quote, 1));
}

static bool starts_with_divisor(Text text)
{
    uint64_t divisor;
    while (text_take(&text, TEXT(" ")) || text_take(&text, TEXT("(")))
        continue;
    if (text_take(&text, TEXT("sizeof(")))
        return !text_starts_with(text_trim(text), TEXT("REC"));
    return (text_starts_with(text, TEXT("0x")) ? text_take_hex(&text, &divisor)
                                               : text_take_unsigned(&text, &divisor)) &&
           divisor;
}

static bool is_safe(Text fields, Text code)
{
    int depth = 0;
    /* The kernel's few formats that divide by a field test it first. */
    bool tests_divisor = text_find(code, TEXT("_time == 0 ?"));
    while (!text_is_empty(code)) {
        Text word = text_take_word(&code);
        bool names_field = text_equals(word, TEXT("REC"))
                               ? text_take(&code, TEXT("->"))
                               : text_starts_with(word, TEXT("__get_")) && text_take(&code, TEXT("("));
        depth += names_field && *word.start == '_';
        text_skip_blanks(&code);
        if (names_field ? !is_declared(fields, text_take_word(&code)) : text_equals(word, TEXT("REC")))
            return false;
        if (!text_is_empty(word) || text_is_empty(code))
            continue;
        char c = *code.start++;
        depth += (c == '(' || c == '{' || c == '[') - (c == ')' || c == '}' || c == ']');
        if (depth < 0 || depth > DEEPEST_BRACKETS || ((c == '"' || c == '\'') && !skip_quoted(&code, c)) ||
            ((c == '/' || c == '%') && !tests_divisor && !starts_with_divisor(code)) ||
            (!g_ascii_isprint(c) && !is_space(c)))
            return false;
    }
    return !depth;
}

Text without_unsafe_printing(Text format)
{
    const char *printing = text_find(format, TEXT("print fmt:"));
    Text fields = {format.start, printing};
    return !printing || is_safe(fields, (Text){printing, format.end}) ? format : fields;
}
