#include "cli/command.h"
#include "model/weft_file.h"
#include "sql/export.h"

static char *output_path;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write to OUT, whose ending chooses the format",
     "OUT"},
    {0},
};

static bool write_weft(const void *trace, int fd, GError **error)
{
    return weft_file_write(trace, fd, error);
}

static bool write_database(const void *trace, int fd, GError **error)
{
    return sql_export(trace, fd, error);
}

static const struct {
    const char *ending, *summary;
    bool (*write)(const void *trace, int fd, GError **error);
} formats[] = {
    {".weft", "all of the trace, ready to be opened at once", write_weft},
    {".db", "a plain SQLite database with the tables of `weft sql`", write_database},
};

static void describe(GString *help)
{
    g_string_append(help, " The output is written whole or not at all. Its ending is one of:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(help, "\n  %-7s %s", formats[i].ending, formats[i].summary);
}

static bool run(Invocation *invocation, GError **error)
{

    if (!output_path)
        return fail_usage(error, "-o OUT is missing");
    if (has_selection(invocation) || invocation->has_limit)
        return fail_usage(error, "convert writes the whole trace; it cannot yet cut out a part");
    g_autofree char *lower = g_ascii_strdown(output_path, -1);
    size_t format = 0;
    while (!g_str_has_suffix(lower, formats[format].ending))
        if (++format == G_N_ELEMENTS(formats))
            return fail_usage(error, "the ending of %s is not that of a format that weft writes",
                              output_path);
    const Input *input = open_input(invocation, error);
    return input &&
           write_file(output_path, input, input->trace->is_saved && formats[format].write == write_weft,
                      formats[format].write, input->trace, error);
}

const Command convert_command = {"convert", "FILE -o OUT", "save a trace in another format",
                                 options,   describe,      run};
