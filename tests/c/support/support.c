#include "support/support.h"

#include "base/file.h"
#include "model/weft_file.h"
#include "read/open.h"
#include "sql/connection.h"
#include "write/units.h"

#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_SEED 40000

static char *path_of_copy(Text bytes, int *fd)
{
    *fd = memfd_create("trace", MFD_CLOEXEC);
    assert_true(file_write(*fd, bytes, NULL));
    return g_strdup_printf("/proc/self/fd/%d", *fd);
}

/* scripts/fuzz starts from what the tests open, and from that saved. */
static void keep_seed(const char *folder, Text bytes)
{
    g_autofree char *path = g_strdup_printf("%s/%" G_GINT64_MODIFIER "x", folder, text_hash(bytes));
    if (text_length(bytes) <= LARGEST_SEED)
        g_file_set_contents_full(path, bytes.start, (gssize)text_length(bytes), 0, 0600, NULL);
}

Trace *try_open(Text bytes, unsigned jobs, GError **error)
{
    int fd;
    g_autofree char *path = path_of_copy(bytes, &fd);
    Trace *trace = trace_open(path, jobs, NULL, error);
    close(fd);
    const char *seeds = g_getenv("WEFT_SEEDS");
    if (trace && seeds && text_length(bytes) <= LARGEST_SEED) {
        g_autoptr(GString) saved = trace->is_saved ? g_string_new(NULL) : saved_bytes(trace);
        keep_seed(seeds, bytes);
        keep_seed(seeds, text_of_string(saved));
    }
    return trace;
}

Trace *open_pair(Text first, Text second, const Offset *offsets)
{
    int fds[2];
    g_autofree char *one = path_of_copy(first, &fds[0]), *other = path_of_copy(second, &fds[1]);
    g_autoptr(GError) error = NULL;
    Trace *trace = trace_open_all((const char *[]){one, other, NULL}, offsets ? offsets : (Offset[2]){}, 2,
                                  NULL, &error);
    close(fds[0]);
    close(fds[1]);
    if (!trace)
        fail_msg("%s", error->message);
    return trace;
}

Trace *open_json(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return open_text(json);
}

Trace *open_bytes(Text bytes)
{
    g_autoptr(GError) error = NULL;
    Trace *trace = try_open(bytes, 2, &error);
    if (!trace)
        fail_msg("%s", error->message);
    return trace;
}

Trace *open_text(const char *text)
{
    return open_bytes(text_of(text));
}

void append_row(GString *out, const Cell *cells, unsigned count)
{
    for (unsigned column = 0; column < count; column++) {
        if (cells[column].type == CELL_TEXT)
            append_text(out, cell_text(&cells[column]));
        else if (cells[column].type != CELL_EMPTY)
            append_with_unit(out, &cells[column], UNIT_ANY);
        g_string_append_c(out, column + 1 < count ? '|' : '\n');
    }
}

static char *run_query(const Trace *trace, const char *sql, GError **error)
{
    g_autoptr(Connection) connection = connection_open(trace, false, error);
    g_autoptr(Query) query = query_new(connection, sql);
    GString *out = g_string_new(NULL);
    for (const ResultColumn *columns; !*error && (columns = query_next_statement(query, error));)
        for (const Cell *row; (row = query_next_row(query, error));)
            append_row(out, row, columns_count(columns));
    return g_string_free(out, false);
}

char *query_text(const Trace *trace, const char *sql)
{
    g_autoptr(GError) error = NULL;
    char *text = run_query(trace, sql, &error);
    if (error)
        fail_msg("%s", error->message);
    return text;
}

char *query_error(const Trace *trace, const char *sql)
{
    g_autoptr(GError) error = NULL;
    g_free(run_query(trace, sql, &error));
    return g_strdup(error ? error->message : "no error");
}

char *dump_trace(const Trace *trace, bool with_arguments)
{
    g_autofree char *sql = g_strconcat(
        "select * from trace_bounds; select * from sched; select * from thread_state;"
        "select utid, tid, t.name, t.start_ts, t.end_ts, pid from thread t join process using (upid);"
        "select * from slice; select * from counter; select * from track; select * from ftrace_event;"
        "select * from report_cpus; select * from report_threads; select * from report_latency;"
        "select * from report_slices; select * from perf_sample; select * from report_functions; select * "
        "from report_lines;",
        with_arguments ? "select * from args; select * from stats" : "", NULL);
    return query_text(trace, sql);
}

GString *written_bytes(const Trace *trace, bool (*write)(const Trace *trace, int fd, GError **error))
{
    int fd = memfd_create("saved", MFD_CLOEXEC);
    assert_true(write(trace, fd, NULL));
    GString *bytes = g_string_set_size(g_string_new(NULL), (size_t)lseek(fd, 0, SEEK_END));
    assert_true(file_read_at(fd, bytes->str, bytes->len, 0, NULL));
    close(fd);
    return bytes;
}

GString *saved_bytes(const Trace *trace)
{
    return written_bytes(trace, weft_file_write);
}
