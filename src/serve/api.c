#include "serve/calls.h"

#include "analysis/colour.h"
#include "analysis/overview.h"
#include "analysis/report.h"
#include "write/escape.h"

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
    result_free(api->outline);
    kept_report_free(api->report);
    named_tree_clear(&api->changed_stacks);
    for (unsigned i = 0; i < api->custom_count; i++) {
        result_free(api->custom[i].outline);
        trace_free(api->custom[i].trace);
        g_free(api->custom[i].key);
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

void *reply_bytes(Call *call, size_t size)
{
    call->content_type = "application/octet-stream";
    size_t start = call->body->len;
    return g_string_set_size(call->body, start + size)->str + start;
}

void append_words(Call *call, const void *words, uint32_t count)
{
    memcpy(reply_bytes(call, sizeof count), &count, sizeof count);
    append_text(call->body, text_sized(words, count * sizeof(uint32_t)));
}

/* Frees the result. */
static void append_member(const Api *api, GString *out, const char *name, Result *result)
{
    g_string_append_printf(out, ",\"%s\":", name);
    append_table(api, out, result, SIZE_MAX);
    result_free(result);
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
    GString *out = g_string_append(call->body, "{\"title\":");
    append_json_string(out, text_of(api->title));
    g_string_append_printf(
        out,
        ",\"start\":\"%" G_GINT64_FORMAT "\",\"duration\":%" G_GINT64_FORMAT ",\"from\":%" G_GINT64_FORMAT
        ",\"to\":%" G_GINT64_FORMAT
        ",\"hasRuns\":%s,\"hasScheduling\":%s,\"hasSlices\":%s,\"hasThreads\":%s,\"reports\":[",
        trace->start, trace->end - trace->start,
        CLAMP(api->selection->from, trace->start, trace->end) - trace->start,
        CLAMP(api->selection->to, trace->start, trace->end + 1) - trace->start,
        COUNT(trace->runs) ? "true" : "false", trace_has_switches(trace) ? "true" : "false",
        COUNT(trace->slices) ? "true" : "false", COUNT(trace->threads) > 1 ? "true" : "false");
    append_reports(trace, out, false);
    append_reports(trace, g_string_append(out, "],\"counterReports\":["), true);
    g_string_append_printf(out, "],\"isComparison\":%s,\"ramp\":[", api->changes ? "true" : "false");
    for (int step = 0; step < RAMP_STEPS; step++)
        g_string_append_printf(out, "%s%u", step ? "," : "", ramp_colour(step / (RAMP_STEPS - 1.0)));
    g_string_append_printf(out, "],\"noCpuColour\":%u,\"cpuColours\":[", cpu_colour(NO_CPU));
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++)
        g_string_append_printf(out, "%s%u", cpu ? "," : "", cpu_colour(cpu));
    g_string_append_c(out, ']');
    append_member(api, out, "facts", overview_facts(trace, &SELECT_ALL));
    Result *warnings = overview_problems(trace, SEVERITY_WARNING);
    if (api_outline(api)->note)
        result_add(warnings, EMPTY_CELL, EMPTY_CELL, text_cell(api_outline(api)->note));
    append_member(api, out, "warnings", warnings);
    append_member(api, out, "eventTypes", overview_event_types(trace, &SELECT_ALL));
    append_member(api, out, "profiles", overview_profiles(trace, &SELECT_ALL));
    g_string_append_c(out, '}');
    return true;
}

bool api_call(Api *api, const char *name, Call *call, GError **error)
{
    static const struct {
        const char *name;
        bool (*answer)(Api *api, Call *call, GError **error);
    } calls[] = {
        {"trace", call_trace},
        {"outline", call_outline},
        {"captions", call_captions},
        {"find-rows", call_find_rows},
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
