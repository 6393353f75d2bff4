#include "cli/command.h"

#include "base/file.h"
#include "write/escape.h"

#include <unistd.h>

void say_lines(const char *message, bool may_break)
{
    g_autoptr(GString) line = g_string_new("weft: ");
    append_for_terminal(line, text_of(message), may_break ? 2 : -1);
    g_string_append_c(line, '\n');
    file_write(STDERR_FILENO, text_of(line->str), NULL);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    say_lines(message, false);
}

bool print(const GString *text, GError **error)
{
    return file_write(STDOUT_FILENO, text_of_string(text), error);
}

const char *take_argument(Invocation *invocation, const char *what, GError **error)
{
    if (*invocation->arguments)
        return *invocation->arguments++;
    (void)fail_usage(error, "%s is missing", what);
    return NULL;
}

bool parse_count(const char *text, const char *option, int64_t low, int64_t *value, GError **error)
{
    return !text || (text_to_integer(text_of(text), value) && *value >= low) ||
           fail_usage(error, "%s takes a whole number of at least %d, not \"%s\"", option, (int)low, text);
}

bool parse_length(const char *text, const char *option, int64_t *length, GError **error)
{
    return !text || (parse_duration(text, length) && *length > 0) ||
           fail_usage(error, "%s takes a time, like 10s or 250ms, not \"%s\"", option, text);
}
