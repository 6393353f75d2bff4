#include "read/open.h"

#include "model/clocks.h"
#include "model/combine/stored.h"
#include "model/weft_file.h"
#include "read/format.h"

#include <sys/stat.h>

#define MAX_WRAPPERS 6
#define READABLE                                                                                             \
    "trace.dat, ftrace text (tracefs, trace-cmd report, atrace, systrace, hitrace), perf.data, perf script " \
    "text, folded stacks, Chrome's JSON, Perfetto traces, .htrace, logs of perf stat -I, PCM, Harvester, "   \
    "turbostat and nvidia-smi, CSV with a header and a time column, and .weft"

/* What is told by its first bytes is tried before the wrappers, and text after them. The first that
 * accepts a file reads it, so the least particular come last. READABLE names them all for people. */
static const Format *const binary_formats[] = {&tracedat_format, &perf_data_format, &ftrace_spool_format,
                                               &htrace_format,   &perfetto_format,  NULL};
static const Format *const text_formats[] = {&chrome_json_format,
                                             &perf_script_format,
                                             &ftrace_text_format,
                                             &counter_table_format,
                                             &perf_stat_format,
                                             &folded_format,
                                             NULL};
static const Wrapper *const wrappers[] = {
    &compressed_packets_wrapper,
    &journal_wrapper,
    &gzip_wrapper,
    &zstd_wrapper,
    &xz_wrapper,
    &zlib_wrapper,
    &atrace_wrapper,
    &utf16_wrapper,
    &carriage_return_wrapper,
    &systrace_html_wrapper,
    NULL,
};

/* At most one member is set. */
typedef struct {
    bool is_weft;
    const Format *format;
    const Wrapper *wrapper;
} Kind;

static const Format *detect_format(const Format *const *formats, Text head)
{
    while (*formats && !(*formats)->detect(head))
        formats++;
    return *formats;
}

static const Wrapper *detect_wrapper(Text head)
{
    const Wrapper *const *wrapper = wrappers;
    while (*wrapper && !(*wrapper)->detect(head))
        wrapper++;
    return *wrapper;
}

static bool identify(const Source *source, Bulk *buffer, Text *head, Kind *kind, GError **error)
{
    if (!source_read_text(source, 0, HEAD_SIZE, buffer, head, error))
        return false;
    *kind = (Kind){.is_weft = weft_file_detect(*head), .format = detect_format(binary_formats, *head)};
    if (kind->format == &perfetto_format && compressed_packets_wrapper.detect(*head))
        kind->format = NULL;
    if (kind->is_weft || kind->format)
        return true;
    if ((kind->wrapper = detect_wrapper(*head)))
        return true;
    if ((kind->format = detect_format(text_formats, *head)))
        return true;
    return fail(error, "%s; weft reads " READABLE,
                source->size ? "not a trace that weft knows" : "it is empty");
}

/* A first look at the start of what is inside spares unpacking gigabytes that are no trace. */
static Source *unwrap(const Wrapper *wrapper, const Source *outer, Text head, bool *is_cut, GError **error)
{
    for (uint64_t enough = HEAD_SIZE;; enough = UINT64_MAX) {
        g_autoptr(Source) inner = source_new_spool();
        Unwrapping job = {outer, head, inner, enough, false};
        g_auto(Bulk) buffer = {};
        Text inner_head;
        Kind kind;
        if (!wrapper->unwrap(&job, error))
            return NULL;
        if (job.is_cut && !inner->size) {
            (void)fail(error, "its compressed data is damaged or cut short, and nothing of it can be read");
            return NULL;
        }
        if (inner->size < enough) {
            *is_cut |= job.is_cut;
            return g_steal_pointer(&inner);
        }
        if (!identify(inner, &buffer, &inner_head, &kind, error))
            return NULL;
    }
}

static const Format *format_named(const Format *const *formats, const char *name)
{
    while (*formats && strcmp((*formats)->name, name) != 0)
        formats++;
    return *formats;
}

static Trace *open_weft(Source *source, unsigned jobs, GError **error)
{
    g_autoptr(Trace) trace = weft_file_open(source, jobs, error);
    if (!trace)
        return NULL;
    for (uint32_t origin = 0; origin < COUNT(trace->origins); origin++) {
        const char *name = origin_property_text(trace, origin, "format");
        const Format *format = format_named(binary_formats, name);
        format = format ? format : format_named(text_formats, name);
        if (!format && strcmp(name, STORED_FORMAT) != 0) {
            (void)fail(
                error,
                "it was made from a kind of trace that this weft does not know; a newer weft opens it");
            return NULL;
        }
        trace_attach_decoder(trace, format ? format->decoder : &stored_decoder);
    }
    return g_steal_pointer(&trace);
}

static void clear_part(void *part)
{
    trace_free(((Part *)part)->trace);
}

static GArray *new_parts(void)
{
    GArray *parts = g_array_new(false, false, sizeof(Part));
    g_array_set_clear_func(parts, clear_part);
    return parts;
}

static void follow_clock(const Trace *outer, Part *inner)
{
    int64_t theirs, own;
    for (Clock clock = 0; clock < CLOCK_UNKNOWN; clock++) {
        if (trace_clock_offset(outer, clock, &theirs) && trace_clock_offset(inner->trace, clock, &own)) {
            inner->shift = own - theirs;
            return;
        }
    }
}

static Trace *open_source(Source *given, bool is_embedded, unsigned jobs, const SymbolSearch *search,
                          GError **error);

/* What cannot be read does not keep the rest from it. Each level is a copy, so there is only one. */
static GArray *open_embedded(Builder *builder, bool is_embedded, const SymbolSearch *search)
{
    GArray *parts = new_parts();
    for (guint i = 0; builder->embedded && i < builder->embedded->len; i++) {
        Embedded *embedded = &g_array_index(builder->embedded, Embedded, i);
        g_autoptr(GError) failure = NULL;
        Part part = {.shift = embedded->shift};
        if (is_embedded)
            (void)fail(&failure, "it lies in a trace that is itself embedded");
        else
            part.trace =
                open_source(g_steal_pointer(&embedded->source), true, builder->trace->jobs, search, &failure);
        if (failure)
            builder_problem_about(builder, PROBLEM_EMBEDDED_UNREAD, 1, g_strdup(failure->message));
        else if (part.trace)
            g_array_append_val(parts, part);
    }
    return parts;
}

static Trace *finish_with_embedded(Builder *builder, bool is_embedded, const SymbolSearch *search,
                                   GError **error)
{
    g_autoptr(GArray) parts = open_embedded(builder, is_embedded, search);
    /* It may have passed for a trace only by what was embedded in it. */
    if (builder->embedded && !parts->len) {
        g_clear_pointer(&builder->embedded, g_array_unref);
        if (!builder_check_contents(builder, error))
            return NULL;
    }
    Part outer = {builder_finish(builder, error)};
    if (!outer.trace || !parts->len)
        return outer.trace;
    for (guint i = 0; i < parts->len; i++)
        follow_clock(outer.trace, &g_array_index(parts, Part, i));
    g_array_prepend_val(parts, outer);
    return trace_combine((const Part *)parts->data, parts->len, &(Placing){}, error);
}

/* Takes over `source`. */
static Trace *import(const Format *format, Source *source, bool is_cut, bool is_embedded, unsigned jobs,
                     const SymbolSearch *search, GError **error)
{
    for (bool must_sort = false;; must_sort = true) {
        g_autoptr(Builder) builder = builder_new(jobs);
        builder->must_sort = must_sort;
        builder->trace->source = source;
        trace_attach_decoder(builder->trace, format->decoder);
        builder_text_property(builder, "format", text_of(format->name));
        builder_problem(builder, PROBLEM_CUT_SHORT, is_cut);
        if (format->read(builder, search, error) && builder_check_contents(builder, error))
            return finish_with_embedded(builder, is_embedded, search, error);
        if (must_sort || !builder->found_disorder)
            return NULL;
        g_clear_error(error);
        builder->trace->source = NULL;
    }
}

static Trace *open_source(Source *given, bool is_embedded, unsigned jobs, const SymbolSearch *search,
                          GError **error)
{
    g_autoptr(Source) source = given;
    bool is_cut = false;
    for (unsigned layer = 0; source; layer++) {
        g_auto(Bulk) buffer = {};
        Text head;
        Kind kind;
        if (!identify(source, &buffer, &head, &kind, error))
            return NULL;
        source_watch(source);
        if (!kind.wrapper) {
            bulk_free(&buffer);
            return kind.format ? import(kind.format, g_steal_pointer(&source), is_cut, is_embedded, jobs,
                                        search, error)
                               : open_weft(g_steal_pointer(&source), jobs, error);
        }
        if (layer == MAX_WRAPPERS) {
            (void)fail(error, "it is wrapped in more than %d layers of compression", MAX_WRAPPERS);
            return NULL;
        }
        Source *inner = unwrap(kind.wrapper, source, head, &is_cut, error);
        source_free(source);
        source = inner;
    }
    return NULL;
}

Trace *trace_open_source(Source *given, unsigned jobs, const SymbolSearch *search, GError **error)
{
    return open_source(given, false, jobs, search, error);
}

Source *open_unpacked_start(const char *path, uint64_t enough, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    g_auto(Bulk) buffer = {};
    Text head;
    if (!source || !source_read_text(source, 0, HEAD_SIZE, &buffer, &head, error))
        return NULL;
    const Wrapper *wrapper = detect_wrapper(head);
    if (!wrapper)
        return g_steal_pointer(&source);
    g_autoptr(Source) inner = source_new_spool();
    return wrapper->unwrap(&(Unwrapping){source, head, inner, enough, false}, error) ? g_steal_pointer(&inner)
                                                                                     : NULL;
}

Trace *trace_open(const char *path, unsigned jobs, const SymbolSearch *search, GError **error)
{
    SymbolSearch chosen = search ? *search : (SymbolSearch){};
    g_autofree char *folder = strcmp(path, "-") == 0 ? NULL : g_path_get_dirname(path);
    struct stat status;
    chosen.trace_folder = folder;
    if (folder && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        chosen.recorded_at = status.st_mtim;
    Trace *trace = trace_open_source(source_open(path, error), jobs, &chosen, error);
    if (!trace)
        g_prefix_error(error, "%s: ", path_for_people(path));
    return trace;
}

static Trace *place_and_combine(GArray *parts, const Offset *offsets, GError **error)
{
    Placing placing = place_parts((Part *)parts->data, offsets, parts->len);
    Trace *trace = trace_combine((const Part *)parts->data, parts->len, &placing, error);
    g_free(placing.by_clock);
    g_free(placing.by_guess);
    return trace;
}

Trace *trace_open_all(const char *const *paths, const Offset *offsets, unsigned jobs,
                      const SymbolSearch *search, GError **error)
{
    if (!paths[1] && offsets->kind == OFFSET_NONE)
        return trace_open(*paths, jobs, search, error);
    g_autoptr(GArray) parts = new_parts();
    for (; *paths; paths++) {
        Part part = {trace_open(*paths, jobs, search, error), path_for_people(*paths)};
        if (!part.trace)
            return NULL;
        g_array_append_val(parts, part);
    }
    return place_and_combine(parts, offsets, error);
}

Trace *trace_open_sources(Source **sources, char *const *names, unsigned jobs, const SymbolSearch *search,
                          GError **error)
{
    g_autoptr(GArray) parts = new_parts();
    for (size_t i = 0; names[i]; i++) {
        Part part = {trace_open_source(g_steal_pointer(&sources[i]), jobs, search, error), names[i]};
        g_prefix_error(error, "%s: ", names[i]);
        if (!part.trace || !names[1])
            return part.trace;
        g_array_append_val(parts, part);
    }
    g_autofree Offset *offsets = g_new0(Offset, parts->len);
    return place_and_combine(parts, offsets, error);
}
