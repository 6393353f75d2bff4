#include "analysis/diff.h"

#include "bench/saved.h"
#include "cli/verdicts.h"
#include "write/profile_svg.h"

#define ROWS_OF_KIND 6
#define WIDEST_NAME 90

static char *output_path, *limit;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Of traces: draw a differential flame graph too",
     "OUT.svg"},
    {"fail-if-slower", 0, 0, G_OPTION_ARG_FILENAME, &limit,
     "Of benchmarks: exit with 3 if a command is this much slower, and 4 if that cannot be told", "5%"},
    {},
};

static bool diff_benchmarks(Invocation *invocation, GError **error)
{
    g_auto(Benchmark) benchmark;
    benchmark_init(&benchmark);
    if (output_path || has_selection(invocation) || invocation->offsets || invocation->selection.event)
        return fail_usage(error,
                          "-o, ranges and filters are for traces, and these are the results of benchmarks");
    return parse_limit(limit, &benchmark.limit, error) &&
           benchmark_compare_saved(&benchmark, invocation->arguments[0], invocation->arguments[1], error) &&
           print_benchmark(invocation, &benchmark, error);
}

/* A table for each kind. */
static void append_tables(GString *out, const Result *changes, size_t most)
{
    for (size_t first = 0, end; first < changes->row_count; first = end) {
        const char *kind = result_row(changes, first)[DIFF_KIND].text;
        g_autofree ResultColumn *columns = columns_copy(changes->columns);
        g_autoptr(Result) table = result_new(columns);
        columns[DIFF_KIND].is_for_programs = true;
        columns[DIFF_NAME].name = kind;
        for (end = first; end < changes->row_count && result_row(changes, end)[DIFF_KIND].text == kind;
             end++) {
            if (end - first >= most)
                continue;
            result_add_cells(table, result_row(changes, end), changes->column_count);
            Cell *name = &result_row(table, end - first)[DIFF_NAME];
            if (name->length > WIDEST_NAME)
                *name = result_printf(
                    table, "%.*s…",
                    (int)(g_utf8_find_prev_char(name->text, name->text + WIDEST_NAME) - name->text),
                    name->text);
        }
        write_result(OUTPUT_TABLE, table, SIZE_MAX, g_string_append(out, first ? "\n" : ""));
        if (end - first > most)
            g_string_append_printf(out, "and %zu more (--limit 0 shows all)\n", end - first - most);
    }
    if (changes->row_count == 1 && !result_row(changes, 0)[DIFF_CHANGE_TIME].integer)
        g_string_append(out, "\nThe traces differ in nothing.\n");
}

static bool diff_two_traces(Invocation *invocation, GError **error)
{
    static Input inputs[2];
    if (limit || invocation->wants_markdown)
        return fail_usage(error, "--fail-if-slower and Markdown are for the results of benchmarks: one trace "
                                 "cannot tell how sure a difference is");
    invocation->search.skips_source = true;
    if ((output_path && !check_picture_path(output_path, error)) ||
        !selection_check_use(&invocation->selection, USES_SAMPLES, error) ||
        !open_alone(invocation, invocation->arguments[0], &inputs[0], error) ||
        !open_alone(invocation, invocation->arguments[1], &inputs[1], error))
        return false;
    g_auto(NamedTree) tree = {};
    g_autoptr(Result) changes = diff_traces(
        (Side[]){{inputs[0].trace, &inputs[0].selection}, {inputs[1].trace, &inputs[1].selection}},
        output_path ? &tree : NULL, error);
    g_autoptr(GString) out = g_string_new(NULL), picture = g_string_new(NULL);
    g_autofree char *heading =
        g_strdup_printf("%s to %s: red is more, blue is less", inputs[0].title, inputs[1].title);
    if (!changes || (output_path && !(write_flame_svg(inputs[1].trace, NULL, heading,
                                                      (FlameRequest){.named = &tree}, picture, error) &&
                                      write_picture(output_path, &inputs[1], picture, error))))
        return false;
    if (invocation->format == OUTPUT_TABLE)
        append_tables(out, changes, invocation->has_limit ? invocation->limit : ROWS_OF_KIND);
    else
        write_result(invocation->format, changes, invocation->limit, out);
    bool ok = g_strcmp0(output_path, "-") == 0 || print(out, error);
    if (ok && changes->note)
        say("%s", changes->note);
    return ok;
}

static bool run(Invocation *invocation, GError **error)
{
    if (g_strv_length(invocation->arguments) != 2)
        return fail_usage(error, "give two traces, or two results of `weft bench --format json`");
    bool are_benchmarks =
        is_saved_benchmark(invocation->arguments[0]) || is_saved_benchmark(invocation->arguments[1]);
    return are_benchmarks ? diff_benchmarks(invocation, error) : diff_two_traces(invocation, error);
}

const Command diff_command = {
    "diff", "BEFORE AFTER",      "show what changed between two traces or two benchmarks", options, NULL, run,
    true,   .has_markdown = true};
