#include "model/problem.h"

const ProblemInfo problem_info[PROBLEM_COUNT] = {
    [PROBLEM_CUT_SHORT] = {"cut_short", SEVERITY_WARNING,
                           "the file is cut short; all that is intact was read"},
    [PROBLEM_CPUS_GUESSED] =
        {"cpus_guessed", SEVERITY_WARNING,
         "the table of CPU buffers is missing; CPU numbers follow the order of the data"},
    [PROBLEM_LOST_EVENTS] = {"lost_events", SEVERITY_WARNING,
                             "# event(s) lost while recording; that time is unknown, and a larger buffer "
                             "(trace-cmd record -b) helps"},
    [PROBLEM_UNCOUNTED_LOSSES] =
        {"uncounted_losses", SEVERITY_WARNING,
         "events were lost in # place(s), in unknown number; that time is unknown, and "
         "a larger buffer (trace-cmd record -b) helps"},
    [PROBLEM_DAMAGED_BLOCKS] = {"damaged_blocks", SEVERITY_WARNING, "# damaged compressed block(s) skipped"},
    [PROBLEM_DAMAGED_PAGES] = {"damaged_pages", SEVERITY_WARNING,
                               "# damaged ring-buffer page(s) read only up to the damage"},
    [PROBLEM_UNKNOWN_FORMATS] = {"unknown_formats", SEVERITY_WARNING,
                                 "# event(s) without a format in the file, listed as bytes"},
    [PROBLEM_MALFORMED_EVENTS] =
        {"malformed_events", SEVERITY_WARNING,
         "# event(s) cut short or without a needed field, listed but not interpreted"},
    [PROBLEM_UNRECOGNISED_LINES] = {"unrecognised_lines", SEVERITY_WARNING,
                                    "# line(s) not understood, and kept as text of the event before"},
    [PROBLEM_CLOCK_IN_TICKS] = {"clock_in_ticks", SEVERITY_WARNING,
                                "the trace's clock counts ticks, not time; each tick is shown as 1 ns"},
    [PROBLEM_MISSING_SWITCHES] = {"missing_switches", SEVERITY_WARNING,
                                  "context switches are missing in # place(s), as in a filtered recording; "
                                  "that time is unknown"},
    [PROBLEM_TOO_DEEP] = {"too_deep", SEVERITY_WARNING,
                          "# slice(s) left out, beyond the limit of 16,384 levels on one track"},
    [PROBLEM_UNMATCHED_ENDS] = {"unmatched_ends", SEVERITY_NOTE,
                                "# slice(s) ended without a recorded beginning"},
    [PROBLEM_UNFINISHED_SLICES] = {"unfinished_slices", SEVERITY_NOTE,
                                   "# slice(s) began without a recorded end"},
    [PROBLEM_OUT_OF_ORDER] = {"out_of_order", SEVERITY_NOTE, "events were out of order, and were sorted"},
    [PROBLEM_LOST_SAMPLES] =
        {"lost_samples", SEVERITY_WARNING,
         "# record(s) lost while recording; a larger buffer (perf record -m) or a lower rate (-F) helps"},
    [PROBLEM_DAMAGED_RECORDS] = {"damaged_records", SEVERITY_WARNING, "# damaged record(s) skipped"},
    [PROBLEM_UNREADABLE_REST] = {"unreadable_rest", SEVERITY_WARNING,
                                 "the file is damaged, and was read only up to the damage"},
    [PROBLEM_SKIPPED_LINES] = {"skipped_lines", SEVERITY_WARNING, "# line(s) not understood, and skipped"},
    [PROBLEM_MISSING_SYMBOLS] = {"missing_symbols", SEVERITY_WARNING,
                                 "no symbols for @; install the debug symbols, put the same build beside the "
                                 "trace or under --symfs, or set DEBUGINFOD_URLS"},
    [PROBLEM_MISSING_KERNEL_SYMBOLS] = {"missing_kernel_symbols", SEVERITY_WARNING,
                                        "no symbols for the kernel; give a copy of that machine's "
                                        "/proc/kallsyms, made as root, with --kallsyms"},
    [PROBLEM_UNCHECKED_BINARIES] = {"unchecked_binaries", SEVERITY_NOTE,
                                    "the recording has no build id for @; matched by name and layout"},
    [PROBLEM_NOT_UNWOUND] = {"not_unwound", SEVERITY_WARNING,
                             "# user stack(s) not unwound: weft unwinds x86 and Arm"},
    [PROBLEM_HARDWARE_TRACE] = {"hardware_trace", SEVERITY_WARNING,
                                "it holds a hardware trace, such as Intel PT, which weft does not decode; "
                                "`perf inject --itrace` makes samples of it"},
    [PROBLEM_REPAIRED_TEXT] = {"repaired_text", SEVERITY_WARNING,
                               "control characters or bytes that are not UTF-8 were replaced in # event(s)"},
    [PROBLEM_OVERLAPPING_SLICES] =
        {"overlapping_slices", SEVERITY_NOTE,
         "# slice(s) put on an extra lane, for overlapping another without nesting in it"},
    [PROBLEM_UNMATCHED_FLOWS] = {"unmatched_flows", SEVERITY_NOTE,
                                 "# flow(s) ended without a recorded beginning, or outside any slice"},
    [PROBLEM_NOT_UNDERSTOOD] = {"not_understood", SEVERITY_NOTE, "weft has no use for @"},
    [PROBLEM_UNRELATED_CLOCK] = {"unrelated_clock", SEVERITY_WARNING,
                                 "# event(s) left out: nothing relates @ to the trace's clock"},
    [PROBLEM_LOST_PACKETS] = {"lost_packets", SEVERITY_WARNING,
                              "data was lost while recording, in # place(s); a larger buffer helps"},
    [PROBLEM_LOST_STATE] =
        {"lost_state", SEVERITY_WARNING,
         "# event(s) left out, since the packets that they build on were lost or overwritten"},
    [PROBLEM_PLACED_BY_GUESS] = {"placed_by_guess", SEVERITY_WARNING,
                                 "no clock relates the files: @; --offset FILE=TIME moves one"},
    [PROBLEM_PLACED] = {"placed", SEVERITY_NOTE, "@"},
    [PROBLEM_SCHEDULED_TWICE] =
        {"scheduled_twice", SEVERITY_NOTE,
         "where several files have context switches, those of the one with the most are shown"},
    [PROBLEM_NOTHING_TO_SHOW] = {"nothing_to_show", SEVERITY_WARNING,
                                 "it holds no slices, counters, samples or kernel events"},
    [PROBLEM_SLICES_CUT] = {"slices_cut", SEVERITY_NOTE,
                            "this is a piece of a trace, with # slice(s) cut short at its edges"},
    [PROBLEM_EMBEDDED_UNREAD] = {"embedded_unread", SEVERITY_WARNING,
                                 "a trace that is embedded in it was left out: @"},
    [PROBLEM_UNREADABLE_VALUES] = {"unreadable_values", SEVERITY_WARNING,
                                   "# value(s) not a number in their column's unit, and taken as not known"},
    [PROBLEM_IMPOSSIBLE_VALUES] =
        {"impossible_values", SEVERITY_WARNING,
         "in # row(s) the cycle counters ran backwards, and what depends on them was left out"},
    [PROBLEM_ASSUMED_INTERVAL] = {"assumed_interval", SEVERITY_WARNING,
                                  "the log does not say how long its readings took; @ was assumed"},
    [PROBLEM_REPEATED_TIMES] =
        {"repeated_times", SEVERITY_WARNING,
         "# row(s) with the time of the row before, as when a spreadsheet has rounded the times"},
    [PROBLEM_RESTARTS] = {"restarts", SEVERITY_WARNING,
                          "the log starts again in # place(s); its runs are laid end to end"},
    [PROBLEM_NOT_RECORDED] = {"not_recorded", SEVERITY_NOTE, "@"},
    [PROBLEM_POLLED_STATES] = {"polled_states", SEVERITY_NOTE,
                               "thread states come from /proc: their totals hold, but not their order within "
                               "10 ms, nor the number of switches"},
    [PROBLEM_LOST_RECORDS] = {"lost_records", SEVERITY_WARNING,
                              "# record(s) lost while recording; a lower rate (-F) or --stacks fp helps"},
    [PROBLEM_OTHER_MACHINES] = {"other_machines", SEVERITY_WARNING,
                                "# packet(s) of another machine, such as a guest, left out"},
    [PROBLEM_LOST_MARKS] = {"lost_marks", SEVERITY_WARNING, "at least # mark(s) lost while recording"},
    [PROBLEM_THROTTLED] =
        {"throttled", SEVERITY_WARNING,
         "the kernel throttled sampling # time(s), so samples are missing; a lower rate (-F) helps"},
};

char *problem_message(Problem problem, uint64_t count, const char *place)
{
    g_autoptr(GString) number = g_string_new(NULL);
    GString *message = g_string_new(problem_info[problem].message);
    append_count(number, (int64_t)count);
    g_string_replace(message, "#", number->str, 1);
    g_string_replace(message, "(s)", count == 1 ? "" : "s", 1);
    if (place && !g_string_replace(message, "@", place, 1))
        g_string_append_printf(message, " (%sat %s)", count == 1 ? "" : "first ", place);
    return g_string_free(message, false);
}
