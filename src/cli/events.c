#include "analysis/event_list.h"
#include "base/file.h"
#include "base/prefetch.h"
#include "cli/printer.h"

#include <unistd.h>

#define PAGE_EVENTS 4096

static char **expressions;

static const GOptionEntry options[] = {
    {"filter", 'F', 0, G_OPTION_ARG_FILENAME_ARRAY, &expressions,
     "Only events that match; given twice, those that match either", "EXPRESSION"},
    {},
};

static void describe(GString *help)
{
    g_string_append(help, " A filter names events, compares fields, or both:\n\n"
                          "  --filter 'sched_switch, irq/*'\n"
                          "  --filter 'sched_switch: prev_pid == 138 && next_comm ~ \"kworker*\"'\n"
                          "  --filter 'COMM =~ \"^p[io]ng$\" || CPU == 3'");
}

typedef struct {
    EventQuery query;
    Rows rows;
    EventReaders readers;
    RowWriter *writer;
    size_t limit;
} Listing;

/* The matching events among PAGE_EVENTS, written out. */
typedef struct {
    Result *result;
    GString *text;
    uint32_t count;
    size_t ends[PAGE_EVENTS]; /* of each row in `text` */
} Page;

static bool make_page(void *context, uint32_t sequence, uint32_t index, void *slot, unsigned worker,
                      GError **error)
{
    Listing *listing = context;
    Page *page = slot;
    uint32_t first = listing->rows.first + index * PAGE_EVENTS;
    Rows rows = {first, MIN(first + PAGE_EVENTS, listing->rows.end)};
    uint64_t bits[PAGE_EVENTS / 64] = {};
    EventReader *reader = event_readers_get(&listing->readers, worker);
    if (!event_query_match(&listing->query, reader, rows, bits, error))
        return false;
    page->result = page->result ? page->result : result_new(event_columns);
    page->text = page->text ? g_string_truncate(page->text, 0) : g_string_new(NULL);
    page->count = 0;
    result_clear(page->result);
    for (uint32_t i = 0; i < rows.end - rows.first && page->count < listing->limit; i++) {
        if (!(bits[i / 64] >> i % 64 & 1))
            continue;
        page->result->row_count = 0;
        if (!event_list_add(listing->query.trace, reader, first + i, page->result, error))
            return false;
        write_row(listing->writer, result_row(page->result, 0), page->text);
        page->ends[page->count++] = page->text->len;
    }
    return true;
}

static void clear_page(void *slot)
{
    Page *page = slot;
    result_free(page->result);
    if (page->text)
        g_string_free(page->text, true);
}

static bool print_pages(Listing *listing, size_t *printed, GError **error)
{
    uint32_t pages = (listing->rows.end - listing->rows.first + PAGE_EVENTS - 1) / PAGE_EVENTS;
    PrefetchPlan plan = {1, &pages, sizeof(Page), make_page, clear_page, listing};
    g_autoptr(Prefetch) prefetch = prefetch_start(&plan, listing->query.trace->jobs);
    for (uint32_t i = 0; i < pages && *printed < listing->limit; i++) {
        const Page *page = prefetch_next(prefetch, 0, error);
        if (!page)
            return false;
        size_t count = MIN(page->count, listing->limit - *printed),
               skip = *printed ? 0 : row_separator_size(listing->writer);
        if (count &&
            !file_write(STDOUT_FILENO,
                        (Text){page->text->str + skip, page->text->str + page->ends[count - 1]}, error))
            return false;
        *printed += count;
    }
    return true;
}

static GPtrArray *parse_filters(const Trace *trace, GError **error)
{
    g_autoptr(GPtrArray) filters = g_ptr_array_new_with_free_func((GDestroyNotify)filter_free);
    for (char **expression = expressions; expression && *expression; expression++) {
        Filter *filter = filter_parse(trace, *expression, error);
        if (!filter)
            return NULL;
        g_ptr_array_add(filters, filter);
    }
    g_ptr_array_add(filters, NULL);
    return g_steal_pointer(&filters);
}

static bool list_events(const Invocation *invocation, Listing *listing, GError **error)
{
    bool is_short;
    EventReader *reader = event_readers_get(&listing->readers, 0);
    g_autoptr(Result) widest = event_list_widest(listing->query.trace, reader, error);
    if (!widest)
        return false;
    g_autoptr(RowWriter) writer = listing->writer = row_writer_new(invocation->format, widest, SIZE_MAX);
    g_autoptr(GString) out = g_string_new(NULL);
    size_t printed = 0;
    listing->rows = event_query_rows(&listing->query);
    listing->limit = listing_limit(invocation, &is_short);
    write_start(writer, out);
    if (!print(out, error) || !print_pages(listing, &printed, error))
        return false;
    write_end(writer, g_string_truncate(out, 0));
    if (is_short && printed == listing->limit)
        append_shortened_note(out);
    for (Filter *const *filter = listing->query.filters;
         !printed && *filter && !listing->query.selection->warning; filter++) {
        g_autofree char *reason = filter_explain_no_match(*filter);
        if (reason)
            say("warning: %s", reason);
    }
    return print(out, error);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) checked = parse_filters(NULL, error);
    const Input *input = checked ? open_input(invocation, error) : NULL;
    g_autoptr(GPtrArray) filters = input ? parse_filters(input->trace, error) : NULL;
    if (!filters)
        return false;
    if (!COUNT(input->trace->events))
        say("it has no kernel events; `weft report functions` and the table perf_sample show its samples");
    Listing listing = {
        .query = {input->trace, &input->selection, NULL, (Filter *const *)filters->pdata},
        .readers = event_readers_new(input->trace),
    };
    bool ok = list_events(invocation, &listing, error);
    event_readers_free(&listing.readers);
    return ok;
}

const Command events_command = {"events", "FILE...", "list raw events", options, describe, run};
