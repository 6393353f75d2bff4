#include "serve/calls.h"

#include "analysis/colour.h"
#include "analysis/details.h"
#include "analysis/overview.h"
#include "analysis/report.h"
#include "analysis/stack.h"
#include "analysis/timeline.h"
#include "write/escape.h"

#define MAX_VIEW_ROWS 1024
#define RAMP_STEPS 64

Api *api_new(const Trace *trace, const Selection *selection, const char *title)
{
    Api *api = g_new(Api, 1);
    *api = (Api){.trace = trace, .selection = selection, .title = title, .readers = event_readers_new(trace)};
    g_mutex_init(&api->events_lock);
    g_mutex_init(&api->why_lock);
    g_mutex_init(&api->sql.lock);
    return api;
}

void api_free(Api *api)
{
    g_clear_pointer(&api->changes, result_free);
    named_tree_clear(&api->changed_stacks);
    for (unsigned i = 0; i < api->custom_count; i++) {
        trace_free(api->custom[i]);
        g_free(api->custom_keys[i]);
    }
    explanation_free(api->explanation);
    g_mutex_clear(&api->why_lock);
    sql_state_clear(&api->sql);
    connection_close(api->sql.connection);
    g_mutex_clear(&api->sql.lock);
    g_mutex_clear(&api->events_lock);
    event_readers_free(&api->readers);
    event_list_state_clear(&api->events);
    g_free(api->slice_search);
    bulk_free(&api->slice_matches.items);
    g_free(api);
}

void append_floats(Call *call, const float *floats, uint32_t count)
{
    append_text(call->body, text_sized(&count, sizeof count));
    append_text(call->body, text_sized(floats, count * sizeof *floats));
    call->content_type = "application/octet-stream";
}

/* Frees the result. */
static void append_member(const Api *api, GString *out, const char *name, Result *result)
{
    g_string_append_printf(out, ",\"%s\":", name);
    append_table(api, out, result, SIZE_MAX);
    result_free(result);
}

static void append_sampled_cpus(const Api *api, GString *out)
{
    g_autofree bool *is_sampled = sampled_cpus(api->trace);
    for (uint32_t cpu = 0, count = 0; cpu < COUNT(api->trace->cpus); cpu++)
        if (is_sampled[cpu] && selects_cpu(api->selection, cpu))
            g_string_append_printf(out, "%s%u", count++ ? "," : "", cpu);
}

/* Those of kernel events, or those others that apply. */
static void append_reports(const Trace *trace, GString *out, bool of_counters)
{
    unsigned count = 0;
    for (const Report *const *report = reports; *report; report++)
        if ((*report)->fill && ((*report)->applies ? of_counters && (*report)->applies(trace) : !of_counters))
            g_string_append_printf(out, "%s\"%s\"", count++ ? "," : "", (*report)->name);
}

static bool call_trace(Api *api, Call *call, GError **error)
{
    const Trace *trace = api->trace;
    Selection whole = *api->selection;
    whole.from = BEFORE_TRACE;
    whole.to = AFTER_TRACE;
    GString *out = g_string_append(call->body, "{\"title\":");
    append_json_string(out, text_of(api->title));
    g_string_append_printf(
        out,
        ",\"start\":\"%" G_GINT64_FORMAT "\",\"duration\":%" G_GINT64_FORMAT ",\"from\":%" G_GINT64_FORMAT
        ",\"to\":%" G_GINT64_FORMAT ",\"hasRuns\":%s,\"hasScheduling\":%s,\"hasSlices\":%s,\"reports\":[",
        trace->start, trace->end - trace->start,
        CLAMP(api->selection->from, trace->start, trace->end) - trace->start,
        CLAMP(api->selection->to, trace->start, trace->end + 1) - trace->start,
        COUNT(trace->runs) ? "true" : "false", trace_has_switches(trace) ? "true" : "false",
        COUNT(trace->slices) ? "true" : "false");
    append_reports(trace, out, false);
    append_reports(trace, g_string_append(out, "],\"counterReports\":["), true);
    g_string_append_printf(out, "],\"isComparison\":%s,\"ramp\":[", api->changes ? "true" : "false");
    for (int step = 0; step < RAMP_STEPS; step++)
        g_string_append_printf(out, "%s%u", step ? "," : "", ramp_colour(step / (RAMP_STEPS - 1.0)));
    g_string_append(out, "],\"sampledCpus\":[");
    append_sampled_cpus(api, out);
    g_string_append_printf(out, "],\"noCpuColour\":%u,\"cpuColours\":[", cpu_colour(NO_CPU));
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++)
        g_string_append_printf(out, "%s%u", cpu ? "," : "", cpu_colour(cpu));
    g_string_append_c(out, ']');
    append_member(api, out, "facts", overview_facts(trace, &SELECT_ALL));
    append_member(api, out, "warnings", overview_problems(trace, SEVERITY_WARNING));
    append_member(api, out, "gaps", overview_gaps(trace));
    append_member(api, out, "eventTypes", overview_event_types(trace, &SELECT_ALL));
    append_member(api, out, "profiles", overview_profiles(trace, &SELECT_ALL));
    append_member(api, out, "threads", timeline_threads(trace));
    append_member(api, out, "rows", timeline_rows(trace, &whole, TOPIC_ALL));
    g_string_append_c(out, '}');
    return true;
}

/* The pixels of each row in turn, and then a table of the labels in them. */
static bool call_pixels(Api *api, Call *call, GError **error)
{
    int64_t from, to, width;
    const Trace *trace = call_trace_of(api, call, error);
    g_autoptr(GArray) list = trace ? call_rows(trace, call, error) : NULL;
    if (!list || !call_range(api, call, &from, &to, error) ||
        !call_integer(call, "pixels", 1, MAX_VIEW_PIXELS, &width, error))
        return false;
    const RowId *rows = (const RowId *)list->data;
    uint32_t count = list->len;
    if (count > MAX_VIEW_ROWS)
        return fail_usage(error, "more than %d rows", MAX_VIEW_ROWS);
    Pixel *pixels =
        (Pixel *)g_string_set_size(call->body, (size_t)count * (size_t)width * sizeof(Pixel))->str;
    view_rows(trace, from, to, (uint32_t)width, rows, count, pixels);
    g_autoptr(Result) labels = timeline_labels(trace, rows, count, pixels, (uint32_t)width);
    append_table(api, call->body, labels, SIZE_MAX);
    call->content_type = "application/octet-stream";
    return true;
}

/* The number of levels in 32 bits, the levels as floats, and then a table of the layers. */
static bool call_stack(Api *api, Call *call, GError **error)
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
    append_floats(call, levels, (uint32_t)width * (uint32_t)layers->row_count);
    append_table(api, call->body, layers, SIZE_MAX);
    return true;
}

static bool call_load(Api *api, Call *call, GError **error)
{
    int64_t from, to, width;
    if (!call_range(api, call, &from, &to, error) ||
        !call_integer(call, "pixels", 1, MAX_VIEW_PIXELS, &width, error))
        return false;
    view_load(api->trace, from, to, (uint32_t)width,
              (uint8_t *)g_string_set_size(call->body, (size_t)width)->str);
    call->content_type = "application/octet-stream";
    return true;
}

/* With a "step" of 1 or -1, it is of what starts next after or before "from". */
static bool call_details(Api *api, Call *call, GError **error)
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

bool api_call(Api *api, const char *name, Call *call, GError **error)
{
    static const struct {
        const char *name;
        bool (*answer)(Api *api, Call *call, GError **error);
    } calls[] = {
        {"trace", call_trace},
        {"pixels", call_pixels},
        {"load", call_load},
        {"stack", call_stack},
        {"details", call_details},
        {"report", call_report},
        {"flame", call_flame},
        {"load-graphs", call_load_graphs},
        {"events", call_events},
        {"event", call_event},
        {"locate", call_locate},
        {"search", call_search},
        {"slice", call_slice},
        {"find-slice", call_find_slice},
        {"sql", call_sql},
        {"sql-rows", call_sql_rows},
        {"sql-stop", call_sql_stop},
        {"sql-schema", call_sql_schema},
        {"track", call_track},
        {"fields", call_fields},
        {"durations", call_durations},
        {"causes", call_causes},
        {"why", call_why},
        {"diff", call_diff},
    };
    call->content_type = "application/json";
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (strcmp(calls[i].name, name) == 0)
            return calls[i].answer(api, call, error);
    return fail_usage(error, "there is no such call");
}

static const char *look_up(void *parameters, const char *name)
{
    return g_hash_table_lookup(parameters, name);
}

bool api_call_with_query(Api *api, const char *name, const char *query, GString *body, GError **error)
{
    g_autoptr(GHashTable) parameters = g_uri_parse_params(query, -1, "&", G_URI_PARAMS_NONE, error);
    return parameters && api_call(api, name, &(Call){look_up, parameters, body}, error);
}
