#include "bench/presentation.h"
#include "write/escape.h"
#include "write/rows.h"

#include <math.h>

/* The members of a measurement's `statistics` in JSON too. */
static const ResultColumn for_programs[] = {{"command", UNIT_TEXT},
                                            {"measurement", UNIT_TEXT},
                                            {"unit", UNIT_TEXT},
                                            {"runs", UNIT_COUNT},
                                            {"mean", UNIT_REAL},
                                            {"mean_low", UNIT_REAL},
                                            {"mean_high", UNIT_REAL},
                                            {"deviation_percent", UNIT_PERCENT},
                                            {"minimum", UNIT_REAL},
                                            {"median", UNIT_REAL},
                                            {"p95", UNIT_REAL},
                                            {"maximum", UNIT_REAL},
                                            {"outliers", UNIT_COUNT},
                                            {"baseline", UNIT_TEXT},
                                            {"ratio", UNIT_REAL},
                                            {"ratio_low", UNIT_REAL},
                                            {"ratio_high", UNIT_REAL},
                                            {"verdict", UNIT_TEXT},
                                            {}};

enum { FIRST_STATISTIC = 3, FIRST_OF_COMPARISON = 13 };

/* `series` is NULL for wall time in nanoseconds. */
static const Cell *add_row(Result *result, const Benchmark *benchmark, const Test *test, const Series *series,
                           Summary *summary)
{
    Comparison change = test_compare(benchmark, test, series);
    bool is_compared = !isnan(change.ratio);
    *summary =
        series ? series_summary(series) : summarise_values((const double *)test->wall->data, test->wall->len);
    result_add(result, text_cell(test->name), text_cell(series ? series->key : WALL_TIME_KEY),
               text_cell(series ? series->unit : "ns"), integer_cell((int64_t)summary->count),
               real_cell(summary->mean), real_cell(summary->mean - summary->mean_margin),
               real_cell(summary->mean + summary->mean_margin),
               real_cell(summary->mean ? 100 * summary->deviation / fabs(summary->mean) : NAN),
               real_cell(summary->minimum), real_cell(summary->median), real_cell(summary->p95),
               real_cell(summary->maximum), integer_cell((int64_t)summary->outliers),
               text_cell(is_compared ? test_at(benchmark, test->baseline)->name : NULL),
               real_cell(change.ratio), real_cell(change.low), real_cell(change.high),
               text_cell(is_compared ? verdict_name(change.verdict, series) : NULL));
    return result_row(result, result->row_count - 1);
}

void write_bench_csv(const Benchmark *benchmark, GString *out)
{
    g_autoptr(Result) result = result_new(for_programs);
    for (guint i = 0; i < benchmark->tests->len; i++)
        for (guint series = 0; series < test_at(benchmark, i)->series->len; series++)
            add_row(result, benchmark, test_at(benchmark, i), test_at(benchmark, i)->series->pdata[series],
                    &(Summary){});
    write_result(OUTPUT_CSV, result, SIZE_MAX, out);
}

/* Puts a comma first, unless it is the first of its list. */
static GString *next_item(GString *out)
{
    return strchr("[{", out->str[out->len - 1]) ? out : g_string_append_c(out, ',');
}

static GString *member(GString *out, const char *key)
{
    append_json_string(next_item(out), text_of(key));
    return g_string_append_c(out, ':');
}

static void append_members(GString *out, const Cell *cells, unsigned first, unsigned end)
{
    for (unsigned i = first; i < end; i++)
        append_json_cell(member(out, for_programs[i].name), &cells[i]);
}

/* Times in seconds have nine decimals. */
static void append_raw(GString *out, long double value)
{
    if (isnan(value)) {
        g_string_append(out, "null");
        return;
    }
    g_string_append_printf(out, "%.*Lf", fabsl(value) < 1e10L ? 9 : fabsl(value) < 1e13L ? 6 : 3, value);
    while (out->str[out->len - 1] == '0')
        g_string_truncate(out, out->len - 1);
    g_string_truncate(out, out->len - (out->str[out->len - 1] == '.'));
}

static void append_series(GString *out, const Benchmark *benchmark, const Test *test, const Series *series)
{
    g_autoptr(Result) result = result_new(for_programs);
    Summary summary;
    const Cell *cells = add_row(result, benchmark, test, series, &summary);
    g_string_append(member(out, series->key), "{\"raw\":[");
    for (guint run = 0; run < series->values->len; run++)
        append_raw(next_item(out), g_array_index(series->values, long double, run));
    append_json_string(member(g_string_append_c(out, ']'), "unit"), text_of(series->unit));
    if (series->is_detail)
        g_string_append(member(out, "is_detail"), "true");
    append_members(g_string_append_c(member(out, "statistics"), '{'), cells, FIRST_STATISTIC,
                   FIRST_OF_COMPARISON);
    g_string_append_c(member(out, "histogram"), '[');
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
        append_integer(next_item(out), summary.bins[bin]);
    g_string_append(out, "]}");
    if (cells[FIRST_OF_COMPARISON].type != CELL_EMPTY) {
        append_members(g_string_append_c(member(out, "comparison"), '{'), cells, FIRST_OF_COMPARISON,
                       result->column_count);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '}');
}

static void append_test(GString *out, const Benchmark *benchmark, const Test *test)
{
    g_string_append(member(out, test->name), "{\"errors\":[],\"expected_errors\":[],\"infos\":[");
    for (guint i = 0; i < test->notes->len; i++)
        append_json_string(next_item(out), text_of(test->notes->pdata[i]));
    g_string_append(out, "],\"measurements\":{");
    for (guint i = 0; i < test->series->len; i++)
        append_series(out, benchmark, test, test->series->pdata[i]);
    g_string_append(out, "}}");
}

void write_bench_json(const Benchmark *benchmark, const char *version, GString *out)
{
    g_string_append_printf(out, "{\"Version\":\"weft %s\",\"Iterations\":\"%u\",\"tests\":{", version,
                           test_at(benchmark, 0)->wall->len);
    for (guint i = 0; i < benchmark->tests->len; i++)
        append_test(out, benchmark, test_at(benchmark, i));
    g_string_append(out, "},\"comparisons\":[");
    for (guint i = 0; i < benchmark->tests->len; i++) {
        g_autoptr(Result) result = result_new(for_programs);
        const Cell *cells = add_row(result, benchmark, test_at(benchmark, i), NULL, &(Summary){});
        if (test_at(benchmark, i)->baseline == i)
            continue;
        append_members(g_string_append_c(next_item(out), '{'), cells, 0, 2);
        append_members(out, cells, FIRST_OF_COMPARISON, result->column_count);
        if (test_at(benchmark, i)->causes)
            write_result(OUTPUT_JSON, test_at(benchmark, i)->causes, SIZE_MAX, member(out, "causes"));
        g_string_append_c(out, '}');
    }
    g_string_append(out, "],\"unavailable\":{");
    for (Instrument each = 0; each < INSTRUMENT_COUNT; each++)
        if (benchmark->instruments.of[each].unavailable)
            append_json_string(member(out, instrument_info[each].name),
                               text_of(benchmark->instruments.of[each].unavailable));
    g_string_append(out, "}}\n");
}
