/* The calls for reports and their histograms. Each takes the parameters of call_selection. */
#include "analysis/durations.h"
#include "analysis/report.h"
#include "serve/calls.h"

void kept_report_free(KeptReport *kept)
{
    if (!kept)
        return;
    g_free(kept->key);
    result_free(kept->result);
    arrangement_clear(&kept->arrangement);
    g_free(kept);
}

static Result *run_report(const Api *api, const Call *call, GError **error)
{
    g_auto(Selection) selection = SELECT_ALL;
    const Report *report = report_find(call_text(call, "kind"), error);
    Result *result = report && call_selection(api, call, &selection, error)
                         ? report_run(report, api->trace, &selection, error)
                         : NULL;
    /* Why counts cannot be shared is an answer, not a failure of the server. */
    if (!result && report == &counters_report)
        (*error)->code = ERROR_USAGE;
    return result;
}

bool call_report(Api *api, Call *call, GError **error)
{
    g_autofree char *key = call_key(call, "kind " SELECTION_PARAMETERS);
    KeptReport *kept = atomic_exchange(&api->report, NULL);
    if (!kept || strcmp(kept->key, key) != 0) {
        kept_report_free(kept);
        Result *result = run_report(api, call, error);
        if (!result)
            return false;
        kept = g_memdup2(&(KeptReport){g_steal_pointer(&key), result}, sizeof *kept);
    }
    bool ok = answer_kept_table(api, call, kept->result, &kept->arrangement, error);
    kept_report_free(atomic_exchange(&api->report, kept));
    return ok;
}

/* The histogram of the report "kind", or of an added "track"; with "like", of the slices that are called as
 * that one. With "least" and "bound", it is the cases of a bar instead. */
bool call_durations(Api *api, Call *call, GError **error)
{
    g_auto(Selection) selection = SELECT_ALL;
    const Trace *trace = call_trace_of(api, call, error);
    Text kind = text_of(call_text(call, "kind"));
    int64_t like = -1, least = -1, bound = 0;
    if (!trace ||
        !(trace == api->trace ? call_selection(api, call, &selection, error)
                              : call_range(api, call, &selection.from, &selection.to, error)) ||
        !call_optional_integer(call, "like", 0, (int64_t)COUNT(trace->slices) - 1, &like, error) ||
        (*call_text(call, "least") && !(call_integer(call, "least", 0, MAX_TIME, &least, error) &&
                                        call_integer(call, "bound", least, INT64_MAX, &bound, error))))
        return false;
    DurationQuery query = {trace, &selection,
                           text_equals(kind, TEXT("latency"))      ? OF_DELAYS
                           : text_equals(kind, TEXT("interrupts")) ? OF_INTERRUPTS
                                                                   : OF_SLICES,
                           like < 0 ? NONE : trace->slices.label[like]};
    g_autoptr(Result) result =
        least < 0 ? durations_histogram(&query) : durations_cases(&query, least, bound);
    return answer_table(api, call, result, error);
}
