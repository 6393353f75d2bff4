/* Reading and writing single values. */
#include "support/support.h"

#include "analysis/selection.h"
#include "analysis/spread.h"
#include "read/tally.h"
#include "symbols/kernel_index.h"
#include "symbols/lists.h"
#include "write/escape.h"
#include "write/units.h"

#include <inttypes.h>
#include <stdlib.h>

static void text_stays_text_everywhere(void **state)
{
    Text hostile = TEXT("=a,\"b\"\x1b[2J<i>&\n\xff ü and sixteen more bytes\\");
    g_autoptr(GString) out = g_string_new(NULL);
    assert_int_equal(append_for_terminal(out, hostile, -1), 51);
    assert_string_equal(out->str, "=a,\"b\"\\x1b[2J<i>&\\x0a\\xff ü and sixteen more bytes\\");
    append_json_string(g_string_truncate(out, 0), hostile);
    assert_string_equal(out->str,
                        "\"=a,\\\"b\\\"\\u001b[2J<i>&\\n\xef\xbf\xbd ü and sixteen more bytes\\\\\"");
    append_csv_field(g_string_truncate(out, 0), hostile);
    assert_string_equal(out->str,
                        "\"'=a,\"\"b\"\"\xef\xbf\xbd[2J<i>&\n\xef\xbf\xbd ü and sixteen more bytes\\\"");
    append_xml_text(g_string_truncate(out, 0), TEXT("<i a='1'>&\x1b"));
    assert_string_equal(out->str, "&#60;i a=&#39;1&#39;&#62;&#38;\xef\xbf\xbd");
}

static void a_span_join_takes_an_interval_without_an_end(void **state)
{
    g_autoptr(Trace) trace = open_text("main;spin 1\n");
    assert_query(trace,
                 "create view endless as select 10 ts, 0x7fffffffffffffff dur;"
                 "create view brief as select 20 ts, 5 dur;"
                 "create virtual table a using span_join(endless, brief);"
                 "create virtual table b using span_join(brief, endless);"
                 "select * from a union all select * from b",
                 "20|5\n20|5\n");
}

static void a_tally_keeps_a_bounded_number_of_kinds(void **state)
{
    g_auto(Tally) tally = {};
    for (int i = 0; i < 3000; i++) {
        g_autofree char *kind = g_strdup_printf("kind %d", i);
        tally_add(&tally, kind, 1);
    }
    g_autoptr(Builder) builder = builder_new(1);
    tally_report(&tally, builder, PROBLEM_NOT_UNDERSTOOD);
    assert_int_equal(builder->problems[PROBLEM_NOT_UNDERSTOOD].count, 3000);
    assert_contains(builder->problems[PROBLEM_NOT_UNDERSTOOD].place, "others (2,000)");
}

static void durations_have_three_digits(void **state)
{
    static const struct {
        int64_t nanoseconds;
        const char *text;
    } cases[] = {{0, "0"},
                 {999, "999 ns"},
                 {1005, "1.01 µs"},
                 {99960, "100 µs"},
                 {999600, "1.00 ms"},
                 {-12340000, "-12.3 ms"},
                 {4321000000000, "4321 s"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        append_duration(out, cases[i].nanoseconds);
        assert_string_equal(out->str, cases[i].text);
    }
}

static void times_are_read_exactly(void **state)
{
    static const struct {
        const char *text;
        int64_t time;
    } cases[] = {{"1.5s", 11500000000}, {"250 MS", 10250000000},
                 {".5us", 10000000500}, {"7ns", 10000000007},
                 {"0", 10000000000},    {"@1798907803.275196001", 1798907803275196001},
                 {"@12ms", 12000000}};
    g_autoptr(Trace) trace = open_text("a-1 [0] 10.0: x: y\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Selection) selection = SELECT_ALL;
        assert_true(selection_parse(trace, &(SelectionText){.from = cases[i].text}, &selection, NULL));
        assert_int_equal(selection.from, cases[i].time);
    }
    for (const char *const *text = (const char *[]){"5", "1,5s", "-1s", "", "99999999999999999999s", NULL};
         *text; text++)
        assert_false(selection_check(&(SelectionText){.to = *text}, NULL));
}

static int compare_values(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void percentiles_equal_those_of_a_sort(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t count = 1; count < 400; count++) {
        int64_t values[400];
        for (size_t i = 0; i < count; i++)
            values[i] = g_rand_int_range(random, -5, count % 2 ? 5 : 100000);
        Spread spread = spread_of(values, count);
        qsort(values, count, sizeof *values, compare_values);
        size_t half = 0, most = 0;
        while ((half + 1) * 2 < count)
            half++;
        while ((most + 1) * 100 < count * 99)
            most++;
        assert_int_equal(spread.median, values[half]);
        assert_int_equal(spread.p99, values[most]);
        assert_int_equal(spread.maximum, values[count - 1]);
    }
}

static void numbers_agree_with_the_c_library(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GString) out = g_string_new(NULL);
    for (int round = 0; round < 20000; round++) {
        uint64_t number = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> (1 + round % 63), read,
                 unit = 1;
        int decimals = round % 10;
        /* What lies next to the digits in ASCII, and the same with the high bit. */
        char after = "/:@G`g \xb1\xc1"[round % 9];
        g_autofree char *decimal = g_strdup_printf("%" PRIu64 "%c12345678", number, after),
                        *hex = g_strdup_printf(round % 2 ? "%" PRIx64 "%c12345678" : "%" PRIX64 "%c12345678",
                                               number, after);
        Text rest = text_of(decimal);
        assert_true(text_take_long_unsigned(&rest, &read) && read == number && *rest.start == after);
        rest = text_of(hex);
        assert_true(text_take_hex(&rest, &read) && read == number && *rest.start == after);
        for (int i = 0; i < decimals; i++)
            unit *= 10;
        g_autofree char *expected =
            g_strdup_printf("%s%" PRIu64 "%s%.*" PRIu64, round % 3 || !number ? "" : "-", number / unit,
                            decimals ? "." : "", decimals, number % unit);
        append_fixed(g_string_truncate(out, 0), round % 3 ? (int64_t)number : -(int64_t)number,
                     (unsigned)decimals);
        assert_string_equal(out->str, expected);
    }
}

static void the_kernel_index_finds_what_the_whole_table_does(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GString) text = g_string_new("0000000000000000 A fixed_percpu_data\n");
    const uint64_t kernel = 0xffffffff81000000, modules = 0xffffffff80f00000;
    uint64_t address = kernel;
    for (int i = 0; i < 9000; i++, address += 16 * (uint64_t)g_rand_int_range(random, 0, 3))
        g_string_append_printf(text, "%016" G_GINT64_MODIFIER "x %s%d\n", address, i % 7 ? "T own" : "t $x",
                               i);
    for (int i = 0; i < 2000; i++)
        g_string_append_printf(
            text, "%016" G_GINT64_MODIFIER "x t loaded%d\t[module]\n",
            modules + (uint64_t)(i % 2) * 0x200000 + (uint64_t)g_rand_int_range(random, 0, 60000), i);
    SymbolTable *whole = kallsyms_parse(text_of_string(text), NULL);
    KernelIndex *index = kernel_index_new(text_of_string(text), &(Bulk){});
    for (address = modules - 64; address < modules + 0x220000; address += 8) {
        const Symbol *found = kernel_index_find(index, address),
                     *expected = symbol_table_find(whole, address);
        assert_string_equal(found ? found->name : "", expected ? expected->name : "");
    }
    assert_non_null(kernel_index_find(index, kernel + 100));
    kernel_index_free(index);
    symbol_table_free(whole);
}

static void reals_are_written_as_briefly_as_reads_back(void **state)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0.1, "0.1"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {100000, "100000"},
                 {-0.0001, "-0.0001"},
                 {1e-5, "1e-05"},
                 {1e15, "1e+15"},
                 {-1.7976931348623157e308, "-1.7976931348623157e+308"},
                 {-0.00012345678901234567, "-0.00012345678901234567"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char digits[REAL_DIGITS];
        g_autofree char *text = text_copy(format_real(digits, cases[i].value));
        assert_string_equal(text, cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernel_index_finds_what_the_whole_table_does),
        cmocka_unit_test(reals_are_written_as_briefly_as_reads_back),
        cmocka_unit_test(text_stays_text_everywhere),
        cmocka_unit_test(a_span_join_takes_an_interval_without_an_end),
        cmocka_unit_test(a_tally_keeps_a_bounded_number_of_kinds),
        cmocka_unit_test(durations_have_three_digits),
        cmocka_unit_test(times_are_read_exactly),
        cmocka_unit_test(percentiles_equal_those_of_a_sort),
        cmocka_unit_test(numbers_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
