#include "bench/commands.h"
#include "bench/rounds.h"
#include "bench/traced.h"
#include "cli/progress.h"
#include "cli/verdicts.h"
#include "record/journal.h"
#include "record/saving.h"

#include <math.h>
#include <unistd.h>

#define BUDGET_FOR_EACH (5000 * MILLISECONDS)
#define RECORDED_ROUNDS 3

static struct {
    char **instruments, **groups;
    char *iterations, *warm_ups, *budget, *timeout, *limit, *recording;
    CommandText text;
    gboolean explains;
} given;

static const GOptionEntry options[] = {
    {"instruments", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &given.instruments,
     "What to measure (default: wall_clock,cpu_time,memory,pmu)", "NAMES"},
    {"count", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.groups,
     "Count these events too, as `weft record` names them", "EVENTS"},
    {"iterations", 'n', 0, G_OPTION_ARG_FILENAME, &given.iterations,
     "Measure N runs of each (default: until the result is tight)", "N"},
    {"budget", 0, 0, G_OPTION_ARG_FILENAME, &given.budget,
     "Without --iterations, stop after TIME (default: 5s for each command)", "TIME"},
    {"warmup", 'w', 0, G_OPTION_ARG_FILENAME, &given.warm_ups,
     "Runs of each before those that are measured (default: 1)", "N"},
    {"prepare", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.text.prepares,
     "Run this before each run; once, or once for each command", "COMMAND"},
    {"parameter", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.text.parameters,
     "Put each value for {NAME}: NAME=a,b or NAME=1..8 or NAME=0..100:25", "NAME=VALUES"},
    {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &given.timeout, "Fail if a run takes longer", "TIME"},
    {"shell", 0, 0, G_OPTION_ARG_FILENAME, &given.text.shell,
     "Run the commands in a shell, like sh (default: none)", "SHELL"},
    {"fail-if-slower", 0, 0, G_OPTION_ARG_FILENAME, &given.limit,
     "Exit with 3 if a later command is this much slower, and 4 if that cannot be told", "5%"},
    {"explain", 0, 0, G_OPTION_ARG_NONE, &given.explains,
     "Record some extra runs, and print the largest causes of each difference", NULL},
    {"record", 0, 0, G_OPTION_ARG_FILENAME, &given.recording,
     "Keep a trace of some extra runs of each command", "OUT.weft"},
    {},
};

static void describe(GString *help)
{
    g_string_append(help, " The instruments, and the endings that scale them:\n");
    for (const InstrumentInfo *info = instrument_info; info < instrument_info + INSTRUMENT_COUNTERS; info++) {
        g_string_append_printf(help, "\n  %-22s", info->name);
        for (const Scale *scale = info->scales + 1; scale->suffix; scale++)
            g_string_append_printf(help, " %s", scale->suffix);
    }
    g_string_append(help, "\n  and wall_clock, pmu (both of its counters), all and none");
}

static void show_progress(size_t round, int64_t left)
{
    static int64_t shown;
    if (monotonic_now() - shown < 100 * MILLISECONDS)
        return;
    g_autofree char *line =
        left < 0 ? g_strdup("warming up")
                 : g_strdup_printf("round %zu, up to %.0f s left", round + 1, ceil((double)left / 1e9));
    shown = monotonic_now();
    progress_show(line);
}

static bool read_plan(Benchmark *benchmark, char **commands, BenchPlan *plan, GError **error)
{
    given.text.commands = commands;
    *plan = (BenchPlan){
        .warm_ups = 1, .counter_groups = given.groups, isatty(STDERR_FILENO) ? show_progress : NULL};
    if (!instruments_choose(&benchmark->instruments, given.instruments, error) ||
        !parse_limit(given.limit, &benchmark->limit, error) ||
        !benchmark_add_commands(benchmark, &given.text, error))
        return false;
    plan->budget = BUDGET_FOR_EACH * benchmark->tests->len;
    if ((given.limit || given.explains) && benchmark->tests->len < 2)
        return fail_usage(error, "--fail-if-slower and --explain need a command to compare with");
    return parse_count(given.iterations, "--iterations", 1, &plan->iterations, error) &&
           parse_count(given.warm_ups, "--warmup", 0, &plan->warm_ups, error) &&
           parse_length(given.budget, "--budget", &plan->budget, error) &&
           parse_length(given.timeout, "--timeout", &benchmark->timeout, error) &&
           (!given.recording || check_recording_path(given.recording, error));
}

static bool keep_recording(const Invocation *invocation, Benchmark *benchmark, GError **error)
{
    g_autofree char *journal = g_strconcat(given.recording, JOURNAL_ENDING, NULL), *missing = NULL;
    g_autoptr(Trace) trace =
        record_runs(benchmark, (Test *const *)benchmark->tests->pdata, benchmark->tests->len, RECORDED_ROUNDS,
                    journal, invocation->jobs, NULL, &missing, error);
    if (!trace || !save_recording(trace, given.recording, error))
        return false;
    say("%d more runs of each are in %s%s%s", RECORDED_ROUNDS, given.recording, missing ? "; " : "",
        missing ? missing : "");
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    g_auto(Benchmark) benchmark;
    BenchPlan plan;
    benchmark_init(&benchmark);
    if (!read_plan(&benchmark, invocation->arguments, &plan, error))
        return false;
    bool ok = benchmark_run(&benchmark, &plan, error);
    const char *advice = NULL;
    g_autoptr(GError) unexplained = NULL;
    if (ok && given.explains && !benchmark.interruption) {
        progress_show("recording");
        benchmark_explain(&benchmark, invocation->jobs, &advice, &unexplained);
    }
    progress_show(NULL);
    ok = ok && print_benchmark(invocation, &benchmark, error);
    if (unexplained || advice)
        say("%s%s", unexplained ? "warning: no causes were found: " : "",
            unexplained ? unexplained->message : advice);
    if (benchmark.interruption)
        invocation->status = 128 + benchmark.interruption;
    return ok &&
           (!given.recording || benchmark.interruption || keep_recording(invocation, &benchmark, error));
}

const Command bench_command = {"bench",
                               "'COMMAND'...",
                               "repeat commands under instruments, and compare them",
                               options,
                               describe,
                               run,
                               .takes = TAKES_COMMANDS,
                               .has_markdown = true};
