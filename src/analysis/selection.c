#include "analysis/selection.h"

#include "model/profiles.h"

bool parse_duration(const char *text, int64_t *duration)
{
    static const struct {
        const char *name;
        unsigned decimals;
    } units[] = {{"ns", 0}, {"us", 3}, {"µs", 3}, {"μs", 3}, {"ms", 6}, {"s", 9}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        g_autofree char *lower = g_ascii_strdown(text, -1);
        g_autofree char *padded = g_strconcat(*lower == '.' ? "0" : "", lower, NULL);
        Text rest = text_of(padded);
        if (text_take_fixed(&rest, units[i].decimals, duration) &&
            text_equals(text_trim(rest), text_of(units[i].name)))
            return true;
    }
    *duration = 0;
    return strcmp(text, "0") == 0;
}

bool parse_time(const char *text, int64_t start, int64_t *time, GError **error)
{
    if (!text)
        return true;
    Text rest = text_of(text);
    bool is_absolute = text_take(&rest, TEXT("@")), is_negative = is_absolute && text_take(&rest, TEXT("-"));
    int64_t value;
    if (!parse_duration(rest.start, &value) &&
        !(is_absolute && text_take_fixed(&rest, 9, &value) && text_is_empty(rest)))
        return fail_usage(
            error,
            "\"%s\" is not a time; write 1.5s or 250ms from the trace's start, or @6.207828 on its own clock",
            text);
    *time = CLAMP(is_negative ? -value : is_absolute ? value : start + value, -MAX_TIME, MAX_TIME);
    return true;
}

typedef struct {
    int64_t first, last;
} Span;

/* NULL and no error if there are no lists. */
static bool parse_numbers(const char *const *lists, const char *what, GArray **spans, GError **error)
{
    *spans = lists && *lists ? g_array_new(false, false, sizeof(Span)) : NULL;
    for (; lists && *lists; lists++) {
        Text rest = text_of(*lists);
        do {
            Text item = text_trim(text_take_until(&rest, ','));
            Span span = {};
            bool ok = text_take_integer(&item, &span.first);
            span.last = span.first;
            if (!ok || (text_take(&item, TEXT("-")) && !text_take_integer(&item, &span.last)) ||
                !text_is_empty(item) || span.last < span.first)
                return fail_usage(error, "\"%s\" is not a list of %s; write numbers, like 0,2-3", *lists,
                                  what);
            g_array_append_val(*spans, span);
        } while (!text_is_empty(rest));
    }
    return true;
}

static bool holds(const GArray *spans, int64_t number)
{
    for (guint i = 0; spans && i < spans->len; i++)
        if (number >= g_array_index(spans, Span, i).first && number <= g_array_index(spans, Span, i).last)
            return true;
    return !spans;
}

static bool is_named(const char *const *patterns, const char *name)
{
    for (const char *const *pattern = patterns; pattern && *pattern; pattern++)
        if (strcmp(*pattern, name) == 0 ||
            (strpbrk(*pattern, "*?") && g_pattern_match_simple(*pattern, name)))
            return true;
    return !patterns || !*patterns;
}

static void warn(Selection *selection, bool is_needed, const char *message)
{
    if (is_needed && !selection->warning)
        selection->warning = g_strdup(message);
}

static void select_owners(const Trace *trace, const SelectionText *text, const GArray *cpus,
                          const GArray *pids, const GArray *tids, Selection *selection)
{
    warn(selection, selection->from > trace->end || selection->to <= trace->start,
         "the range lies outside the trace; `weft info` shows its times");
    if (cpus) {
        bool any = false;
        selection->cpus = g_new(bool, COUNT(trace->cpus) + 1);
        for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++)
            any |= selection->cpus[cpu] = holds(cpus, cpu);
        warn(selection, !any, "the trace has no such CPU");
    }
    if (pids || tids || (text->names && *text->names)) {
        bool any = false;
        selection->threads = g_new(bool, COUNT(trace->threads));
        for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++)
            any |= selection->threads[thread] = holds(pids, thread_pid(trace, thread)) &&
                                                holds(tids, trace->threads.tid[thread]) &&
                                                (is_named(text->names, thread_name(trace, thread)) ||
                                                 (thread == IDLE_THREAD && is_named(text->names, "swapper")));
        warn(selection, !any, "no thread matches; `weft report threads` lists them");
    }
}

/* "cycles" stands for "cycles:u" and "cpu_core/cycles/" too, unless an event has just that name. */
static bool select_profiles(const Trace *trace, const char *event, Selection *selection, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    selection->profiles = g_new0(bool, COUNT(trace->profiles) + 1);
    bool any = false;
    for (uint32_t profile = 0; profile < COUNT(trace->profiles); profile++)
        any |= selection->profiles[profile] =
            is_named((const char *[]){event, NULL}, profile_name(trace, profile));
    bool is_exact = any;
    for (uint32_t profile = 0; profile < COUNT(trace->profiles) && !is_exact; profile++) {
        g_auto(GStrv) parts = g_strsplit_set(profile_name(trace, profile), ":/", -1);
        any |= selection->profiles[profile] = g_strv_contains((const char *const *)parts, event);
        g_string_append_printf(names, "%s%s", profile ? ", " : "", profile_name(trace, profile));
    }
    return any || fail_usage(error, "there are no samples of \"%s\"; the trace has %s", event,
                             names->len ? names->str : "none");
}

static void select_functions(const Trace *trace, const SelectionText *text, Selection *selection)
{
    g_autofree bool *binaries = g_new0(bool, COUNT(trace->binaries) + 1);
    bool any = false;
    for (uint32_t binary = 0; binary < COUNT(trace->binaries); binary++)
        binaries[binary] = is_named(text->binaries, binary_name(trace, binary)) ||
                           is_named(text->binaries, trace_string(trace, trace->binaries.path[binary]));
    selection->functions = g_new0(bool, COUNT(trace->functions) + 1);
    for (uint32_t function = 0; function < COUNT(trace->functions); function++)
        any |= selection->functions[function] = binaries[trace->functions.binary[function]] &&
                                                is_named(text->functions, function_name(trace, function));
    warn(selection, !any, "no function matches; `weft report functions` lists them");
}

bool parse_load_by(const char *text, LoadBy *by, GError **error)
{
    static const char *const names[] = {"thread", "binary", "function", "cpu"};
    for (*by = BY_THREAD; text && g_ascii_strcasecmp(text, names[*by]) != 0; (*by)++)
        if (*by == BY_CPU)
            return fail_usage(
                error, "load is by thread, binary or function, and counters by cpu or thread; not by \"%s\"",
                text);
    return true;
}

static bool names_code(const SelectionText *text)
{
    return (text->functions && *text->functions) || (text->binaries && *text->binaries);
}

bool selection_check_use(const SelectionText *text, unsigned uses, GError **error)
{
    LoadBy by;
    if (!(uses & USES_SAMPLES) && (text->event || names_code(text)))
        return fail_usage(error,
                          "an event, function or binary selects samples, and this is not about samples");
    if (!(uses & USES_COUNTERS) && text->counters && *text->counters)
        return fail_usage(error, "--counter selects counters, and this is not about counters");
    if (!(uses & (USES_LOAD | USES_DIVIDED_COUNTERS)))
        return (!text->by && !text->interval) ||
               fail_usage(error, "only load and counters are by something, or have an interval");
    if (!parse_load_by(text->by, &by, error))
        return false;
    return by == BY_THREAD || (by == BY_CPU) != (bool)(uses & USES_LOAD) ||
           fail_usage(error, uses & USES_LOAD ? "load is by thread, binary or function"
                                              : "counters are by cpu or thread");
}

bool selection_parse(const Trace *trace, const SelectionText *text, Selection *selection, GError **error)
{
    g_autoptr(GArray) cpus = NULL;
    g_autoptr(GArray) pids = NULL;
    g_autoptr(GArray) tids = NULL;
    int64_t start = trace ? trace->start : 0;
    *selection = SELECT_ALL;
    if (!parse_time(text->from, start, &selection->from, error) ||
        !parse_time(text->to, start, &selection->to, error) ||
        !parse_numbers(text->cpus, "CPUs", &cpus, error) ||
        !parse_numbers(text->pids, "pids", &pids, error) || !parse_numbers(text->tids, "tids", &tids, error))
        return false;
    if (!parse_load_by(text->by, &selection->by, error))
        return false;
    if (text->interval && !(parse_duration(text->interval, &selection->interval) && selection->interval > 0))
        return fail_usage(error, "\"%s\" is not an interval; write 100ms or 1s", text->interval);
    selection->is_divided = text->by;
    selection->counters = text->counters;
    if (!trace)
        return true;
    if (selection->from > selection->to)
        return fail_usage(error, "the range ends before it starts");
    select_owners(trace, text, cpus, pids, tids, selection);
    if (names_code(text))
        select_functions(trace, text, selection);
    return !text->event || select_profiles(trace, text->event, selection, error);
}

bool selection_check(const SelectionText *text, GError **error)
{
    Selection unused;
    return selection_parse(NULL, text, &unused, error);
}

void selection_clear(Selection *selection)
{
    g_free(selection->cpus);
    g_free(selection->threads);
    g_free(selection->warning);
    g_free(selection->profiles);
    g_free(selection->functions);
    g_free(selection->tracks);
    *selection = SELECT_ALL;
}

bool *selected_processes(const Trace *trace, const Selection *selection)
{
    bool *selected = g_new(bool, COUNT(trace->processes));
    memset(selected, !selection->threads, COUNT(trace->processes));
    for (uint32_t thread = 0; selection->threads && thread < COUNT(trace->threads); thread++)
        selected[trace->threads.process[thread]] |= selection->threads[thread];
    return selected;
}

bool selects_track(const Trace *trace, const Selection *selection, const bool *processes, uint32_t track)
{
    uint32_t owner = trace->tracks.owner[track];
    if (selection->tracks)
        return selection->tracks[track];
    switch (trace->tracks.scope[track]) {
    case SCOPE_CPU:
        return selects_cpu(selection, owner);
    case SCOPE_THREAD:
        return selects_thread(selection, owner);
    case SCOPE_PROCESS:
        return processes[owner];
    default:
        return !selection->threads;
    }
}

bool selects_counter(const Selection *selection, const char *name)
{
    return is_named(selection->counters, name);
}
