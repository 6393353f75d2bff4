#include "base/text.h"

#include "base/shortest_real.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <stdckdint.h>
#include <xxhash.h>

static const int64_t powers_of_ten[] = {1,      10,      100,      1000,      10000,
                                        100000, 1000000, 10000000, 100000000, 1000000000};

static inline bool read_eight_hex_digits(const char *digits, uint32_t *value)
{
    typedef uint8_t Bytes __attribute__((vector_size(8)));
    Bytes bytes;
    memcpy(&bytes, digits, sizeof bytes);
    Bytes are_digits = (Bytes)((Bytes)(bytes - '0') < 10),
          are_letters = (Bytes)((Bytes)((bytes | 0x20) - 'a') < 6);
    uint64_t nibbles = __builtin_bswap64((uint64_t)((bytes & 15) + (are_letters & 9)));
    nibbles = (nibbles | nibbles >> 4) & 0x00ff00ff00ff00ff;
    nibbles = (nibbles | nibbles >> 8) & 0x0000ffff0000ffff;
    *value = (uint32_t)(nibbles | nibbles >> 16);
    return (uint64_t)(are_digits | are_letters) == UINT64_MAX;
}

bool text_take_hex(Text *text, uint64_t *value)
{
    Text rest = *text;
    text_take(&rest, TEXT("0x"));
    const char *first = rest.start;
    uint64_t sum = 0;
    for (uint32_t eight; text_length(rest) >= 8 && read_eight_hex_digits(rest.start, &eight); rest.start += 8)
        sum = sum << 32 | eight;
    for (; rest.start < rest.end && g_ascii_isxdigit(*rest.start); rest.start++)
        sum = sum << 4 | (uint64_t)((*rest.start & 15) + (is_digit(*rest.start) ? 0 : 9));
    if (rest.start == first || rest.start - first > 16)
        return false;
    *text = rest;
    *value = sum;
    return true;
}

bool text_take_fixed(Text *text, unsigned decimals, int64_t *value)
{
    Text rest = *text;
    uint64_t whole, scaled, fraction = 0;
    if (!text_take_unsigned(&rest, &whole) || ckd_mul(&scaled, whole, (uint64_t)powers_of_ten[decimals]) ||
        scaled >> 62)
        return false;
    if (text_take(&rest, TEXT("."))) {
        unsigned digits = 0;
        for (; rest.start < rest.end && is_digit(*rest.start); rest.start++) {
            if (digits < decimals) {
                fraction = fraction * 10 + (uint64_t)(*rest.start - '0');
                digits++;
            }
        }
        fraction *= (uint64_t)powers_of_ten[decimals - digits];
    }
    *text = rest;
    *value = (int64_t)(scaled + fraction);
    return true;
}

bool text_to_integer(Text text, int64_t *value)
{
    uint64_t bits = 0;
    if (text_starts_with(text, TEXT("0x"))) {
        if (!text_take_hex(&text, &bits))
            return false;
    } else if (text_starts_with(text, TEXT("-"))) {
        return text_take_integer(&text, value) && text_is_empty(text);
    } else {
        if (text_is_empty(text))
            return false;
        for (; text.start < text.end && is_digit(*text.start); text.start++)
            if (ckd_mul(&bits, bits, 10) || ckd_add(&bits, bits, *text.start - '0'))
                return false;
    }
    *value = (int64_t)bits;
    return text_is_empty(text);
}

bool text_to_real(Text text, double *value)
{
    char digits[64], *end;
    if (text_is_empty(text) || text_length(text) >= sizeof digits)
        return false;
    memcpy(digits, text.start, text_length(text));
    digits[text_length(text)] = '\0';
    *value = g_ascii_strtod(digits, &end);
    return end == digits + text_length(text) && isfinite(*value);
}

void append_hex(GString *out, Text bytes)
{
    for (const char *byte = bytes.start; byte < bytes.end; byte++) {
        g_string_append_c(out, "0123456789abcdef"[(uint8_t)*byte >> 4]);
        g_string_append_c(out, "0123456789abcdef"[*byte & 15]);
    }
}

size_t bytes_of_hex(const char *hex, uint8_t *bytes, size_t most)
{
    size_t count = 0;
    for (; count < most && g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]); hex += 2)
        bytes[count++] = (uint8_t)(16 * g_ascii_xdigit_value(hex[0]) + g_ascii_xdigit_value(hex[1]));
    return count;
}

void append_integer(GString *out, int64_t value)
{
    append_fixed(out, value, 0);
}

void append_fixed(GString *out, int64_t value, unsigned decimals)
{
    /* A copy of a fixed size is quicker. */
    char digits[2 * 24];
    Text text = format_fixed(digits + 24, value, decimals);
    string_end_at(out, (char *)memcpy(string_room(out, 24), text.start, 24) + text_length(text));
}

/* The last two digits of `value`, before `at`. */
static inline char *put_pair(char *at, uint64_t value)
{
    static const char pairs[] =
        "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
        "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
        "8081828384858687888990919293949596979899";
    return memcpy(at - 2, &pairs[value % 100 * 2], 2);
}

Text format_fixed(char *end, int64_t value, unsigned decimals)
{
    char *at = end;
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    for (unsigned pairs = decimals / 2; pairs; pairs--, size /= 100)
        at = put_pair(at, size);
    if (decimals % 2) {
        *--at = (char)('0' + size % 10);
        size /= 10;
    }
    if (decimals)
        *--at = '.';
    for (; size >= 100; size /= 100)
        at = put_pair(at, size);
    at = put_pair(at, size) + (size < 10);
    if (value < 0)
        *--at = '-';
    return (Text){at, end};
}

void append_count(GString *out, int64_t count)
{
    size_t start = out->len + (count < 0);
    append_integer(out, count);
    for (size_t end = out->len; end > start + 3; end -= 3)
        g_string_insert_c(out, (gssize)end - 3, ',');
}

uint64_t text_hash(Text text)
{
    return XXH3_64bits(text.start, text_length(text));
}

bool text_to_scaled(Text text, int decimals, int64_t *value)
{
    const uint64_t limit = (uint64_t)1 << 62;
    bool is_negative = text_take(&text, TEXT("-"));
    Text digits = {text.start, text.start};
    const char *point = NULL;
    for (; digits.end < text.end && (is_digit(*digits.end) || (*digits.end == '.' && !point)); digits.end++)
        point = *digits.end == '.' ? digits.end : point;
    text.start = digits.end;
    int64_t exponent = 0;
    if (text_take(&text, TEXT("e")) || text_take(&text, TEXT("E"))) {
        text_take(&text, TEXT("+"));
        if (!text_take_integer(&text, &exponent))
            return false;
    }
    if (!text_is_empty(text) || text_length(digits) == (point != NULL))
        return false;

    int64_t wanted = (point ? point : digits.end) - digits.start + CLAMP(exponent, -999, 999) + decimals;
    uint64_t sum = 0;
    for (const char *at = digits.start; wanted >= 0; wanted--, at += at < digits.end) {
        at += at == point;
        unsigned digit = at < digits.end ? (unsigned)(*at - '0') : 0;
        if (wanted && sum > limit / 10)
            return false;
        sum = wanted ? sum * 10 + digit : sum + (digit >= 5);
    }
    *value = is_negative ? -(int64_t)sum : (int64_t)sum;
    return sum < limit;
}

Text format_real(char digits[REAL_DIGITS], double value)
{
    if (fabs(value) < 1e15 && value == trunc(value))
        return format_fixed(digits + REAL_DIGITS, (int64_t)value, 0);
    *write_shortest_real(digits, digits + REAL_DIGITS - 1, value, fabs(value) < 1e-4 || fabs(value) >= 1e15) =
        '\0';
    return text_of(digits);
}

bool text_is_among(Text text, const char *words)
{
    for (Text rest = text_of(words); !text_is_empty(rest);)
        if (text_equals(text_take_until(&rest, ' '), text))
            return true;
    return false;
}
