#include "cli/command.h"
#include "write/escape.h"
#include "write/units.h"
#include "write/wait_story.h"

#define ROWS_SHOWN 12

static char *slice, *at;
static gboolean wants_path;

static const GOptionEntry options[] = {
    {"slice", 0, 0, G_OPTION_ARG_FILENAME, &slice, "Explain the slices of this name; * and ? are wildcards",
     "NAME"},
    {"at", 0, 0, G_OPTION_ARG_FILENAME, &at, "Explain the one wait at TIME, like 1.5s or @6.345250", "TIME"},
    {"path", 0, 0, G_OPTION_ARG_NONE, &wants_path,
     "Only the critical path: a sleep gives way to what its waker did meanwhile", NULL},
    {},
};

static void describe(GString *help)
{
    g_string_append(help, "\nIt is of the selected thread, process or slices; with none, of the recorded "
                          "command or the busiest thread.");
}

static void append_states(GString *out, const GArray *parts)
{
    int64_t totals[WHY_STATES + 1] = {};
    for (guint i = 0; i < parts->len; i++) {
        totals[g_array_index(parts, TimePart, i).cause.state] += g_array_index(parts, TimePart, i).duration;
        totals[WHY_STATES] += g_array_index(parts, TimePart, i).duration;
    }
    append_duration(out, totals[WHY_STATES]);
    for (unsigned state = 0, count = 0; state < WHY_STATES; state++) {
        if (!totals[state])
            continue;
        append_duration(g_string_append(out, count++ ? ", " : " = "), totals[state]);
        g_string_append_printf(out, " %s", why_state_names[state]);
    }
}

static void append_table(GString *out, const Invocation *invocation, const Evidence *evidence,
                         const GArray *parts, bool is_path)
{
    g_autoptr(Result) table = why_table(&(Wording){evidence}, parts, false);
    size_t limit =
        invocation->has_limit || invocation->format != OUTPUT_TABLE ? invocation->limit : ROWS_SHOWN;
    int64_t rest = 0;
    for (size_t row = 0; row < table->row_count && invocation->format == OUTPUT_TABLE; row++) {
        rest += row >= limit ? result_row(table, row)[WHY_DURATION].integer : 0;
        if (!is_path && !slice)
            result_row(table, row)[WHY_THREAD] = EMPTY_CELL;
    }
    write_result(invocation->format, table, limit, out);
    if (!rest)
        return;
    append_duration(g_string_append(out, "and "), rest);
    g_string_append_printf(out, " in %zu more (--limit 0 shows all)\n", table->row_count - limit);
}

static bool leaves_thread(const GArray *parts)
{
    for (guint i = 0; i < parts->len; i++)
        if (g_array_index(parts, TimePart, i).cause.waiter != NONE)
            return true;
    return false;
}

static void append_answer(GString *out, const Invocation *invocation, const Evidence *evidence,
                          const Subject *subject)
{
    bool is_path = wants_path || subject->is_whole, is_table = invocation->format == OUTPUT_TABLE;
    g_autoptr(GArray) parts = subject_split(evidence, subject, is_path, NULL);
    if (is_table) {
        append_for_terminal(g_string_append(out, is_path ? "The critical path of " : "The time of "),
                            text_of(subject->title), -1);
        append_states(g_string_append(out, ": "), parts);
        g_string_append(out, "\n\n");
    }
    append_table(out, invocation, evidence, parts, is_path);
    g_autoptr(GArray) path = is_table && !is_path ? subject_split(evidence, subject, true, NULL) : NULL;
    if (path && leaves_thread(path))
        append_table(
            g_string_append(
                out, "\nIts critical path, on which a sleep gives way to what the waker did meanwhile:\n\n"),
            invocation, evidence, path, true);
}

static bool run(Invocation *invocation, GError **error)
{
    int64_t time = 0;
    if (invocation->selection.cpus ||
        (at && (slice || invocation->selection.from || invocation->selection.to)))
        return fail_usage(error, "why takes no --cpu, and --at goes with neither --slice nor a range");
    invocation->search.skips_source = true;
    const Input *input = parse_time(at, 0, &time, error) ? open_input(invocation, error) : NULL;
    if (!input)
        return false;
    g_auto(Evidence) evidence;
    g_auto(Subject) subject = {};
    g_autoptr(GString) out = g_string_new(NULL);
    Stretch wait;
    evidence_gather(&evidence, input->trace);
    const bool is_of_wait = at;
    if (is_of_wait ? !parse_time(at, input->trace->start, &time, error) ||
                         !find_wait(&evidence, &input->selection, time, &wait, error)
                   : !subject_find(&evidence, &input->selection, slice, &subject, error))
        return false;
    if (is_of_wait)
        subject.stretches = g_array_append_val(g_array_new(false, false, sizeof wait), wait);
    if (is_of_wait && invocation->format == OUTPUT_TABLE)
        write_wait_story(&evidence, wait, out);
    else
        append_answer(out, invocation, &evidence, &subject);
    bool ok = print(out, error);
    if (ok && evidence_advice(&evidence))
        say("%s", evidence_advice(&evidence));
    return ok;
}

const Command why_command = {
    "why",   "FILE...", "explain where the wall time of a thread, process or slice went",
    options, describe,  run};
