/* Files that are cut short, and those that once made a reader fail. */
#include "support/exercise.h"
#include "support/support.h"
#include "write/traces.h"

#define CUTS 50

static GPtrArray *paths_in(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    assert_true(paths->len);
    return paths;
}

static uint64_t size_of(const Trace *trace)
{
    return (uint64_t)COUNT(trace->events) + COUNT(trace->samples) + COUNT(trace->slices);
}

static bool warns_of_damage(const Trace *trace)
{
    g_autofree char *count = query_text(trace, "select count(*) from stats where value and name in "
                                               "('cut_short', 'unreadable_rest')");
    return *count != '0';
}

/* Only a text that is cut between two lines, or packets between two packets, can pass for whole. */
static void check_cuts(const char *name, Text bytes, unsigned most_unseen)
{
    g_autoptr(Trace) whole = open_bytes(bytes);
    unsigned unseen = 0;
    for (unsigned cut = 0; cut < CUTS; cut++) {
        Text part = text_sized(bytes.start, text_length(bytes) * cut / CUTS);
        g_autoptr(GError) error = NULL;
        g_autoptr(Trace) trace = try_open(part, 1 + cut % 3, &error);
        if (!trace) {
            assert_true(strlen(error->message) > strlen("/proc/self/fd/99: "));
            continue;
        }
        assert_false(trace_is_empty(trace));
        assert_in_range(size_of(trace), 0, size_of(whole));
        if (!warns_of_damage(trace) && part.end[-1] != '\n' && *part.end != '\n' && ++unseen > most_unseen)
            fail_msg("%s, cut at %zu, has no warning", name, text_length(part));
        if (cut % 3 == 0)
            exercise(trace, cut % EXERCISES);
    }
}

static void every_fixture_is_cut_at_fifty_lengths(void **state)
{
    g_autoptr(GPtrArray) paths = paths_in(FIXTURES);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(Source) plain = open_unpacked(paths->pdata[i], NULL);
        g_autoptr(GMappedFile) packed = g_mapped_file_new(paths->pdata[i], false, NULL);
        g_auto(Bulk) buffer = {};
        Text bytes;
        assert_true(source_read_text(plain, 0, plain->size, &buffer, &bytes, NULL));
        check_cuts(paths->pdata[i], bytes, 0);
        if (strstr(paths->pdata[i], ".txt.xz"))
            check_cuts(paths->pdata[i],
                       text_sized(g_mapped_file_get_contents(packed), g_mapped_file_get_length(packed)), 0);
    }
}

static void exports_are_cut_too(void **state)
{
    g_autoptr(Trace) trace = trace_open(FIXTURES "/recording.v2.weft.xz", 2, NULL, NULL);
    g_autoptr(GString) json = written_bytes(trace, write_chrome_json),
                       packets = written_bytes(trace, write_perfetto);
    check_cuts("JSON", text_of_string(json), 0);
    check_cuts("Perfetto", text_of_string(packets), 4);
}

static void the_calls_that_are_fuzzed_are_sound(void **state)
{
    g_autoptr(Trace) trace = trace_open(FIXTURES "/recording.v2.weft.xz", 2, NULL, NULL);
    g_autofree char *calls = NULL;
    assert_true(g_file_get_contents(FIXTURES "/../fuzz/calls.txt", &calls, NULL, NULL));
    assert_in_range(make_calls(trace, text_of(calls)), 47, 50);
}

/* The sanitizers are the judges. */
static void what_fuzzing_found_does_no_harm(void **state)
{
    g_autoptr(GPtrArray) paths = paths_in(FIXTURES "/../fuzz/found");
    g_autoptr(Trace) served = trace_open(FIXTURES "/recording.v2.weft.xz", 1, NULL, NULL);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *calls = NULL;
        g_autoptr(Trace) trace = trace_open(paths->pdata[i], 1, NULL, &error);
        assert_true(is_honest_result(trace, error));
        for (unsigned which = 0; trace && which < EXERCISES; which++)
            exercise(trace, which);
        if (strstr(paths->pdata[i], "found/api-") && g_file_get_contents(paths->pdata[i], &calls, NULL, NULL))
            make_calls(served, text_of(calls));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fixture_is_cut_at_fifty_lengths),
        cmocka_unit_test(exports_are_cut_too),
        cmocka_unit_test(the_calls_that_are_fuzzed_are_sound),
        cmocka_unit_test(what_fuzzing_found_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
