#include "bench/rounds.h"

#include "bench/meter.h"
#include "record/records.h"

bool benchmark_is_settled(Benchmark *benchmark, size_t rounds)
{
    bool is_done = (benchmark->error_rate = error_rate_of_look(rounds)) > 0;
    for (guint i = 0; i < benchmark->tests->len && is_done; i++) {
        const Test *test = test_at(benchmark, i);
        Summary summary = benchmark->tests->len == 1
                              ? summarise_values((const double *)test->wall->data, rounds)
                              : (Summary){};
        is_done =
            benchmark->tests->len == 1
                ? is_tight(&summary)
                : test->baseline == i || is_settled(test_compare(benchmark, test, NULL), benchmark->limit);
    }
    benchmark->error_rate = is_done ? benchmark->error_rate : ERROR_RATE_AT_END;
    return is_done;
}

static bool run_round(Benchmark *benchmark, Meter *meter, bool is_warm_up, GError **error)
{
    guint count = benchmark->tests->len;
    g_autofree Test **order = g_memdup2(benchmark->tests->pdata, count * sizeof(Test *));
    for (guint left = count; left; left--) {
        Test **chosen = &order[g_random_int_range(0, (gint32)left)];
        if (!meter_run(meter, *chosen, is_warm_up, error))
            return false;
        *chosen = order[left - 1];
    }
    launcher_settle_output(meter_launcher(meter));
    return true;
}

/* Gives the number of whole rounds in `*rounds`. */
static bool run_rounds(Benchmark *benchmark, const BenchPlan *plan, Meter *meter, size_t *rounds,
                       GError **error)
{
    int64_t start = monotonic_now();
    for (int64_t done = 0, measuring_since = start;; done++) {
        int64_t now = monotonic_now(), measured = done - plan->warm_ups,
                least = plan->iterations ? plan->iterations : LEAST_ROUNDS;
        measuring_since = measured <= 0 ? now : measuring_since;
        int64_t budget_left = plan->iterations ? 0 : plan->budget - (now - measuring_since);
        *rounds = (size_t)MAX(measured, 0);
        if (measured >= least &&
            (plan->iterations || benchmark_is_settled(benchmark, *rounds) || budget_left <= 0))
            return true;
        if (plan->show_progress)
            plan->show_progress(*rounds,
                                done ? MAX((least - measured) * ((now - start) / done), budget_left) : -1);
        if (!run_round(benchmark, meter, measured < 0, error))
            return false;
    }
}

static bool has_values(const Benchmark *benchmark, Instrument instrument)
{
    g_autofree char *prefix = g_strconcat(instrument_info[instrument].id, "/", NULL);
    for (guint i = 0; i < benchmark->tests->len; i++)
        for (guint series = 0; series < test_at(benchmark, i)->series->len; series++)
            if (g_str_has_prefix(((const Series *)test_at(benchmark, i)->series->pdata[series])->key, prefix))
                return true;
    return false;
}

static const char *why_empty(Instrument instrument)
{
    switch (instrument) {
    case INSTRUMENT_REGION_TIMER:
    case INSTRUMENT_REGION_TIMESTAMPS:
        return "no command marks a region with weft/mark.h";
    case INSTRUMENT_OPENCL_TIMER:
    case INSTRUMENT_OPENCL_TIMESTAMPS:
    case INSTRUMENT_OPENCL_MEMORY:
        return "no command used OpenCL, through a loader that has layers";
    case INSTRUMENT_MALI:
    case INSTRUMENT_GPU:
        return "no command was seen to use the GPU; Mali's drivers count only once their `profiling` file in "
               "sysfs is set";
    default:
        return "nothing was counted";
    }
}

bool benchmark_run(Benchmark *benchmark, const BenchPlan *plan, GError **error)
{
    g_autoptr(Meter) meter =
        meter_new(&benchmark->instruments, plan->counter_groups, benchmark->timeout, error);
    size_t rounds = 0;
    if (!meter)
        return false;
    if (!run_rounds(benchmark, plan, meter, &rounds, error)) {
        if (!(benchmark->interruption = meter_launcher(meter)->interruption) || !rounds)
            return false;
        g_clear_error(error);
    }
    for (guint i = 0; i < benchmark->tests->len; i++)
        test_keep_runs(test_at(benchmark, i), rounds);
    for (Instrument each = 0; each < INSTRUMENT_COUNT; each++)
        if (!has_values(benchmark, each))
            set_unavailable(&benchmark->instruments, each, why_empty(each));
    return true;
}
