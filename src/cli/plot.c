#include "analysis/load_graphs.h"
#include "cli/command.h"
#include "write/profile_svg.h"
#include "write/timeline_svg.h"

#define THREADS_SHOWN 20

static char *output_path, *threshold;
static gboolean is_bottom_up, of_slices, of_wall_time, is_off_cpu;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write the picture to OUT; - is standard output",
     "OUT.svg"},
    {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &threshold,
     "load: fold what has less than this share into \"other\" (default: " G_STRINGIFY(
         DEFAULT_THRESHOLD_PERCENT) ")",
     "PERCENT"},
    {"bottom-up", 0, 0, G_OPTION_ARG_NONE, &is_bottom_up, "flame: start from the sampled functions", NULL},
    {"slices", 0, 0, G_OPTION_ARG_NONE, &of_slices, "flame: of slices, even if there are samples", NULL},
    {"wall", 0, 0, G_OPTION_ARG_NONE, &of_wall_time, "flame: of all the time of threads, running or waiting",
     NULL},
    {"off-cpu", 0, 0, G_OPTION_ARG_NONE, &is_off_cpu, "flame: of the time in which threads waited", NULL},
    {},
};

typedef enum { TIMELINE, LOAD, FLAME, COUNTERS, GPU, KINDS } Kind;

static const struct {
    const char *name, *summary;
} kinds[KINDS] = {
    {"timeline",
     "the CPUs, and the " G_STRINGIFY(THREADS_SHOWN) " busiest threads or as many as --limit says"},
    {"load", "each thread's, binary's or function's share of the samples (--by) over time"},
    {"flame", "a flame graph of the samples or, if there are none, of the slices"},
    {"counters", "each counter over time, as a heat map where it is of several CPUs"},
    {"gpu", "each GPU's frequency, and its time at each"},
};

static void describe(GString *help)
{
    g_string_append(help, " KIND is one of:\n");
    for (Kind kind = 0; kind < KINDS; kind++)
        g_string_append_printf(help, "\n  %-9s %s", kinds[kind].name, kinds[kind].summary);
}

static bool check_options(const Invocation *invocation, Kind kind, double *percent, GError **error)
{
    if (!output_path)
        return fail_usage(error, "-o OUT.svg is missing");
    if (!check_picture_path(output_path, error))
        return false;
    if (of_slices + of_wall_time + is_off_cpu > 1)
        return fail_usage(error, "--slices, --wall and --off-cpu exclude each other");
    if ((threshold && kind != LOAD) ||
        ((is_bottom_up || of_slices || of_wall_time || is_off_cpu) && kind != FLAME) ||
        (invocation->has_limit && kind != TIMELINE))
        return fail_usage(error, "--threshold is for load, --bottom-up, --slices, --wall and --off-cpu for "
                                 "flame, and --limit for timeline");
    Text number = text_of(threshold ? threshold : "");
    text_drop_suffix(&number, TEXT("%"));
    if (threshold && !(text_to_real(number, percent) && *percent >= 0 && *percent <= 100))
        return fail_usage(error, "--threshold takes a percentage, not \"%s\"", threshold);
    return selection_check_use(&invocation->selection,
                               kind == LOAD ? USES_SAMPLES | USES_LOAD
                               : kind == FLAME && !of_slices && !of_wall_time && !is_off_cpu ? USES_SAMPLES
                               : kind == COUNTERS                                            ? USES_COUNTERS
                                                                                             : 0,
                               error);
}

static bool draw_flame(const Input *input, GString *picture, GError **error)
{
    const Trace *trace = input->trace;
    g_auto(NamedTree) tree = {};
    FlameRequest request = {FLAME_OF_SLICES, is_bottom_up,
                            .named = of_wall_time || is_off_cpu ? &tree : NULL};
    const char *topic = is_off_cpu ? "time off the CPU" : of_wall_time ? "wall time" : "time in slices";
    if (request.named) {
        g_auto(Evidence) evidence;
        g_autoptr(GArray) stretches = selected_stretches(trace, &input->selection);
        evidence_gather(&evidence, trace);
        if (!wall_tree(&tree, &evidence, stretches, is_off_cpu, error))
            return false;
    } else if (!of_slices && (COUNT(trace->samples) || !COUNT(trace->slices))) {
        if ((request.profile = first_selected_profile(trace, &input->selection, error)) == NONE)
            return false;
        say_which_event(input);
        topic = profile_name(trace, request.profile);
    }
    g_autofree char *heading =
        g_strdup_printf("%s: %s%s", input->title, topic, is_bottom_up ? ", bottom-up" : "");
    return write_flame_svg(trace, &input->selection, heading, request, picture, error);
}

static bool run(Invocation *invocation, GError **error)
{
    const char *name = take_argument(invocation, "the kind of plot", error);
    if (!name)
        return false;
    Kind kind = 0;
    while (strcmp(kinds[kind].name, name) != 0)
        if (++kind == KINDS)
            return fail_usage(
                error, "there is no plot \"%s\"; there are timeline, load, flame, counters and gpu", name);
    double percent = DEFAULT_THRESHOLD_PERCENT;
    invocation->search.skips_source |= kind != FLAME;
    const Input *input =
        check_options(invocation, kind, &percent, error) ? open_input(invocation, error) : NULL;
    if (!input)
        return false;
    if (kind == LOAD)
        say_which_event(input);
    const char *title = input->title;
    g_autoptr(GString) picture = g_string_new(NULL);
    bool ok = kind == LOAD ? write_load_svg(input->trace, &input->selection, title, percent, picture, error)
              : kind == FLAME
                  ? draw_flame(input, picture, error)
                  : write_timeline_svg(input->trace, &input->selection,
                                       kind == COUNTERS ? TOPIC_COUNTERS
                                       : kind == GPU    ? TOPIC_GPU
                                                        : TOPIC_ALL,
                                       title, invocation->has_limit ? invocation->limit : THREADS_SHOWN,
                                       picture, error);
    return ok && write_picture(output_path, input, picture, error);
}

const Command plot_command = {"plot",
                              "KIND FILE...",
                              "draw a timeline, load, a flame graph or counters as SVG",
                              options,
                              describe,
                              run,
                              true,
                              .prints_no_rows = true};
