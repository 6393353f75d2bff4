#include "record/saving.h"

#include "base/file.h"
#include "model/combine/combine.h"
#include "model/weft_file.h"
#include "read/open.h"
#include "record/journal.h"
#include "record/system_files.h"

#include <sys/stat.h>

Trace *open_journal(const char *path, int64_t last, unsigned jobs, const SymbolSearch *search, GError **error)
{
    g_autoptr(Trace) trace = trace_open(path, jobs, search, error);
    if (!trace || !last || trace->end - trace->start <= last)
        return g_steal_pointer(&trace);
    return trace_cut(trace, &(Cut){trace->end - last, AFTER_TRACE}, error);
}

bool check_recording_path(const char *path, GError **error)
{
    struct stat status;
    if (!g_str_has_suffix(path, ".weft"))
        return fail_usage(error,
                          "the name of a recording ends in .weft; `weft convert` makes other formats of it");
    return stat(path, &status) != 0 || S_ISREG(status.st_mode) || fail_usage(error, "%s is not a file", path);
}

bool save_recording(const Trace *trace, const char *path, GError **error)
{
    g_auto(Output) output = OUTPUT_INIT;
    bool ok = output_open(&output, path, error);
    if (ok)
        fchmod(output.fd, 0600);
    ok = ok && weft_file_write(trace, output.fd, error) && keep_as_old(output.path, error) &&
         output_commit(&output, error);
    if (!ok)
        g_prefix_error(error, "%s: ", path);
    return ok;
}

static gint compare_ages(gconstpointer a, gconstpointer b, gpointer unused)
{
    struct stat first = {}, second = {};
    stat(*(char *const *)a, &first);
    stat(*(char *const *)b, &second);
    int64_t ahead = (second.st_mtim.tv_sec - first.st_mtim.tv_sec) * 1000 * MILLISECONDS +
                    second.st_mtim.tv_nsec - first.st_mtim.tv_nsec;
    return (ahead > 0) - (ahead < 0);
}

static bool is_recording(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    if (!g_str_has_suffix(path, ".weft"))
        return g_str_has_suffix(path, ".weft" JOURNAL_ENDING);
    g_autoptr(Trace) trace = trace_open(path, 1, NULL, NULL);
    return trace && strcmp(trace_format(trace), RECORDING_FORMAT) == 0;
}

char *find_last_recording(void)
{
    g_auto(GStrv) names = list_folder("*.weft*", ".");
    g_qsort_with_data(names, (gint)g_strv_length(names), sizeof *names, compare_ages, NULL);
    for (char **name = names; *name; name++)
        if (is_recording(*name))
            return g_strdup(*name);
    return NULL;
}
