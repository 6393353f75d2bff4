#include "serve/parameters.h"

#include "serve/calls.h"

const char *call_text(const Call *call, const char *name)
{
    const char *value = call->parameter(call->context, name);
    return value ? value : "";
}

bool call_integer(const Call *call, const char *name, int64_t low, int64_t high, int64_t *value,
                  GError **error)
{
    return (text_to_integer(text_of(call_text(call, name)), value) && *value >= low && *value <= high) ||
           fail_usage(error, "%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, name,
                      low, high);
}

bool call_optional_integer(const Call *call, const char *name, int64_t low, int64_t high, int64_t *value,
                           GError **error)
{
    return !*call_text(call, name) || call_integer(call, name, low, high, value, error);
}

bool call_sort(const Call *call, int64_t *sort, GError **error)
{
    *sort = 0;
    return call_optional_integer(call, "sort", INT16_MIN, INT16_MAX, sort, error);
}

char *call_key(const Call *call, const char *names)
{
    GString *key = g_string_new(NULL);
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++)
        g_string_append_printf(key, "%zu %s", strlen(call_text(call, *name)), call_text(call, *name));
    return g_string_free(key, false);
}

bool call_range(const Api *api, const Call *call, int64_t *from, int64_t *to, GError **error)
{
    int64_t start = api->trace->start, low = MAX(-MAX_TIME - start, -MAX_TIME / 2),
            high = MIN(MAX_TIME - 1 - start, MAX_TIME);
    if (!call_integer(call, "from", low, high, from, error) ||
        !call_integer(call, "to", *from, high, to, error))
        return false;
    *from += start;
    *to += start;
    return true;
}

void drop_if_all(bool **shown, uint32_t count)
{
    if (!memchr(*shown, false, count))
        g_clear_pointer(shown, g_free);
}

bool call_choice(const Call *call, const char *name, uint32_t count, const bool *base, bool **shown,
                 GError **error)
{
    Text list = text_of(call_text(call, name));
    bool is_only = text_take(&list, TEXT("only:"));
    text_take(&list, TEXT("hide:"));
    *shown = memset(g_new(bool, count + 1), !is_only, count);
    while (!text_is_empty(list)) {
        int64_t id;
        if (!text_to_integer(text_take_until(&list, ','), &id) || id < 0 || id >= count)
            return fail_usage(error, "%s must be \"only:\" or \"hide:\" and a list of ids", name);
        (*shown)[id] = is_only;
    }
    for (uint32_t id = 0; base && id < count; id++)
        (*shown)[id] &= base[id];
    return true;
}

const Trace *call_trace_of(const Api *api, const Call *call, GError **error)
{
    int64_t index;
    if (!*call_text(call, "track"))
        return api->trace;
    return call_integer(call, "track", 0, (int64_t)api->custom_count - 1, &index, error)
               ? api->custom[index].trace
               : NULL;
}

static bool parse_row(const Trace *trace, Text text, RowId *row, GError **error)
{
    return row_id_parse(trace, text, row) || fail_usage(error, "there is no row \"%.*s\"", TEXT_ARGS(text));
}

bool call_row(const Trace *trace, const Call *call, RowId *row, GError **error)
{
    return parse_row(trace, text_of(call_text(call, "row")), row, error);
}

GArray *call_rows(const Trace *trace, const Call *call, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(RowId));
    for (Text list = text_of(call_text(call, "rows")); !text_is_empty(list);) {
        RowId row;
        if (!parse_row(trace, text_take_until(&list, ','), &row, error))
            return NULL;
        g_array_append_val(rows, row);
    }
    return g_steal_pointer(&rows);
}

GArray *call_ids(const Call *call, const char *name, uint32_t limit, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    for (Text list = text_of(call_text(call, name)); !text_is_empty(list);) {
        int64_t id;
        if (!text_to_integer(text_take_until(&list, ','), &id) || id < -1 || id >= limit) {
            (void)fail_usage(error, "%s must be a list of ids", name);
            return NULL;
        }
        g_array_append_vals(ids, &(uint32_t){(uint32_t)id}, 1);
    }
    return g_steal_pointer(&ids);
}

bool call_selection(const Api *api, const Call *call, Selection *selection, GError **error)
{
    const Trace *trace = api->trace;
    const Selection *base = api->selection;
    g_autofree bool *binaries = NULL;
    int64_t profile = 0;
    selection->cpus = base->cpus ? g_memdup2(base->cpus, COUNT(trace->cpus) + 1) : NULL;
    if (!call_range(api, call, &selection->from, &selection->to, error) ||
        !call_choice(call, "threads", COUNT(trace->threads), base->threads, &selection->threads, error))
        return false;
    selection->is_divided = *call_text(call, "by");
    if (!parse_load_by(selection->is_divided ? call_text(call, "by") : NULL, &selection->by, error))
        return false;
    drop_if_all(&selection->threads, COUNT(trace->threads));
    g_autoptr(GArray) rows = call_rows(trace, call, error);
    if (!rows)
        return false;
    if (rows->len)
        select_rows(trace, (const RowId *)rows->data, rows->len, selection);
    if (!*call_text(call, "event"))
        return true;
    if (!call_integer(call, "event", 0, (int64_t)COUNT(trace->profiles) - 1, &profile, error) ||
        !call_choice(call, "functions", COUNT(trace->functions), NULL, &selection->functions, error) ||
        !call_choice(call, "binaries", COUNT(trace->binaries), NULL, &binaries, error))
        return false;
    for (uint32_t function = 0; function < COUNT(trace->functions); function++)
        selection->functions[function] &= binaries[trace->functions.binary[function]];
    if (!*call_text(call, "functions"))
        drop_if_all(&selection->functions, COUNT(trace->functions));
    selection->profiles = g_new0(bool, COUNT(trace->profiles));
    selection->profiles[profile] = true;
    return true;
}
