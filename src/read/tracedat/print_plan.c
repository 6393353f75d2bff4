#include "read/tracedat/print_plan.h"

#define WIDEST_NUMBER 64

typedef struct {
    char conversion; /* d, u, x or s; or 0 for the literal */
    char padding;
    uint8_t width, size; /* of a number: in characters, and of its type */
    Text literal;
    FieldPlace place;
} Piece;

struct PrintPlan {
    bool big_endian, needs_all_bytes;
    size_t least_size;
    GArray *start, *end; /* of Piece */
    GArray *inputs;      /* of FieldPlace: what the middle reads */
};

/* What the planning has come to. */
typedef struct {
    PrintPlan *plan;
    struct tep_event *event;
    Text format;
    const struct tep_print_arg *argument;
    bool has_middle;
} Planning;

static const struct tep_format_field *field_of(const Planning *planning, const struct tep_print_arg *argument)
{
    const char *name = argument->type == TEP_PRINT_FIELD    ? argument->field.name
                       : argument->type == TEP_PRINT_STRING ? argument->string.string
                                                            : NULL;
    const struct tep_format_field *field = name ? tep_find_any_field(planning->event, name) : NULL;
    if (field) {
        FieldPlace place = field_place(field);
        /* The place of dynamic bytes is a word, whatever the format says. */
        planning->plan->least_size =
            MAX(planning->plan->least_size, place.offset + MAX(place.size, place.is_dynamic * 4U));
    }
    return field;
}

/* False if what it reads is not known. */
static bool add_inputs(const Planning *planning, const struct tep_print_arg *argument)
{
    switch (argument ? argument->type : TEP_PRINT_NULL) {
    case TEP_PRINT_NULL:
    case TEP_PRINT_ATOM:
        return true;
    case TEP_PRINT_TYPE:
        return add_inputs(planning, argument->typecast.item);
    case TEP_PRINT_FLAGS:
        return add_inputs(planning, argument->flags.field);
    case TEP_PRINT_SYMBOL:
        return add_inputs(planning, argument->symbol.field);
    case TEP_PRINT_OP:
        return strcmp(argument->op.op, "[") != 0 && add_inputs(planning, argument->op.left) &&
               add_inputs(planning, argument->op.right);
    default: {
        const struct tep_format_field *field = field_of(planning, argument);
        if (!field)
            return false;
        GArray *inputs = planning->plan->inputs;
        FieldPlace place = field_place(field),
                   *last = inputs->len ? &g_array_index(inputs, FieldPlace, inputs->len - 1) : NULL;
        if (!last || last->offset != place.offset || last->size != place.size)
            g_array_append_val(inputs, place);
        return place.is_dynamic == (argument->type == TEP_PRINT_STRING);
    }
    }
}

/* What had seemed to be the end becomes part of the middle. */
static void extend_middle(Planning *planning)
{
    PrintPlan *plan = planning->plan;
    for (guint i = 0; i < plan->end->len; i++)
        if (g_array_index(plan->end, Piece, i).conversion)
            g_array_append_val(plan->inputs, g_array_index(plan->end, Piece, i).place);
    g_array_set_size(plan->end, 0);
    planning->has_middle = true;
}

static void add_piece(const Planning *planning, Piece piece)
{
    g_array_append_val(planning->has_middle ? planning->plan->end : planning->plan->start, piece);
}

/* `modifiers` lie between the % and the letter. */
static bool plan_plain(const Planning *planning, Text modifiers, char letter, Piece *piece)
{
    const struct tep_print_arg *argument = planning->argument;
    while (letter != 's' && argument->type == TEP_PRINT_TYPE && argument->typecast.item &&
           g_str_has_suffix(argument->typecast.type, "long"))
        argument = argument->typecast.item;
    const struct tep_format_field *field = field_of(planning, argument);
    if (!field)
        return false;
    *piece = (Piece){letter == 'i' ? 'd' : letter, text_take(&modifiers, TEXT("0")) ? '0' : ' ',
                     .place = field_place(field)};
    bool is_array = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
    if (letter == 's')
        return is_array && text_is_empty(modifiers) &&
               piece->place.is_dynamic == (argument->type == TEP_PRINT_STRING);
    uint64_t width = 0;
    text_take_unsigned(&modifiers, &width);
    piece->width = (uint8_t)width;
    piece->size = text_is_empty(modifiers) ? 4 : text_is_among(modifiers, "l ll L z") ? 8 : 0;
    piece->place.is_signed = false; /* as the library reads it */
    return strchr("diux", letter) && !is_array && argument->type == TEP_PRINT_FIELD && piece->size &&
           width <= WIDEST_NUMBER && field->size <= 8 && __builtin_popcount((unsigned)field->size) == 1;
}

/* After the %. False if the format cannot be followed. */
static bool plan_conversion(Planning *planning)
{
    Text *format = &planning->format,
         modifiers = {format->start, format->start + strspn(format->start, "#hlLzZ.0123456789-+*")};
    char letter = *modifiers.end;
    if (!letter || !strchr("pcduixXos", letter) || !planning->argument)
        return false;
    format->start = modifiers.end + 1;
    Piece piece;
    if (plan_plain(planning, modifiers, letter, &piece)) {
        add_piece(planning, piece);
    } else {
        extend_middle(planning);
        /* Other kinds of pointer are printed from what they point at. */
        if (letter == 'p' && !text_is_among(text_take_word(format), "s S f F") &&
            format->start > modifiers.end + 1)
            return false;
        if (text_find_char(modifiers, '*') || !add_inputs(planning, planning->argument))
            return false;
    }
    planning->argument = planning->argument->next;
    return true;
}

static bool plan_format(Planning *planning)
{
    for (Text *format = &planning->format; !text_is_empty(*format);) {
        Text literal = text_sized(format->start, strcspn(format->start, "%\\"));
        if (!text_is_empty(literal)) {
            add_piece(planning, (Piece){.literal = literal});
            format->start = literal.end;
        } else if (text_take(format, TEXT("%%")) || text_take(format, TEXT("\\\""))) {
            add_piece(planning, (Piece){.literal = text_sized(format->start - 1, 1)});
        } else if (text_take(format, TEXT("\\n"))) {
            add_piece(planning, (Piece){.literal = TEXT("\n")});
        } else if (!text_take(format, TEXT("%")) || !plan_conversion(planning)) {
            return false;
        }
    }
    return true;
}

PrintPlan *print_plan_new(struct tep_event *event, bool big_endian)
{
    PrintPlan *plan = g_new(PrintPlan, 1);
    *plan = (PrintPlan){big_endian, .start = g_array_new(false, false, sizeof(Piece)),
                        .end = g_array_new(false, false, sizeof(Piece)),
                        .inputs = g_array_new(false, false, sizeof(FieldPlace))};
    const char *format = event->print_fmt.format;
    plan->needs_all_bytes = !format || event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISBPRINT) ||
                            !plan_format(&(Planning){plan, event, text_of(format), event->print_fmt.args});
    if (plan->needs_all_bytes) {
        g_array_set_size(plan->start, 0);
        g_array_set_size(plan->end, 0);
    }
    return plan;
}

void print_plan_free(PrintPlan *plan)
{
    g_array_unref(plan->start);
    g_array_unref(plan->end);
    g_array_unref(plan->inputs);
    g_free(plan);
}

bool print_plan_key(const PrintPlan *plan, Text event, GString *key)
{
    if (text_length(event) < plan->least_size)
        return false;
    if (plan->needs_all_bytes)
        append_text(key, event);
    for (guint i = 0; i < plan->inputs->len && !plan->needs_all_bytes; i++) {
        const FieldPlace *place = &g_array_index(plan->inputs, FieldPlace, i);
        Text bytes = field_bytes(event, place, plan->big_endian);
        if (place->is_dynamic)
            append_text(key, text_sized(&(uint16_t){(uint16_t)text_length(bytes)}, sizeof(uint16_t)));
        append_text(key, bytes);
    }
    return true;
}

static void append_number(const Piece *piece, uint64_t value, GString *text)
{
    char digits[WIDEST_NUMBER], *end = digits + sizeof digits, *at = end;
    bool is_negative = piece->conversion == 'd' && sign_extend(value, piece->size) < 0;
    value = (is_negative ? 0 - value : value) & (piece->size == 4 ? UINT32_MAX : UINT64_MAX);
    if (piece->conversion == 'x') {
        do
            *--at = "0123456789abcdef"[value % 16];
        while (value /= 16);
    } else {
        do
            *--at = (char)('0' + value % 10);
        while (value /= 10);
    }
    while (piece->padding == '0' && end - at + is_negative < piece->width)
        *--at = '0';
    if (is_negative)
        *--at = '-';
    while (end - at < piece->width)
        *--at = ' ';
    append_text(text, (Text){at, end});
}

static void append_pieces(const PrintPlan *plan, const GArray *pieces, Text event, GString *text)
{
    for (guint i = 0; i < pieces->len; i++) {
        const Piece *piece = &g_array_index(pieces, Piece, i);
        if (!piece->conversion) {
            append_text(text, piece->literal);
        } else if (piece->conversion == 's') {
            Text bytes = field_bytes(event, &piece->place, plan->big_endian);
            append_text(text, text_take_until(&bytes, '\0'));
        } else {
            append_number(piece, (uint64_t)field_number(event.start, &piece->place, plan->big_endian), text);
        }
    }
}

void print_plan_start(const PrintPlan *plan, Text event, GString *text)
{
    append_pieces(plan, plan->start, event, text);
}

void print_plan_end(const PrintPlan *plan, Text event, GString *text)
{
    append_pieces(plan, plan->end, event, text);
}
