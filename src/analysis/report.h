/* The reports. One line in report.c registers one, and with it every front end has it. */
#pragma once

#include "analysis/samples.h"

typedef struct {
    const char *name, *summary;
    const ResultColumn *columns;
    bool (*fill)(const Trace *trace, const Selection *selection, Result *result, GError **error);
    bool is_ranking;            /* the first rows matter most, so a table for people may stop early */
    ProfileFiller fill_profile; /* in place of `fill`, for a report on samples */
    bool needs_source, needs_function;
    unsigned uses; /* of the selection, beyond what `fill_profile` implies */
    bool (*applies)(
        const Trace *trace); /* whether the viewer offers it; NULL if that goes by kernel events */
} Report;

/* The `applies` of a report for which the viewer has a view of its own. */
static inline bool never_applies(const Trace *trace)
{
    return false;
}

extern const Report summary_report, cpus_report, threads_report, processes_report, latency_report,
    interrupts_report, slices_report, load_report, binaries_report, functions_report, calls_report,
    lines_report, counters_report, levels_report, gpu_report, power_report, why_report;

/* In a column of units. */
#define UNKNOWN_UNIT "not known"

/* Up to a NULL. */
extern const Report *const reports[];

/* Fails with a message that lists the reports. */
const Report *report_find(const char *name, GError **error);

/* Fails if the text has a member that the report has no use for. */
bool report_check(const Report *report, const SelectionText *text, GError **error);

Result *report_run(const Report *report, const Trace *trace, const Selection *selection, GError **error);
