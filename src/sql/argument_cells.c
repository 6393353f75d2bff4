#include "sql/argument_cells.h"

static Cell borrowed_cell(Text text)
{
    return (Cell){.type = CELL_TEXT, .length = (uint32_t)text_length(text), .text = text.start};
}

Cell argument_value(const Field *field)
{
    return field->type == FIELD_TEXT   ? borrowed_cell(field->text)
           : field->type == FIELD_REAL ? real_cell(field->real)
                                       : integer_cell_if(field->type != FIELD_NULL, field->number);
}

static Text without_subscripts(Text key, GString *flat)
{
    if (!text_find_char(key, '['))
        return key;
    g_string_truncate(flat, 0);
    for (uint64_t index; !text_is_empty(key);) {
        Text rest = key;
        if (text_take(&rest, TEXT("[")) && text_take_unsigned(&rest, &index) && text_take(&rest, TEXT("]")))
            key = rest;
        else
            g_string_append_c(flat, *key.start++);
    }
    return text_of_string(flat);
}

Cell argument_cell(const Field *field, ArgumentColumn column, char digits[FIELD_DIGITS], GString *scratch)
{
    static const char *const types[] = {"string", "int", "uint", "real", "bool", "null"};
    ArgumentColumn of_value = field->type == FIELD_TEXT   ? ARGUMENT_STRING
                              : field->type == FIELD_REAL ? ARGUMENT_REAL
                                                          : ARGUMENT_INTEGER;
    switch (column) {
    case ARGUMENT_FLAT_KEY:
        return borrowed_cell(without_subscripts(field->name, scratch));
    case ARGUMENT_KEY:
        return borrowed_cell(field->name);
    case ARGUMENT_TYPE:
        return text_cell(types[field->type]);
    case ARGUMENT_DISPLAY:
        return field->type == FIELD_NULL ? EMPTY_CELL : borrowed_cell(field_spelling(field, digits));
    default:
        return column == of_value ? argument_value(field) : EMPTY_CELL;
    }
}

uint64_t first_argument_id(const Trace *trace, uint64_t set)
{
    uint64_t events = MIN(set, COUNT(trace->events));
    return events * MAX_FIELDS + (set - events) * MAX_ARGUMENTS;
}

uint64_t set_of_argument_id(const Trace *trace, uint64_t id)
{
    uint64_t of_events = (uint64_t)COUNT(trace->events) * MAX_FIELDS;
    return id < of_events ? id / MAX_FIELDS : COUNT(trace->events) + (id - of_events) / MAX_ARGUMENTS;
}

char *first_argument_id_sql(const Trace *trace, const char *set)
{
    return g_strdup_printf("(min(%s, %u) * %d + max(%s - %u, 0) * %u)", set, COUNT(trace->events), MAX_FIELDS,
                           set, COUNT(trace->events), MAX_ARGUMENTS);
}
