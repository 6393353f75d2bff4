/* What kernel events mean. Times here are a clock's ticks, which read as nanoseconds. */
#include "support/support.h"

#define LINE(time, cpu, tid, rest) "t" #tid "-" #tid " [" #cpu "] " #time ": " rest "\n"
#define SWITCH(time, cpu, from, state, to)                                                                   \
    LINE(time, cpu, from, "sched_switch: t" #from ":" #from " [120] " state " ==> t" #to ":" #to " [120]")
#define WAKE(name, time, cpu, waker, tid)                                                                    \
    LINE(time, cpu, waker, name ": comm=t" #tid " pid=" #tid " prio=120 target_cpu=0")
#define MARK(time, tid, text) LINE(time, 0, tid, "tracing_mark_write: " text)

#define STATES(tid) "select ts, dur, state from thread_state join thread using (utid) where tid = " #tid
#define TIMES(tid)                                                                                           \
    "select running_ns, runnable_ns, sleeping_ns, blocked_ns, unknown_ns, switches from report_threads "     \
    "where tid = " #tid
#define SLICES "select s.name, ts, dur, depth from slice s order by ts, depth"

static void a_thread_goes_through_its_states(void **state)
{
    g_autoptr(Trace) trace = open_text(
        SWITCH(100, 0, 0, "R", 1) WAKE("sched_waking", 110, 0, 1, 2) WAKE("sched_wakeup", 112, 0, 1, 2)
            SWITCH(120, 0, 1, "S", 2) SWITCH(150, 0, 2, "R+", 3) SWITCH(155, 0, 3, "S", 2)
                SWITCH(160, 0, 2, "D", 0) WAKE("sched_waking", 200, 0, 0, 2)
                    LINE(201, 0, 0, "sched_blocked_reason: pid=2 iowait=1 caller=read_page+0x18/0x24")
                        SWITCH(230, 0, 0, "R", 2) SWITCH(240, 0, 2, "I", 0) LINE(300, 0, 0, "x: y"));
    assert_query(
        trace, STATES(2),
        "110|10|R\n120|30|Running\n150|5|R+\n155|5|Running\n160|40|D\n200|30|R\n230|10|Running\n240|-1|I\n");
    assert_query(trace, TIMES(2), "45|45|60|40|10|3\n");
    assert_query(trace, "select count, median_ns, p99_ns, max_ns, worst_at_ns from report_latency",
                 "2|10|30|30|200\n");
    assert_query(trace, "select ts, io_wait, blocked_function from thread_state where io_wait",
                 "160|1|read_page\n");
    assert_query(trace,
                 "select w.ts, w.state, tid from thread_state s join thread_state w on s.waker_id = w.id "
                 "join thread on s.waker_utid = thread.utid",
                 "100|Running|1\n");
    assert_query(trace, "select busy_ns, idle_ns, unknown_ns, switches from report_cpus", "70|130|0|7\n");
    assert_query(
        trace,
        "select running_ns, runnable_ns, blocked_ns, switches from report_threads(140, 170) where tid = 2",
        "15|5|10|1\n");
}

static void a_wake_up_in_an_interrupt_is_not_the_threads(void **state)
{
    g_autoptr(Trace) trace = open_text(
        SWITCH(10, 0, 0, "R",
               1) "t1-1 [0] d.h. 20: sched_waking: comm=t2 pid=2 prio=1 target_cpu=0\n"
                  "t1-1 [0] ..s. 21: sched_waking: comm=t3 pid=3 prio=1 target_cpu=0\n" LINE(
                      30, 0, 1, "softirq_entry: vec=1 [action=TIMER]") WAKE("sched_waking", 31, 0, 1, 4)
                      LINE(32, 0, 1, "softirq_exit: vec=1 [action=TIMER]") WAKE("sched_waking", 40, 0, 1, 5));
    assert_query(trace,
                 "select ts, irq_context, waker_utid is null from thread_state where state = 'R' order by ts",
                 "20|1|1\n21|1|1\n31|1|1\n40|0|0\n");
}

static void an_early_wake_up_is_held_until_the_switch(void **state)
{
    g_autoptr(Trace) trace = open_text(SWITCH(10, 0, 0, "R", 1) SWITCH(11, 1, 0, "R", 2) WAKE(
        "sched_waking", 20, 1, 2, 1) SWITCH(22, 0, 1, "S", 0) SWITCH(30, 0, 0, "R", 1));
    assert_query(trace, TIMES(1), "12|8|0|0|0|2\n");
}

static void a_wake_up_that_came_to_nothing_is_dropped(void **state)
{
    g_autoptr(Trace) completed = open_text(SWITCH(10, 0, 0, "R", 1) WAKE("sched_waking", 20, 1, 2, 1) WAKE(
        "sched_wakeup", 21, 1, 2, 1) SWITCH(30, 0, 1, "S", 0) SWITCH(90, 0, 0, "R", 1));
    assert_query(completed, TIMES(1), "20|0|60|0|0|2\n");
    g_autoptr(Trace) repeated = open_text(SWITCH(10, 0, 0, "R", 1) WAKE("sched_waking", 20, 1, 2, 1) SWITCH(
        30, 0, 1, "S", 0) WAKE("sched_waking", 85, 1, 2, 1) SWITCH(90, 0, 0, "R", 1));
    assert_query(repeated, TIMES(1), "20|5|55|0|0|2\n");
}

static void a_tid_that_is_reused_is_another_thread(void **state)
{
    g_autoptr(Trace) trace = open_text(
        SWITCH(10, 0, 0, "R", 1) LINE(20, 0, 1,
                                      "task_newtask: pid=5 comm=t1 clone_flags=3d0f00 oom_score_adj=0")
            LINE(21, 0, 1, "sched_process_fork: comm=t1 pid=1 child_comm=t1 child_pid=5") SWITCH(30, 0, 1,
                                                                                                 "S", 5)
                LINE(35, 0, 5, "sched_process_exit: comm=t5 pid=5 prio=120") SWITCH(40, 0, 5, "X", 1)
                    LINE(50, 0, 1, "task_newtask: pid=5 comm=t1 clone_flags=1200000 oom_score_adj=0")
                        LINE(51, 0, 1, "sched_process_free: comm=t5 pid=5 prio=120") SWITCH(60, 0, 1, "S", 5)
                            LINE(61, 0, 5, "task_rename: pid=5 oldcomm=t5 newcomm=ls oom_score_adj=0")
                                LINE(62, 0, 5, "sched_process_exec: filename=/bin/ls pid=5 old_pid=5")
                                    LINE(70, 0, 5, "sched_switch: ls:5 [120] Z ==> t0:0 [120]")
                                        SWITCH(80, 0, 0, "R", 5));
    assert_query(
        trace,
        "select t.name, pid, t.start_ts, t.end_ts from thread t join process using (upid) where tid = 5",
        "t5|1|20|40\nls|5|50|70\nt5|5|80|\n");
    assert_query(trace, "select parent.pid from process p join process parent on p.parent_upid = parent.upid",
                 "1\n");
}

static void a_missing_switch_makes_time_unknown(void **state)
{
    g_autoptr(Trace) trace = open_text(SWITCH(100, 0, 0, "R", 1) LINE(110, 0, 1, "x: y") LINE(
        170, 0, 2, "x: y") SWITCH(200, 0, 2, "S", 3) SWITCH(210, 0, 3, "S", 0));
    assert_query(trace, "select ts, dur, tid from sched join thread using (utid)",
                 "100|-1|1\n200|10|3\n210|-1|0\n");
    assert_query(trace, "select busy_ns, unknown_ns from report_cpus", "50|60\n");
    assert_query(trace, STATES(1), "100|-1|Running\n");
    assert_query(trace, TIMES(1), "10|0|0|0|100|1\n");
    assert_query(trace, "select value from stats where name = 'missing_switches'", "1\n");
}

static void a_cpu_whose_clock_lags_loses_nothing(void **state)
{
    g_autoptr(Trace) trace = open_text(SWITCH(100, 0, 0, "R", 1) SWITCH(150, 1, 0, "R", 1)
                                           SWITCH(152, 0, 1, "R", 0) SWITCH(190, 1, 1, "S", 0));
    assert_query(trace, "select sum(dur) from sched where utid", "92\n");
    assert_query(trace, TIMES(1), "90|0|0|0|0|2\n");
}

static void idle_is_no_thread_and_is_never_preempted(void **state)
{
    g_autoptr(Trace) trace = open_text(SWITCH(10, 0, 1, "S", 0) SWITCH(11, 1, 2, "S", 0)
                                           SWITCH(20, 0, 0, "R", 1) SWITCH(21, 1, 0, "R", 2));
    assert_query(trace, "select count(*) from sched where utid = 0", "2\n");
    assert_query(trace,
                 "select (select count(*) from thread_state where utid = 0), min(tid), sum(preempted_ns) "
                 "from report_threads",
                 "0|1|0\n");
}

static void migrations_are_counted(void **state)
{
    g_autoptr(Trace) trace = open_text(SWITCH(10, 1, 0, "R", 1) LINE(
        20, 1, 1, "sched_migrate_task: comm=t2 pid=2 prio=120 orig_cpu=1 dest_cpu=0"));
    assert_query(trace, "select tid, migrations from report_threads order by tid", "1|0\n2|1\n");
}

static void interrupts_nest_and_have_self_time(void **state)
{
    g_autoptr(Trace) trace = open_text(
        LINE(5, 0, 1, "irq_handler_exit: irq=3 ret=handled") LINE(10, 0, 1, "softirq_entry: vec=3")
            LINE(20, 0, 1, "irq_handler_entry: irq=25 name=eth0 rx")
                LINE(24, 0, 1, "irq_handler_exit: irq=25 ret=handled") LINE(40, 0, 1, "softirq_exit: vec=3")
                    LINE(50, 0, 1, "local_timer_entry: vector=236")
                        LINE(52, 0, 1, "local_timer_exit: vector=236"));
    assert_query(trace, "select name, kind, number, count, total_ns, self_ns from report_interrupts",
                 "NET_RX|softirq|3|1|30|26\neth0 rx|irq|25|1|4|4\nlocal_timer|vector|236|1|2|2\n");
    assert_query(trace, "select interrupt_ns from report_cpus(22, 51)", "19\n");
    assert_query(trace, "select value from stats where name = 'unmatched_ends'", "1\n");
}

static void system_calls_count_once_and_do_not_tangle_with_markers(void **state)
{
    g_autoptr(Trace) trace =
        open_text(LINE(10, 0, 1, "sys_enter: NR 1 (3, 0, 0)") LINE(11, 0, 1, "sys_write(fd: 3, count: 1f)")
                      MARK(12, 1, "B|1|job") LINE(13, 0, 1, "sys_exit: NR 1 = 31")
                          LINE(14, 0, 1, "sys_write -> 0x1f") LINE(20, 0, 1, "sys_enter: NR 202 (0)")
                              LINE(25, 0, 1, "sys_exit: NR 202 = 0") MARK(30, 1, "E"));
    assert_query(trace, SLICES, "sys_write|10|3|0\njob|12|18|0\nsys_202|20|5|0\n");
    assert_query(trace, "select extract_arg(arg_set_id, 'count') from slice where ts = 10", "31\n");
}

static void function_graph_in_each_spelling(void **state)
{
    static const char *const files[] = {
        "a-1 [0] 1.000010: funcgraph_entry: func=outer depth=2\na-1 [0] 1.000012: funcgraph_entry: func=leaf "
        "depth=3\n"
        "a-1 [0] 1.000013500: funcgraph_exit: func=leaf depth=3\na-1 [0] 1.000020: funcgraph_exit: "
        "func=outer depth=2\n",
        "a-1 [0] 1.000010: funcgraph_entry: --> outer (0)\na-1 [0] 1.000012: funcgraph_entry: --> leaf (1)\n"
        "a-1 [0] 1.000013500: funcgraph_exit: <-- leaf (1) (start: 0)\na-1 [0] 1.000020: funcgraph_exit: <-- "
        "outer (0) (start: 0)\n",
        "a-1 [0] 1.000010: funcgraph_entry:            |  outer() {\na-1 [0] 1.000012: funcgraph_entry:  "
        "1.500 us |    leaf();\n"
        "a-1 [0] 1.000020: funcgraph_exit: + 10.000 us |  }\n",
        ("# tracer: function_graph\n 0)  b-2  =>  a-1 \n 1.000010 |  0)           |  outer() {\n"
         " 1.000012 |  0)  1.500 us |    leaf();\n 1.000020 |  0) + 10.00 us |  }\n"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(Trace) trace = open_text(files[i]);
        assert_query(trace, SLICES, "outer|1000010000|10000|0\nleaf|1000012000|1500|1\n");
        assert_query(trace, "select tid from thread_track join thread using (utid)", "1\n");
    }
}

static void markers_make_slices_and_counters(void **state)
{
    g_autoptr(Trace) trace = open_text(
        MARK(1, 2, "E|1") MARK(10, 2, "B|1|a|b") MARK(11, 2, "B|1|H:inner |M62") MARK(12, 2, "I|1|now")
            MARK(13, 2, "Everything else") MARK(14, 2, "E|1|") MARK(15, 2, "S|1|load|7")
                MARK(16, 2, "S|1|load|8") MARK(17, 3, "F|1|load|7") MARK(18, 2, "S|1|H:open app 5")
                    MARK(19, 2, "F|1|H:open app 5") MARK(20, 2, "C|1|depth|-2.5") MARK(21, 2, "C|1|H:size 9")
                        MARK(22, 2, "G|1|lane|step|4") MARK(24, 2, "H|1|lane|4") MARK(30, 2, "E"));
    assert_query(trace, SLICES,
                 "a|b|10|20|0\nH:inner|11|3|1\nnow|12|0|2\nload|15|2|0\nload|16|-1|0\nH:open "
                 "app|18|1|0\nstep|22|2|0\n");
    assert_query(trace,
                 "select t.name, pid, value from counter join process_counter_track t on track_id = t.id "
                 "join process using (upid)",
                 "depth|1|-2.5\nH:size|1|9\n");
    assert_query(trace,
                 "select count, total_ns, self_ns, max_ns from report_slices where name in ('a|b', 'load')",
                 "1|20|17|20\n2|16|16|2\n");
    assert_query(trace, "select p.name from slice s join slice p on s.parent_id = p.id order by s.ts",
                 "a|b\nH:inner\n");
}

static void idle_states_and_frequencies_are_counters(void **state)
{
    g_autoptr(Trace) trace = open_text(LINE(10, 0, 0, "cpu_idle: state=2 cpu_id=0")
                                           LINE(20, 0, 0, "cpu_idle: state=4294967295 cpu_id=0")
                                               LINE(30, 0, 1, "cpu_frequency: state=900000 cpu_id=3"));
    assert_query(trace,
                 "select name, cpu, ts, value from counter join cpu_counter_track t on track_id = t.id",
                 "cpuidle|0|10|2\ncpuidle|0|20|4294967295\ncpufreq|3|30|900000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_goes_through_its_states),
        cmocka_unit_test(a_wake_up_in_an_interrupt_is_not_the_threads),
        cmocka_unit_test(an_early_wake_up_is_held_until_the_switch),
        cmocka_unit_test(a_wake_up_that_came_to_nothing_is_dropped),
        cmocka_unit_test(a_tid_that_is_reused_is_another_thread),
        cmocka_unit_test(a_missing_switch_makes_time_unknown),
        cmocka_unit_test(a_cpu_whose_clock_lags_loses_nothing),
        cmocka_unit_test(idle_is_no_thread_and_is_never_preempted),
        cmocka_unit_test(migrations_are_counted),
        cmocka_unit_test(interrupts_nest_and_have_self_time),
        cmocka_unit_test(system_calls_count_once_and_do_not_tangle_with_markers),
        cmocka_unit_test(function_graph_in_each_spelling),
        cmocka_unit_test(markers_make_slices_and_counters),
        cmocka_unit_test(idle_states_and_frequencies_are_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
