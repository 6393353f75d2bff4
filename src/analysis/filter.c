#include "analysis/filter.h"

#include <stdatomic.h>

#define MAX_NESTING 200

typedef enum {
    NODE_OR,
    NODE_AND,
    NODE_NOT,
    NODE_EQUAL,
    NODE_UNEQUAL,
    NODE_AT_MOST,
    NODE_AT_LEAST,
    NODE_LESS,
    NODE_MORE,
    NODE_MATCHES,
    NODE_MISMATCHES,
    NODE_GLOB,
    NODE_HAS_BITS,
} NodeKind;

typedef struct Node {
    NodeKind kind;
    struct Node *first_operand, *next_operand;
    char *field, *text;
    bool is_number;
    int64_t number;
    GRegex *pattern;
    atomic_bool field_was_seen;
} Node;

struct Filter {
    const Trace *trace;
    bool *types;
    char *unmatched_name;
    Node *condition;
    GPtrArray *nodes;
};

typedef struct {
    Filter *filter;
    const char *expression;
    Text rest;
    GError **error;
} Parser;

static void free_node(void *data)
{
    Node *node = data;
    g_clear_pointer(&node->pattern, g_regex_unref);
    g_free(node->field);
    g_free(node->text);
    g_free(node);
}

void filter_free(Filter *filter)
{
    if (!filter)
        return;
    g_ptr_array_unref(filter->nodes);
    g_free(filter->unmatched_name);
    g_free(filter->types);
    g_free(filter);
}

static Node *add_node(Parser *parser, NodeKind kind)
{
    Node *node = g_new0(Node, 1);
    node->kind = kind;
    g_ptr_array_add(parser->filter->nodes, node);
    return node;
}

static Node *expected(Parser *parser, const char *what)
{
    if (text_is_empty(parser->rest))
        (void)fail_usage(parser->error, "filter: expected %s at the end", what);
    else
        (void)fail_usage(parser->error, "filter: expected %s at column %td, before \"%.20s\"", what,
                         parser->rest.start - parser->expression + 1, parser->rest.start);
    return NULL;
}

static bool take_symbol(Parser *parser, const char *symbol)
{
    parser->rest = text_trim(parser->rest);
    return text_take(&parser->rest, text_of(symbol));
}

static GRegex *compile(const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, &cause);
    if (!regex)
        (void)fail_usage(error, "filter: %s", cause->message);
    return regex;
}

/* The kernel's globs have *, ? and [classes]. */
static char *regex_of_glob(const char *glob)
{
    GString *regex = g_string_new("\\A");
    for (const char *at = glob, *close; *at; at++) {
        if (*at == '[' && at[1] && (close = strchr(at + 2, ']'))) {
            bool is_negated = at[1] == '!';
            g_string_append_printf(regex, "[%s%.*s]", is_negated ? "^" : "",
                                   (int)(close - at - 1 - is_negated), at + 1 + is_negated);
            at = close;
        } else {
            g_string_append(regex, *at == '*' ? ".*" : *at == '?' ? "." : g_ascii_ispunct(*at) ? "\\" : "");
            if (*at != '*' && *at != '?')
                g_string_append_c(regex, *at);
        }
    }
    return g_string_free(g_string_append(regex, "\\z"), false);
}

/* Text in either kind of quotes, or a bare word, which may be a number. */
static bool take_value(Parser *parser, Node *node)
{
    Text *rest = &parser->rest, value;
    *rest = text_trim(*rest);
    if (text_starts_with(*rest, TEXT("\"")) || text_starts_with(*rest, TEXT("'"))) {
        const char *close = text_find_char((Text){rest->start + 1, rest->end}, *rest->start);
        if (!close)
            return false;
        value = (Text){rest->start + 1, close};
        rest->start = close + 1;
    } else {
        value = text_sized(rest->start, MIN(strcspn(rest->start, " \t\n()&|=<>!"), text_length(*rest)));
        rest->start = value.end;
        if (text_is_empty(value))
            return false;
    }
    node->is_number = text_to_integer(value, &node->number);
    node->text = text_copy(value);
    return true;
}

static Node *parse_comparison(Parser *parser)
{
    static const struct {
        const char *symbol;
        NodeKind kind;
    } operators[] = {
        {"==", NODE_EQUAL},   {"=~", NODE_MATCHES},  {"!=", NODE_UNEQUAL}, {"!~", NODE_MISMATCHES},
        {"<=", NODE_AT_MOST}, {">=", NODE_AT_LEAST}, {"<", NODE_LESS},     {">", NODE_MORE},
        {"=", NODE_EQUAL},    {"~", NODE_GLOB},      {"&", NODE_HAS_BITS},
    };
    Text field = text_take_word(&parser->rest);
    if (text_is_empty(field))
        return expected(parser, "the name of a field");
    size_t i = 0;
    while (i < G_N_ELEMENTS(operators) && !take_symbol(parser, operators[i].symbol))
        i++;
    if (i == G_N_ELEMENTS(operators))
        return expected(parser, "one of == != < <= > >= & ~ =~ !~");
    Node *node = add_node(parser, operators[i].kind);
    node->field = text_copy(field);
    Text before = parser->rest = text_trim(parser->rest);
    if (!take_value(parser, node))
        return expected(parser, "a number or a closed string");
    bool is_pattern = node->kind >= NODE_MATCHES && node->kind <= NODE_GLOB;
    if (!is_pattern && node->kind > NODE_UNEQUAL && !node->is_number) {
        parser->rest = before;
        return expected(parser, "a whole number");
    }
    g_autofree char *glob = node->kind == NODE_GLOB ? regex_of_glob(node->text) : NULL;
    return !is_pattern || (node->pattern = compile(glob ? glob : node->text, parser->error)) ? node : NULL;
}

static Node *parse_list(Parser *parser, NodeKind kind, unsigned depth);

static Node *parse_operand(Parser *parser, unsigned depth)
{
    if (depth > MAX_NESTING)
        return expected(parser, "less nesting");
    if (take_symbol(parser, "!")) {
        Node *node = add_node(parser, NODE_NOT);
        return (node->first_operand = parse_operand(parser, depth + 1)) ? node : NULL;
    }
    if (!take_symbol(parser, "("))
        return parse_comparison(parser);
    Node *inner = parse_list(parser, NODE_OR, depth + 1);
    return !inner || take_symbol(parser, ")") ? inner : expected(parser, "&&, || or )");
}

/* Operands joined by ||, or by &&, which binds tighter. */
static Node *parse_list(Parser *parser, NodeKind kind, unsigned depth)
{
    Node *list = add_node(parser, kind), **last = &list->first_operand;
    do {
        if (!(*last = kind == NODE_OR ? parse_list(parser, NODE_AND, depth) : parse_operand(parser, depth)))
            return NULL;
        last = &(*last)->next_operand;
    } while (take_symbol(parser, kind == NODE_OR ? "||" : "&&"));
    return list;
}

/* A name, a glob, or a regular expression for the whole name. */
static GRegex *compile_name(Text name, GError **error)
{
    g_autofree char *text = text_copy(name);
    g_autofree char *pattern =
        strpbrk(text, ".^$|+\\") ? g_strdup_printf("\\A(?:%s)\\z", text) : regex_of_glob(text);
    return compile(pattern, error);
}

static bool is_type_named(const Trace *trace, uint32_t type, const GRegex *system_pattern,
                          const GRegex *pattern)
{
    const char *name = trace_string(trace, trace->event_types.name[type]);
    const char *system = trace_string(trace, trace->event_types.system[type]);
    bool is_named = g_regex_match(pattern, name, 0, NULL) ||
                    (strcmp(name, "print") == 0 && g_regex_match(pattern, "tracing_mark_write", 0, NULL) &&
                     strstr(g_regex_get_pattern(pattern), "mark"));
    /* Text does not give an event's system, but most names start with it. */
    g_autofree char *prefix = g_strndup(name, strcspn(name, "_"));
    if (!system_pattern)
        return is_named || g_regex_match(pattern, *system ? system : prefix, 0, NULL);
    return is_named && (!*system || g_regex_match(system_pattern, system, 0, NULL));
}

/* "event", "system", "system/event" or "system:event". */
static bool select_types(Filter *filter, Text item, GError **error)
{
    const char *cut = text_find_char(item, text_find_char(item, ':') ? ':' : '/');
    g_autoptr(GRegex) system = cut ? compile_name((Text){item.start, cut}, error) : NULL;
    g_autoptr(GRegex) name =
        !cut || system ? compile_name((Text){cut ? cut + 1 : item.start, item.end}, error) : NULL;
    bool found = false;
    for (uint32_t type = 0; name && filter->trace && type < COUNT(filter->trace->event_types); type++)
        if (is_type_named(filter->trace, type, system, name))
            found = filter->types[type] = true;
    if (!found && !filter->unmatched_name)
        filter->unmatched_name = text_copy(item);
    return name != NULL;
}

/* The events end at the last colon before the first operator, or are all of it if there is no operator. */
static Text take_event_names(Parser *parser)
{
    Text names = text_sized(parser->expression, strcspn(parser->expression, "=<>!~&\"'"));
    if (names.end != parser->rest.end || text_ends_with(text_trim(names), TEXT(":"))) {
        const char *colon = text_find_last_char(names, ':');
        parser->rest.start = colon ? colon + 1 : names.start;
        names.end = colon ? colon : names.start;
    } else {
        parser->rest.start = names.end;
    }
    return text_trim(names);
}

Filter *filter_parse(const Trace *trace, const char *expression, GError **error)
{
    g_autoptr(Filter) filter = g_new0(Filter, 1);
    uint32_t type_count = trace ? COUNT(trace->event_types) : 0;
    filter->trace = trace;
    filter->nodes = g_ptr_array_new_with_free_func(free_node);
    filter->types = g_new(bool, type_count + 1);
    Parser parser = {filter, expression, text_of(expression), error};
    Text names = take_event_names(&parser);
    memset(filter->types, text_is_empty(names), type_count);
    while (!text_is_empty(names)) {
        Text item = text_trim(text_take_until(&names, ','));
        if (text_find_char(item, ' ')) {
            parser.rest.start = text_find_char(item, ' ') + 1;
            expected(&parser, "a comma, a colon or a comparison");
            return NULL;
        }
        if (!select_types(filter, item, error))
            return NULL;
    }
    if (!text_is_empty(parser.rest = text_trim(parser.rest)) &&
        (!(filter->condition = parse_list(&parser, NODE_OR, 0)) ||
         (!text_is_empty(parser.rest) && !expected(&parser, "&& or ||"))))
        return NULL;
    return g_steal_pointer(&filter);
}

bool filter_wants_type(const Filter *filter, uint32_t type)
{
    return filter->types[type];
}

bool filter_has_condition(const Filter *filter)
{
    return filter->condition != NULL;
}

/* What the kernel lets a filter ask of any event. */
static bool find_common_field(const Trace *trace, uint32_t event, const char *name, Field *field)
{
    uint32_t thread = trace->events.thread[event];
    if (strcmp(name, "common_pid") == 0)
        *field = (Field){.type = FIELD_SIGNED, .number = trace->threads.tid[thread]};
    else if (strcmp(name, "CPU") == 0 || strcmp(name, "common_cpu") == 0)
        *field = (Field){.type = FIELD_SIGNED, .number = trace->events.cpu[event]};
    else if (strcmp(name, "COMM") == 0 || strcmp(name, "common_comm") == 0)
        *field = (Field){.type = FIELD_TEXT, .text = text_of(thread_name(trace, thread))};
    else
        return false;
    return true;
}

static bool compare_numbers(const Node *node, const Field *field)
{
    int order = field->type == FIELD_UNSIGNED && *node->text != '-'
                    ? ((uint64_t)field->number > (uint64_t)node->number) -
                          ((uint64_t)field->number < (uint64_t)node->number)
                    : (field->number > node->number) - (field->number < node->number);
    switch (node->kind) {
    case NODE_EQUAL:
        return order == 0;
    case NODE_UNEQUAL:
        return order != 0;
    case NODE_AT_MOST:
        return order <= 0;
    case NODE_AT_LEAST:
        return order >= 0;
    case NODE_LESS:
        return order < 0;
    case NODE_MORE:
        return order > 0;
    default:
        return field->number & node->number;
    }
}

static bool compare(const Node *node, const Field *field)
{
    if (!node->pattern && node->is_number && field->type != FIELD_TEXT)
        return compare_numbers(node, field);
    char digits[FIELD_DIGITS];
    Text text = field_spelling(field, digits);
    if (node->pattern)
        return g_regex_match_full(node->pattern, text.start, (gssize)text_length(text), 0, 0, NULL, NULL) !=
               (node->kind == NODE_MISMATCHES);
    return node->kind <= NODE_UNEQUAL && text_equals(text, text_of(node->text)) == (node->kind == NODE_EQUAL);
}

static bool evaluate(const Filter *filter, Node *node, uint32_t event, const Fields *fields)
{
    if (node->kind == NODE_NOT)
        return !evaluate(filter, node->first_operand, event, fields);
    if (node->kind == NODE_OR || node->kind == NODE_AND) {
        for (Node *operand = node->first_operand; operand; operand = operand->next_operand)
            if (evaluate(filter, operand, event, fields) == (node->kind == NODE_OR))
                return node->kind == NODE_OR;
        return node->kind == NODE_AND;
    }
    Field common;
    const Field *field = fields_find(fields, text_of(node->field));
    if (!field && !find_common_field(filter->trace, event, node->field, &common))
        return false;
    if (!atomic_load_explicit(&node->field_was_seen, memory_order_relaxed))
        node->field_was_seen = true;
    return compare(node, field ? field : &common);
}

bool filter_holds(Filter *filter, uint32_t event, const Fields *fields)
{
    return evaluate(filter, filter->condition, event, fields);
}

char *filter_explain_no_match(const Filter *filter)
{
    if (filter->unmatched_name)
        return g_strdup_printf("the trace has no event called %s; `weft info` lists its events",
                               filter->unmatched_name);
    /* Only the first comparison is sure to have been tried on every event. */
    const Node *node = filter->condition;
    while (node && node->first_operand)
        node = node->first_operand;
    return node && !node->field_was_seen
               ? g_strdup_printf("none of these events has a field called %s", node->field)
               : NULL;
}
