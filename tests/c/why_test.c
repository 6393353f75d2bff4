/* Explaining time, and comparing traces. */
#include "analysis/diff.h"
#include "analysis/why/why.h"
#include "model/spans.h"
#include "read/open.h"
#include "support/recording.h"
#include "support/support.h"
#include "write/wait_story.h"

#define SWITCH(cpu, time, from, from_tid, state, to, to_tid)                                                 \
    from "-" #from_tid " [00" #cpu "] d..2 1.0" #time ": sched_switch: prev_comm=" from                      \
         " prev_pid=" #from_tid " prev_prio=120 prev_state=" #state " ==> next_comm=" to                     \
         " next_pid=" #to_tid " next_prio=120\n"
#define WAKE(cpu, time, by, by_tid, flags, name, tid)                                                        \
    by "-" #by_tid " [00" #cpu "] " flags " 1.0" #time ": sched_waking: comm=" name " pid=" #tid             \
       " prio=120 target_cpu=000\n"

/* In milliseconds: a sleeps from 1 until b wakes it at 9. b had slept from 2 until an interrupt that landed
 * on c at 5, and waited for c until 6. */
// clang-format off
static const char chain[] =
    SWITCH(0, 00000, "swapper/0", 0, R, "a", 1)
    SWITCH(1, 00000, "swapper/1", 0, R, "b", 2)
    SWITCH(0, 01000, "a", 1, S, "swapper/0", 0)
    SWITCH(1, 02000, "b", 2, D, "c", 3)
    WAKE(1, 05000, "c", 3, "d.h2", "b", 2)
    SWITCH(1, 06000, "c", 3, R, "b", 2)
    WAKE(1, 09000, "b", 2, "d..2", "a", 1)
    SWITCH(0, 11000, "swapper/0", 0, R, "a", 1)
    SWITCH(0, 12000, "a", 1, S, "swapper/0", 0);
// clang-format on

static void a_path_follows_wakers_but_not_interrupts(void **state)
{
    g_autoptr(Trace) trace = open_text(chain);
    g_auto(Evidence) evidence;
    g_autoptr(GString) found = g_string_new(NULL);
    Stretch wait;
    assert_query(
        trace,
        "select state, cause, duration_ns / 1000000 from report_why(null, null, null, null, 1) order by 3 "
        "desc, 1",
        "sleeping|ended by b|8\nrunnable|on idle CPU 0, which was slow to wake|2\nrunning|unsampled|2\n");
    evidence_gather(&evidence, trace);
    assert_true(find_wait(&evidence, &SELECT_ALL, 1009000000, &wait, NULL));
    write_wait_story(&evidence, wait, found);
    assert_string_equal(found->str,
                        "a (1) slept for 8.00 ms from 1.001000000.\nAt 1.009000000 it was woken by b.\n"
                        "  Meanwhile, for 4.00 ms, b was running: unsampled.\n  Meanwhile, for 3.00 ms, b "
                        "was blocked: ended by an interrupt.\n"
                        "  Meanwhile, for 1.00 ms, b was runnable: behind c.\nIt waited 2.00 ms for a CPU.\n"
                        "  For 2.00 ms it was on idle CPU 0, which was slow to wake.\nIt ran again at "
                        "1.011000000, on CPU 0.\n");
}

static void slices_alone_give_their_own_time(void **state)
{
    g_autoptr(Trace) trace =
        open_json("[{'ph':'X','pid':1,'tid':1,'ts':0,'dur':10,'name':'a'},{'ph':'X','pid':1,'tid':1,'ts':2,'"
                  "dur':3,'name':'b'},{'ph':'X','pid':1,'tid':1,'ts':11,'dur':1,'name':'b'}]");
    assert_query(trace, "select state, cause, duration_ns from report_why",
                 "unknown|a|7000\nunknown|b|4000\nunknown|not recorded|1000\n");
}

static void check_sums(const Trace *trace, GRand *random)
{
    g_auto(Evidence) evidence;
    evidence_gather(&evidence, trace);
    for (int round = 0; round < 300; round++) {
        double length = (double)(trace->end - trace->start);
        int64_t one = trace->start + (int64_t)(g_rand_double(random) * length),
                other = trace->start + (int64_t)(g_rand_double(random) * length), totals[WHY_STATES + 1] = {};
        Stretch stretch = {(uint32_t)g_rand_int_range(random, 1, (gint32)COUNT(trace->threads)), NONE,
                           MIN(one, other), MAX(one, other)};
        g_autoptr(GArray) parts = split_time(&evidence, &stretch, 1, round % 2, NULL);
        for (const TimePart *part = (const TimePart *)parts->data;
             part < (const TimePart *)parts->data + parts->len; part++) {
            assert_true(part->duration > 0);
            totals[part->cause.state] += part->duration;
            totals[WHY_STATES] += part->duration;
        }
        assert_int_equal(totals[WHY_STATES], stretch.to - stretch.from);
        SpanTotals states = span_totals(trace, SPANS_STATES, stretch.thread, stretch.from, stretch.to);
        if (round % 2 == 0)
            assert_int_equal(totals[WHY_RUNNABLE] + totals[WHY_SLEEPING] + totals[WHY_BLOCKED],
                             states.time[ACTIVITY_WOKEN] + states.time[ACTIVITY_PREEMPTED] +
                                 states.time[ACTIVITY_SLEEPING] + states.time[ACTIVITY_BLOCKED]);
    }
}

static void parts_add_up_and_a_trace_equals_itself(void **state)
{
    static const char *const files[] = {FIXTURES "/known.v7-zstd.dat", FIXTURES "/known.sched.perf.data.xz",
                                        FIXTURES "/overrun.ftrace.txt.xz",
                                        FIXTURES "/known.perf-script.txt.xz",
                                        FIXTURES "/recording.v2.weft.xz"};
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (size_t i = 0; i <= G_N_ELEMENTS(files); i++) {
        g_autoptr(Trace) trace =
            i < G_N_ELEMENTS(files) ? trace_open(files[i], 2, NULL, NULL) : open_recording(true, 20000);
        g_autoptr(GString) bytes = saved_bytes(trace);
        g_autoptr(Trace) copy = open_bytes(text_of_string(bytes));
        g_auto(NamedTree) tree = {};
        g_autoptr(Result) changes =
            diff_traces((Side[]){{trace, &SELECT_ALL}, {copy, &SELECT_ALL}}, &tree, NULL);
        check_sums(trace, random);
        assert_int_equal(changes->row_count, 1);
        assert_int_equal(result_row(changes, 0)[DIFF_CHANGE_TIME].integer, 0);
    }
}

static void a_wall_flame_joins_threads_of_a_name_across_batches(void **state)
{
    enum { NAMES = 5, THREADS_OF_A_NAME = 700 };
    g_autoptr(GString) json = g_string_new("[");
    for (int tid = 1; tid <= NAMES * THREADS_OF_A_NAME; tid++)
        g_string_append_printf(json,
                               "{'ph':'X','pid':1,'tid':%1$d,'ts':0,'dur':10,'name':'a'},{'ph':'X','pid':1,'"
                               "tid':%1$d,'ts':2,'dur':3,'name':'b'},"
                               "{'ph':'M','pid':1,'tid':%1$d,'name':'thread_name','args':{'name':'t%2$d'}},",
                               tid, tid % NAMES);
    g_autoptr(Trace) trace = open_json(json->str);
    g_autoptr(GArray) stretches = selected_stretches(trace, &SELECT_ALL);
    g_auto(Evidence) evidence;
    g_auto(NamedTree) tree = {};
    evidence_gather(&evidence, trace);
    assert_true(wall_tree(&tree, &evidence, stretches, false, NULL));
    assert_int_equal(tree.tree.count, 1 + NAMES * 3);
    for (const CallNode *node = tree.tree.nodes + 1; node < tree.tree.nodes + tree.tree.count; node++) {
        const char *name = tree.names->pdata[node->function];
        assert_int_equal(node->total.period, THREADS_OF_A_NAME * (!node->parent                     ? 10000
                                                                  : strcmp(name, "unknown: a") == 0 ? 7000
                                                                                                    : 3000));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_follows_wakers_but_not_interrupts),
        cmocka_unit_test(slices_alone_give_their_own_time),
        cmocka_unit_test(parts_add_up_and_a_trace_equals_itself),
        cmocka_unit_test(a_wall_flame_joins_threads_of_a_name_across_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
