/* The calls for what the timeline shows between the times "from" and "to". */
#include "analysis/details.h"
#include "analysis/palette.h"
#include "analysis/stack.h"
#include "serve/calls.h"

#define MAX_VIEW_ROWS 1024

/* The pixels of each row in turn, the colours in them as append_words has them, and then a table of the names
 * of what is at least "named" pixels wide. */
bool call_pixels(Api *api, Call *call, GError **error)
{
    int64_t from, to, width, named = MAX_VIEW_PIXELS;
    const Trace *trace = call_trace_of(api, call, error);
    g_autoptr(GArray) list = trace ? call_rows(trace, call, error) : NULL;
    if (!list || !call_range(api, call, &from, &to, error) ||
        !call_integer(call, "pixels", 1, MAX_VIEW_PIXELS, &width, error) ||
        !call_optional_integer(call, "named", 0, MAX_VIEW_PIXELS, &named, error))
        return false;
    const RowId *rows = (const RowId *)list->data;
    uint32_t count = list->len;
    if (count > MAX_VIEW_ROWS)
        return fail_usage(error, "more than %d rows", MAX_VIEW_ROWS);
    Pixel *pixels = reply_bytes(call, (size_t)count * (size_t)width * sizeof(Pixel));
    view_rows(trace, from, to, (uint32_t)width, rows, count, pixels);
    g_autoptr(GArray) colours = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(Result) names =
        palette_apply(trace, rows, count, pixels, (uint32_t)width, (uint32_t)named, colours);
    append_words(call, colours->data, colours->len);
    append_table(api, call->body, names, SIZE_MAX);
    return true;
}

/* The number of levels in 32 bits, the levels as floats, and then a table of the layers. */
bool call_stack(Api *api, Call *call, GError **error)
{
    int64_t from, to, width;
    RowId row;
    if (!call_range(api, call, &from, &to, error) ||
        !call_integer(call, "pixels", 1, MAX_VIEW_PIXELS, &width, error) ||
        !call_row(api->trace, call, &row, error))
        return false;
    if (row.kind != ROW_STACK)
        return fail_usage(error, "that row is no stack");
    g_autoptr(Result) layers = stack_layers(api->trace, row.id);
    g_autofree float *levels = stack_levels(api->trace, row.id, layers, from, to, (uint32_t)width);
    append_words(call, levels, (uint32_t)width * (uint32_t)layers->row_count);
    append_table(api, call->body, layers, SIZE_MAX);
    return true;
}

bool call_load(Api *api, Call *call, GError **error)
{
    int64_t from, to, width;
    if (!call_range(api, call, &from, &to, error) ||
        !call_integer(call, "pixels", 1, MAX_VIEW_PIXELS, &width, error))
        return false;
    view_load(api->trace, from, to, (uint32_t)width, reply_bytes(call, (size_t)width));
    return true;
}

/* With a "step" of 1 or -1, it is of what starts next after or before "from". */
bool call_details(Api *api, Call *call, GError **error)
{
    int64_t from, to;
    RowId row;
    const Trace *trace = call_trace_of(api, call, error);
    if (!trace || !call_range(api, call, &from, &to, error) || !call_row(trace, call, &row, error))
        return false;
    const char *step = call_text(call, "step");
    g_autoptr(Result) result =
        *step ? details_beside(trace, row, from, *step == '-') : details_of(trace, row, from, to);
    append_table(api, call->body, result, SIZE_MAX);
    return true;
}
