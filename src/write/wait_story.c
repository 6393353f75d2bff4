#include "write/wait_story.h"

#include "model/spans.h"
#include "write/escape.h"
#include "write/units.h"

/* People give times to the microsecond. */
#define NEAR 1000
#define CAUSES_TOLD 3

static Activity activity_of(const Trace *trace, uint32_t row)
{
    return state_info[trace->states.state[row]].activity;
}

static bool is_asleep(Activity activity)
{
    return activity == ACTIVITY_SLEEPING || activity == ACTIVITY_BLOCKED;
}

static bool is_queued(Activity activity)
{
    return activity == ACTIVITY_WOKEN || activity == ACTIVITY_PREEMPTED;
}

/* `*claim` is higher the likelier it is the wait that is meant. */
static bool wait_of(const Trace *trace, uint32_t thread, int64_t time, Stretch *wait, double *claim)
{
    Rows rows = span_rows(trace, SPANS_STATES, thread);
    uint32_t at = row_at(trace->states.time, rows, time), first = at;
    if (at == NONE || (activity_of(trace, at) == ACTIVITY_RUNNING && first-- == rows.first) ||
        activity_of(trace, first) == ACTIVITY_NONE || activity_of(trace, first) == ACTIVITY_RUNNING)
        return false;
    uint32_t last = first;
    while (first > rows.first && is_queued(activity_of(trace, first)) &&
           (is_queued(activity_of(trace, first - 1)) || is_asleep(activity_of(trace, first - 1))))
        first--;
    while (last + 1 < rows.end && is_queued(activity_of(trace, last + 1)))
        last++;
    *wait = (Stretch){thread, NONE, trace->states.time[first], span_end(trace, SPANS_STATES, rows, last)};
    int64_t queued =
        is_asleep(activity_of(trace, first)) ? span_end(trace, SPANS_STATES, rows, first) : wait->from;
    *claim = ABS(queued - time) <= NEAR          ? 0x1p70 * (NEAR + 1 - (double)ABS(queued - time))
             : queued <= time && time < wait->to ? (double)(wait->to - queued) + 1
                                                 : 0;
    return true;
}

bool find_wait(const Evidence *evidence, const Selection *selection, int64_t time, Stretch *wait,
               GError **error)
{
    const Trace *trace = evidence->trace;
    g_auto(Subject) subject = {};
    double best = 0, claim;
    Stretch found;
    if (!trace_has_switches(trace))
        return fail(error, "%s", evidence_advice(evidence));
    if (time < trace->start || time > trace->end)
        return fail(error, "that time is outside the trace; one on its own clock starts with @");
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++) {
        if (selects_thread(selection, thread) && wait_of(trace, thread, time, &found, &claim) &&
            claim > best) {
            best = claim;
            *wait = found;
        }
    }
    return best > 0 ||
           (subject_find(evidence, selection, NULL, &subject, error) &&
            (wait_of(trace, g_array_index(subject.stretches, Stretch, 0).thread, time, wait, &claim) ||
             fail(error, "no wait of %s is known at that time", subject.title)));
}

static void end_line(GString *out, GString *line)
{
    append_for_terminal(out, text_of_string(line), -1);
    g_string_append(out, ".\n");
    g_string_truncate(line, 0);
}

static GString *with_time(GString *line, const char *before, int64_t time)
{
    append_fixed(g_string_append(line, before), time, 9);
    return line;
}

static GString *with_length(GString *line, const char *before, int64_t length)
{
    append_duration(g_string_append(line, before), length);
    return line;
}

static void tell_causes(const Evidence *evidence, Stretch stretch, bool follows, GString *line, GString *out)
{
    g_autoptr(GArray) parts = split_time(evidence, &stretch, 1, follows, NULL);
    g_autoptr(Result) table = why_table(&(Wording){evidence}, parts, false);
    for (size_t row = 0; row < MIN(table->row_count, CAUSES_TOLD) &&
                         (!row || cell_number(&result_row(table, row)[WHY_PERCENT]) >= 2);
         row++) {
        const Cell *cells = result_row(table, row);
        with_length(line, follows ? "  Meanwhile, for " : "  For ", cells[WHY_DURATION].integer);
        if (follows)
            g_string_append_printf(line, ", %s was %s: %s", cells[WHY_THREAD].text, cells[WHY_STATE].text,
                                   cells[WHY_CAUSE].text);
        else
            g_string_append_printf(line, " it was %s", cells[WHY_CAUSE].text);
        end_line(out, line);
    }
}

/* Gives when it ended. */
static int64_t tell_sleep(const Evidence *evidence, uint32_t thread, uint32_t row, GString *line,
                          GString *out)
{
    Sleep sleep = sleep_at(evidence, thread, row);
    with_time(with_length(line,
                          activity_of(evidence->trace, row) == ACTIVITY_BLOCKED ? " was blocked for "
                                                                                : " slept for ",
                          sleep.end - sleep.start),
              " from ", sleep.start);
    if (sleep.stack != NONE)
        append_site(g_string_append(line, ", at "), evidence->trace, sleep.stack);
    else if (sleep.place)
        g_string_append_printf(line, ", in %s", trace_string(evidence->trace, sleep.place));
    end_line(out, line);
    if (sleep.ending == NOT_ENDED || sleep.ending == ENDED_BY_UNKNOWN) {
        end_line(out, g_string_append(line, sleep.ending == NOT_ENDED ? "The trace ends before it is woken"
                                                                      : "What woke it was not recorded"));
        return sleep.end;
    }
    append_ending(g_string_append(with_time(line, "At ", sleep.end), " it was woken by "),
                  &(Wording){evidence}, sleep.ending, sleep.ender);
    if (sleep.cpu != NONE)
        g_string_append_printf(line, " on CPU %u", sleep.cpu);
    end_line(out, line);
    if (sleep.ending == ENDED_BY_THREAD)
        tell_causes(evidence, (Stretch){thread, NONE, sleep.start, sleep.end}, true, line, out);
    return sleep.end;
}

void write_wait_story(const Evidence *evidence, Stretch wait, GString *out)
{
    const Trace *trace = evidence->trace;
    Rows rows = span_rows(trace, SPANS_STATES, wait.thread);
    uint32_t first = row_at(trace->states.time, rows, wait.from),
             after = row_at(trace->states.time, rows, wait.to);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s (%" G_GINT64_FORMAT ")", thread_name(trace, wait.thread),
                    trace->threads.tid[wait.thread]);
    if (is_asleep(activity_of(trace, first)))
        wait.from = tell_sleep(evidence, wait.thread, first, line, out);
    else
        end_line(out, with_time(line,
                                activity_of(trace, first) == ACTIVITY_PREEMPTED ? " was preempted at "
                                                                                : " became runnable at ",
                                wait.from));
    for (uint32_t move = next_migration(trace, wait.thread, wait.from, wait.to); move != NONE;
         move = next_migration(trace, wait.thread, trace->migrations.time[move] + 1, wait.to)) {
        g_string_printf(line, "It was moved from CPU %u to CPU %u", trace->migrations.from_cpu[move],
                        trace->migrations.to_cpu[move]);
        end_line(out, line);
    }
    if (wait.from < wait.to) {
        end_line(out, g_string_append(with_length(line, "It waited ", wait.to - wait.from), " for a CPU"));
        tell_causes(evidence, wait, false, line, out);
    }
    if (activity_of(trace, after) != ACTIVITY_RUNNING)
        return;
    with_time(line, "It ran again at ", wait.to);
    if (trace->states.detail[after] != NONE)
        g_string_append_printf(line, ", on CPU %u", trace->states.detail[after]);
    end_line(out, line);
}
