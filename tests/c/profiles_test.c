/* The text formats of stacks, and the analyses of samples. */
#include "support/support.h"

#include "analysis/flame.h"
#include "analysis/load_graphs.h"

#define SAMPLES                                                                                              \
    "select comm, pid, tid, cpu, ts, period, event, f.name, m.name from perf_sample join thread using "      \
    "(utid) "                                                                                                \
    "join process using (upid) join stack_profile_callsite c on c.id = callsite_id join "                    \
    "stack_profile_frame f on f.id = frame_id "                                                              \
    "join stack_profile_mapping m on m.id = mapping order by ts"

static void each_column_of_perf_script_is_optional(void **state)
{
    static const char *const cases[][2] = {
        {"a b 7 5/6 [002] 1.5: 30 cycles:u: \n\t1f f+0x1 (/x)\n",
         "a b 7|5|6|2|1500000000|30|cycles:u|f|/x\n"},
        {"[x] 6 1.000000001: cpu_core/cycles/: \n\t1f g(int (*)(), a) const (/a b (1)/x (deleted))",
         "[x]|6|6||1000000001|1|cpu_core/cycles/|g(int (*)(), a) const|/a b (1)/x\n"},
        {"node 6 cpu-clock: \n    1f Lazy:~f a.js:1 (/tmp/perf-6.map)\n",
         "node|6|6||0|1|cpu-clock|Lazy:~f a.js:1|/tmp/perf-6.map\n"},
        {"         x 6 [000] 2.0:  9 cycles:  ffffffff81000000 idle+0xb ([kernel.kallsyms])\n         y 7 "
         "[000] 3.0:  9 cycles:  0 [unknown] ([unknown])\n",
         "x|6|6|0|2000000000|9|cycles|idle|[kernel.kallsyms]\ny|7|7|0|3000000000|9|cycles||\n"},
        {"\xef\xbb\xbf# ====\r\n\r\nR\t5/6 [001] 1.0: 2 cpu-clock:\r\n\t1f lib.so[+1f] (/lib.so)\r\n\r\n",
         "R|5|6|1|1000000000|2|cpu-clock||/lib.so\n"},
        {"x 6 2.0: cycles:\n\t1f late (/x)\n\nx 6 1.0: cycles:\n\t1f in (inlined)\n  a.c:1\n\t1f early "
         "(/x)\n",
         "x|6|6||1000000000|1|cycles|early|/x\nx|6|6||2000000000|1|cycles|late|/x\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Trace) trace = open_text(cases[i][0]);
        assert_query(trace, SAMPLES, cases[i][1]);
    }
}

static void tracepoints_in_perf_script_are_events_and_not_samples(void **state)
{
    g_autoptr(Trace) trace = open_text("a 5 [001] 1.0: sched:sched_switch: prev_comm=a prev_pid=5 "
                                       "prev_prio=120 prev_state=S ==> next_comm=b next_pid=6 next_prio=120\n"
                                       "\t1f schedule ([kernel.kallsyms])\n\n"
                                       "b 6 [001] 1.5: 7 cycles: \n\t1f work (/x)\n\nwhat is this\n"
                                       "b 6 [001] 1.7: PERF_RECORD_SWITCH OUT\n"
                                       "b 6 [001] 2.0: sched:sched_switch: b:6 [120] R ==> a:5 [120]\n");
    assert_query(trace,
                 "select dur, end_state from sched where dur > 0; select count(*) from perf_sample;"
                 "select extract_arg(arg_set_id, 'next_pid') from ftrace_event; select event, function from "
                 "report_functions; " PROBLEMS,
                 "1000000000|R\n1\n6\n5\ncycles|work\nsched:sched_switch|schedule\nskipped_lines|1\n");
}

static void folded_stacks_keep_their_counts_and_marks(void **state)
{
    g_autoptr(Trace) trace = open_text(
        "main;a b;spin_[i] 30\r\n\r\nmain;a b;read_[k] 10.0\r\nmain;main 0\nmain;half 0.5\nmain 60");
    assert_query(trace,
                 "select function, binary, self_samples, total_samples, total_percent from "
                 "report_functions; " PROBLEMS,
                 "main|[unknown]|60|100|100\na "
                 "b|[unknown]|30|40|40\nread|[kernel.kallsyms]|10|10|10\nskipped_lines|1\n");
    assert_query(trace,
                 "select relation, function, samples from report_calls where function_pattern = 'spin'",
                 "caller|a b|30\nitself|spin|30\n");
    assert_refused(TEXT("apples 3\npears 4\n"), "not a trace that weft knows");
}

/* Small alphabets, so that stacks repeat and recurse. The table `truth` has the same, with a row for each
 * frame. */
static Trace *open_random_profile(GString *truth)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append(
        truth, "create table truth(n, ts, tid, cpu, period, event, up, name); insert into truth values ");
    for (int n = 0; n < 1500; n++) {
        int tid = g_rand_int_range(random, 1, 5), cpu = g_rand_int_range(random, 0, 3),
            period = g_rand_int_range(random, 1, 1000);
        const char *event = g_rand_int_range(random, 0, 4) ? "cycles" : "faults";
        g_string_append_printf(text, "t %d [%d] 0.%09d: %d %s:\n", tid, cpu, 1000 + n * 10, period, event);
        for (int up = 0, depth = g_rand_int_range(random, 1, 6); up < depth; up++) {
            char name = (char)g_rand_int_range(random, 'a', 'f');
            g_string_append_printf(text, "\t%x %c (/%s)\n", g_rand_int_range(random, 1, 3), name,
                                   name < 'c' ? "x" : "y");
            g_string_append_printf(truth, "%s(%d,%d,%d,%d,%d,'%s',%d,'%c')", n || up ? "," : "", n,
                                   1000 + n * 10, tid, cpu, period, event, up, name);
        }
    }
    g_string_append(truth, "; create index frames on truth(n, up);");
    return open_text(text->str);
}

static void assert_agree(const Trace *trace, const GString *truth, const char *report, const char *plain)
{
    g_autofree char *sql = g_strconcat(truth->str, plain, NULL), *expected = query_text(trace, sql);
    assert_true(strlen(expected) > 10);
    assert_query(trace, report, expected);
}

#define PART "(select * from truth where ts >= 3000 and ts < 12000 and cpu != 1 and tid <= 3)"
#define ARGUMENTS "(3000, 12000, '0,2', null, '1-3')"

static void reports_equal_a_plain_count(void **state)
{
    g_autoptr(GString) truth = g_string_new(NULL);
    g_autoptr(Trace) trace = open_random_profile(truth);
    assert_agree(trace, truth,
                 "select event, function, self_samples, self_period, total_samples, total_period from "
                 "report_functions" ARGUMENTS " order by 1, 2",
                 "select event, name, sum(is_self), sum(is_self * period), count(*), sum(period) from "
                 "(select event, name, period, min(up) = 0 is_self from " PART
                 " group by n, name) group by 1, 2");
    assert_agree(trace, truth,
                 "select event, binary, total_period from report_binaries" ARGUMENTS " order by 1, 2",
                 "select event, b, sum(period) from (select distinct n, event, period, iif(name < 'c', 'x', "
                 "'y') b from " PART ") group by 1, 2");
    for (int is_caller = 0; is_caller < 2; is_caller++) {
        g_autofree char *report = g_strdup_printf("select function, samples from report_calls" ARGUMENTS
                                                  " where function_pattern = 'c' and event_name = 'cycles' "
                                                  "and relation = '%s' order by 1",
                                                  is_caller ? "caller" : "callee");
        g_autofree char *plain = g_strdup_printf("select o.name, count(distinct n) from " PART
                                                 " c join truth o using (n) where c.name = 'c' and "
                                                 "c.event = 'cycles' and o.up = c.up + %d group by 1",
                                                 is_caller ? 1 : -1);
        assert_agree(trace, truth, report, plain);
    }
    assert_agree(trace, truth,
                 "select start_ns, name, round(share_percent, 6), first_ns, last_ns from report_load where "
                 "load_by = 'function' and "
                 "load_interval = 4000 and tid_list = 2 and event_name = 'faults' order by 1, 2",
                 "create view leaf as select *, (ts - 1000) / 4000 * 4000 + 1000 start from truth where up = "
                 "0 and event = 'faults';"
                 "select start, name, round(100.0 * sum(period) / (select sum(period) from leaf a where "
                 "a.start = l.start), 6), min(ts), max(ts) "
                 "from leaf l where tid = 2 group by 1, 2");
}

/* A line for each node below the root: its path, and its samples. */
static char *paths_of(const Result *flames)
{
    g_autoptr(GString) path = g_string_new(NULL);
    GString *sql = g_string_new("select * from (values ");
    for (size_t row = 1; row < flames->row_count; row++) {
        const Cell *cells = result_row(flames, row);
        g_string_append(g_string_truncate(path, (size_t)cells[FLAME_DEPTH].integer - 1),
                        cells[FLAME_NAME].text);
        g_string_append_printf(sql, "%s('%s', %d)", row > 1 ? "," : "", path->str,
                               (int)cells[FLAME_TOTAL_SAMPLES].integer);
    }
    return g_string_free(g_string_append(sql, ") order by 1"), false);
}

static void flame_graphs_equal_a_plain_count(void **state)
{
    g_autoptr(GString) truth = g_string_new(NULL);
    g_autoptr(Trace) trace = open_random_profile(truth);
    uint32_t profile = strcmp(profile_name(trace, 0), "cycles") == 0 ? 0 : 1, function = 0;
    for (int round = 0; round < 4; round++) {
        FlameRequest request = {profile, round & 1, &function, (uint32_t)round / 2, .search = "B"};
        g_autoptr(Result) flames = flame_graph(trace, &SELECT_ALL, &request, NULL);
        g_autofree char *ours = paths_of(flames);
        g_autofree char *plain = g_strdup_printf(
            "select p, count(*) from (select group_concat(name, '') over (partition by n order by up %s) p "
            "from truth where event = 'cycles') where p like '%s%%' group by 1",
            request.is_bottom_up ? "" : "desc", request.path_length ? function_name(trace, function) : "");
        assert_agree(trace, truth, ours, plain);
        g_autofree char *matching =
            g_strdup_printf("select 'matching', round(%.9f, 6)", result_row(flames, 0)[FLAME_MATCHES].real);
        assert_agree(trace, truth, matching,
                     "select 'matching', round(100.0 * sum(period * has) / sum(period), 6) from "
                     "(select period, max(name = 'b') has from truth where event = 'cycles' group by n)");
    }
}

static void small_items_fold_by_the_range_in_view(void **state)
{
    g_autoptr(Trace) trace = open_text("big 1 [0] 1.0: 970 c: 1 f (/x)\nbig 1 [0] 3.0: 10 c: 1 f (/x)\n"
                                       "small 2 [1] 3.1: 15 c: 1 f (/x)\ntiny 3 [1] 3.2: 5 c: 1 f (/x)\n");
    LoadRequest request = {0, 1, 20, (const uint32_t[]){WHOLE_MACHINE, 1}, 2};
    Selection selection = {.from = 0, .to = 4000000000, .interval = 2000000000};
    g_auto(LoadGraphs) whole = {};
    assert_true(load_graphs_make(trace, &selection, &request, &whole, NULL));
    assert_string_equal(g_array_index(whole.bands, Band, 1).name, "other (2)");
    const float expected[] = {1, 0, 1.F / 3, 2.F / 3, 0, 0, 0, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_float_equal(whole.shares[i], expected[i], 1e-6F);
    selection.from = 2000000000;
    g_auto(LoadGraphs) late = {};
    assert_true(load_graphs_make(trace, &selection, &request, &late, NULL));
    assert_string_equal(g_array_index(late.bands, Band, 0).name, "small 2");
    assert_string_equal(g_array_index(late.bands, Band, 2).name, "other (1)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_column_of_perf_script_is_optional),
        cmocka_unit_test(tracepoints_in_perf_script_are_events_and_not_samples),
        cmocka_unit_test(folded_stacks_keep_their_counts_and_marks),
        cmocka_unit_test(reports_equal_a_plain_count),
        cmocka_unit_test(flame_graphs_equal_a_plain_count),
        cmocka_unit_test(small_items_fold_by_the_range_in_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
