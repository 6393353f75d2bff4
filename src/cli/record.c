#include "analysis/report.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "model/combine/combine.h"
#include "record/journal.h"
#include "record/offer.h"
#include "record/recorder.h"
#include "record/saving.h"
#include "write/escape.h"
#include "write/units.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "recording.weft"
#define TOP_FUNCTIONS 5
#define LOSSES_SHOWN 3

static struct {
    char *output, *pid, *duration, *last, *frequency, *stacks;
    char **events, **groups;
    gboolean is_whole_machine, is_user_only, lists, is_quiet;
} given;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output, "Write to OUT (default: " DEFAULT_OUTPUT ")",
     "OUT.weft"},
    {"pid", 'p', 0, G_OPTION_ARG_FILENAME, &given.pid, "Record a running process", "PID"},
    {"all", 'a', 0, G_OPTION_ARG_NONE, &given.is_whole_machine, "Record the whole machine; it takes root",
     NULL},
    {"duration", 'd', 0, G_OPTION_ARG_FILENAME, &given.duration,
     "Stop after TIME, like 10s, and end the command", "TIME"},
    {"last", 0, 0, G_OPTION_ARG_FILENAME, &given.last, "Keep only the last TIME of a run of any length",
     "TIME"},
    {"frequency", 'F', 0, G_OPTION_ARG_FILENAME, &given.frequency,
     "Samples a second (default: " G_STRINGIFY(DEFAULT_FREQUENCY) ")", "HZ"},
    {"stacks", 0, 0, G_OPTION_ARG_FILENAME, &given.stacks,
     "dwarf (the default), fp for frame pointers, or none", "HOW"},
    {"event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &given.events,
     "Sample these instead of cycles, or add tracepoints, like 'block:*'", "EVENTS"},
    {"count", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.groups,
     "Count these together, instead of the usual counters", "EVENTS"},
    {"user-only", 0, 0, G_OPTION_ARG_NONE, &given.is_user_only,
     "Even as root, record nothing of the kernel or of other programs", NULL},
    {"quiet", 'q', 0, G_OPTION_ARG_NONE, &given.is_quiet, "Print only warnings and errors", NULL},
    {"list", 0, 0, G_OPTION_ARG_NONE, &given.lists, "Show what this machine offers", NULL},
    {},
};

static bool read_request(char **command, Request *request, GError **error)
{
    static const char *const stacks[] = {"dwarf", "fp", "none"};
    int64_t pid = 0, frequency = DEFAULT_FREQUENCY;
    *request = (Request){*command ? command : NULL, .is_whole_machine = given.is_whole_machine,
                         given.is_user_only, .events = given.events, given.groups};
    if (!parse_count(given.pid, "-p", 1, &pid, error) ||
        !parse_count(given.frequency, "-F", 1, &frequency, error) ||
        !parse_length(given.duration, "--duration", &request->duration, error) ||
        !parse_length(given.last, "--last", &request->last, error))
        return false;
    request->pid = (int32_t)MIN(pid, INT32_MAX);
    request->frequency = (unsigned)MIN(frequency, INT32_MAX);
    while (given.stacks && g_ascii_strcasecmp(given.stacks, stacks[request->stacks]) != 0)
        if (++request->stacks == G_N_ELEMENTS(stacks))
            return fail_usage(error, "--stacks takes dwarf, fp or none, not \"%s\"", given.stacks);
    if (pid && (*command || given.is_whole_machine))
        return fail_usage(error, "-p goes with neither a command nor -a; --duration says how long to record");
    if (given.is_whole_machine && given.is_user_only)
        return fail_usage(error, "-a and --user-only exclude each other");
    return pid || *command || given.is_whole_machine ||
           fail_usage(error, "say what to record: -- COMMAND, -p PID or -a");
}

static Result *run_report(const Report *report, const Trace *trace)
{
    g_auto(Selection) all = {};
    return selection_parse(trace, &(SelectionText){}, &all, NULL) ? report_run(report, trace, &all, NULL)
                                                                  : NULL;
}

/* Of the recorded process alone, if there is one. */
static int64_t running_time(const Trace *trace)
{
    g_autoptr(Result) processes = run_report(&processes_report, trace);
    int64_t total = 0, target = trace_property(trace, PROPERTY_RECORDED_PID);
    for (size_t row = 0; processes && row < processes->row_count; row++) {
        const Cell *cells = result_row(processes, row);
        if (!target || cells[result_column(processes, "pid")].integer == target)
            total += cells[result_column(processes, "running_ns")].integer;
    }
    return total;
}

static void append_top_functions(GString *out, const Trace *trace)
{
    g_autoptr(Result) functions = COUNT(trace->samples) ? run_report(&functions_report, trace) : NULL;
    for (size_t row = 0; functions && row < MIN(functions->row_count, TOP_FUNCTIONS); row++) {
        const Cell *cells = result_row(functions, row);
        double percent = cell_number(&cells[result_column(functions, "self_percent")]);
        if (!(percent > 0))
            break;
        g_string_append_printf(out, "  %5.1f%%  ", percent);
        append_for_terminal(out, cell_text(&cells[result_column(functions, "function")]), -1);
        append_for_terminal(g_string_append(out, "  ("),
                            cell_text(&cells[result_column(functions, "binary")]), -1);
        g_string_append(out, ")\n");
    }
}

static void say_loss(const Trace *trace, unsigned *said, uint32_t cpu, double count, const char *what,
                     int64_t from, int64_t to)
{
    if ((*said)++ < LOSSES_SHOWN)
        say("warning: CPU %u lost %.0f %s between %.3f s and %.3f s", cpu, count, what,
            (double)(from - trace->start) / 1e9, (double)(to - trace->start) / 1e9);
}

static void say_losses(const Trace *trace)
{
    const Gaps *gaps = &trace->gaps;
    unsigned said = 0;
    for (uint32_t gap = 0; gap < COUNT(*gaps); gap++)
        say_loss(trace, &said, gaps->cpu[gap], (double)gaps->lost[gap], "records", gaps->start[gap],
                 gaps->end[gap]);
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        Rows rows = track_rows(&trace->counter_starts, track);
        if (trace->tracks.scope[track] != SCOPE_CPU ||
            !text_is_among(text_of(track_name(trace, track)), LOST_SAMPLES " " LOST_WAITS))
            continue;
        for (uint32_t row = rows.first; row + 1 < rows.end; row++)
            if (trace->counters.value[row] > 0)
                say_loss(trace, &said, trace->tracks.owner[track], trace->counters.value[row], "samples",
                         trace->counters.time[row], trace->counters.time[row + 1]);
    }
}

/* Most systems have stripped binaries, and a stray sample in one is not worth a warning. */
static void say_problems(const Trace *trace, bool lacks_top_name)
{
    const Problems *problems = &trace->problems;
    for (uint32_t row = 0; row < COUNT(*problems); row++)
        if (problems->severity[row] == SEVERITY_WARNING &&
            (lacks_top_name || strcmp(trace_string(trace, problems->name[row]),
                                      problem_info[PROBLEM_MISSING_SYMBOLS].name) != 0))
            say("warning: %s", trace_string(trace, problems->message[row]));
    say_losses(trace);
}

static void summarise(const Trace *trace, const Request *request, const Outcome *outcome, const char *path,
                      const char *top)
{
    g_autoptr(GString) line = g_string_new("recorded ");
    g_autofree char *quoted = g_shell_quote(path);
    struct stat status = {};
    stat(path, &status);
    g_autofree char *size = g_format_size((guint64)status.st_size);
    append_duration(line, trace->end - trace->start);
    append_duration(g_string_append(line, ", with "),
                    outcome->cpu_time >= 0 && !request->last && !request->is_whole_machine
                        ? outcome->cpu_time
                        : running_time(trace));
    say("%s of CPU time, to %s (%s)", line->str, path, size);
    fputs(top, stderr);
    if (outcome->missing)
        say("%s", outcome->missing);
    say("to view it, run%s: weft%s%s", HAS_VIEWER ? "" : " where weft has its viewer",
        strchr(path, '/') ? " " : "", strchr(path, '/') ? quoted : "");
}

static void announce(const char *line)
{
    say("%s", line);
}

static bool save(const Invocation *invocation, const Request *request, const Outcome *outcome,
                 const char *journal, const char *path, GError **error)
{
    Progress *progress = progress_start(false, path);
    const Trace *trace = open_journal(journal, request->last, invocation->jobs, &invocation->search, error);
    bool ok = trace && save_recording(trace, path, error);
    progress_stop(progress);
    if (!ok) {
        say("what was recorded is in %s, which weft opens too", journal);
        return false;
    }
    unlink(journal);
    g_autoptr(GString) top = g_string_new(NULL);
    if (!given.is_quiet)
        append_top_functions(top, trace);
    say_problems(trace, strstr(top->str, "[unknown]"));
    if (!given.is_quiet)
        summarise(trace, request, outcome, path, top->str);
    return !outcome->stopped_early || fail(error, "the recording stopped early: %s", outcome->stopped_early);
}

static bool run(Invocation *invocation, GError **error)
{
    if (given.lists) {
        g_autoptr(GString) offer = g_string_new(NULL);
        describe_offer(given.is_user_only, offer);
        return print(offer, error);
    }
    const char *path = given.output ? given.output : DEFAULT_OUTPUT;
    g_autofree char *journal = g_strconcat(path, JOURNAL_ENDING, NULL);
    Request request;
    static Outcome outcome;
    if (!read_request(invocation->arguments, &request, error) || !check_recording_path(path, error))
        return false;
    if (!record_to_journal(&request, journal, given.is_quiet ? NULL : announce, NULL, &outcome, error)) {
        invocation->status = outcome.status;
        return false;
    }
    bool ok = save(invocation, &request, &outcome, journal, path, error);
    invocation->status = ok ? outcome.status : 0;
    return ok;
}

const Command record_command = {"record",
                                "-- COMMAND...",
                                "record a command, a process (-p) or the machine (-a)",
                                options,
                                NULL,
                                run,
                                .takes = TAKES_COMMAND_LINE,
                                .prints_no_rows = true};
