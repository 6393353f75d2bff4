#include "support/exercise.h"

#include "model/combine/combine.h"
#include "model/weft_file.h"
#include "serve/api.h"
#include "sql/export.h"
#include "write/stacks.h"
#include "write/timeline_svg.h"
#include "write/traces.h"

#include <sys/mman.h>
#include <unistd.h>

#define SHARES_OF_CALLS 4

unsigned make_calls(const Trace *trace, Text lines)
{
    g_autofree char *end = g_strdup_printf("%" G_GINT64_FORMAT, trace->end - trace->start + 1);
    Selection all = SELECT_ALL;
    Api *api = api_new(trace, &all, "");
    unsigned answered = 0;
    while (!text_is_empty(lines)) {
        Text line = text_take_until(&lines, '\n');
        g_autofree char *name = text_copy(text_take_until(&line, '?'));
        g_autoptr(GString) query = g_string_new_len(line.start, (gssize)text_length(line)),
                           body = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        g_string_replace(query, "TO", end, 0);
        bool ok = api_call_with_query(api, name, query->str, body, &error);
        g_assert(ok == !error);
        answered += ok;
    }
    api_free(api);
    return answered;
}

static void make_share_of_calls(const Trace *trace, unsigned share)
{
    static char *all;
    if (!all)
        g_file_get_contents(FIXTURES "/../fuzz/calls.txt", &all, NULL, NULL);
    g_autoptr(GString) chosen = g_string_new(NULL);
    Text rest = text_of(all);
    for (unsigned line = 0; !text_is_empty(rest); line++) {
        Text call = text_take_until(&rest, '\n');
        if (line % SHARES_OF_CALLS == share)
            g_string_append_printf(chosen, "%.*s\n", TEXT_ARGS(call));
    }
    make_calls(trace, text_of_string(chosen));
}

static void write_out(const Trace *trace, unsigned which, int fd, GError **error)
{
    g_autoptr(GString) picture = g_string_new(NULL);
    g_autoptr(Trace) piece = NULL;
    if (which == 0)
        write_perfetto(trace, fd, error);
    else if (which == 1)
        write_chrome_json(trace, fd, error);
    else if (which == 2 && (piece = trace_cut(trace, &(Cut){trace->start + 1, trace->end}, error)))
        weft_file_write(piece, fd, error);
    else if (which == 3 && write_timeline_svg(trace, &SELECT_ALL, TOPIC_ALL, "", 2, picture, error))
        write_pprof(trace, &SELECT_ALL, fd, error);
    else if (which == 4)
        sql_export(trace, fd, error);
}

void exercise(const Trace *trace, unsigned which)
{
    if (which < SHARES_OF_CALLS) {
        make_share_of_calls(trace, which);
        return;
    }
    g_autoptr(GError) error = NULL;
    int fd = memfd_create("output", MFD_CLOEXEC);
    write_out(trace, which - SHARES_OF_CALLS, fd, &error);
    close(fd);
}

bool is_honest_result(const Trace *trace, const GError *error)
{
    if (!trace)
        return error;
    for (uint32_t row = 0; row < COUNT(trace->problems); row++)
        if (strcmp(trace_string(trace, trace->problems.name[row]), "nothing_to_show") == 0)
            return true;
    return !trace_is_empty(trace) || trace->is_saved;
}
