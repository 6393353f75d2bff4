/* A borrowed piece of text that need not end in a NUL, and the scanning that readers build on it.
 * The take functions consume from the front on success and leave the text alone otherwise. */
#pragma once

#include "base/text_type.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define TEXT(literal) ((Text){"" literal, &(literal)[sizeof(literal) - 1]})
/* The arguments of "%.*s". */
#define TEXT_ARGS(text) (int)text_length(text), (text).start

static inline size_t text_length(Text text)
{
    return (size_t)(text.end - text.start);
}

static inline bool text_is_empty(Text text)
{
    return text.start == text.end;
}

static inline Text text_of(const char *string)
{
    return (Text){string, string + strlen(string)};
}

static inline Text text_sized(const void *start, size_t length)
{
    return (Text){start, (const char *)start + length};
}

static inline Text text_of_string(const GString *string)
{
    return text_sized(string->str, string->len);
}

static inline char *text_copy(Text text)
{
    return g_strndup(text.start, text_length(text));
}

static inline bool text_starts_with(Text text, Text prefix)
{
    return text_length(text) >= text_length(prefix) &&
           memcmp(text.start, prefix.start, text_length(prefix)) == 0;
}

static inline bool text_ends_with(Text text, Text suffix)
{
    return text_length(text) >= text_length(suffix) &&
           memcmp(text.end - text_length(suffix), suffix.start, text_length(suffix)) == 0;
}

static inline bool text_equals(Text text, Text other)
{
    return text_length(text) == text_length(other) && text_starts_with(text, other);
}

static inline const char *text_find(Text text, Text needle)
{
    return memmem(text.start, text_length(text), needle.start, text_length(needle));
}

static inline const char *text_find_char(Text text, char c)
{
    return memchr(text.start, c, text_length(text));
}

static inline const char *text_find_last_char(Text text, char c)
{
    return memrchr(text.start, c, text_length(text));
}

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_word(char c)
{
    static const bool table[256] = {
        ['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true, ['_'] = true};
    return table[(uint8_t)c];
}

static inline void text_skip_blanks(Text *text)
{
    while (text->start < text->end && is_blank(*text->start))
        text->start++;
}

static inline bool is_space(char c)
{
    return c == ' ' || (unsigned char)(c - '\t') <= '\r' - '\t';
}

static inline Text text_trim_end(Text text)
{
    while (text.start < text.end && is_space(text.end[-1]))
        text.end--;
    return text;
}

static inline Text text_trim(Text text)
{
    while (text.start < text.end && is_space(*text.start))
        text.start++;
    return text_trim_end(text);
}

static inline bool text_take(Text *text, Text prefix)
{
    if (!text_starts_with(*text, prefix))
        return false;
    text->start += text_length(prefix);
    return true;
}

static inline bool text_drop_suffix(Text *text, Text suffix)
{
    if (!text_ends_with(*text, suffix))
        return false;
    text->end -= text_length(suffix);
    return true;
}

/* Takes all up to `separator`, and the separator; or, if there is none, the rest. */
static inline Text text_take_until(Text *text, char separator)
{
    const char *found = text_find_char(*text, separator);
    Text piece = {text->start, found ? found : text->end};
    text->start = found ? found + 1 : text->end;
    return piece;
}

static inline Text text_take_word(Text *text)
{
    Text word = {text->start, text->start};
    while (word.end < text->end && is_word(*word.end))
        word.end++;
    text->start = word.end;
    return word;
}

/* Goes on at `at`, where the digits so far make `sum`. */
static inline bool text_take_more_digits(Text *text, const char *at, uint64_t sum, uint64_t *value)
{
    while (at < text->end && is_digit(*at))
        sum = sum * 10 + (uint64_t)(*at++ - '0');
    if ((size_t)(at - text->start - 1) >= 19)
        return false;
    text->start = at;
    *value = sum;
    return true;
}

/* At most 19 digits, so that the value cannot wrap. */
static inline bool text_take_unsigned(Text *text, uint64_t *value)
{
    return text_take_more_digits(text, text->start, 0, value);
}

/* The same, and quicker where there are eight digits or more. */
static inline bool text_take_long_unsigned(Text *text, uint64_t *value)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t word = 0;
    if (text_length(*text) >= 8)
        memcpy(&word, text->start, 8);
    word -= '0' * ones;
    if ((word | (word + 0x76 * ones)) & 0x80 * ones)
        return text_take_unsigned(text, value);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return text_take_more_digits(text, text->start + 8, (uint32_t)(word * 10000 + (word >> 32)), value);
}

static inline bool text_take_integer(Text *text, int64_t *value)
{
    Text rest = *text;
    bool negative = text_take(&rest, TEXT("-"));
    uint64_t size;
    if (!text_take_unsigned(&rest, &size) || size > INT64_MAX)
        return false;
    *text = rest;
    *value = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* Hexadecimal digits, with or without 0x. */
bool text_take_hex(Text *text, uint64_t *value);

/* Takes "12" or "12.5" as an exact number of 10^-decimals: with 9, seconds become nanoseconds.
 * Further digits are dropped. Refuses what does not fit 62 bits. */
bool text_take_fixed(Text *text, unsigned decimals, int64_t *value);

/* Whether all of `text` is a number like "-1.25e3". It gives the nearest whole number of 10^-decimals, worked
 * out from the digits, and refuses what does not fit 62 bits. */
bool text_to_scaled(Text text, int decimals, int64_t *value);

/* Whether all of `text` is a decimal or 0x integer. Values above INT64_MAX keep their bits. */
bool text_to_integer(Text text, int64_t *value);

/* Whether all of `text` is a finite number. */
bool text_to_real(Text text, double *value);

/* Where up to `size` more bytes can be written. string_end_at then says how many were. */
static inline char *string_room(GString *out, size_t size)
{
    if (G_UNLIKELY(out->len + size >= out->allocated_len))
        g_string_set_size(out, out->len + size)->len -= size;
    return out->str + out->len;
}

static inline void string_end_at(GString *out, char *end)
{
    out->len = (size_t)(end - out->str);
    *end = '\0';
}

/* GLib's own append is a call with an overlap check, which shows when millions of cells are written. So
 * `text` must not lie in `out`. */
static inline void append_text(GString *out, Text text)
{
    if (!text_is_empty(text))
        string_end_at(out, mempcpy(string_room(out, text_length(text)), text.start, text_length(text)));
}

void append_hex(GString *out, Text bytes);

/* Its inverse, into room for `most` bytes. Gives their number. */
size_t bytes_of_hex(const char *hex, uint8_t *bytes, size_t most);

void append_integer(GString *out, int64_t value);

/* The inverse of text_take_fixed, with every decimal written. */
void append_fixed(GString *out, int64_t value, unsigned decimals);

/* The same, written into the 24 bytes before `end`. */
Text format_fixed(char *end, int64_t value, unsigned decimals);

/* The shortest text that reads back as the same number, whatever the locale. */
#define REAL_DIGITS 32
Text format_real(char digits[REAL_DIGITS], double value);

/* Like "5,060,611". */
void append_count(GString *out, int64_t count);

uint64_t text_hash(Text text);

/* Whether it is one of the words, which have spaces between them. */
bool text_is_among(Text text, const char *words);
