/* Text of stacks that is easily taken for something else. */
#include "support/support.h"

#define FUNCTIONS "select function, self_period, total_period from report_functions order by 1;" PROBLEMS

static void a_sample_without_a_stack_keeps_its_frame(void **state)
{
    const char *texts[] = {
        "  sh 7 1.5: 25 cycles: 4010 add (/bin/sh)\n  add.c:12\n  sh 7 1.6: 5 cycles: 4010 add (/bin/sh)\n  "
        "add.c:12\n",
        "  sh 7 1.5:     25     4010 add\n  sh 7 1.6:      5 aaaad0004010 add\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Trace) trace = open_text(texts[i]);
        assert_query(trace, FUNCTIONS, "add|30|30\n");
    }
    g_autoptr(Trace) trace = open_text("  sh 7 1.5:  4010 add\n");
    assert_query(trace, FUNCTIONS, "add|1|1\n");
}

static void frames_may_have_lost_their_indentation(void **state)
{
    g_autoptr(Trace) trace = open_text("cc 7 1.5: 25 cycles:\n4010 add (/bin/cc)\n4020 main (/bin/cc)\n"
                                       "cc 7 1.6: 5 cycles: 4020 main (/bin/cc)\n");
    assert_query(trace, FUNCTIONS, "add|25|25\nmain|5|30\n");
}

static void folded_stacks_with_two_counts_are_refused(void **state)
{
    assert_refused(TEXT("main;add 10 20\nmain 3 4\n"), "two counts");
    g_autoptr(Trace) trace = open_text("main;worker 1 20\nmain 4\n");
    assert_query(trace, FUNCTIONS, "main|4|24\nworker 1|20|20\n");
}

static void a_probe_is_not_named_by_modifiers(void **state)
{
    g_autoptr(Trace) trace =
        open_text("p 1 [000] 1.000000: probe:peek: (ffff) a=1\np 1 [000] 3.000000: probe:poke: (ffff) a=2\n");
    assert_query(trace, "select name from ftrace_event", "peek\npoke\n");
}

static void counted_and_sampled_stacks_stay_apart(void **state)
{
    g_autoptr(Trace) trace = open_pair(
        TEXT("main;folded 7\n"), TEXT("p 1 1.000000: 1000 samples:\n\t10 sampled+0x1 (/bin/p)\n\n"), NULL);
    assert_query(trace, "select function, self_samples from report_functions where self_samples order by 1",
                 "folded|7\nsampled|1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_without_a_stack_keeps_its_frame),
        cmocka_unit_test(frames_may_have_lost_their_indentation),
        cmocka_unit_test(folded_stacks_with_two_counts_are_refused),
        cmocka_unit_test(a_probe_is_not_named_by_modifiers),
        cmocka_unit_test(counted_and_sampled_stacks_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
