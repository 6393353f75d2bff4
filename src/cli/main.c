#include "cli/fatal.h"
#include "cli/manual.h"
#include "cli/options.h"
#include "record/saving.h"

#include <locale.h>
#include <stdio.h>

#if HAS_VIEWER
#include "sql/connection.h"
#endif

const Command *const commands[] = {
    &record_command,
    &bench_command,
    &info_command,
    &why_command,
    &diff_command,
    &report_command,
    &events_command,
    &plot_command,
#if HAS_VIEWER
    &view_command,
    &sql_command,
    &convert_command,
#endif
    NULL,
};

static const Command *find_command(const char *name)
{
    const Command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

/* A bare word that is no file is more likely a mistyped command. */
static bool looks_like_command(const char *word)
{
    return *word && word[strspn(word, "abcdefghijklmnopqrstuvwxyz")] == '\0' &&
           !g_file_test(word, G_FILE_TEST_EXISTS);
}

static bool run(const Command *command, int argc, char **argv, Invocation *invocation, GError **error)
{
    if (!command)
        return fail(
            error,
            "this weft was built without view, sql and convert; copy the file to a machine that has them");
    return options_parse(command, argc, argv, invocation, error) && command->run(invocation, error);
}

static bool dispatch(int argc, char **argv, Invocation *invocation, GError **error)
{
    const char *first = argc > 1 ? argv[1] : "";
    bool wants_help = text_is_among(text_of(first), "help --help -h") && *first;
    const Command *command = find_command(wants_help && argc > 2 ? argv[2] : first);
    g_autofree char *last = argc == 1 ? find_last_recording() : NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    g_set_prgname("weft");
    if (strcmp(first, "--version") == 0)
        return print(g_string_append(out, "weft " WEFT_VERSION "\n"), error);
    if (strcmp(first, "--generate") == 0)
        return write_manual(argv[2], out, error) && print(out, error);
    if ((argc == 1 && !last) || (wants_help && !command)) {
        write_overview(out);
        fputs(out->str, wants_help ? stdout : stderr);
        invocation->status = wants_help ? STATUS_DONE : STATUS_USAGE;
        return true;
    }
    if (!command && looks_like_command(first) &&
        (HAS_VIEWER || !text_is_among(text_of(first), "view sql convert")))
        return fail_usage(error, "\"%s\" is neither a command nor a file", first);
    if (wants_help)
        argv[2] = (char *)"--help";
    return command ? run(command, argc - 1, argv + 1, invocation, error)
                   : run(find_command("view"), argc, argv, invocation, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Invocation invocation = {};
    setlocale(LC_CTYPE, "");
    explain_fatal_failures();
#if HAS_VIEWER
    sql_configure_process();
#endif
    if (dispatch(argc, argv, &invocation, &error))
        return invocation.status;
    bool is_usage = g_error_matches(error, WEFT_ERROR, ERROR_USAGE);
    if (is_usage)
        say("%s (see `%s --help`)", error->message, g_get_prgname());
    else
        say_lines(error->message, argc > 1 && find_command(argv[1]) == &bench_command);
    return invocation.status ? invocation.status : is_usage ? STATUS_USAGE : STATUS_FAILED;
}
