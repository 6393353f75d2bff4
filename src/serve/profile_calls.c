/* The calls for profiles. Each takes the parameters of call_selection. */
#include "analysis/flame.h"
#include "analysis/load_graphs.h"
#include "serve/calls.h"

#define MAX_GRAPHS 128
#define NARROWEST_FLAME 4e-4

static bool answer_tree(const Api *api, Call *call, const Result *flames, uint32_t path_length,
                        GError **error)
{
    int64_t sort;
    if (!call_sort(call, &sort, error))
        return false;
    g_autoptr(GArray) rows = arrange_tree(flames, path_length, sort);
    if (*call_text(call, "csv"))
        answer_csv(call, flames, rows);
    else
        append_rows(api, call->body, flames, rows, (Rows){0, rows->len});
    return true;
}

/* Without an event, it is of what "of" says: slices, wall, off-cpu or diff. With "tree", it takes "sort" and
 * "csv". */
bool call_flame(Api *api, Call *call, GError **error)
{
    g_auto(Selection) selection = SELECT_ALL;
    g_auto(NamedTree) wall = {};
    Text of = text_of(call_text(call, "of"));
    const NamedTree *named = text_is_among(of, "wall off-cpu")               ? &wall
                             : text_equals(of, TEXT("diff")) && api->changes ? &api->changed_stacks
                                                                             : NULL;
    bool of_slices = !*call_text(call, "event");
    if (!call_selection(api, call, &selection, error) ||
        (named == &wall && !call_wall_tree(api, call, &selection, &wall, error)))
        return false;
    g_autoptr(GArray) path = call_ids(call, "path",
                                      named       ? INT32_MAX
                                      : of_slices ? COUNT(api->trace->strings)
                                                  : COUNT(api->trace->functions),
                                      error);
    uint32_t profile = !path       ? NONE
                       : of_slices ? FLAME_OF_SLICES
                                   : first_selected_profile(api->trace, &selection, error);
    if (profile == NONE)
        return false;
    const char *search = call_text(call, "search");
    FlameRequest request = {profile,
                            *call_text(call, "bottom-up") == '1',
                            (const uint32_t *)path->data,
                            path->len,
                            NARROWEST_FLAME,
                            *search ? search : NULL,
                            named};
    g_autoptr(Result) result = flame_graph(api->trace, &selection, &request, error);
    if (result && *call_text(call, "tree"))
        return answer_tree(api, call, result, path->len, error);
    if (result)
        append_table(api, call->body, result, SIZE_MAX);
    return result;
}

static void append_bands(const Api *api, GString *out, const GArray *bands)
{
    static const ResultColumn columns[] = {{"item", UNIT_ID},      {"name", UNIT_TEXT},
                                           {"colour", UNIT_ID},    {"first_ns", UNIT_TIME},
                                           {"last_ns", UNIT_TIME}, {}};
    g_autoptr(Result) result = result_new(columns);
    for (guint i = 0; i < bands->len; i++) {
        const Band *band = &g_array_index(bands, Band, i);
        result_add(result, integer_cell_if(band->item != NONE, band->item), text_cell(band->name),
                   integer_cell(band->colour), integer_cell(band->first), integer_cell(band->last));
    }
    append_table(api, out, result, SIZE_MAX);
}

/* The number of shares in 32 bits, the shares as floats, and then the buckets and bands in JSON. "graphs"
 * lists CPUs, and -1 for the machine. */
bool call_load_graphs(Api *api, Call *call, GError **error)
{
    g_auto(Selection) selection = SELECT_ALL;
    g_auto(LoadGraphs) graphs = {};
    g_autoptr(GArray) cpus = call_selection(api, call, &selection, error)
                                 ? call_ids(call, "graphs", COUNT(api->trace->cpus), error)
                                 : NULL;
    LoadRequest request = {cpus ? first_selected_profile(api->trace, &selection, error) : NONE};
    int64_t buckets;
    if (request.profile == NONE || !call_integer(call, "buckets", 1, MAX_BUCKETS / 2, &buckets, error))
        return false;
    if (cpus->len > MAX_GRAPHS ||
        !text_to_real(text_of(call_text(call, "threshold")), &request.threshold_percent))
        return fail_usage(error, "a threshold is needed, and at most %d graphs", MAX_GRAPHS);
    request.most_buckets = (uint32_t)buckets;
    request.cpus = (const uint32_t *)cpus->data;
    request.graph_count = cpus->len;
    if (!load_graphs_make(api->trace, &selection, &request, &graphs, error))
        return false;
    append_words(call, graphs.shares, cpus->len * graphs.bucket_count * graphs.bands->len);
    g_string_append_printf(call->body,
                           "{\"start\":%" G_GINT64_FORMAT ",\"width\":%" G_GINT64_FORMAT
                           ",\"buckets\":%u,\"bands\":",
                           graphs.start - api->trace->start, graphs.width, graphs.bucket_count);
    append_bands(api, call->body, graphs.bands);
    g_string_append_c(call->body, '}');
    return true;
}
