#include "read/logs/numbers.h"

#define MAX_NUMBER_LENGTH 60
#define EXACT_DIGITS 15

/* The part of a number before its exponent. */
typedef struct {
    Text sign, body, rest;
    unsigned points, commas, others; /* others: spaces and apostrophes, which can only group */
    const char *last_mark;           /* point or comma */
    bool may_group; /* there are three digits after each mark, and up to three before the first */
} Shape;

static bool take_group_space(Text *text)
{
    Text rest = *text;
    if (!text_take(&rest, TEXT(" ")) && !text_take(&rest, TEXT("'")) && !text_take(&rest, TEXT("’")))
        return false;
    if (text_length(rest) < 3 || !is_digit(rest.start[0]) || !is_digit(rest.start[1]) ||
        !is_digit(rest.start[2]))
        return false;
    *text = rest;
    return true;
}

/* Accountants write -5 as (5), and some locales as 5-. */
static bool drop_minus(Text *cell)
{
    if (text_starts_with(*cell, TEXT("(")) && text_drop_suffix(cell, TEXT(")")))
        return text_take(cell, TEXT("("));
    return text_take(cell, TEXT("-")) || text_take(cell, TEXT("−")) || text_drop_suffix(cell, TEXT("-"));
}

static bool find_shape(Text cell, Shape *shape)
{
    bool is_negative = drop_minus(&cell);
    text_take(&cell, TEXT("+"));
    *shape =
        (Shape){is_negative ? TEXT("-") : TEXT(""), cell, .may_group = !text_starts_with(cell, TEXT("0"))};
    unsigned total = 0;
    for (unsigned group = 0;; group++) {
        unsigned digits = 0;
        for (; !text_is_empty(cell) && is_digit(*cell.start); cell.start++)
            digits++;
        total += digits;
        shape->may_group &= group ? digits == 3 : digits && digits <= 3;
        if (text_starts_with(cell, TEXT(".")) || text_starts_with(cell, TEXT(",")))
            ++*(*(shape->last_mark = cell.start++) == '.' ? &shape->points : &shape->commas);
        else if (take_group_space(&cell))
            shape->others++;
        else
            break;
    }
    shape->body.end = cell.start;
    shape->rest = cell;
    shape->may_group &= text_is_empty(cell) || g_ascii_tolower(*cell.start) != 'e';
    return total && text_length(shape->body) < MAX_NUMBER_LENGTH / 2 + 8;
}

/* What the last point or comma does, as far as the number itself shows. */
static MarkUse own_use(const Shape *shape)
{
    unsigned alike = *shape->last_mark == '.' ? shape->points : shape->commas;
    if (alike > 1)
        return shape->may_group ? MARK_GROUPS : MARK_UNSEEN;
    return shape->may_group && !shape->others && shape->points + shape->commas == 1 ? MARK_UNSEEN
                                                                                    : MARK_DECIMAL;
}

void marks_learn(Marks *marks, Text cell)
{
    Shape shape;
    if (!find_shape(cell, &shape) || (!text_is_empty(shape.rest) && strchr(":-/", *shape.rest.start)))
        return;
    if (!shape.last_mark) {
        marks->has_ungrouped |= !shape.others && text_length(shape.body) > 3;
        return;
    }
    MarkUse *use = *shape.last_mark == '.' ? &marks->point : &marks->comma;
    *use = MAX(*use, own_use(&shape));
}

Marks marks_or(Marks learnt, Marks otherwise)
{
    if (!learnt.point && !learnt.comma)
        return otherwise;
    if (!learnt.point)
        learnt.point = learnt.comma == MARK_GROUPS ? MARK_DECIMAL : MARK_GROUPS;
    if (!learnt.comma)
        learnt.comma = learnt.point == MARK_GROUPS ? MARK_DECIMAL : MARK_GROUPS;
    return learnt;
}

static bool says_missing(Text cell)
{
    for (Text rest = TEXT("|<not counted>|<not supported>|[n/a]|n/a|-|--|#n/a|na|nan|-nan|null|none|inf|"
                          "[not supported]|[unknown error]");
         !text_is_empty(rest);) {
        Text word = text_take_until(&rest, '|');
        if (text_length(cell) == text_length(word) &&
            g_ascii_strncasecmp(cell.start, word.start, text_length(word)) == 0)
            return true;
    }
    return false;
}

/* A unit has no digits, unless it is like m2. */
static bool is_unit(Text text)
{
    (void)(text_drop_suffix(&text, TEXT("m2")) || text_drop_suffix(&text, TEXT("m3")));
    while (!text_is_empty(text) && !is_digit(*text.start))
        text.start++;
    return text_is_empty(text);
}

/* Writes the number as C has it. */
static NumberKind respell(const Marks *marks, Text cell, char plain[MAX_NUMBER_LENGTH], Text *unit)
{
    Shape shape;
    if (!find_shape(cell, &shape))
        return says_missing(cell) ? NUMBER_MISSING : NUMBER_NONE;
    MarkUse use = shape.last_mark ? own_use(&shape) : MARK_GROUPS;
    if (use == MARK_UNSEEN && shape.points + shape.commas > 1)
        return NUMBER_NONE;
    if (use == MARK_UNSEEN)
        use = *shape.last_mark == '.' ? marks->point : marks->comma;
    plain = mempcpy(plain, shape.sign.start, text_length(shape.sign));
    for (const char *at = shape.body.start; at < shape.body.end; at++)
        if (is_digit(*at) || (at == shape.last_mark && use == MARK_DECIMAL))
            *plain++ = (char)(is_digit(*at) ? *at : '.');
    Text exponent = shape.rest;
    int64_t power;
    *plain = '\0';
    if ((text_take(&exponent, TEXT("e")) || text_take(&exponent, TEXT("E"))) &&
        (text_take(&exponent, TEXT("+")), text_take_integer(&exponent, &power))) {
        g_snprintf(plain, 8, "e%d", (int)CLAMP(power, -999, 999));
        shape.rest = exponent;
    }
    *unit = text_trim(shape.rest);
    return !is_unit(*unit) ? NUMBER_NONE : use == MARK_UNSEEN ? NUMBER_AMBIGUOUS : NUMBER_READ;
}

/* Digits, perhaps with a decimal point and an exponent, where one rounding gives the right double. */
static inline bool read_plainly(const Marks *marks, Text cell, double *value)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    uint64_t digits, fraction = 0, exponent = 0;
    Text rest = cell;
    if (text_length(cell) > EXACT_DIGITS || !text_take_unsigned(&rest, &digits))
        return false;
    *value = (double)(int64_t)digits;
    if (text_is_empty(rest))
        return true;
    const char *point = rest.start;
    if (marks->point != MARK_DECIMAL ||
        (text_take(&rest, TEXT(".")) && !text_take_unsigned(&rest, &fraction)))
        return false;
    int decimals = rest.start > point ? (int)(rest.start - point) - 1 : 0;
    if (text_take(&rest, TEXT("e+")) && (!text_take_unsigned(&rest, &exponent) || exponent > EXACT_DIGITS))
        return false;
    double whole = *value * powers[decimals] + (double)(int64_t)fraction;
    *value = (int)exponent >= decimals ? whole * powers[(int)exponent - decimals]
                                       : whole / powers[decimals - (int)exponent];
    return text_is_empty(rest);
}

static NumberKind read_otherwise(const Marks *marks, Text cell, double *value, Text *unit)
{
    char plain[MAX_NUMBER_LENGTH];
    const char *space = text_find_char(cell, ' ');
    if (space && space + 1 < cell.end && !is_digit(space[1]) && !is_digit(cell.end[-1]) &&
        read_plainly(marks, (Text){cell.start, space}, value)) {
        *unit = text_trim((Text){space, cell.end});
        return NUMBER_READ;
    }
    NumberKind kind = respell(marks, cell, plain, unit);
    return kind == NUMBER_READ && !text_to_real(text_of(plain), value) ? NUMBER_NONE : kind;
}

inline NumberKind cell_to_number(const Marks *marks, Text cell, double *value, Text *unit)
{
    *unit = (Text){cell.end, cell.end};
    return G_LIKELY(read_plainly(marks, cell, value)) ? NUMBER_READ
           : text_is_empty(cell)                      ? NUMBER_MISSING
                                                      : read_otherwise(marks, cell, value, unit);
}

bool cell_to_scaled(const Marks *marks, Text cell, int decimals, int64_t *value)
{
    char plain[MAX_NUMBER_LENGTH];
    Text rest = cell, unit;
    if (marks->point == MARK_DECIMAL && decimals <= 9 && text_take_fixed(&rest, (unsigned)decimals, value) &&
        text_is_empty(rest))
        return true;
    return respell(marks, cell, plain, &unit) == NUMBER_READ && text_is_empty(unit) &&
           text_to_scaled(text_of(plain), decimals, value);
}
