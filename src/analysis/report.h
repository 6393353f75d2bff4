/* The reports. One line in report.c registers one, and with it every front end has it. */
#pragma once

#include "analysis/result.h"
#include "analysis/selection.h"

typedef struct {
    const char *name, *summary;
    const ResultColumn *columns;
    bool (*fill)(const Trace *trace, const Selection *selection, Result *result, GError **error);
    bool is_ranking; /* the first rows matter most, so a table for people may stop early */
} Report;

extern const Report cpus_report, threads_report, processes_report, latency_report, interrupts_report,
    slices_report;

/* Up to a NULL. */
extern const Report *const reports[];

/* Fails with a message that lists the reports. */
const Report *report_find(const char *name, GError **error);

Result *report_run(const Report *report, const Trace *trace, const Selection *selection, GError **error);
