#include "cli/viewing.h"
#include "model/combine/combine.h"
#include "model/weft_file.h"
#include "serve/page.h"
#include "sql/export.h"
#include "write/stacks.h"
#include "write/traces.h"

static char *output_path;
static gboolean with_why, compares;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write to OUT, whose ending chooses the format",
     "OUT"},
    {"why", 0, 0, G_OPTION_ARG_NONE, &with_why, ".html: also explain where the wall time went", NULL},
    {"diff", 0, 0, G_OPTION_ARG_NONE, &compares,
     ".html: show the second of two traces, and how it differs from the first", NULL},
    {},
};

typedef struct {
    const char *ending, *summary;
    bool (*write_trace)(const Trace *trace, int fd, GError **error); /* or: */
    bool (*write_samples)(const Trace *trace, const Selection *selection, int fd, GError **error);
} Target;

static const Target formats[] = {
    {".weft", "the trace, ready to be opened at once", weft_file_write},
    {".pftrace", "for Perfetto", write_perfetto},
    {".json", "Chrome's trace events", write_chrome_json},
    {".db", "a plain SQLite database with the tables of `weft sql`", sql_export},
    {".folded", "the selected samples as folded stacks, each with the sum of its periods", NULL,
     write_folded},
    {".pprof", "the selected samples for pprof", NULL, write_pprof},
    {".html", "a page with the summary, pictures and tables, which needs nothing installed"},
};

typedef struct {
    const Input *input;
    const Target *target;
    bool is_cut;
} Conversion;

static bool write_conversion(const void *context, int fd, GError **error)
{
    const Conversion *conversion = context;
    const Trace *trace = conversion->input->trace;
    const Selection *selection = &conversion->input->selection;
    if (conversion->target->write_samples)
        return conversion->target->write_samples(trace, selection, fd, error);
    if (!conversion->is_cut)
        return conversion->target->write_trace(trace, fd, error);
    g_autofree bool *processes = selection->threads ? selected_processes(trace, selection) : NULL;
    g_autoptr(Trace) piece = trace_cut(
        trace, &(Cut){selection->from, selection->to, selection->threads, processes, selection->cpus}, error);
    return piece &&
           (!trace_is_empty(piece) || fail(error, "there is nothing to write: nothing is selected")) &&
           conversion->target->write_trace(piece, fd, error);
}

static bool convert_to_page(const Invocation *invocation, GError **error)
{
    const Input *input;
    g_autoptr(GString) page = g_string_new(NULL);
    Api *api = selection_check_use(&invocation->selection, 0, error)
                   ? open_for_viewing(invocation, compares, &input, error)
                   : NULL;
    if (api)
        write_page(api, with_why, page);
    return api && write_picture(output_path, input, page, error);
}

static void describe(GString *help)
{
    g_string_append(help, " --from, --to and the filters cut out a piece.\nThe output is written whole or "
                          "not at all. Its ending is one of:\n");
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
    if (invocation->has_limit)
        return fail_usage(error, "convert takes no --limit; --from, --to and the filters cut out a piece");
    if (!target->write_trace && !target->write_samples)
        return convert_to_page(invocation, error);
    if (with_why || compares)
        return fail_usage(error, "--why and --diff are for .html");
    const Input *input =
        selection_check_use(&invocation->selection, target->write_samples ? USES_SAMPLES : 0, error)
            ? open_input(invocation, error)
            : NULL;
    if (input && target->write_samples)
        say_which_event(input);
    bool is_cut = has_selection(invocation);
    return input && write_file(output_path, input,
                               input->trace->is_saved && target->write_trace == weft_file_write && !is_cut,
                               write_conversion, &(Conversion){input, target, is_cut}, error);
}

const Command convert_command = {
    "convert", "FILE... -o OUT",      "save a trace in another format", options, describe, run,
    true,      .prints_no_rows = true};
