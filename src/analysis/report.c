#include "analysis/report.h"

const Report *const reports[] = {
    &summary_report,   &cpus_report,    &threads_report,
    &processes_report, &latency_report, &interrupts_report,
    &slices_report,    &load_report,    &binaries_report,
    &functions_report, &calls_report,   &lines_report,
    &counters_report,  &levels_report,  &gpu_report,
    &power_report,     &why_report,     NULL,
};

const Report *report_find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Report *const *report = reports; *report; report++) {
        if (strcmp((*report)->name, name) == 0)
            return *report;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*report)->name);
    }
    (void)fail_usage(error, "there is no report \"%s\"; there are %s", name, names->str);
    return NULL;
}

bool report_check(const Report *report, const SelectionText *text, GError **error)
{
    return selection_check_use(text, report->uses | (report->fill_profile ? USES_SAMPLES : 0), error);
}

Result *report_run(const Report *report, const Trace *trace, const Selection *selection, GError **error)
{
    g_autoptr(Result) result = result_new(report->columns);
    bool ok = report->fill ? report->fill(trace, selection, result, error)
                           : fill_by_profile(trace, selection, report->fill_profile, result, error);
    return ok ? g_steal_pointer(&result) : NULL;
}
