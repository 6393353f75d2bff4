#include "support/recording.h"
#include "support/support.h"

#include "model/event_reader.h"

#define EVENTS "select ts, cpu, tid, t.name, e.name from ftrace_event e join thread t using (utid)"
#define RUNS "select name, tid, priority, end_state from sched join thread using (utid)"

#define TWO_LINES(end)                                                                                       \
    "sh-7 [001] .... 1.000001: sched_switch: prev_comm=sh prev_pid=7 prev_prio=120 prev_state=S ==> "        \
    "next_comm=cat next_pid=8 next_prio=110" end "cat-8 [001] .... 1.000003: tracing_mark_write: B|8|read"

static void every_layout_of_the_columns(void **state)
{
    static const char *const lines[] = {
        "a b-1 [2]-12 [003] 45.000006: x: y",
        "   a b-1 [2]-12    [003] d..2 45.000006: x: y",
        "a b-1 [2]-12 (     9) [003] dNh2.1. 45.000006: x: y",
        "a b-1 [2]-12 (-------) [003] .....    45.000006000: x:      y",
        "a b-1 [2]-12\t[003]\t45.000006: (+12) x: y",
        "inst:        a b-1 [2]-12    [003]    45.000006: x: y",
        "a b-1 [2]-12       3d..2. 45.000006: x: y",
        "a b-1 [2]-12       3d..2. 45000006us+: x: y",
        "[   50.123456] a b-1 [2]-12       3d..2. 45000006us : x: y",
        "[   50.123456][    C3] a b-1 [2]-12       3d..2. 45000006us : x: y",
        "   45.000006 |   3)  a b-1 [2]-12  |               |  /* x: y */",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(Trace) trace = open_text(lines[i]);
        assert_query(trace, EVENTS, "45000006000|3|12|a b-1 [2]|x\n");
    }
}

static void every_spelling_of_a_switch(void **state)
{
    static const char *const payloads[] = {
        "prev_comm=a prev_pid=1 prev_pid=8 prev_prio=120 prev_state=D|K ==> next_comm=b ==> c:1 [2] "
        "next_pid=9 next_prio=-1",
        "prev_comm=a prev_pid=1 prev_pid=8 prev_prio=120 prev_state=130 next_comm=b ==> c:1 [2] next_pid=9 "
        "next_prio=-1",
        "prev_comm=ARRAY[61, 20, 70, 72, 65, 76, 5f, 70, 69, 64, 3d, 31, 00, 7f, 00, 00] prev_pid=8 "
        "prev_prio=120 "
        "prev_state=130 next_comm=b ==> c:1 [2] next_pid=9 next_prio=-1",
        "a prev_pid=1:8 [120] D|W ==> b ==> c:1 [2]:9 [-1]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(payloads); i++) {
        g_autofree char *text =
            g_strconcat("<idle>-0 [0] 1.0: sched_switch: swapper:0 [120] R ==> x:8 [100]\n"
                        "<...>-8 [0] 2.0: sched_switch: ",
                        payloads[i], NULL);
        g_autoptr(Trace) trace = open_text(text);
        assert_query(trace, RUNS, "a prev_pid=1|8|100|DK\nb ==> c:1 [2]|9|-1|\n");
        assert_query(trace, "select extract_arg(1, 'prev_state'), extract_arg(1, 'next_comm')",
                     "2|b ==> c:1 [2]\n");
    }
}

static void raw_states_of_old_and_new_kernels(void **state)
{
    static const char *const cases[][3] = {
        {"sh", "0", "R"},    {"sh", "256", "R+"}, {"sh", "4096", "R+"},   {"sh", "128", "I"},
        {"sh", "1026", "I"}, {"sh", "64", "x"},   {"cpuhp/3", "64", "P"}, {"sh", "32", "Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strdup_printf("x-8 [0] 2.0: sched_switch: prev_comm=%s prev_pid=8 prev_prio=120 prev_state=%s "
                            "next_comm=b next_pid=9 next_prio=1",
                            cases[i][0], cases[i][1]);
        g_autofree char *expected = g_strconcat(cases[i][2], "\n", NULL);
        g_autoptr(Trace) trace = open_text(text);
        assert_query(trace, "select state from thread_state join thread using (utid) where tid = 8",
                     expected);
    }
}

static void line_ends_encodings_and_pages_change_nothing(void **state)
{
    static const char *const files[] = {
        TWO_LINES("\n"),
        TWO_LINES("\r\n") "\r\n",
        TWO_LINES("\r\r\n") "\r\r\n",
        TWO_LINES("\r") "\r",
        TWO_LINES("  \n\n\n") " \n\n",
        "\xef\xbb\xbf" TWO_LINES("\n"),
        "My trace of Tuesday\n\ncapturing trace... done\nTRACE:\n# tracer: nop\n" TWO_LINES("\n"),
        "# tracer: nop\\n\\\n" TWO_LINES("\\n\\\n") "\\n\\\n",
        "<!DOCTYPE html>\n<script>\n  var linuxPerfData = \"\\\n# tracer: nop\\n\\\n" TWO_LINES(
            "\\n\\\n") "\\n\";\n</script>",
        "<html>\n<head><script>\nx-1 [000] 0.5: example: in the viewer\n</script>\n"
        "<script class=\"trace-data\" type=\"application/text\">\nPROCESS DUMP\nUSER PID\n  </script>\n"
        "<script class=\"trace-data\" type=\"application/text\">\n" TWO_LINES(
            "\n") "\n  </script>\n"
                  "<script class=\"trace-data\">\n{\"traceEvents\": []}  </script>\n",
    };
    g_autoptr(Trace) clean = open_text(TWO_LINES("\n") "\n");
    g_autofree char *expected = dump_trace(clean, true);
    assert_query(clean, "select name from slice", "read\n");
    for (size_t i = 0; i <= G_N_ELEMENTS(files); i++) {
        gsize size = 0;
        g_autofree char *wide = g_convert(files[1], -1, "UTF-16", "UTF-8", NULL, &size, NULL);
        g_autoptr(Trace) trace =
            open_bytes(i < G_N_ELEMENTS(files) ? text_of(files[i]) : text_sized(wide, size));
        g_autofree char *found = dump_trace(trace, true);
        assert_string_equal(found, expected);
    }
}

static void other_events_are_kept_with_their_fields(void **state)
{
    g_autoptr(Trace) trace =
        open_text("a-1 [0] 1.0: workqueue_queue_work: work struct=0xff function=do_it, cpu=-1 [action=RCU]\n"
                  "a-1 [0] 2.0: <stack trace>\n => inner\n => outer\n"
                  "a-1 [0] 3.0: vfs_read <-ksys_read\n"
                  "a-1 [0] 4.0: task_rename: pid=1 oldcomm=x=1 y newcomm=b c=d oom_score_adj=0\n");
    assert_query(trace, "select name from ftrace_event",
                 "workqueue_queue_work\nkernel_stack\nfunction\ntask_rename\n");
    assert_query(trace, "select key, int_value, string_value from args where arg_set_id = 0",
                 "struct|255|\nfunction||do_it\ncpu|-1|\naction||RCU\n");
    assert_query(trace, "select name from thread where tid = 1", "b c=d\n");
    assert_query(trace, PROBLEMS, "");
    g_autoptr(EventReader) reader = event_reader_new(trace);
    assert_non_null(event_load(reader, 1, NULL));
    assert_true(text_equals(event_text(reader), TEXT("<stack trace>\n => inner\n => outer")));
}

static void a_placeholder_never_replaces_a_name(void **state)
{
    g_autoptr(Trace) trace =
        open_text("real-1 (  1) [0] 1.0: x: y\n<...>-1 (-----) [0] 2.0: x: y\n<...>-2 (  1) [0] 3.0: x: y\n");
    assert_query(trace, "select tid, t.name, pid from thread t join process using (upid) where tid",
                 "1|real|1\n2||1\n");
}

static void bad_lines_are_counted_with_their_place(void **state)
{
    g_autoptr(Trace) trace = open_text("# entries-in-buffer/entries-written: 5/12   #P:6\n"
                                       "a-1 [0] 1.0: x: y\ngarbage\n##### CPU 1 buffer started ####\n"
                                       "a-1 [1] 2.0: sched_switch: prev_comm=a prev_pid=1 prev_pr");
    assert_query(trace, PROBLEMS, "cut_short|1\nlost_events|7\nmalformed_events|1\nunrecognised_lines|1\n");
    assert_query(trace, "select name from stats where description like '%at line 3)'",
                 "unrecognised_lines\n");
    assert_query(trace, "select count(*) from report_cpus", "6\n");
}

static void the_made_up_end_of_a_systrace_is_not_its_start(void **state)
{
    g_autoptr(Trace) trace =
        open_text("a-1 [0] 50.0: x: y\ndummy-0000 [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\n");
    assert_query(trace, "select count(*), min(ts) from ftrace_event", "2|50000000000\n");
}

static void disorder_is_sorted_and_nothing_dropped(void **state)
{
    g_autoptr(GArray) records = random_records(4, 12000, 4, false);
    g_autoptr(GArray) by_cpu = g_array_new(false, false, sizeof(Record));
    for (int cpu = 0; cpu < 4; cpu++)
        for (guint i = 0; i < records->len; i++)
            if (g_array_index(records, Record, i).cpu == cpu)
                g_array_append_val(by_cpu, g_array_index(records, Record, i));
    g_autoptr(GString) ordered = write_text(records);
    g_autoptr(GString) disordered = write_text(by_cpu);
    g_autoptr(Trace) first = open_bytes(text_of_string(ordered));
    g_autoptr(Trace) second = open_bytes(text_of_string(disordered));
    g_autofree char *expected = dump_trace(first, false), *found = dump_trace(second, false);
    assert_true(strcmp(found, expected) == 0);
    assert_query(second, "select value from stats where name = 'out_of_order'", "1\n");
}

static void mangled_text_is_survived(void **state)
{
    g_autoptr(GArray) records = random_records(5, 200, 2, true);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 150; round++) {
        g_autoptr(GString) text = write_text(records);
        for (int hit = 0; hit < 200; hit++)
            text->str[g_rand_int_range(random, 20, (gint32)text->len)] =
                "\n\0 -[]():=|.09\xff"[g_rand_int_range(random, 0, 15)];
        g_autoptr(Trace) trace = open_bytes(text_of_string(text));
        g_free(dump_trace(trace, true));
        assert_true(COUNT(trace->problems) > 0);
    }
}

static void what_is_no_trace_is_refused(void **state)
{
    assert_refused(TEXT(""), "it is empty");
    assert_refused(TEXT("hello\nworld\n"), "weft reads trace.dat, ftrace text");
    assert_refused(TEXT("# tracer: nop\n#\n"), "no events");
    assert_refused(TEXT("# tracer: function_graph\n 0)   1.0 us |  f();\n"), "funcgraph-abstime");
    assert_refused(TEXT("<!doctype html>\n<p>hello there</p>\n"), "no ftrace text");
    assert_refused(TEXT("\x1f\x8b\x08 and then nonsense"), "damaged or cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_of_the_columns),
        cmocka_unit_test(every_spelling_of_a_switch),
        cmocka_unit_test(raw_states_of_old_and_new_kernels),
        cmocka_unit_test(line_ends_encodings_and_pages_change_nothing),
        cmocka_unit_test(other_events_are_kept_with_their_fields),
        cmocka_unit_test(a_placeholder_never_replaces_a_name),
        cmocka_unit_test(bad_lines_are_counted_with_their_place),
        cmocka_unit_test(the_made_up_end_of_a_systrace_is_not_its_start),
        cmocka_unit_test(disorder_is_sorted_and_nothing_dropped),
        cmocka_unit_test(mangled_text_is_survived),
        cmocka_unit_test(what_is_no_trace_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
