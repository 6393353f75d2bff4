#include "support/perf_writer.h"

#include "base/map.h"
#include "base/protobuf.h"
#include "read/open.h"

#include <glib/gstdio.h>

#define CHAIN(...) ((const uint64_t[]){__VA_ARGS__, 0})
#define PLAIN ((PerfStyle){})
#define FRAMES                                                                                               \
    "perf_sample s join stack_profile_callsite c on c.id = callsite_id join stack_profile_frame f on f.id "  \
    "= c.frame_id "                                                                                          \
    "join stack_profile_mapping m on m.id = f.mapping "
#define KERNEL 0xffffffff81000000U

static Trace *open_written(PerfWriter *writer)
{
    g_autoptr(GString) bytes = perf_writer_finish(writer);
    return open_bytes(text_of_string(bytes));
}

/* Rounds in which two CPUs' buffers follow each other. Gives the sum of period x time. */
static uint64_t put_random_samples(PerfWriter *writer, unsigned rounds, unsigned each)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    uint64_t sum = 0;
    perf_put_mapping(writer, (Stamp){0, 5, 5}, 0x1000, 0x1000, 0, "/none/a");
    for (uint64_t round = 0; round < rounds; round++) {
        for (uint32_t cpu = 0; cpu < 2; cpu++) {
            for (uint64_t i = 0; i < each; i++) {
                uint64_t time = 1 + (round * each + i) * 2 + cpu,
                         period = (uint64_t)g_rand_int_range(random, 1, 100);
                perf_put_sample(writer, (Stamp){time, 5, 5 + (int32_t)cpu, cpu}, period % 2 ? 10 : 20, period,
                                CHAIN(0x1000 + period, 0x1800 + period % 3));
                sum += period * time;
            }
        }
        perf_put_record(writer, 55, 0, (Stamp){}, "s", "a record of the future");
        perf_put_round(writer);
    }
    return sum;
}

static void totals_off_the_cpu_come_last(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, 0);
    perf_put_sample(&writer, (Stamp){700, 5, 5}, 10, 1, CHAIN(0x1000));
    perf_put_sample(&writer, (Stamp){UINT64_MAX << 32, 5, 5}, 20, 9000, CHAIN(0x1000));
    g_autoptr(Trace) trace = open_written(&writer);
    assert_query(trace, "select ts, period from perf_sample order by period", "700|1\n700|9000\n");
}

static void every_layout_gives_the_same_samples(void **state)
{
    for (unsigned i = 0; i < 12; i++) {
        PerfWriter writer = perf_writer(
            (PerfStyle){i & 1, i & 2, (Packing[]){PACKING_NONE, PACKING_FIRST, PACKING_SECOND}[i / 4]},
            PERF_SAMPLE_CPU);
        g_autofree char *expected =
            g_strdup_printf("18000|%" G_GUINT64_FORMAT "\n", put_random_samples(&writer, 30, 300));
        g_autoptr(GString) bytes = perf_writer_finish(&writer);
        g_autoptr(Trace) trace = try_open(text_of_string(bytes), 1 + i % 3, NULL);
        assert_query(trace,
                     "select count(*), sum(period * ts) from " FRAMES "join thread using (utid) "
                     "join stack_profile_callsite p on p.id = c.parent_id join stack_profile_frame pf on "
                     "pf.id = p.frame_id "
                     "where f.rel_pc = period and pf.rel_pc = 0x800 + period % 3 - 1 and tid = 5 + cpu and "
                     "m.name = '/none/a' "
                     "and event = iif(period % 2, 'cycles', 'instructions')",
                     expected);
        assert_query(trace, PROBLEMS, "missing_symbols|1\n");
    }
}

static void a_broken_promise_of_order_is_mended(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, PERF_SAMPLE_CPU);
    put_random_samples(&writer, 30, 300);
    perf_put_mapping(&writer, (Stamp){17990, 5, 5}, 0x1000, 0x1000, 0, "/none/late");
    perf_put_mapping(&writer, (Stamp){10, 5, 5}, 0x1000, 0x1000, 0, "/none/early");
    g_autoptr(Trace) trace = open_written(&writer);
    assert_query(trace, "select m.name, min(ts), max(ts) from " FRAMES "group by 1 order by 2",
                 "/none/a|1|10\n/none/early|11|17990\n/none/late|17991|18000\n");
}

static void an_address_means_what_was_mapped_at_its_time(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, 0);
    perf_put_name(&writer, (Stamp){0, 5, 5}, "shell", false);
    perf_put_mapping(&writer, (Stamp){0, 5, 5}, 0x1000, 0x3000, 0x7000, "/none/a");
    perf_put_fork(&writer, (Stamp){1, 6, 6}, 5);
    perf_put_mapping(&writer, (Stamp){2, 5, 5}, 0x2000, 0x1000, 0, "/none/b");
    for (uint64_t page = 1; page <= 3; page++)
        perf_put_sample(&writer, (Stamp){2 + page, 5, 5}, 10, 1, CHAIN(page * 0x1000 + 1));
    perf_put_sample(&writer, (Stamp){6, 6, 6}, 10, 1, CHAIN(0x2001));
    perf_put_name(&writer, (Stamp){7, 6, 6}, "tool", true);
    perf_put_sample(&writer, (Stamp){8, 6, 6}, 10, 1, CHAIN(0x2001));
    perf_put_sample(&writer, (Stamp){9, -1, -1}, 10, 1, CHAIN(KERNEL));
    g_autoptr(Trace) original = open_written(&writer);
    g_autoptr(GString) bytes = saved_bytes(original);
    g_autoptr(Trace) trace = open_bytes(text_of_string(bytes));
    assert_query(trace,
                 "select tid, comm, cpu, cpu_mode, m.name, printf('%x', rel_pc) from " FRAMES
                 "join thread using (utid) order by ts",
                 "5|shell||user|/none/a|7001\n5|shell||user|/none/b|1\n5|shell||user|/none/"
                 "a|9001\n6|shell||user|/none/a|8001\n"
                 "6|tool||unknown||0\n-1|||kernel|[kernel.kallsyms]|ffffffff81000000\n");
}

static void a_leader_s_reading_is_a_sample_of_each_counter_that_moved(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, PERF_SAMPLE_READ);
    perf_put_sample(&writer, (Stamp){1, 5, 5}, 10, key_of(100, 30), CHAIN(0x1000));
    perf_put_sample(&writer, (Stamp){2, 5, 5}, 10, key_of(250, 30), CHAIN(0x1000));
    perf_put_sample(&writer, (Stamp){3, 5, 5}, 10, key_of(300, 37), CHAIN(0x1000));
    g_autoptr(Trace) trace = open_written(&writer);
    assert_query(trace, "select event, ts, period from perf_sample order by 1, 2",
                 "cycles|1|100\ncycles|2|150\ncycles|3|50\ninstructions|1|30\ninstructions|3|7\n");
    assert_query(trace,
                 "select tid, counter, value, estimate from report_counters(1) where load_by = 'thread' and "
                 "counter != 'ipc';"
                 "select value from report_counters(2) where counter = 'ipc'",
                 "5|cycles|300|\n5|instructions|37|\n0.14\n");
}

static void put_wide_switch(PerfWriter *writer, uint64_t time, int32_t from, int32_t to, uint16_t misc)
{
    perf_put_record(writer, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT | misc,
                    (Stamp){time, from, from, 1}, "44", (uint64_t)to, (uint64_t)to);
    perf_put_record(writer, PERF_RECORD_SWITCH_CPU_WIDE, 0, (Stamp){time + 1, to, to, 1}, "44",
                    (uint64_t)from, (uint64_t)from);
}

static void a_pair_of_wide_records_is_one_switch(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, PERF_SAMPLE_CPU);
    put_wide_switch(&writer, 100, 0, 5, 0);
    put_wide_switch(&writer, 130, 5, 6, PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    perf_put_record(&writer, PERF_RECORD_EXIT, 0, (Stamp){140, 6, 6, 1}, "44448", 6UL, 1UL, 6UL, 1UL, 140UL);
    put_wide_switch(&writer, 150, 6, 5, 0);
    put_wide_switch(&writer, 160, 5, 6, 0);
    put_wide_switch(&writer, 170, -1, 0, 0);
    g_autoptr(Trace) trace = open_written(&writer);
    assert_query(trace, "select ts, dur, tid, end_state from sched join thread using (utid) order by ts",
                 "100|30|5|R\n130|20|6|X\n150|10|5|S\n160|10|6|X\n170|-1|0|\n");
    assert_query(trace, "select tid, running_ns, runnable_ns from report_threads order by tid",
                 "5|40|20\n6|30|0\n");
}

static void a_thread_s_own_switches_count_with_or_without_a_cpu(void **state)
{
    for (int has_cpu = 0; has_cpu < 2; has_cpu++) {
        PerfWriter writer = perf_writer(PLAIN, has_cpu ? PERF_SAMPLE_CPU : 0);
        const uint16_t kinds[] = {0, PERF_RECORD_MISC_SWITCH_OUT, 0,
                                  PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, 0};
        for (uint64_t i = 0; i < G_N_ELEMENTS(kinds); i++)
            perf_put_record(&writer, PERF_RECORD_SWITCH, kinds[i], (Stamp){10 << i, 5, 5, 2}, "");
        perf_put_record(&writer, PERF_RECORD_EXIT, 0, (Stamp){200, 5, 5, 2}, "44448", 5UL, 1UL, 5UL, 1UL,
                        200UL);
        g_autoptr(Trace) trace = open_written(&writer);
        g_autoptr(GString) bytes = saved_bytes(trace);
        g_autoptr(Trace) saved = open_bytes(text_of_string(bytes));
        assert_query(saved, "select running_ns, sleeping_ns, runnable_ns from report_threads", "90|20|80\n");
        assert_query(saved, "select distinct cpu from thread_state where state = 'Running'",
                     has_cpu ? "2\n" : "\n");
    }
}

static void a_loss_ends_at_the_record_after_it_whatever_its_own_time(void **state)
{
    for (uint64_t stamped = 500; stamped <= 501; stamped++) {
        PerfWriter writer = perf_writer(PLAIN, PERF_SAMPLE_CPU);
        perf_put_sample(&writer, (Stamp){100, 5, 5}, 10, 1, CHAIN(0x1000));
        perf_put_record(&writer, PERF_RECORD_LOST, 0, (Stamp){stamped, 5, 5}, "88", 10UL, 42UL);
        perf_put_sample(&writer, (Stamp){500, 5, 5}, 10, 1, CHAIN(0x1000));
        perf_put_sample(&writer, (Stamp){600, 5, 5}, 10, 1, CHAIN(0x1000));
        g_autoptr(Trace) trace = open_written(&writer);
        assert_query(trace, "select worst_at_ns, duration_ns from report_summary where topic = 'data loss'",
                     "100|400\n");
    }
}

static void losses_are_counted_once(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, PERF_SAMPLE_CPU);
    perf_put_sample(&writer, (Stamp){1, 5, 5}, 10, 1, CHAIN(0x1000));
    perf_put_record(&writer, PERF_RECORD_LOST, 0, (Stamp){9, 5, 5}, "88", 10UL, 42UL);
    perf_put_record(&writer, PERF_RECORD_LOST_SAMPLES, 0, (Stamp){}, "8", 42UL);
    g_autoptr(Trace) trace = open_written(&writer);
    assert_query(trace, PROBLEMS, "lost_samples|42\n");
}

static void throttling_is_a_warning(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, PERF_SAMPLE_CPU);
    perf_put_sample(&writer, (Stamp){1, 5, 5}, 10, 1, CHAIN(0x1000));
    perf_put_record(&writer, PERF_RECORD_THROTTLE, 0, (Stamp){2, 5, 5}, "888", 2UL, 10UL, 10UL);
    perf_put_record(&writer, PERF_RECORD_UNTHROTTLE, 0, (Stamp){8, 5, 5}, "888", 8UL, 10UL, 10UL);
    perf_put_record(&writer, PERF_RECORD_THROTTLE, 0, (Stamp){9, 5, 5}, "888", 9UL, 10UL, 10UL);
    g_autoptr(Trace) trace = open_written(&writer);
    assert_query(trace, PROBLEMS, "throttled|2\n");
}

static void simpleperf_s_symbols_are_used(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, 0);
    g_autoptr(GString) file = g_string_new(NULL);
    g_autoptr(GString) part = g_string_new(NULL);
    proto_put_bytes(file, 1, TEXT("/none/lib.so"));
    proto_put_integer(file, 2, 2);
    proto_put_integer(file, 3, 0x50000);
    proto_put_integer(part, 1, 0x50100);
    proto_put_integer(part, 2, 0x10);
    proto_put_bytes(part, 3, TEXT("_ZN5shape4areaEv"));
    proto_move_message(file, 4, part);
    proto_put_integer(part, 1, 0x4000);
    proto_move_message(file, 6, part);
    writer.feature = 132;
    put_number(&writer, writer.feature_data, file->len, 4);
    append_text(writer.feature_data, text_of_string(file));
    perf_put_mapping(&writer, (Stamp){0, 5, 5}, 0x9000, 0x1000, 0x4000, "/none/lib.so");
    perf_put_sample(&writer, (Stamp){1, 5, 5}, 10, 1, CHAIN(0x910f));
    perf_put_sample(&writer, (Stamp){2, 5, 5}, 10, 1, CHAIN(0x9110));
    g_autoptr(Trace) trace = open_written(&writer);
    assert_query(trace, "select f.name from " FRAMES "order by ts", "shape::area\n\n");
}

static char *put_file(const char *folder, const char *name, Text contents)
{
    char *path = g_build_filename(folder, name, NULL);
    assert_true(g_file_set_contents(path, contents.start, (gssize)text_length(contents), NULL));
    return path;
}

static void lists_of_symbols_are_used_only_where_they_fit(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, 0);
    perf_put_mapping(&writer, (Stamp){0, -1, 0}, KERNEL, 0x2000, KERNEL, "[kernel.kallsyms]_text");
    perf_put_mapping(&writer, (Stamp){0, 5, 5}, 0x1000, 0x1000, 0x1000, "//anon");
    perf_put_sample(&writer, (Stamp){1, 5, 5}, 10, 1, CHAIN(KERNEL + 0x1008));
    perf_put_sample(&writer, (Stamp){2, 5, 5}, 10, 1, CHAIN(0x1008));
    g_autoptr(GString) bytes = perf_writer_finish(&writer);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL),
                    *path = put_file(folder, "perf.data", text_of_string(bytes));
    g_autofree char *map = put_file(folder, "perf-5.map", TEXT("1000 10 JS:*run a.js:3\r\n"));
    g_autofree char *other_boot =
        put_file(folder, "kallsyms",
                 TEXT("ffffffff91000000 T _text\nffffffff91001000 t idle\nffffffff91002000 T _etext\n"));
    const char *names = "select f.name from " FRAMES "order by ts";

    g_autoptr(Trace) unasked = trace_open(path, 2, NULL, NULL);
    assert_query(unasked, names, "\nJS:*run a.js:3\n");
    assert_query(unasked, PROBLEMS, "missing_kernel_symbols|1\n");
    g_autoptr(Trace) asked = trace_open(path, 2, &(SymbolSearch){.kallsyms = other_boot}, NULL);
    assert_query(asked, names, "idle\nJS:*run a.js:3\n");
    g_free(put_file(folder, "kallsyms",
                    TEXT("ffffffff81000000 T _text\nffffffff81001000 t rest\nffffffff81002000 T _etext\n")));
    g_autoptr(Trace) beside = trace_open(path, 1, NULL, NULL);
    assert_query(beside, names, "rest\nJS:*run a.js:3\n");
    g_autoptr(GError) error = NULL;
    assert_null(trace_open(path, 2, &(SymbolSearch){.kallsyms = map}, &error));
    assert_contains(error->message, "it has no symbols");
    assert_int_equal(g_remove(path) | g_remove(map) | g_remove(other_boot) | g_remove(folder), 0);
}

static void a_killed_or_cut_recording_gives_every_whole_sample(void **state)
{
    PerfWriter writer = perf_writer(PLAIN, 0);
    const size_t sample_size = 72, count = 5;
    for (uint64_t time = 1; time <= count; time++)
        perf_put_sample(&writer, (Stamp){time, 5, 5}, 10, 1, CHAIN(0x1000));
    g_autoptr(GString) bytes = perf_writer_finish(&writer);
    size_t start = bytes->len - count * sample_size;
    for (int is_killed = 0; is_killed < 2; is_killed++) {
        memset(bytes->str + 48, 0, is_killed ? 8 : 0);
        for (size_t size = 8; size < bytes->len + (size_t)is_killed; size++) {
            if (size < start + sample_size) {
                assert_refused(text_sized(bytes->str, size), "cut short");
                continue;
            }
            g_autoptr(Trace) trace = open_bytes(text_sized(bytes->str, size));
            g_autofree char *expected = g_strdup_printf("%zu\ncut_short|1\n", (size - start) / sample_size);
            assert_query(trace, "select count(*) from perf_sample; " PROBLEMS, expected);
        }
    }
}

/* The figures are those of `perf sched timehist --summary` and `perf script`. */
static void tracepoints_mean_what_they_do_in_trace_dat(void **state)
{
    g_autoptr(Trace) original = trace_open(FIXTURES "/known.sched.perf.data.xz", 2, NULL, NULL);
    g_autoptr(GString) bytes = saved_bytes(original);
    g_autoptr(Trace) trace = open_bytes(text_of_string(bytes));
    assert_query(trace, "select count(*) from ftrace_event where name = 'sched_switch'", "1266\n");
    assert_query(trace, "select switches, running_ns / 1000 from report_threads where tid = 265",
                 "29|321270\n");
    assert_query(trace,
                 "select extract_arg(arg_set_id, 'comm'), extract_arg(arg_set_id, 'runtime') from "
                 "ftrace_event order by ts limit 1",
                 "perf|706406\n");
}

static void damage_never_crashes(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    unsigned opened = 0;
    for (unsigned round = 0; round < 600; round++) {
        PerfWriter writer = perf_writer((PerfStyle){round & 1, round & 2}, PERF_SAMPLE_CPU);
        perf_put_fork(&writer, (Stamp){1, 6, 6}, 5);
        put_wide_switch(&writer, 2, 5, 6, 0);
        perf_put_record(&writer, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, (Stamp){4, 6, 6, 1}, "");
        perf_put_record(&writer, PERF_RECORD_LOST, 0, (Stamp){5, 5, 5}, "88", 10UL, 42UL);
        put_random_samples(&writer, 2, 2);
        g_autoptr(GString) bytes = perf_writer_finish(&writer);
        for (int hit = 0; hit < 6; hit++)
            bytes->str[g_rand_int_range(random, 8, (gint32)bytes->len)] =
                (char)(g_rand_int(random) >> g_rand_int_range(random, 22, 32));
        g_autoptr(GError) error = NULL;
        g_autoptr(Trace) trace = try_open(text_of_string(bytes), 1 + round % 2, &error);
        assert_true(trace || error);
        if (!trace)
            continue;
        g_autoptr(GString) saved = saved_bytes(trace);
        g_autoptr(Trace) again = open_bytes(text_of_string(saved));
        g_free(dump_trace(again, true));
        opened++;
    }
    assert_true(opened > 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_off_the_cpu_come_last),
        cmocka_unit_test(every_layout_gives_the_same_samples),
        cmocka_unit_test(a_broken_promise_of_order_is_mended),
        cmocka_unit_test(an_address_means_what_was_mapped_at_its_time),
        cmocka_unit_test(a_leader_s_reading_is_a_sample_of_each_counter_that_moved),
        cmocka_unit_test(a_pair_of_wide_records_is_one_switch),
        cmocka_unit_test(a_thread_s_own_switches_count_with_or_without_a_cpu),
        cmocka_unit_test(losses_are_counted_once),
        cmocka_unit_test(a_loss_ends_at_the_record_after_it_whatever_its_own_time),
        cmocka_unit_test(throttling_is_a_warning),
        cmocka_unit_test(simpleperf_s_symbols_are_used),
        cmocka_unit_test(lists_of_symbols_are_used_only_where_they_fit),
        cmocka_unit_test(a_killed_or_cut_recording_gives_every_whole_sample),
        cmocka_unit_test(tracepoints_mean_what_they_do_in_trace_dat),
        cmocka_unit_test(damage_never_crashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
