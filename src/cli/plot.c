#include "base/file.h"
#include "cli/command.h"
#include "write/timeline_svg.h"

#define THREADS_SHOWN 20

static char *output_path;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write the picture to OUT; - is standard output",
     "OUT.svg"},
    {0},
};

static void describe(GString *help)
{
    g_string_append(help, " KIND is timeline: the CPUs, and the " G_STRINGIFY(
                              THREADS_SHOWN) " busiest threads or as many as --limit says.");
}

static bool write_picture(const void *picture, int fd, GError **error)
{
    return file_write(fd, text_of(picture), error);
}

static bool run(Invocation *invocation, GError **error)
{
    const char *kind = take_argument(invocation, "the kind of plot", error);
    if (!kind)
        return false;
    if (strcmp(kind, "timeline") != 0)
        return fail_usage(error, "there is no plot \"%s\"; there is timeline", kind);
    if (!output_path)
        return fail_usage(error, "-o OUT.svg is missing");
    g_autofree char *lower = g_ascii_strdown(output_path, -1);
    bool is_stdout = strcmp(output_path, "-") == 0;
    if (!is_stdout && !g_str_has_suffix(lower, ".svg") && !g_str_has_prefix(output_path, "/dev/"))
        return fail_usage(error, "a plot is SVG, so its name must end in .svg");
    const Input *input = open_input(invocation, error);
    if (!input)
        return false;
    g_autofree char *title = g_path_get_basename(input->path);
    g_autoptr(GString) picture = g_string_new(NULL);
    if (!write_timeline_svg(input->trace, &input->selection, title,
                            invocation->has_limit ? invocation->limit : THREADS_SHOWN, picture, error))
        return false;
    return is_stdout ? print(picture, error)
                     : write_file(output_path, input, false, write_picture, picture->str, error);
}

const Command plot_command = {"plot", "KIND FILE", "draw a timeline as SVG", options, describe, run};
