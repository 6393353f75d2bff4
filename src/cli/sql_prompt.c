#include "cli/sql.h"

#include <histedit.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define HISTORY_SIZE 1000

#define HELP                                                                                                 \
    "End a statement with a semicolon. Ctrl-C stops it, and Ctrl-D leaves.\n"                                \
    "  .tables          list the tables\n"                                                                   \
    "  .schema [TABLE]  list their columns\n"                                                                \
    "  .quit\n"

static Connection *interruptible;
static volatile sig_atomic_t was_interrupted;
static bool is_continuing;

static void interrupt(int number)
{
    was_interrupted = true;
    connection_stop(interruptible);
}

static const char *prompt_text(EditLine *editor)
{
    return is_continuing ? "  ... " : "weft> ";
}

static bool list_tables(const Invocation *invocation, Connection *connection, bool with_columns,
                        const char *only, GError **error)
{
    static const ResultColumn columns[] = {{"table", UNIT_TEXT}, {"columns", UNIT_TEXT}, {}};
    g_autoptr(Result) schema = connection_schema(connection, error);
    g_autoptr(Result) tables = result_new(columns);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; schema && row < schema->row_count; row++) {
        const Cell *cells = result_row(schema, row);
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", cells[1].text);
        if (row + 1 < schema->row_count && cell_compare(&cells[0], result_row(schema, row + 1)) == 0)
            continue;
        if (!*only || g_ascii_strcasecmp(only, cells[0].text) == 0)
            result_add(tables, cells[0],
                       with_columns ? result_copy_text(tables, text_of(text->str)) : EMPTY_CELL);
        g_string_truncate(text, 0);
    }
    if (!schema || (!tables->row_count && !fail(error, "there is no table %s", only)))
        return false;
    write_result(invocation->format, tables, SIZE_MAX, text);
    return print(text, error);
}

/* False to leave. */
static bool run_entry(const Invocation *invocation, Connection *connection, const char *entry)
{
    g_autoptr(GError) error = NULL;
    Text rest = text_of(entry);
    text_drop_suffix(&rest, TEXT(";"));
    Text command = text_take_until(&rest, ' ');
    g_autofree char *argument = text_copy(text_trim(rest));
    if (*entry != '.')
        sql_print(invocation, connection, entry, &error);
    else if (text_equals(command, TEXT(".quit")) || text_equals(command, TEXT(".exit")))
        return false;
    else if (text_equals(command, TEXT(".tables")) || text_equals(command, TEXT(".schema")))
        list_tables(invocation, connection, command.start[1] == 's', argument, &error);
    else
        fputs(HELP, stderr);
    if (error)
        say("%s", error->message);
    return true;
}

/* Queries may hold private names, so only the user can read the file. */
static char *history_path(void)
{
    const char *state = g_getenv("XDG_STATE_HOME");
    g_autofree char *folder = state && *state
                                  ? g_build_filename(state, "weft", NULL)
                                  : g_build_filename(g_get_home_dir(), ".local", "state", "weft", NULL);
    g_mkdir_with_parents(folder, 0700);
    return g_build_filename(folder, "sql_history", NULL);
}

bool sql_prompt(const Invocation *invocation, Connection *connection, GError **error)
{
    g_autofree char *path = history_path();
    g_autoptr(GString) entry = g_string_new(NULL);
    EditLine *editor = el_init("weft", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr);
    History *past = history_init();
    HistEvent event;
    if (!editor || !past)
        g_error("out of memory");
    history(past, &event, H_SETSIZE, HISTORY_SIZE);
    history(past, &event, H_SETUNIQUE, 1);
    history(past, &event, H_LOAD, path);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_PROMPT, prompt_text);
    el_set(editor, EL_HIST, history, past);
    el_set(editor, EL_SIGNAL, 1);
    el_source(editor, NULL);
    interruptible = connection;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, NULL);
    fputs(HELP, stderr);

    for (bool goes_on = true; goes_on;) {
        is_continuing = entry->len;
        was_interrupted = false;
        const char *line = el_gets(editor, &(int){});
        if (!line) {
            fputc('\n', stderr);
            g_string_truncate(entry, 0);
            goes_on = was_interrupted;
            continue;
        }
        g_autofree char *trimmed = text_copy(text_trim(text_of(g_string_append(entry, line)->str)));
        if (*trimmed && *trimmed != '.' && !sql_is_complete(trimmed))
            continue;
        g_string_truncate(entry, 0);
        if (!*trimmed)
            continue;
        history(past, &event, H_ENTER, trimmed);
        history(past, &event, H_SAVE, path);
        goes_on = run_entry(invocation, connection, trimmed);
    }
    signal(SIGINT, SIG_DFL);
    history_end(past);
    el_end(editor);
    return true;
}
