/* Totals of counts over windows and threads. Harvester's files are encoded from its source's description.
 * Each test that names a flaw has the figure that Harvester gets wrong, worked out by hand. */
#include "support/recording.h"
#include "support/support.h"

#include "analysis/view.h"
#include "model/combine/combine.h"

#include <math.h>

#define VALUE(window, name)                                                                                  \
    "select round(value, 6), round(coverage, 6) from report_counters(" window ") where counter = '" name "'" \
    ";"
#define SHARES(window, name)                                                                                 \
    "select tid, round(value, 6) from report_counters(" window                                               \
    ") where load_by = 'thread' and counter = '" name "' order by tid;"
#define SWITCH(time, from, state, to)                                                                        \
    "t-" #from " [000] d... " #time ": sched_switch: prev_comm=t prev_pid=" #from                            \
    " prev_prio=120 prev_state=" state " ==> next_comm=t next_pid=" #to " next_prio=120\n"
#define AT(nanoseconds)                                                                                      \
    (Offset[])                                                                                               \
    {                                                                                                        \
        {OFFSET_NONE},                                                                                       \
        {                                                                                                    \
            OFFSET_SETS_START, nanoseconds                                                                   \
        }                                                                                                    \
    }

/* One core from 10:00:00, in rows of 5 ms that take turns. */
static GString *harvester_log(int rows, bool is_old)
{
    const char *kinds[] = {"TLB;2;1000;10;0.3",
                           is_old ? "CACHE;2;1000;1000;1500;500;2500;0.2;0.1"
                                  : "CACHE;2;1000;1000;1500;500;2500;0.2;0.1;64;32;0;0",
                           "COHERENCY_MEMORY;3;4;160"};
    GString *log = g_string_new("BEGIN");
    for (int row = 0; row < rows; row++)
        g_string_append_printf(log, "\n10:0:%d:%d;5000;%s", (row + 1) / 200, (row + 1) % 200 * 5,
                               kinds[row % (is_old ? 2 : 3)]);
    return log;
}

static void assert_log(const char *log, const char *sql, const char *expected)
{
    g_autoptr(Trace) trace = open_text(log);
    assert_query(trace, sql, expected);
}

static void flaw_1_each_event_is_scaled_by_its_own_time(void **state)
{
    g_autoptr(GString) old = harvester_log(10, true);
    assert_log(old->str,
               VALUE("", "l3_misses") VALUE("", "cycles") VALUE("", "tlb_misses") VALUE("", "l1_misses")
                   VALUE("", "l3_miss_rate") VALUE("", "l2_mpki") VALUE("", "memory_read_bytes"),
               "10000|0.5\n10000|1\n100|0.5\n40000|0.5\n0.666667|0.5\n750|0.5\n");
    g_autoptr(GString) new = harvester_log(12, false);
    assert_log(new->str,
               VALUE("", "l3_misses") VALUE("", "dram_bytes") VALUE("", "memory_read_bytes")
                   VALUE("", "l2_cycles_lost") VALUE("", "tlb_cycles_lost") PROBLEMS,
               "12000|0.333333\n1920|0.333333\n768|0.333333\n0.1|0.333333\n0.3|0.333333\n");
}

static void flaws_2_and_3_windows_are_half_open_and_readings_count_by_overlap(void **state)
{
    assert_log(
        "0.050000000,100,,cycles\n0.100000000,300,,cycles\n",
        "select value from report_counters where load_interval = '50ms';" VALUE("'40ms', '75ms'", "cycles"),
        "100\n300\n170|1\n");
}

static void flaw_4_ratios_are_of_sums(void **state)
{
    assert_log("BEGIN\n9:5:7:5;5000;TLB;2;1000000;0;0.1\n9:5:7:10;5000;TLB;0.5;9e+06;0;0.5\n9:5:7:15;5000;"
               "TLB;-1;0;0;-1",
               VALUE("", "ipc") VALUE("", "tlb_cycles_lost"), "0.65|1\n0.46|1\n");
}

static void flaws_5_and_6_an_event_that_was_not_watched_is_empty(void **state)
{
    g_autoptr(GString) log = harvester_log(6, false);
    assert_log(log->str,
               VALUE("'0ms', '10ms'", "dram_bytes") VALUE("'10ms', '15ms'", "ipc")
                   VALUE("'10ms', '15ms'", "l1_misses") VALUE("'0ms', '10ms'", "tlb_misses"),
               "|0\n|0\n|0\n20|0.5\n");
}

static void flaw_7_a_window_has_its_real_length_and_nothing_is_rounded(void **state)
{
    g_autoptr(GString) log = harvester_log(14, true);
    assert_log(
        log->str,
        "select value from report_counters where load_interval = '50ms' and counter = 'l3_misses';" VALUE(
            "'0ms', '250us'", "tlb_misses"),
        "10000\n4000\n0.5|1\n");
}

static void flaw_8_the_last_thread_of_a_window_has_its_share(void **state)
{
    g_autoptr(GString) log = harvester_log(10, true);
    g_autoptr(Trace) trace =
        open_pair(TEXT(SWITCH(1.000000, 0, "R", 7) SWITCH(1.001000, 7, "S", 8) SWITCH(1.050000, 8, "S", 0)),
                  text_of_string(log), AT(1000000000));
    assert_query(
        trace,
        SHARES("", "l3_misses") "select distinct estimate from report_counters where load_by = 'thread'",
        "7|200\n8|9800\nby time on the core\n");
}

static void flaws_9_and_10_idle_gets_nothing_and_no_ratio_is_capped_or_divides_by_zero(void **state)
{
    g_autoptr(Trace) trace =
        open_pair(TEXT(SWITCH(1.0, 0, "R", 7) SWITCH(1.1, 7, "S", 0) SWITCH(1.7, 0, "R", 8)
                           SWITCH(3.0, 8, "S", 0) SWITCH(4.0, 0, "R", 7)),
                  TEXT("1.000000000,CPU0,400,,cycles\n1.000000000,CPU0,1400,,instructions\n2.000000000,CPU0,"
                       "0,,cycles\n2.000000000,CPU0,0,,instructions\n3.000000000,CPU0,9,,cycles\n3.000000000,"
                       "CPU0,9,,instructions\n"),
                  AT(1000000000));
    assert_query(trace, SHARES("", "cycles") SHARES("'0s', '1s'", "ipc") SHARES("'1s', '2s'", "ipc"),
                 "|9\n7|100\n8|300\n7|3.5\n8|3.5\n8|\n");
}

static void flaw_11_a_long_wait_is_whole_and_ends_at_the_wake_up(void **state)
{
    assert_log(
        SWITCH(1.0, 7, "S",
               0) "t-0 [000] d.h. 1.2: sched_waking: comm=t pid=7 prio=120 target_cpu=000\n" SWITCH(1.23, 0,
                                                                                                    "R", 7),
        "select sleeping_ns, runnable_ns from report_threads; select sleeping_ns from "
        "report_threads('100ms', '150ms')",
        "200000000|30000000\n50000000\n");
}

static void flaw_12_time_before_the_first_switch_is_nobodys(void **state)
{
    g_autoptr(Trace) trace =
        open_pair(TEXT(SWITCH(1.25, 0, "R", 7) "t-7 [000] .... 2.0: tracing_mark_write: done\n"),
                  TEXT("1.000000000,CPU0,400,,cycles\n"), AT(1000000000));
    assert_query(trace, SHARES("", "cycles"), "|100\n7|300\n");
}

static void a_guessed_alignment_shares_nothing(void **state)
{
    g_autoptr(Trace) trace = open_pair(TEXT(SWITCH(0.5, 0, "R", 7) SWITCH(1.0, 7, "S", 0)),
                                       TEXT("1.000000000,CPU0,400,,cycles\n"), NULL);
    g_autofree char *message = query_error(trace, SHARES("", "cycles"));
    assert_contains(message, "alignment is a guess");
    assert_query(trace, VALUE("", "cycles"), "400|1\n");
}

static double number_of(const Trace *trace, int64_t from, int64_t to, const char *rest)
{
    g_autofree char *sql = g_strdup_printf(
        "select total(value) from report_counters(%ld, %ld) where counter = 'cycles' %s", from, to, rest);
    g_autofree char *answer = query_text(trace, sql);
    return g_ascii_strtod(answer, NULL);
}

#define assert_near(found, expected) assert_true(fabs((found) - (expected)) <= 1e-9 * fabs(expected) + 1e-6)

static void shares_add_up_to_the_core_and_windows_to_their_union(void **state)
{
    enum { READINGS = 300, CPUS = 3 };
    for (uint32_t seed = 0; seed < 6; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) records = random_records(seed, 2000, CPUS, seed % 2);
        g_autoptr(GString) switches = write_text(records);
        g_autoptr(GString) log = g_string_new(NULL);
        int64_t start = g_array_index(records, Record, 0).time,
                length = g_array_index(records, Record, records->len - 1).time - start,
                ends[READINGS + 1] = {};
        double amounts[READINGS] = {};
        for (int i = 0; i < READINGS; i++) {
            ends[i + 1] = ends[i] + 1 + (int64_t)(g_rand_double(random) * 2 * (double)length / READINGS);
            for (int cpu = 0, count; cpu < CPUS; cpu++, amounts[i] += count)
                g_string_append_printf(log, "%ld.%09ld,CPU%d,%d,,cycles,1,100.00\n", ends[i + 1] / 1000000000,
                                       ends[i + 1] % 1000000000, cpu,
                                       count = g_rand_int_range(random, 0, 1 << 30));
        }
        g_autoptr(Trace) trace = open_pair(text_of_string(switches), text_of_string(log), AT(start));
        for (int round = 0; round < 10; round++) {
            int64_t from = (int64_t)(g_rand_double(random) * (double)length / 2),
                    middle = from + (int64_t)(g_rand_double(random) * (double)length / 4),
                    to = middle + length / 4;
            double expected = 0;
            for (int i = 0; i < READINGS; i++)
                expected += amounts[i] * (double)MAX(MIN(ends[i + 1], to) - MAX(ends[i], from), 0) /
                            (double)(ends[i + 1] - ends[i]);
            assert_near(number_of(trace, start + from, start + to, ""), expected);
            assert_near(number_of(trace, start + from, start + middle, "") +
                            number_of(trace, start + middle, start + to, ""),
                        expected);
            assert_near(number_of(trace, start + from, start + to, "and load_by = 'thread'"), expected);
            assert_near(
                number_of(trace, start + from, start + to, "and load_by = 'thread' and cpu_list = '1'"),
                number_of(trace, start + from, start + to, "and load_by = 'cpu' and cpu = 1"));
            g_autoptr(Trace) piece = trace_cut(trace, &(Cut){start + from, start + to}, NULL);
            assert_near(number_of(piece, 0, MAX_TIME - 1, ""), expected);
        }
        const char *of_thread = "and load_by = 'thread' and tid = 103";
        assert_near(number_of(trace, start, start + ends[100], of_thread) +
                        number_of(trace, start + ends[100], start + ends[200], of_thread),
                    number_of(trace, start, start + ends[200], of_thread));
    }
}

static void a_spike_of_one_reading_shows_from_afar(void **state)
{
    g_autoptr(GString) log = g_string_new("time_ms,cycles\n");
    for (int i = 1; i <= 200000; i++)
        g_string_append_printf(log, "%d,%d\n", i, i == 123457 ? 900 : 10);
    g_autoptr(Trace) trace = open_bytes(text_of_string(log));
    Pixel pixels[100];
    view_rows(trace, trace->start, trace->end, G_N_ELEMENTS(pixels), &(RowId){ROW_COUNTER, 0}, 1, pixels);
    for (size_t i = 0; i < G_N_ELEMENTS(pixels); i++)
        assert_int_equal(pixels[i].counter.maximum, i == 61 ? 900000 : 10000);
}

static void frequency_events_give_residency_without_a_split(void **state)
{
    assert_log(
        "t-1 [000] .... 1.0: gpu_frequency: state=300000 gpu_id=0\nt-1 [000] .... 1.0: devfreq_frequency: "
        "dev_name=ff9a0000.gpu freq=200000000 prev_freq=1 load=5\n"
        "t-1 [000] .... 1.5: devfreq_frequency: dev_name=dmc freq=1 prev_freq=1 load=5\nt-1 [000] .... 4.0: "
        "gpu_frequency: state=700000 gpu_id=0\nt-1 [000] .... 5.0: tracing_mark_write: end\n",
        "select gpu, frequency_hz, residency_ns, run_ns, idle_ns, mean_frequency_hz from report_gpu",
        "GPU 0|700000000|1000000000|||400000000\nGPU "
        "0|300000000|3000000000|||400000000\nff9a0000.gpu|200000000|4000000000|||200000000\n");
}

static void a_piece_without_the_first_core_is_scaled_all_the_same(void **state)
{
    g_autoptr(Trace) whole = open_text("BEGIN\n10:0:0:5;5000;TLB;2;1000;10;0.3;2;1000;30;0.3\n"
                                       "10:0:0:10;5000;COHERENCY_MEMORY;3;4;160;3;4;160\n");
    g_autoptr(Trace) piece =
        trace_cut(whole, &(Cut){BEFORE_TRACE, AFTER_TRACE, .cpus = (bool[]){false, true}}, NULL);
    assert_query(piece, VALUE("", "tlb_misses"), "60|0.5\n");
}

static void a_huge_value_does_not_spoil_the_means_after_it(void **state)
{
    g_autoptr(GString) log = g_string_new("time_ms,queue\n");
    for (int i = 0; i < 800; i++)
        g_string_append_printf(log, "%d,%s\n", i, i == 40 ? "1.8e19" : i < 400 ? "5" : "0");
    assert_log(log->str,
               VALUE("'100ms', '390ms'", "queue") VALUE("'300ms', '700ms'", "queue")
                   VALUE("'450ms', '790ms'", "queue"),
               "5|1\n1.25|1\n0|1\n");
}

static void the_best_known_counts_come_first_and_levels_last(void **state)
{
    assert_log("time_ms,heat,page_faults,tlb_misses,fan,instructions,cycles\n1,1,1,1,1,1,1\n2,1,1,1,1,1,1\n",
               "select group_concat(counter, ' ') from report_counters",
               "cycles instructions ipc tlb_misses tlb_mpki page_faults heat fan\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flaw_1_each_event_is_scaled_by_its_own_time),
        cmocka_unit_test(flaws_2_and_3_windows_are_half_open_and_readings_count_by_overlap),
        cmocka_unit_test(flaw_4_ratios_are_of_sums),
        cmocka_unit_test(flaws_5_and_6_an_event_that_was_not_watched_is_empty),
        cmocka_unit_test(flaw_7_a_window_has_its_real_length_and_nothing_is_rounded),
        cmocka_unit_test(flaw_8_the_last_thread_of_a_window_has_its_share),
        cmocka_unit_test(flaws_9_and_10_idle_gets_nothing_and_no_ratio_is_capped_or_divides_by_zero),
        cmocka_unit_test(flaw_11_a_long_wait_is_whole_and_ends_at_the_wake_up),
        cmocka_unit_test(flaw_12_time_before_the_first_switch_is_nobodys),
        cmocka_unit_test(a_guessed_alignment_shares_nothing),
        cmocka_unit_test(shares_add_up_to_the_core_and_windows_to_their_union),
        cmocka_unit_test(a_spike_of_one_reading_shows_from_afar),
        cmocka_unit_test(frequency_events_give_residency_without_a_split),
        cmocka_unit_test(a_piece_without_the_first_core_is_scaled_all_the_same),
        cmocka_unit_test(a_huge_value_does_not_spoil_the_means_after_it),
        cmocka_unit_test(the_best_known_counts_come_first_and_levels_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
