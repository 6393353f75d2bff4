#include "analysis/report.h"
#include "cli/command.h"

#define RANKED_ROWS_SHOWN 25

static void describe(GString *help)
{
    g_string_append(help, " KIND is one of:\n");
    for (const Report *const *report = reports; *report; report++)
        g_string_append_printf(help, "\n  %-11s %s", (*report)->name, (*report)->summary);
}

static bool run(Invocation *invocation, GError **error)
{
    const char *kind = take_argument(invocation, "the kind of report", error);
    const Report *report = kind ? report_find(kind, error) : NULL;
    const Input *input = report ? open_input(invocation, error) : NULL;
    g_autoptr(Result) result = input ? report_run(report, input->trace, &input->selection, error) : NULL;
    if (!result)
        return false;
    bool is_table = invocation->format == OUTPUT_TABLE;
    size_t limit =
        is_table && report->is_ranking && !invocation->has_limit ? RANKED_ROWS_SHOWN : invocation->limit;
    g_autoptr(GString) out = g_string_new(NULL);
    write_result(invocation->format, result, limit, out);
    if (is_table && result->row_count > limit && !invocation->has_limit)
        g_string_append_printf(out, "and %zu more (--limit 0 shows all)\n", result->row_count - limit);
    if (result->note && !input->selection.warning)
        say("%s", result->note);
    return print(out, error);
}

const Command report_command = {"report", "KIND FILE", "total up CPUs, threads, delays or slices",
                                NULL,     describe,    run};
