#include "serve/page.h"

#include "analysis/load_graphs.h"
#include "analysis/overview.h"
#include "analysis/report.h"
#include "serve/assets.h"
#include "serve/calls.h"
#include "write/escape.h"
#include "write/profile_svg.h"
#include "write/timeline_svg.h"

#define THREADS_DRAWN 20
#define CPUS_DRAWN 64
#define FEWEST_CPUS_DRAWN 4
/* A larger picture is drawn with fewer threads and CPUs, or left out. */
#define LARGEST_PICTURE ((size_t)2 << 20)

typedef struct {
    Api *api;
    GString *json;
} Page;

static void add_section(Page *page, const char *title, const char *form, Text json)
{
    g_string_append_printf(page->json, "{\"title\":\"%s\",\"%s\":", title, form);
    append_text(page->json, json);
    g_string_append(page->json, "},");
}

/* What the trace has nothing for is left out. */
static void add_answer(Page *page, const char *title, const char *form, const char *name, const char *more)
{
    const Trace *trace = page->api->trace;
    const Selection *selection = page->api->selection;
    g_autofree char *query =
        g_strdup_printf("from=%" G_GINT64_FORMAT "&to=%" G_GINT64_FORMAT "&count=500&%s",
                        CLAMP(selection->from, trace->start, trace->end) - trace->start,
                        CLAMP(selection->to, trace->start, trace->end + 1) - trace->start, more);
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (api_call_with_query(page->api, name, query, body, &error))
        add_section(page, title, form, text_of_string(body));
}

static void add_picture(Page *page, const char *title, const GString *picture)
{
    g_autoptr(GString) json = g_string_new(NULL);
    append_json_string(json, text_of_string(picture));
    add_section(page, title, "picture", text_of_string(json));
}

/* Sets the first `most` of the selected CPUs in `drawn`. False if that leaves some out. */
static bool choose_cpus(const Api *api, uint32_t most, bool *drawn)
{
    uint32_t selected = 0;
    for (uint32_t cpu = 0; cpu < COUNT(api->trace->cpus); cpu++)
        drawn[cpu] = selects_cpu(api->selection, cpu) && selected++ < most;
    return selected <= most;
}

static void add_timeline(Page *page)
{
    const Api *api = page->api;
    g_autoptr(GString) picture = g_string_new(NULL);
    g_autofree bool *drawn = g_new(bool, COUNT(api->trace->cpus) + 1);
    for (uint32_t threads = THREADS_DRAWN; threads; threads /= 2) {
        uint32_t cpus = threads * CPUS_DRAWN / THREADS_DRAWN;
        Selection selection = *api->selection;
        bool has_all = choose_cpus(api, MAX(cpus, FEWEST_CPUS_DRAWN), drawn);
        selection.cpus = has_all ? selection.cpus : drawn;
        if (!write_timeline_svg(api->trace, &selection, TOPIC_ALL, api->title, threads,
                                g_string_truncate(picture, 0), NULL))
            return;
        if (picture->len <= LARGEST_PICTURE) {
            add_picture(page, has_all ? "timeline" : "timeline of the first CPUs", picture);
            return;
        }
    }
}

static void add_profile(Page *page, uint32_t profile)
{
    const Api *api = page->api;
    g_autoptr(GString) picture = g_string_new(NULL);
    g_autofree char *event = g_strdup_printf("event=%u", profile);
    if (api->trace->end > api->trace->start &&
        write_load_svg(api->trace, api->selection, api->title, DEFAULT_THRESHOLD_PERCENT, picture, NULL))
        add_picture(page, "share of samples", picture);
    add_answer(page, "flame graph", "flames", "flame", event);
}

static void add_sections(Page *page, bool with_why)
{
    const Trace *trace = page->api->trace;
    uint32_t profile = first_selected_profile(trace, page->api->selection, NULL);
    add_answer(page, "summary", "summary", "report", "kind=summary");
    add_answer(page, "what changed", "table", "diff", "");
    if (page->api->changes)
        add_answer(page, "what changed, by stack", "flames", "flame", "of=diff");
    if (with_why) {
        add_answer(page, "why: the critical path", "table", "causes", "path=1");
        add_answer(page, "why: wall time by stack", "flames", "flame", "of=wall");
    }
    g_autoptr(GString) load = g_string_new(NULL);
    if (write_busy_svg(trace, page->api->selection, load))
        add_picture(page, "load over time", load);
    add_timeline(page);
    if (profile != NONE)
        add_profile(page, profile);
    add_answer(page, "slice flame", "flames", "flame", "of=slices");
    for (const Report *const *report = reports; *report; report++) {
        g_autofree char *kind = g_strconcat("kind=", (*report)->name, NULL);
        bool is_of_switches =
            *report == &cpus_report || *report == &threads_report || *report == &processes_report;
        if ((!(*report)->applies || (*report)->applies(trace)) &&
            (!is_of_switches || trace_has_switches(trace)) && !(*report)->needs_function &&
            !(*report)->needs_source)
            add_answer(page, (*report)->name, "table", "report", kind);
    }
}

static char *policy_hash(Text text)
{
    guint8 digest[32];
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text.start, (gssize)text_length(text));
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    return g_base64_encode(digest, sizeof digest);
}

void write_page(Api *api, bool with_why, GString *out)
{
    Text script, style;
    const char *type;
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(Result) warnings = overview_problems(api->trace, SEVERITY_WARNING);
    g_string_printf(json, "{\"start\":\"%" G_GINT64_FORMAT "\",\"warnings\":", api->trace->start);
    append_table(api, json, warnings, SIZE_MAX);
    add_sections(&(Page){api, g_string_append(json, ",\"sections\":[")}, with_why);
    g_string_append(g_string_truncate(json, json->len - (json->str[json->len - 1] == ',')), "]}");
    /* So no name can end the element that holds it. */
    g_auto(GStrv) pieces = g_strsplit(json->str, "<", -1);
    g_autofree char *data = g_strjoinv("\\u003c", pieces);
    asset_find("page.js", &script, &type);
    asset_find("main.css", &style, &type);
    g_autofree char *hash = policy_hash(script);
    g_string_append_printf(out,
                           "<!doctype html>\n<html lang=\"en\" class=\"page\">\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                           "script-src 'sha256-%s'; style-src 'unsafe-inline'; img-src blob:\">\n<title>",
                           hash);
    append_xml_text(out, text_of(api->title));
    g_string_append_printf(
        out,
        "</title>\n<style>%.*s</style>\n<script type=\"application/json\" id=\"data\">%s</script>\n"
        "<script type=\"module\">%.*s</script>\n</html>\n",
        TEXT_ARGS(style), data, TEXT_ARGS(script));
}
