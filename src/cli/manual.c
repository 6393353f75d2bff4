#include "cli/manual.h"

#include "cli/options.h"

#define ABOUT_FILES                                                                                          \
    "A FILE is trace.dat, ftrace text, perf.data, perf script text, folded stacks, Chrome's JSON,\n"         \
    "a Perfetto trace, .htrace, a log of counters or .weft, compressed or not; - is standard input.\n"       \
    "Several share one timeline. With none, it is the last recording in this folder.\n"

void write_overview(GString *out)
{
    g_string_append(out, "weft shows where a machine's time went.\n\nUsage:\n");
    if (HAS_VIEWER)
        g_string_append(out, "  weft [FILE...]                the same as weft view\n");
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *usage = g_strdup_printf("%s %s", (*command)->name, (*command)->arguments);
        g_string_append_printf(out, "  weft %-24s %s\n", usage, (*command)->summary);
    }
    g_string_append(out, "\n" ABOUT_FILES "`weft COMMAND --help` lists a command's options.\n");
}

/* An indented line of a description is a name and what it means. */
static void append_roff(GString *out, const char *text)
{
    for (Text rest = text_of(text); !text_is_empty(rest);) {
        Text line = text_take_until(&rest, '\n');
        size_t start = out->len;
        if (text_take(&line, TEXT("  "))) {
            Text name = text_take_word(&line);
            g_string_append_printf(out, ".TP\n.B %.*s\n", TEXT_ARGS(name));
        }
        g_string_append(out, text_is_empty(line) ? "" : "\\&");
        for (line = text_trim(line); !text_is_empty(line); line.start++)
            g_string_append(out, *line.start == '-'    ? "\\-"
                                 : *line.start == '\\' ? "\\e"
                                                       : (char[]){*line.start, '\0'});
        g_string_append(out, out->len > start ? "\n" : "");
    }
}

static void write_man_page(GString *out)
{
    g_string_append(
        out, ".TH WEFT 1 \"\" \"weft " WEFT_VERSION
             "\"\n.SH NAME\nweft \\- record, analyse and view performance traces\n"
             ".SH SYNOPSIS\n.B weft\n.I COMMAND\n[\\fIOPTION\\fR...] [\\fIFILE\\fR...]\n.SH DESCRIPTION\n");
    append_roff(
        out, "weft puts scheduling, stack samples, slices, counters and power on one timeline, and says why "
             "something was slow.\n" ABOUT_FILES);
    g_string_append(out, ".SH COMMANDS\n");
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *description = description_of(*command);
        g_autoptr(GArray) options = options_of(*command);
        g_string_append_printf(out, ".SS weft %s %s\n", (*command)->name, (*command)->arguments);
        append_roff(out, description);
        for (const GOptionEntry *option = (const GOptionEntry *)options->data; option->long_name; option++) {
            g_autofree char *names = g_strdup_printf(
                "%s--%s%s%s", option->short_name ? (char[]){'-', option->short_name, ',', ' ', '\0'} : "",
                option->long_name, option->arg_description ? " " : "",
                option->arg_description ? option->arg_description : "");
            append_roff(g_string_append(out, ".TP\n.B "), names);
            append_roff(out, option->description);
        }
    }
    g_string_append(out,
                    ".SH EXIT STATUS\n0 when done, even with warnings; 1 on failure; 2 for wrong usage; 3 if "
                    "a regression "
                    "was found; 4 if that cannot be told.\n.B weft record\npasses on its command's status.\n"
                    ".SH SEE ALSO\nThe manual, in\n.IR share/doc/weft .\n");
}

/* The names that its description lists, if it takes a KIND. To be freed. */
static char *kinds_of(const Command *command)
{
    g_autofree char *description = description_of(command);
    GString *kinds = g_string_new(NULL);
    for (Text rest = text_of(description);
         g_str_has_prefix(command->arguments, "KIND") && !text_is_empty(rest);) {
        Text line = text_take_until(&rest, '\n'),
             name = text_take(&line, TEXT("  ")) ? text_take_word(&line) : TEXT("");
        g_string_append_printf(kinds, "%.*s%s", TEXT_ARGS(name), text_is_empty(name) ? "" : " ");
    }
    return g_string_free(kinds, false);
}

static void write_bash(GString *out)
{
    g_string_append(
        out,
        "_weft() {\n  local word=${COMP_WORDS[COMP_CWORD]} options= kinds=\n  case ${COMP_WORDS[1]} in\n");
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *kinds = kinds_of(*command);
        g_autoptr(GArray) options = options_of(*command);
        g_string_append_printf(names, "%s ", (*command)->name);
        g_string_append_printf(out, "    %s) kinds='%s' options='--help", (*command)->name, kinds);
        for (const GOptionEntry *option = (const GOptionEntry *)options->data; option->long_name; option++)
            g_string_append_printf(out, " --%s", option->long_name);
        g_string_append(out, "' ;;\n");
    }
    g_string_append_printf(
        out,
        "  esac\n  local words=\n"
        "  if ((COMP_CWORD == 1)); then words='%s--help --version'\n"
        "  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --format ]]; then words='table csv json'\n"
        "  elif [[ $word == -* ]]; then words=$options\n"
        "  elif ((COMP_CWORD == 2)); then words=$kinds\n"
        "  fi\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
        "complete -o default -F _weft weft\n",
        names->str);
}

/* Inside single quotes. */
static void append_zsh_text(GString *out, const char *text)
{
    for (; *text; text++)
        g_string_append(g_string_append(out, *text == '\''            ? "'\\'"
                                             : strchr("[]:\\", *text) ? "\\"
                                                                      : ""),
                        (char[]){*text, '\0'});
}

static void append_zsh_option(GString *out, const GOptionEntry *option)
{
    const char *value = option->arg_description;
    bool is_file = value && (strstr(value, "FILE") || strstr(value, "OUT") || strstr(value, "FOLDER"));
    g_string_append_printf(out, " \\\n      '*--%s%s[", option->long_name, value ? "=" : "");
    append_zsh_text(out, option->description);
    g_string_append_printf(out, "]%s'",
                           !value                         ? ""
                           : is_file                      ? ":file:_files"
                           : strcmp(value, "FORMAT") == 0 ? ":format:(table csv json)"
                                                          : ":value: ");
    if (option->short_name)
        g_string_append_printf(out, " '-%c%s'", option->short_name,
                               !value    ? ""
                               : is_file ? "+:file:_files"
                                         : "+:value: ");
}

static void write_zsh(GString *out)
{
    g_string_append(out, "#compdef weft\n\nlocal -a weft_commands=(\n");
    for (const Command *const *command = commands; *command; command++) {
        g_string_append_printf(out, "  '%s:", (*command)->name);
        append_zsh_text(out, (*command)->summary);
        g_string_append(out, "'\n");
    }
    g_string_append(
        out, ")\nif ((CURRENT == 2)); then\n  _describe command weft_commands || _files\n  return\nfi\n"
             "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *kinds = kinds_of(*command);
        g_autoptr(GArray) options = options_of(*command);
        g_string_append_printf(out, "  %s)\n    _arguments -S", (*command)->name);
        if (*kinds)
            g_string_append_printf(out, " '1:kind:(%s)'", kinds);
        for (const GOptionEntry *option = (const GOptionEntry *)options->data; option->long_name; option++)
            append_zsh_option(out, option);
        g_string_append(out, (*command)->takes == TAKES_COMMAND_LINE ? " '*::command:_normal' ;;\n"
                                                                     : " '*:file:_files' ;;\n");
    }
    g_string_append(out, "  *) _files ;;\nesac\n");
}

bool write_manual(const char *kind, GString *out, GError **error)
{
    void (*write)(GString *out) = g_strcmp0(kind, "man") == 0    ? write_man_page
                                  : g_strcmp0(kind, "bash") == 0 ? write_bash
                                  : g_strcmp0(kind, "zsh") == 0  ? write_zsh
                                                                 : NULL;
    if (write)
        write(out);
    return write || fail_usage(error, "--generate takes man, bash or zsh");
}
