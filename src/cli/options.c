#include "cli/options.h"

#include "base/parallel.h"

/* Text options are taken as file names, which GLib passes on as they are, whatever the locale. */
static struct {
    char *from, *to, *format, *limit, *jobs;
    char **cpus, **pids, **tids, **names, **arguments, **offsets;
    char *event, *by, *interval, *symfs, *kallsyms;
    char **functions, **binaries, **counters;
    gboolean skips_source;
} given;

static const GOptionEntry sample_options[] = {
    {"event", 'e', 0, G_OPTION_ARG_FILENAME, &given.event, "Only the samples of this event", "NAME"},
    {"function", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.functions,
     "Only this function; * and ? are wildcards", "NAME"},
    {"binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.binaries,
     "Only the functions of this binary, by name or path", "NAME"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &given.by,
     "load: by thread (the default), binary or function; counters: by cpu or thread", "WHAT"},
    {"interval", 0, 0, G_OPTION_ARG_FILENAME, &given.interval,
     "load, counters: in buckets of this length, like 100ms", "TIME"},
    {"counter", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.counters,
     "Only this counter; * and ? are wildcards", "NAME"},
    {},
};

static const GOptionEntry common_options[] = {
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &given.from,
     "Start at TIME: 1.5s or 250ms into the trace, or @6.207828 on its clock", "TIME"},
    {"to", 0, 0, G_OPTION_ARG_FILENAME, &given.to, "Stop before TIME", "TIME"},
    {"cpu", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.cpus, "Only these CPUs, like 0,2-3", "LIST"},
    {"pid", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.pids, "Only the threads of these processes", "LIST"},
    {"tid", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.tids, "Only these threads", "LIST"},
    {"thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.names,
     "Only threads of this name; * and ? are wildcards", "NAME"},
    {"offset", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.offsets,
     "Of several files, move one: by 1.5s or -250ms, or to start at @6.2", "FILE=TIME"},
    {"limit", 0, 0, G_OPTION_ARG_FILENAME, &given.limit, "At most N rows; 0 for all", "N"},
    {},
};

static const GOptionEntry symbol_options[] = {
    {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &given.jobs, "Use N threads (default: one for each CPU)", "N"},
    {"symfs", 0, 0, G_OPTION_ARG_FILENAME, &given.symfs, "Look for a profile's binaries under this root",
     "FOLDER"},
    {"kallsyms", 0, 0, G_OPTION_ARG_FILENAME, &given.kallsyms,
     "Take the kernel's symbols from this copy of /proc/kallsyms", "FILE"},
    {"no-source", 0, 0, G_OPTION_ARG_NONE, &given.skips_source,
     "Do without lines of source and inlined functions", NULL},
    {},
};

static void add_options(GArray *all, const GOptionEntry *entry)
{
    for (; entry && entry->long_name; entry++)
        g_array_append_vals(all, entry, 1);
}

GArray *options_of(const Command *command)
{
    GArray *all = g_array_new(true, false, sizeof(GOptionEntry));
    const GOptionEntry format = {"format",
                                 0,
                                 0,
                                 G_OPTION_ARG_FILENAME,
                                 &given.format,
                                 command->has_markdown ? "table (the default), csv, json or markdown"
                                                       : "table (the default), csv or json",
                                 "FORMAT"};
    add_options(all, command->options);
    add_options(all, command->selects_samples ? sample_options : NULL);
    add_options(all, command->takes == TAKES_TRACES ? common_options : NULL);
    g_array_append_vals(all, &format, !command->prints_no_rows);
    add_options(all, command->takes != TAKES_COMMANDS ? symbol_options : NULL);
    return all;
}

char *description_of(const Command *command)
{
    GString *description = g_string_new(NULL);
    g_string_printf(description, "%c%s.", g_ascii_toupper(*command->summary), command->summary + 1);
    if (command->describe)
        command->describe(description);
    return g_string_free(description, false);
}

static bool read_common_options(const Command *command, Invocation *invocation, GError **error)
{
    static const char *const formats[] = {"table", "csv", "json"};
    static char *none[] = {NULL};
    int64_t limit = 0, jobs = default_jobs();
    if (!parse_count(given.limit, "--limit", 0, &limit, error) ||
        !parse_count(given.jobs, "--jobs", 1, &jobs, error))
        return false;
    *invocation = (Invocation){
        .arguments = given.arguments ? given.arguments : none,
        .offsets = given.offsets,
        .selection = {given.from, given.to, (const char *const *)given.cpus, (const char *const *)given.pids,
                      (const char *const *)given.tids, (const char *const *)given.names, given.event,
                      (const char *const *)given.functions, (const char *const *)given.binaries, given.by,
                      given.interval, (const char *const *)given.counters},
        .search = {given.symfs, given.kallsyms, .skips_source = given.skips_source},
        .limit = limit ? (size_t)limit : SIZE_MAX,
        .has_limit = given.limit,
        .jobs = (unsigned)MIN(jobs, MAX_JOBS),
    };
    invocation->wants_markdown =
        command->has_markdown && given.format &&
        (g_ascii_strcasecmp(given.format, "markdown") == 0 || g_ascii_strcasecmp(given.format, "md") == 0);
    while (given.format && !invocation->wants_markdown &&
           g_ascii_strcasecmp(given.format, formats[invocation->format]) != 0)
        if (++invocation->format == G_N_ELEMENTS(formats))
            return fail_usage(error, "--format takes table, csv%s, not \"%s\"",
                              command->has_markdown ? ", json or markdown" : " or json", given.format);
    if (given.symfs && !g_file_test(given.symfs, G_FILE_TEST_IS_DIR))
        return fail_usage(error, "--symfs takes a folder, and %s is not one", given.symfs);
    return selection_check(&invocation->selection, error);
}

bool options_parse(const Command *command, int argc, char **argv, Invocation *invocation, GError **error)
{
    g_autofree char *name = g_strconcat("weft ", command->name, NULL), *description = description_of(command);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_autoptr(GArray) options = options_of(command);
    g_autoptr(GError) cause = NULL;
    g_set_prgname(name);
    g_array_append_vals(
        options, &(GOptionEntry){G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.arguments}, 1);
    g_option_context_set_summary(context, description);
    g_option_context_add_main_entries(context, (const GOptionEntry *)options->data, NULL);
    g_option_context_set_strict_posix(context, command->takes == TAKES_COMMAND_LINE);
    if (!g_option_context_parse(context, &argc, &argv, &cause))
        return fail_usage(error, "%s", cause->message);
    return read_common_options(command, invocation, error);
}
