/* The numbers of fields are from Perfetto's perfetto_trace.proto. */
#include "support/messages.h"
#include "support/support.h"

#include "base/codec.h"
#include "base/protobuf.h"

#define SLICES "select name, ts, dur, depth from slice order by ts, depth"
#define VALUES "select name, ts, value from counter join track t on t.id = track_id order by name, ts"
#define RUNS "select cpu, ts, dur, tid, end_state from sched join thread using (utid) order by cpu, ts"
#define THREAD_TRACK "1{60{1:5 4{1:10 2:11 5:\"main\"}}}"
#define EVENT(time, rest) "1{8:" #time " 10:1 11{" rest "}}"
#define INSTANT(time, clock, name) "1{8:" #time " 58:" #clock " 10:1 11{9:3 23:\"" name "\"}}"
#define SWITCH(time, from, state, to)                                                                        \
    "2{1:" #time " 2:" #from " 4{1:\"t" #from "\" 2:" #from " 4:" #state " 5:\"t" #to "\" 6:" #to "}}"

static void assert_packets(const char *packets, const char *sql, const char *expected)
{
    g_autoptr(GString) bytes = encode_message(packets);
    g_autoptr(Trace) trace = open_bytes(text_of_string(bytes));
    assert_query(trace, sql, expected);
}

static void track_events_use_interned_names_defaults_and_incremental_clocks(void **state)
{
    assert_packets("1{10:1 13:1 59{58:64 11{11:5}} 6{1{1:6 2:1000000} 1{1:64 2:50 3:1 4:1000}}}" THREAD_TRACK
                   "1{10:1 13:2 8:2 12{1{1:1 2:\"io\"} 2{1:7 2:\"read\"} 3{1:1 2:\"size\"} 29{1:1 "
                   "2:\"big\"}} 11{9:1 3:1 10:7 4{1:1 4:-3} 4{10:\"d\" 11{10:\"e\" 12{17:1} 12{5:0.5d}}}}}"
                   "1{10:2 13:1 8:1003000 12{2{1:7 2:\"other\"}} 11{9:3 10:7 11:5}}"
                   "1{10:1 13:2 8:3 11{9:2}}",
                   SLICES "; select category from slice order by ts; select key, display_value from args; "
                          "select tid, name from thread where utid",
                   "read|1002000|3000|0\nother|1003000|0|1\nio\n\ndebug.size|-3\ndebug.d.e[0]|big\ndebug.d.e["
                   "1]|0.5\n11|main\n");
}

static void events_that_build_on_lost_packets_are_counted(void **state)
{
    assert_packets("1{10:1 13:1 8:1 11{9:3 23:\"a\"}} 1{10:1 42:1 13:2 8:2 11{9:3 10:1}} 1{10:1 13:3 8:3 "
                   "11{9:3 23:\"b\"}} 1{10:1 39{1:1}} 1{10:1 777{1:1}}",
                   SLICES ";" PROBLEMS "; select description from stats where name = 'not_understood'",
                   "a|1|0|0\nb|3|0|0\nnot_understood|2\nlost_packets|1\nlost_state|1\nweft has no use for "
                   "android_log (1), packets of kind 777 (1)\n");
}

static void dropped_bundles_leave_unknown_time(void **state)
{
    assert_packets("1{10:1 1{1:0 " SWITCH(100, 0, 0, 5) SWITCH(110, 5, 1, 0)
                       SWITCH(120, 0, 0, 5) "}}"
                                            "1{10:1 42:1 1{1:0 10:900 " SWITCH(1000, 5, 1, 0)
                                                SWITCH(1010, 0, 0, 5) "}}",
                   "select busy_ns, unknown_ns from report_cpus", "10|880\n");
}

static void described_events_have_their_names(void **state)
{
    assert_packets("1{10:1 1{1:0 2{1:5 2:9 65536{1:42 2:\"x\"}} 11{1:65536 2{1:\"own\" 2{1:\"size\" 3:1 5:4} "
                   "2{1:\"path\" 3:2 5:9}}}}}",
                   "select name, key, display_value from ftrace_event join args using (arg_set_id)",
                   "own|size|42\nown|path|x\n");
}

static void another_machine_is_left_out(void **state)
{
    assert_packets("1{10:1 1{1:0 " SWITCH(100, 0, 0, 5)
                       SWITCH(200, 5, 1, 0) "}} 1{10:2 98:7 1{1:0 " SWITCH(150, 0, 0, 9) "}}",
                   "select dur from sched where utid;" PROBLEMS, "100\nother_machines|1\n");
}

static void samples_at_a_frequency_weigh_what_was_counted(void **state)
{
    assert_packets("1{10:1 8:10 66{1:0 2:5 3:5 6:1000}} 1{10:1 8:20 66{1:1 2:5 3:5 6:70}} 1{10:1 8:30 66{1:0 "
                   "2:5 3:5 6:6000}}",
                   "select period from perf_sample order by ts", "1000\n70\n5000\n");
}

static void flows_go_from_step_to_step(void **state)
{
    assert_packets(THREAD_TRACK EVENT(30, "9:3 11:5 23:\"c\" 48:7x")
                       EVENT(10, "9:3 11:5 23:\"a\" 47:7x 47:8x") EVENT(20, "9:3 11:5 23:\"b\" 47:7x")
                           EVENT(40, "9:3 11:5 23:\"d\" 47:7x") EVENT(50, "9:3 11:5 23:\"e\" 36:8"),
                   "select a.name, b.name from flow join slice a on a.id = slice_out join slice b on b.id = "
                   "slice_in order by 1, 2",
                   "a|b\na|e\nb|c\n");
}

static void late_counter_values_are_sorted_in(void **state)
{
    assert_packets(EVENT(900000000000, "9:4 11:3 30:4") "1{60{1:3 2:\"level\" 8{}}} 1{60{1:4 2:\"bytes\" "
                                                        "8{4:10 5:1}}}" EVENT(5, "9:4 11:3 44:0.25d")
                                                            EVENT(6, "9:4 11:4 30:1")
                                                                EVENT(7, "9:4 11:4 30:2"),
                   VALUES ";" PROBLEMS, "bytes|6|10\nbytes|7|30\nlevel|5|0.25\nlevel|900000000000|4\n");
}

static void a_clock_is_related_by_a_snapshot_or_is_the_only_one(void **state)
{
    assert_packets(
        INSTANT(110, 3, "early") "1{6{1{1:6 2:1000} 1{1:3 2:100}}} 1{6{1{1:6 2:5000} 1{1:3 2:200}}}" INSTANT(
            210, 3, "after sleep"),
        SLICES ";" PROBLEMS, "early|1010|0|0\nafter sleep|5010|0|0\n");
    assert_packets(INSTANT(7, 3, "a") INSTANT(8, 3, "b"), SLICES ";" PROBLEMS, "a|7|0|0\nb|8|0|0\n");
    assert_packets(INSTANT(7, 6, "a") INSTANT(8, 200, "b"),
                   SLICES "; select description from stats where value",
                   "a|7|0|0\n1 event left out: nothing relates clock 200 (1) to the trace's clock\n");
}

static void compact_switches_follow_each_other_and_idle_is_no_thread(void **state)
{
    assert_packets("1{1{1:0 4{5:\"a\" 5:\"swapper/0\" 1[100 50 25] 2[0 1 0] 3[7 0 7] 4[120 120 120] 6[0 1 0] "
                   "7[160] 8[7] 9[0] 10[120] 11[0]}}}"
                   "1{1{1:1 " SWITCH(100, 0, 0, 8)
                       SWITCH(120, 8, 2, 0) "}} 1{1{1:0 4{5:\"swapper/0\" 1[200] 2[2] 3[0] 4[120] 6[0]}}}",
                   RUNS
                   "; select name, running_ns, runnable_ns, sleeping_ns from report_threads where tid >= 0",
                   "0|100|50|7|S\n0|150|25|0|R\n0|175|25|7|D\n0|200|-1|0|\n1|100|20|8|D\n1|120|-1|0|\na|75|"
                   "15|10\nt8|20|0|0\n");
}

static void a_reused_tid_is_a_new_thread_whatever_the_order_of_snapshots(void **state)
{
    assert_packets(
        "1{8:450 10:1 2{1{1:60 3:\"second\"} 2{1:7 3:60}}} 1{8:150 10:1 2{1{1:50 3:\"first\"} 2{1:7 3:50}}}"
        "1{1{1:0 " SWITCH(100, 0, 0, 7) "2{1:190 2:7 238{1:\"t7\" 2:7}}" SWITCH(
            200, 7, 16,
            60) "2{1:210 2:60 240{1:\"t7\" 2:7}} 2{1:300 2:60 235{1:7 2:\"t7\" 3:65536}}" SWITCH(400, 60, 1,
                                                                                                 7)
            SWITCH(430, 7, 1, 0) "}}",
        "select p.name, sum(dur) from sched join thread using (utid) join process p using (upid) where tid = "
        "7 group by utid order by 1; select count(*) from thread where tid = 7",
        "first|100\nsecond|30\n2\n");
}

static void the_gpu_the_battery_and_power_rails_give_counters(void **state)
{
    assert_packets("1{8:5 10:1 38{1:3000 2:50.5f}} 1{1{1:0 2{1:6 2:1 332{1:0 2:300000}}}}"
                   "1{8:10 10:1 52{1{1{1:4 2:\"Fragments\"}} 2{1:4 2:1}}} 1{8:20 10:1 52{2{1:4 2:9}}}"
                   "1{10:1 8:1 40{1{1:0 2:\"G3D\" 3:\"GPU\"} 2{1:0 2:1000 3:500} 2{1:0 2:3000 3:4500}}}",
                   "select name, ts, value from counter join track t on t.id = track_id where (name, value) "
                   "!= ('Fragments', 1) order by name, ts",
                   "Fragments|10|9\nGPU 0 Frequency|6|300000000\nGPU: "
                   "G3D|1000000000|0.002\nbatt.capacity_pct|5|50.5\nbatt.charge_uah|5|3000\n"
                   "power.G3D_uws|1000000000|500\npower.G3D_uws|3000000000|4500\n");
}

static void samples_have_their_interned_stacks(void **state)
{
    assert_packets(
        "1{10:1 13:1 8:5 12{17{1:1 2:\"lib\"} 17{1:2 2:\"libc.so\"} 19{1:1 7:1 7:2} 5{1:1 2:\"main\"} 5{1:2 "
        "2:\"write\"} 6{1:1 2:1 3:1} 6{1:2 2:2 3:1} 7{1:9 2:1 2:2}} 66{1:2 2:10 3:11 4:9}}",
        "select function, binary, self_samples, total_samples from report_functions order by 1; select ts, "
        "cpu, tid from perf_sample join thread using (utid)",
        "main|libc.so|0|1\nwrite|libc.so|1|1\n5|2|11\n");
}

static void compressed_packets_are_read_wherever_they_come(void **state)
{
    g_autoptr(GString) inner = encode_message(EVENT(9, "9:3 23:\"packed\" 4{10:\"k\" 6:\"v\"}"));
    g_autoptr(GString) plain = encode_message(EVENT(1, "9:3 23:\"plain\""));
    for (int round = 0; round < 4; round++) {
        g_autoptr(GString) file = g_string_new(NULL);
        g_autoptr(GString) packed = g_string_new(NULL);
        unsigned before = round < 2 ? 0 : 30000;
        for (unsigned i = 0; i < before; i++)
            append_text(file, text_of_string(plain));
        assert_true((round % 2 ? codec_pack : codec_gzip)(text_of_string(inner), packed));
        size_t packet = proto_begin_message(file, 1);
        proto_put_bytes(file, round % 2 ? 133 : 50, text_of_string(packed));
        proto_end_message(file, packet);
        g_autoptr(Trace) trace = open_bytes(text_of_string(file));
        assert_int_equal(COUNT(trace->slices), before + 1);
        assert_query(trace,
                     "select name, extract_arg(arg_set_id, 'debug.k') from slice where ts = 9;" PROBLEMS,
                     "packed|v\n");
    }
}

static void a_cut_file_keeps_its_whole_packets(void **state)
{
    g_autoptr(GString) bytes = encode_message(INSTANT(1, 6, "a") INSTANT(2, 6, "b") INSTANT(3, 6, "c"));
    g_autoptr(Trace) trace = open_bytes(text_sized(bytes->str, bytes->len - 2));
    assert_query(trace, "select name from slice;" PROBLEMS, "a\nb\ncut_short|1\n");
}

static void a_field_number_beyond_32_bits_is_in_no_schema(void **state)
{
    /* Field 2^32, with the value 1, in a sched_blocked_reason and in a cpu_idle. */
#define WIDE_FIELD "\"\x80\x80\x80\x80\x80\x01\x01\""
    assert_packets("1{10:1 1{1:0 2{1:5 2:9 18:" WIDE_FIELD "} 2{1:6 2:9 13:" WIDE_FIELD "}}}",
                   "select name from ftrace_event", "sched_blocked_reason\ncpu_idle\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(track_events_use_interned_names_defaults_and_incremental_clocks),
        cmocka_unit_test(events_that_build_on_lost_packets_are_counted),
        cmocka_unit_test(dropped_bundles_leave_unknown_time),
        cmocka_unit_test(described_events_have_their_names),
        cmocka_unit_test(another_machine_is_left_out),
        cmocka_unit_test(samples_at_a_frequency_weigh_what_was_counted),
        cmocka_unit_test(flows_go_from_step_to_step),

        cmocka_unit_test(late_counter_values_are_sorted_in),
        cmocka_unit_test(a_clock_is_related_by_a_snapshot_or_is_the_only_one),
        cmocka_unit_test(compact_switches_follow_each_other_and_idle_is_no_thread),
        cmocka_unit_test(a_reused_tid_is_a_new_thread_whatever_the_order_of_snapshots),
        cmocka_unit_test(the_gpu_the_battery_and_power_rails_give_counters),
        cmocka_unit_test(samples_have_their_interned_stacks),
        cmocka_unit_test(compressed_packets_are_read_wherever_they_come),
        cmocka_unit_test(a_cut_file_keeps_its_whole_packets),
        cmocka_unit_test(a_field_number_beyond_32_bits_is_in_no_schema),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
