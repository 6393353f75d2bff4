/* Verdicts, on simulated runs whose truth is known. */
#include "bench/rounds.h"
#include "support/support.h"

#include <math.h>

#define TRIALS 400
#define MOST_ROUNDS 200

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* Runs until weft would stop. The noise is exponential with that deviation, now and then a run takes half as
 * long again, and the machine's speed wanders and ramps. `iterations` is 0, or a fixed number. */
static Verdict simulate(GRand *random, double slowdown, double noise, size_t iterations)
{
    g_auto(Benchmark) benchmark;
    benchmark_init(&benchmark);
    Test *tests[] = {benchmark_add_test(&benchmark, "old"), benchmark_add_test(&benchmark, "new")};
    double speed = 1;
    for (size_t round = 1; round <= (iterations ? iterations : MOST_ROUNDS); round++) {
        for (int turn = 0, first = g_rand_boolean(random); turn < 2; turn++) {
            speed *= 1.001 + 0.003 * normal(random);
            double time = speed * (1 - noise * log(1 - g_rand_double(random))) *
                          (g_rand_double(random) < 0.02 ? 1.5 : 1) * (turn == first ? slowdown : 1);
            g_array_append_val(tests[turn == first]->wall, time);
        }
        if (!iterations && benchmark_is_settled(&benchmark, round))
            break;
    }
    return test_compare(&benchmark, tests[1], NULL).verdict;
}

static void equal_commands_are_seldom_called_different(void **state)
{
    const double noises[] = {0.02, 0.1, 0.5};
    const size_t iterations[] = {0, 4, 10, 30};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(noises) * G_N_ELEMENTS(iterations); i++) {
        unsigned different = 0;
        for (int trial = 0; trial < TRIALS; trial++)
            different += simulate(random, 1, noises[i % G_N_ELEMENTS(noises)],
                                  iterations[i / G_N_ELEMENTS(noises)]) >= VERDICT_LOWER;
        assert_in_range(different, 0, TRIALS / 20);
    }
}

static void five_percent_is_found_under_two_of_noise(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned slower = 0, same = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        slower += simulate(random, 1.05, 0.02, 0) == VERDICT_HIGHER;
        same += simulate(random, 1, 0.02, 0) == VERDICT_SAME;
    }
    assert_in_range(slower, TRIALS * 19 / 20, TRIALS);
    assert_in_range(same, TRIALS * 9 / 10, TRIALS);
}

/* Tables give 2.776 for Student's t with 4 degrees of freedom, and 2.571 with 5. */
static void a_summary_has_its_worked_out_values(void **state)
{
    Summary five = summarise_values((double[]){4, NAN, 2, 100, 3, 1}, 6),
            six = summarise_values((double[]){1, 2, 3, 4, 5, 6}, 6);
    assert_true(five.count == 5 && five.mean == 22 && five.median == 3 && five.p95 == 100 &&
                five.outliers == 1 && five.bins[0] == 4);
    assert_true(fabs(five.deviation - sqrt(1902.5)) < 1e-9 &&
                fabs(five.mean_margin / (five.deviation / sqrt(5)) - 2.776) < 1e-3);
    assert_true(six.median == 3.5 && fabs(six.mean_margin / (six.deviation / sqrt(6)) - 2.571) < 1e-3);
}

/* For ten pairs, tables give 8 as the signed-rank test's limit at 5%, so the interval is from the ninth mean
 * of two. Of the means of 1 to 10, that is 3, since there are 1, 1, 2, 2 and 3 ways to make sums of 2 to 6.
 */
static void an_interval_has_its_worked_out_ends(void **state)
{
    double first[10], later[10];
    for (int i = 0; i < 10; i++)
        later[i] = (first[i] = 100 + i) * exp((i + 1) / 100.0);
    Comparison paired = compare_paired(first, later, 10, 0.05);
    assert_true(fabs(log(paired.ratio) - 0.055) < 1e-9 && log(paired.low) < 0.03 + 1e-9 &&
                log(paired.low) > 0.025 - 1e-9);
    assert_true(fabs(log(paired.high * paired.low) - 0.11) < 1e-9);
    assert_true(gate_on(paired, 0.02) == GATE_FAILED && gate_on(paired, 0.05) == GATE_UNDECIDED &&
                gate_on(paired, 0.1) == GATE_PASSED);
    assert_int_equal(compare_apart(first, 10, first, 10, 0.05).verdict, VERDICT_INCONCLUSIVE);
    for (int i = 0; i < 10; i++)
        later[i] = 2 * first[i];
    assert_true(fabs(compare_apart(first, 10, later, 10, 0.05).ratio - 2) < 1e-9);
    assert_int_equal(compare_apart(later, 3, first, 3, 0.05).verdict, VERDICT_LOWER);
}

static void runs_that_gave_zero_are_not_passed_over(void **state)
{
    double sometimes[24], always[24];
    for (int i = 0; i < 24; i++) {
        sometimes[i] = i % 2 ? 4000 : 0;
        always[i] = 4000;
    }
    assert_true(isnan(compare_paired(sometimes, always, 24, 0.05).ratio));
    assert_true(isnan(compare_apart(sometimes, 24, always, 24, 0.05).ratio));
    assert_true(isnan(compare_apart(always, 24, sometimes, 24, 0.05).ratio));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_commands_are_seldom_called_different),
        cmocka_unit_test(five_percent_is_found_under_two_of_noise),
        cmocka_unit_test(a_summary_has_its_worked_out_values),
        cmocka_unit_test(an_interval_has_its_worked_out_ends),
        cmocka_unit_test(runs_that_gave_zero_are_not_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
