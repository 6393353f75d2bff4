#include "cli/command.h"
#include "model/weft_file.h"
#include "sql/export.h"
#include "write/stacks.h"

static char *output_path;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write to OUT, whose ending chooses the format",
     "OUT"},
    {0},
};

static bool write_weft(const Trace *trace, const Selection *selection, int fd, GError **error)
{
    return weft_file_write(trace, fd, error);
}

static bool write_database(const Trace *trace, const Selection *selection, int fd, GError **error)
{
    return sql_export(trace, fd, error);
}

typedef struct {
    const char *ending, *summary;
    bool (*write)(const Trace *trace, const Selection *selection, int fd, GError **error);
    bool is_of_samples;
} Target;

static const Target formats[] = {
    {".weft", "all of the trace, ready to be opened at once", write_weft},
    {".db", "a plain SQLite database with the tables of `weft sql`", write_database},
    {".folded", "the selected samples as folded stacks, each with the sum of its periods", write_folded,
     true},
    {".pprof", "the selected samples for pprof", write_pprof, true},
};

typedef struct {
    const Input *input;
    const Target *target;
} Conversion;

static bool write_conversion(const void *context, int fd, GError **error)
{
    const Conversion *conversion = context;
    return conversion->target->write(conversion->input->trace, &conversion->input->selection, fd, error);
}

static void describe(GString *help)
{
    g_string_append(help, " The output is written whole or not at all. Its ending is one of:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(help, "\n  %-8s %s", formats[i].ending, formats[i].summary);
}

static bool run(Invocation *invocation, GError **error)
{
    if (!output_path)
        return fail_usage(error, "-o OUT is missing");
    g_autofree char *lower = g_ascii_strdown(output_path, -1);
    size_t format = 0;
    while (!g_str_has_suffix(lower, formats[format].ending))
        if (++format == G_N_ELEMENTS(formats))
            return fail_usage(error, "the ending of %s is not that of a format that weft writes",
                              output_path);
    const Target *target = &formats[format];
    if (invocation->has_limit || (has_selection(invocation) && !target->is_of_samples))
        return fail_usage(error, "convert writes %s; it cannot yet cut out a part",
                          target->is_of_samples ? "every selected stack" : "the whole trace");
    const Input *input = selection_check_use(&invocation->selection, target->is_of_samples, false, error)
                             ? open_input(invocation, error)
                             : NULL;
    if (input && target->is_of_samples)
        say_which_event(input);
    return input && write_file(output_path, input, input->trace->is_saved && target->write == write_weft,
                               write_conversion, &(Conversion){input, target}, error);
}

const Command convert_command = {
    "convert", "FILE -o OUT", "save a trace in another format", options, describe, run, true};
