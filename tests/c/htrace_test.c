/* No xpower recording is public, so these are encoded from SmartPerf's schemas. */
#include "support/messages.h"
#include "support/perf_writer.h"
#include "support/support.h"

#include "analysis/stack.h"

#define HEADER_SIZE 1024
#define XPOWER(start, end, rest) "1:\"xpower-plugin\" 3{1:" #start " 2:" #end " " rest "}"
#define GPU(frequencies, idle, run) "7{2{2[" frequencies "] 3[" idle "] 4[" run "]}}"

/* Boot time is 50 s when real time is 1,000 s and the monotonic clock 40 s. */
static void add_section(GString *file, uint32_t type, bool has_clocks, Text body)
{
    char header[HEADER_SIZE] = "OHOSPROF";
    const uint64_t length = HEADER_SIZE + text_length(body),
                   clocks[] = {50000000000, 1000000000000, 0, 40000000000};
    memcpy(header + 8, &length, sizeof length);
    memcpy(header + 56, &type, sizeof type);
    memcpy(header + 60, clocks, has_clocks ? sizeof clocks : 0);
    append_text(file, text_sized(header, sizeof header));
    append_text(file, body);
}

static GString *recording(bool has_clocks, const char *const *records)
{
    g_autoptr(GString) body = g_string_new(NULL);
    GString *file = g_string_new(NULL);
    for (; *records; records++) {
        g_autoptr(GString) record = encode_message(*records);
        append_text(body, text_sized(&(uint32_t){(uint32_t)record->len}, 4));
        append_text(body, text_of_string(record));
    }
    add_section(file, 0, has_clocks, text_of_string(body));
    return file;
}

static const char *const gpu_reports[] = {
    XPOWER(1003000, 1005000, GPU("600000000 300000000", "0 500", "1000 500 77")),
    XPOWER(1000000, 1003000, GPU("300000000", "2700", "300")),
    XPOWER(1000000, 1003000, GPU("300000000", "2700", "300")), "1:\"cpu-plugin\" 3{1:1}", NULL};

static void smartperfs_queries_run_unchanged(void **state)
{
    g_autoptr(GString) file = recording(true, gpu_reports);
    g_autoptr(Trace) trace = open_bytes(text_of_string(file));
    g_autoptr(GString) bytes = saved_bytes(trace);
    g_autoptr(Trace) saved = open_bytes(text_of_string(bytes));
    assert_query(saved,
                 "select start_time, count(start_time) from xpower_app_detail_gpu group by start_time; "
                 "select * from xpower_app_detail_gpu where id = 1;"
                 "select * from trace_range; select description from stats where value",
                 "50000000000|1\n53000000000|2\n1|600000000|53000000000|0|1000\n50000000000|"
                 "55000000000\nweft has no use for cpu-plugin (1), repeated reports of xpower (1)\n");
}

static void the_gpu_report_counts_by_overlap(void **state)
{
    g_autoptr(GString) file = recording(true, gpu_reports);
    g_autoptr(Trace) trace = open_bytes(text_of_string(file));
    assert_query(trace,
                 "select frequency_hz, run_ns / 1e6, idle_ns / 1e6, mean_run_ns / 1e6, min_run_ns / 1e6, "
                 "max_idle_ns / 1e6, reports, utilisation_percent, mean_frequency_hz from report_gpu;"
                 "select run_ns / 1e6, idle_ns / 1e6 from report_gpu('2s', '4s'); select reports from "
                 "report_gpu('0s', '3s')",
                 "600000000|1000|0|1000|1000|0|1|36|360000000\n300000000|800|3200|400|300|2700|2|36|"
                 "360000000\n500|0\n350|1150\n1\n");
}

static void a_bar_is_as_wide_as_its_report(void **state)
{
    g_autoptr(GString) file = recording(true, gpu_reports);
    g_autoptr(Trace) trace = open_bytes(text_of_string(file));
    uint32_t track = 0;
    while (strcmp(track_name(trace, track), "Run time") != 0)
        track++;
    g_autoptr(Result) layers = stack_layers(trace, track);
    g_autofree float *levels = stack_levels(trace, track, layers, trace->start, trace->end, 5);
    assert_string_equal(result_row(layers, 0)[LAYER_NAME].text, "300 MHz");
    assert_memory_equal(levels, ((float[]){100, 0, 100, 0, 100, 0, 250, 500, 250, 500}), 10 * sizeof(float));
}

static void every_message_of_xpower_is_kept(void **state)
{
    g_autoptr(GString) file = recording(
        true, (const char *[]){XPOWER(1000000, 1002000,
                                      "3:\"com.example\" 5{1:4000 4:3000 5:75 7[-200 -300]} 10{1:36500 2:2} "
                                      "6{1{1:5 2:6} 5{1:40 2:2000}}"
                                      "7{1{2[10 20 5] 3:\"ui\" 3:\"io\" 3:\"io\" 4[1 2 3] 5[7 8 1]} 3{1:1 "
                                      "2:2 3:300 4:400} 4{8:1500 10:500} 5{3:9} 7{1:4 2:5 3:90 4:\"hot\"}}"
                                      "8{4{2:\"app\" 3[20] 4[1] 5[2] 6[3] 7[4] 8[5] 9[6] 10[7] 11[8] 12[9]} "
                                      "7{2:\"game\" 3[30] 4[31]}} 9{1:1000500 2:1001500 4{1:3 3:12}}"),
                               NULL});
    g_autoptr(Trace) trace = open_bytes(text_of_string(file));
    assert_query(
        trace,
        "select data, duration, energy from xpower_app_statistic s join data_dict d on d.id = "
        "component_type_id;"
        "select data, thread_time, thread_loads, thread_energy from xpower_app_detail_cpu join data_dict d "
        "on d.id = thread_name_id order by 2;"
        "select * from xpower_app_detail_wifi; select count_60hz, count_120hz from xpower_app_detail_display;"
        "select data, uid, background_duration, screen_on_energy, load, app_usage_energy from "
        "xpower_component_top join data_dict d on d.id = appname order by 1;"
        "select tx_bytes from xpower_app_detail_modem; select load from xpower_app_detail_high_load; select "
        "name, ts, dur from slice; select value from trace_config",
        "audio|6|5\ndisplay|2000|40\nui|1|10|7\nio|2|20|8\nio|3|5|1\n0|50000000000|1|2|300|400\n1500|"
        "500\napp|20|1|8|9|0\ngame|0|0|0|0|31\n9\n90\nGNSS_ENERGY|50500000000|1000000000\ncom.example\n");
    assert_query(
        trace,
        "select ts, dur, value from xpower_measure m join measure_filter f on f.id = filter_id where name in "
        "('Battery.RealCurrent', 'ThermalReport.ShellTemp') order by name, ts;"
        "select mean, unit from report_levels where counter = 'ThermalReport.ShellTemp'; select name, "
        "energy, energy_unit, mean_power from report_power('1s')",
        "50000000000|100000000|-200\n50100000000|1900000000|-300\n50000000000|2000000000|36500\n36.5|°C\n"
        "display|20|not known|20\nio|4.5|not known|4.5\nui|3.5|not known|3.5\naudio|2.5|not known|2.5\n");
}

static void kernel_events_leave_out_their_zeros(void **state)
{
    g_autoptr(GString) file =
        recording(false, (const char *[]){"1:\"ftrace-plugin\" 3{1{3:\"mono\"} 6{1:1 2{1:50}} 6{1:4 2{1:40}} "
                                          "2{2{1:1000 2417{1:\"swapper\" 5:\"app\" 6:7 7:120}}"
                                          "2{1:2000 2:5 3:\"app\" 50{4:7} 1109{2:\"B|5|H:draw\"}} 2{1:3000 "
                                          "2:5 50{4:7} 1109{2:\"E|5|\"}} 2{1:3500 50{4:7} 999{1:4}}"
                                          "2{1:4000 2:5 50{4:7} 2417{1:\"app\" 2:7 4:2 5:\"swapper\"}} "
                                          "2{1:4500 2005{}}} 2{1:1 2{1:500 2003{1:900000 2:1}}}}",
                                          NULL});
    g_autoptr(Trace) trace = open_bytes(text_of_string(file));
    assert_query(trace,
                 "select ts, dur, cpu, tid, pid, end_state from sched join thread using (utid) join process "
                 "using (upid) where tid; select dur from slice;"
                 "select cpu, name, value from counter join cpu_counter_track t on t.id = track_id order by "
                 "1; select extract_arg(arg_set_id, 'field1') from ftrace_event where name = 'event_999'",
                 "10000001000|3000|0|7|5|D\n1000\n0|cpuidle|0\n1|cpufreq|900000\n4\n");
}

static void an_embedded_profile_is_on_boot_time(void **state)
{
    PerfWriter writer = perf_writer((PerfStyle){}, 0);
    perf_put_sample(&writer, (Stamp){41000000000, 5, 7}, 10, 1, (uint64_t[]){0x1000, 0});
    g_autoptr(GString) profile = perf_writer_finish(&writer);
    g_autoptr(GString) file = recording(true, gpu_reports);
    add_section(file, 1, false, text_of_string(profile));
    g_autoptr(Trace) trace = open_bytes(text_of_string(file));
    assert_query(trace,
                 "select ts from perf_sample; select count(*), sum(run_time) from xpower_app_detail_gpu; "
                 "select sum(run_ns) from report_gpu",
                 "51000000000\n3|1800\n1800000000\n");
}

static void a_killed_or_cut_recording_keeps_its_records(void **state)
{
    g_autoptr(GString) file = recording(true, gpu_reports);
    memcpy(file->str + 8, &(uint64_t){HEADER_SIZE}, 8);
    g_autoptr(Trace) trace = open_bytes(text_sized(file->str, file->len - 3));
    assert_query(trace,
                 "select count(*) from xpower_app_detail_gpu; select name from stats where value and "
                 "severity = 'error'",
                 "3\ncut_short\n");
    assert_refused(text_sized(file->str, 500), "cut short");
}

static void an_embedded_trace_embeds_nothing(void **state)
{
    g_autoptr(GString) nest = recording(true, gpu_reports);
    for (int depth = 0; depth < 2; depth++) {
        g_autoptr(GString) inner = g_steal_pointer(&nest);
        nest = recording(true, gpu_reports);
        add_section(nest, 1, true, text_of_string(inner));
    }
    g_autoptr(Trace) trace = open_bytes(text_of_string(nest));
    assert_query(trace, "select value from stats where name = 'embedded_unread'", "1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(smartperfs_queries_run_unchanged),
        cmocka_unit_test(the_gpu_report_counts_by_overlap),
        cmocka_unit_test(a_bar_is_as_wide_as_its_report),
        cmocka_unit_test(every_message_of_xpower_is_kept),
        cmocka_unit_test(kernel_events_leave_out_their_zeros),
        cmocka_unit_test(an_embedded_profile_is_on_boot_time),
        cmocka_unit_test(a_killed_or_cut_recording_keeps_its_records),
        cmocka_unit_test(an_embedded_trace_embeds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
