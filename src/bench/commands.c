#include "bench/commands.h"

#include <math.h>

typedef struct {
    char *mark; /* its name in braces */
    GStrv values;
    size_t chosen;
} Parameter;

static void clear_parameter(void *data)
{
    g_free(((Parameter *)data)->mark);
    g_strfreev(((Parameter *)data)->values);
}

/* NULL if the text is no range. */
static GStrv expand_range(const char *text)
{
    Text rest = text_of(text), range = text_take_until(&rest, ':');
    const char *dots = text_find(range, TEXT(".."));
    double first, last, step = 1;
    if (!dots || !text_to_real((Text){range.start, dots}, &first) ||
        !text_to_real((Text){dots + 2, range.end}, &last) ||
        (!text_is_empty(rest) && !text_to_real(rest, &step)))
        return NULL;
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    for (unsigned i = 0; step > 0 && i <= MAX_TESTS && first + i * step <= last + step * 1e-9; i++)
        g_strv_builder_add(values, g_ascii_formatd((char[G_ASCII_DTOSTR_BUF_SIZE]){}, G_ASCII_DTOSTR_BUF_SIZE,
                                                   "%.14g", first + i * step));
    return g_strv_builder_end(values);
}

static bool is_mentioned(char **texts, const char *mark)
{
    while (texts && *texts && !strstr(*texts, mark))
        texts++;
    return texts && *texts;
}

static bool add_parameter(GArray *parameters, const CommandText *text, const char *given, GError **error)
{
    const char *values = strchr(given, '=');
    Parameter parameter = {g_strdup_printf("{%.*s}", (int)strcspn(given, "="), given),
                           values ? expand_range(values + 1) : NULL};
    parameter.values = parameter.values ? parameter.values : g_strsplit(values ? values + 1 : "", ",", 0);
    g_array_append_val(parameters, parameter);
    if (values == given || !*parameter.values)
        return fail_usage(error, "--parameter takes NAME=a,b,c or NAME=1..8 or NAME=0..100:25, not \"%s\"",
                          given);
    return is_mentioned(text->commands, parameter.mark) || is_mentioned(text->prepares, parameter.mark) ||
           fail_usage(error, "no command has %s in it", parameter.mark);
}

/* Takes a character, or an escaped one, as a shell does. Gives the quote that is open after it, or 0. */
static char take_shell_character(Text *text, char quote)
{
    char c = *text->start++;
    if (c == '\\' && quote != '\'' && !text_is_empty(*text))
        text->start++;
    else if (quote ? c == quote : c == '"' || c == '\'')
        return quote ? '\0' : c;
    return quote;
}

/* So that the shell takes it as it is, also inside a `quote`. */
static void append_for_shell(GString *out, const char *value, char quote)
{
    bool is_plain = !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=./:,@%")];
    g_autofree char *quoted = is_plain ? g_strdup(value) : g_shell_quote(value);
    const char around[] = {is_plain ? '\0' : quote, '\0'};
    g_string_append_printf(out, "%s%s%s", around, quoted, around);
}

/* In one pass, so that a value is never taken for a mark. To be freed. */
static char *filled_in(const char *text, const GArray *parameters, bool is_for_shell)
{
    GString *out = g_string_new(NULL);
    char quote = 0;
    for (Text rest = text_of(text); !text_is_empty(rest);) {
        guint i = 0;
        while (i < parameters->len &&
               !text_take(&rest, text_of(g_array_index(parameters, Parameter, i).mark)))
            i++;
        if (i == parameters->len) {
            Text taken = {rest.start, rest.start + 1};
            if (is_for_shell)
                quote = take_shell_character(&rest, quote);
            rest.start = taken.end = MAX(rest.start, taken.end);
            append_text(out, taken);
            continue;
        }
        const Parameter *parameter = &g_array_index(parameters, Parameter, i);
        const char *value = parameter->values[parameter->chosen];
        if (is_for_shell)
            append_for_shell(out, value, quote);
        else
            g_string_append(out, value);
    }
    return g_string_free(out, false);
}

/* The first character outside quotes that only a shell would understand, or 0. */
static char shell_syntax_in(const char *command)
{
    char quote = 0;
    for (Text rest = text_of(command); !text_is_empty(rest); quote = take_shell_character(&rest, quote))
        if (!quote && strchr("|&;<>`$", *rest.start))
            return *rest.start;
    return 0;
}

static GStrv words_of(const char *command, const char *shell, const GArray *parameters, GError **error)
{
    g_auto(GStrv) typed = NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    char syntax = shell ? 0 : shell_syntax_in(command);
    if (syntax
            ? !fail_usage(error, "the %c in `%s` needs a shell: add --shell sh, or quote it", syntax, command)
            : !g_shell_parse_argv(shell ? shell : command, NULL, &typed, NULL) &&
                  !fail_usage(error, "`%s` is empty, or has a quote that is not closed",
                              shell ? shell : command))
        return NULL;
    for (char **word = typed; *word; word++) {
        g_autofree char *filled = filled_in(*word, parameters, false);
        g_strv_builder_add(words, filled);
    }
    g_autofree char *script = shell ? filled_in(command, parameters, true) : NULL;
    if (script)
        g_strv_builder_add_many(words, "-c", script, NULL);
    return g_strv_builder_end(words);
}

/* False after the last. */
static bool choose_next(GArray *parameters)
{
    for (guint i = parameters->len; i-- > 0;) {
        Parameter *parameter = &g_array_index(parameters, Parameter, i);
        if (parameter->values[++parameter->chosen])
            return true;
        parameter->chosen = 0;
    }
    return false;
}

static char *name_of(const char *command, const GArray *parameters)
{
    g_autofree char *filled = filled_in(command, parameters, false);
    GString *name = g_string_new(filled);
    for (const Parameter *each = (const Parameter *)parameters->data;
         each < (const Parameter *)parameters->data + parameters->len; each++)
        if (!strstr(command, each->mark))
            g_string_append_printf(name, " (%.*s=%s)", (int)strlen(each->mark) - 2, each->mark + 1,
                                   each->values[each->chosen]);
    return g_string_free(name, false);
}

bool benchmark_add_commands(Benchmark *benchmark, const CommandText *text, GError **error)
{
    g_autoptr(GArray) parameters = g_array_sized_new(false, false, sizeof(Parameter), 1);
    g_array_set_clear_func(parameters, clear_parameter);
    const char *shell = text->shell && g_ascii_strcasecmp(text->shell, "none") != 0 ? text->shell : NULL;
    guint count = g_strv_length(text->commands),
          prepares = text->prepares ? g_strv_length(text->prepares) : 0;
    if (!count)
        return fail_usage(error, shell ? "the command is missing; --shell takes a shell, as in --shell sh"
                                       : "the command is missing");
    if (prepares > 1 && prepares != count)
        return fail_usage(error, "give --prepare once, or once for each command");
    for (char **given = text->parameters; given && *given; given++)
        if (!add_parameter(parameters, text, *given, error))
            return false;
    do {
        /* Several commands are compared with each other, and one with itself at its first values. */
        guint baseline = count > 1 ? benchmark->tests->len : 0;
        for (guint i = 0; i < count; i++) {
            if (benchmark->tests->len == MAX_TESTS)
                return fail_usage(error, "that makes more than %d commands", MAX_TESTS);
            g_autofree char *name = name_of(text->commands[i], parameters);
            Test *test = benchmark_add_test(benchmark, name);
            test->baseline = baseline;
            if (!(test->words = words_of(text->commands[i], shell, parameters, error)) ||
                (prepares &&
                 !(test->prepare = words_of(text->prepares[prepares > 1 ? i : 0], shell, parameters, error))))
                return false;
        }
    } while (choose_next(parameters));
    return true;
}
