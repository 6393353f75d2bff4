#include "analysis/diff.h"
#include "bench/presentation.h"
#include "write/escape.h"
#include "write/rows.h"
#include "write/units.h"

#include <math.h>

static const ResultColumn for_people[] = {
    {"command", UNIT_TEXT},   {"measurement", UNIT_TEXT}, {"mean", UNIT_REAL},   {"deviation", UNIT_REAL},
    {"min", UNIT_REAL},       {"median", UNIT_REAL},      {"p95", UNIT_REAL},    {"max", UNIT_REAL},
    {"outliers", UNIT_COUNT}, {"histogram", UNIT_TEXT},   {"change", UNIT_TEXT}, {}};

const char *verdict_name(Verdict verdict, const Series *series)
{
    bool is_time = !series || series->measures == MEASURES_TIME;
    return (const char *[]){"inconclusive", "same", is_time ? "faster" : "lower",
                            is_time ? "slower" : "higher"}[verdict];
}

static Cell value_cell(Result *result, const Series *series, double value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (isnan(value))
        return EMPTY_CELL;
    if (series->unit_size && series->measures == MEASURES_TIME)
        append_duration(text, llround(value * series->unit_size));
    else if (series->unit_size && series->measures == MEASURES_BYTES)
        append_quantity(text, value * series->unit_size, "B");
    else
        append_quantity(text,
                        fabs(value) >= 1e4 && series->measures != MEASURES_MOMENT ? round(value) : value,
                        series->unit);
    return result_copy_text(result, text_of_string(text));
}

static Cell histogram_cell(Result *result, const Summary *summary)
{
    static const char *const bars[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned most = 1;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
        most = MAX(most, summary->bins[bin]);
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
        g_string_append(text, bars[(summary->bins[bin] * 8 + most - 1) / most]);
    return summary->maximum > summary->minimum ? result_copy_text(result, text_of_string(text)) : EMPTY_CELL;
}

/* "Wall clock/Wall clock time" says the same twice. */
static Cell name_cell(Result *result, const Series *series)
{
    Text name = text_of(series->key), id = text_take_until(&name, '/');
    return text_find(name, id) || text_starts_with(id, TEXT("Wall clock"))
               ? text_cell(name.start)
               : result_printf(result, "%.*s: %s", TEXT_ARGS(id), name.start);
}

static void add_rows(Result *result, const Benchmark *benchmark, const Test *test, bool names_command)
{
    for (guint i = 0; i < test->series->len; i++) {
        const Series *series = test->series->pdata[i];
        if (series->is_detail)
            continue;
        Summary summary = series_summary(series);
        Comparison change = test_compare(benchmark, test, series);
        bool is_moment = series->measures == MEASURES_MOMENT;
        Cell cells[] = {
            names_command ? text_cell(test->name) : EMPTY_CELL,
            name_cell(result, series),
            value_cell(result, series, summary.mean),
            summary.deviation >= 0 && summary.mean && !is_moment
                ? result_printf(result, "± %.1f%%", 100 * summary.deviation / fabs(summary.mean))
                : EMPTY_CELL,
            value_cell(result, series, summary.minimum),
            value_cell(result, series, is_moment ? NAN : summary.median),
            value_cell(result, series, is_moment ? NAN : summary.p95),
            value_cell(result, series, summary.maximum),
            integer_cell_if(!is_moment, (int64_t)summary.outliers),
            is_moment ? EMPTY_CELL : histogram_cell(result, &summary),
            isnan(change.ratio) ? EMPTY_CELL
                                : result_printf(result, "%+.1f%% %s", 100 * (change.ratio - 1),
                                                verdict_name(change.verdict, series)),
        };
        result_add_cells(result, cells, G_N_ELEMENTS(cells));
    }
}

static void append_verdict(GString *out, const Benchmark *benchmark, const Test *test)
{
    Comparison change = test_compare(benchmark, test, NULL);
    g_string_append_printf(out, "%s: `%s` takes %.3f times as long as `%s`",
                           verdict_name(change.verdict, NULL), test->name, change.ratio,
                           test_at(benchmark, test->baseline)->name);
    if (isnan(change.low))
        g_string_append(out, "; one run cannot tell how sure that is");
    else
        g_string_append_printf(out, " (95%% interval %.3f to %.3f)", change.low, change.high);
}

static void append_line(GString *out, const char *line, void (*append)(GString *out, Text text),
                        const char *end)
{
    append(out, text_of(line));
    g_string_append(out, end);
}

static void append_verdicts(GString *out, const Benchmark *benchmark, void (*append)(GString *out, Text text),
                            const char *end)
{
    for (guint i = 0; i < benchmark->tests->len; i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        if (test_at(benchmark, i)->baseline == i)
            continue;
        append_verdict(line, benchmark, test_at(benchmark, i));
        append_line(out, line->str, append, end);
        const Result *causes = test_at(benchmark, i)->causes;
        for (size_t row = 0; causes && row < causes->row_count; row++) {
            const Cell *cells = result_row(causes, row);
            g_string_printf(line, "  %zu. %s", row + 1, cells[DIFF_CHANGE_TIME].integer < 0 ? "-" : "+");
            append_duration(line, ABS(cells[DIFF_CHANGE_TIME].integer));
            g_string_append_printf(line, " %s", cells[DIFF_NAME].text);
            if (cells[DIFF_NOTE].type == CELL_TEXT)
                g_string_append_printf(line, " (%s)", cells[DIFF_NOTE].text);
            append_line(out, line->str, append, end);
        }
    }
}

static void append_plainly(GString *out, Text text)
{
    append_for_terminal(out, text, -1);
}

void write_bench_table(const Benchmark *benchmark, GString *out)
{
    for (guint i = 0; i < benchmark->tests->len; i++) {
        const Test *test = test_at(benchmark, i);
        g_autoptr(Result) result = result_new(for_people);
        add_rows(result, benchmark, test, false);
        append_line(out, test->name, append_plainly, "");
        g_string_append_printf(out, "  (%u run%s)\n", test->wall->len, test->wall->len == 1 ? "" : "s");
        if (result->row_count)
            write_result(OUTPUT_TABLE, result, SIZE_MAX, out);
        g_string_append(out, benchmark->tests->len > 1 ? "\n" : "");
    }
    append_verdicts(out, benchmark, append_plainly, "\n");
}

static void append_markdown(GString *out, Text text)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    append_plainly(plain, text);
    for (const char *at = plain->str; *at; at++)
        g_string_append_c(strchr("\\`*_[]<>|&~$", *at) ? g_string_append_c(out, '\\') : out, *at);
}

void write_bench_markdown(const Benchmark *benchmark, GString *out)
{
    g_autoptr(Result) result = result_new(for_people);
    for (guint i = 0; i < benchmark->tests->len; i++)
        add_rows(result, benchmark, test_at(benchmark, i), true);
    for (const ResultColumn *column = for_people; column->name; column++)
        g_string_append_printf(out, "| %s ", column->name);
    g_string_append(out, "|\n");
    for (const ResultColumn *column = for_people; column->name; column++)
        g_string_append(out, column->unit == UNIT_TEXT ? "|---" : "|--:");
    for (size_t i = 0; i < result->row_count * result->column_count; i++) {
        g_string_append(out, i % result->column_count ? " | " : i ? " |\n| " : "|\n| ");
        if (result->cells[i].type == CELL_TEXT)
            append_markdown(out, cell_text(&result->cells[i]));
        else if (result->cells[i].type == CELL_INTEGER)
            append_integer(out, result->cells[i].integer);
    }
    g_string_append(out, " |\n\n");
    append_verdicts(out, benchmark, append_markdown, "\n\n");
    g_string_truncate(out, out->len - 1);
}
