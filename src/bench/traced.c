#include "bench/traced.h"

#include "analysis/diff.h"
#include "base/file.h"
#include "bench/launcher.h"
#include "record/helpers.h"
#include "record/recorder.h"
#include "record/saving.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define CAUSES_KEPT 3
#define RECORDED_TIME 1e9
#define FEWEST_RUNS 3
#define MOST_RUNS 100

Trace *record_runs(Benchmark *benchmark, Test *const *tests, size_t count, unsigned rounds,
                   const char *journal, unsigned jobs, const SymbolSearch *search, char **missing,
                   GError **error)
{
    g_autoptr(GString) orders = g_string_new(NULL);
    const char *launcher = helper_path(HELPER_LAUNCHER, error);
    bool ok = launcher;
    for (size_t run = 0; ok && run < rounds * count; run++) {
        const Test *test = tests[run % count];
        ok = (!test->prepare || put_order(orders, (LaunchOrder){}, "", test->prepare, error)) &&
             put_order(orders, (LaunchOrder){}, test->name, test->words, error);
    }
    int input = memfd_create("weft-orders", MFD_CLOEXEC), nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const Request request = {
        (char *[]){(char *)launcher, (char *)"recorded", NULL}, .frequency = DEFAULT_FREQUENCY,
        /* Each run may have been prepared. */
        .duration =
            (int64_t)MIN(2.0 * (double)benchmark->timeout * (double)(rounds * count), (double)MAX_TIME)};
    Outcome outcome = {};
    ok = ok && file_write(input, text_of_string(orders), error) && lseek(input, 0, SEEK_SET) == 0 &&
         record_to_journal(&request, journal, NULL, (int[]){input, nowhere, nowhere}, &outcome, error);
    close(input);
    close(nowhere);
    g_autofree char *cause = outcome.stopped_early;
    *missing = outcome.missing;
    benchmark->interruption = outcome.ending_signal;
    if (!ok)
        return NULL;
    const char *failure = cause                  ? cause
                          : outcome.was_too_long ? "a command was stopped by --timeout while it was recorded"
                          : outcome.status       ? "a command failed, or was stopped, while it was recorded"
                                                 : NULL;
    Trace *trace =
        !failure || fail(error, "%s", failure) ? open_journal(journal, 0, jobs, search, error) : NULL;
    unlink(journal);
    return trace;
}

static Trace *record_alone(Benchmark *benchmark, const Test *test, unsigned runs, unsigned jobs,
                           GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("weft-XXXXXX", error),
                    *journal = folder ? g_build_filename(folder, "journal", NULL) : NULL, *missing = NULL;
    Test run = *test;
    run.name = (char *)LAUNCHER_NAME;
    Trace *trace = folder ? record_runs(benchmark, (Test *[]){&run}, 1, runs, journal, jobs,
                                        &(SymbolSearch){.skips_source = true}, &missing, error)
                          : NULL;
    if (folder)
        rmdir(folder);
    return trace;
}

/* Those that go the way of the verdict, if there is one. */
static Result *largest_causes(const Result *all, Verdict verdict)
{
    Result *causes = result_new(all->columns);
    for (size_t row = 0; row < all->row_count && causes->row_count < CAUSES_KEPT; row++)
        if (verdict < VERDICT_LOWER ||
            (result_row(all, row)[DIFF_CHANGE_TIME].integer > 0) == (verdict == VERDICT_HIGHER))
            result_add_copy(causes, result_row(all, row));
    return causes;
}

bool benchmark_explain(Benchmark *benchmark, unsigned jobs, const char **advice, GError **error)
{
    for (guint i = 0; i < benchmark->tests->len; i++) {
        Test *test = test_at(benchmark, i), *baseline = test_at(benchmark, test->baseline);
        if (test == baseline)
            continue;
        double longer = MAX(g_array_index(test->wall, double, 0), g_array_index(baseline->wall, double, 0));
        unsigned runs = (unsigned)CLAMP(RECORDED_TIME / longer, FEWEST_RUNS, MOST_RUNS);
        g_autoptr(Trace) before = record_alone(benchmark, baseline, runs, jobs, error),
                         after = before ? record_alone(benchmark, test, runs, jobs, error) : NULL;
        g_autoptr(Result) all = after ? diff_runs((Side[]){{before, &SELECT_ALL}, {after, &SELECT_ALL}},
                                                  LAUNCHER_NAME, runs, error)
                                      : NULL;
        if (!all)
            return false;
        test->causes = largest_causes(all, test_compare(benchmark, test, NULL).verdict);
        *advice = all->note;
    }
    return true;
}
