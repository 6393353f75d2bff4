#include "analysis/overview.h"

#include "analysis/report.h"
#include "model/combine/combine.h"
#include "model/events.h"

static bool selects_all(const Selection *selection)
{
    return selection->from == BEFORE_TRACE && selection->to == AFTER_TRACE && !selection->cpus &&
           !selection->threads;
}

/* By type. To be freed. */
static uint64_t *count_events(const Trace *trace, const Selection *selection)
{
    const Events *events = &trace->events;
    if (selects_all(selection))
        return g_memdup2(trace->event_counts.value, COUNT(trace->event_types) * sizeof(uint64_t));
    uint64_t *counts = g_new0(uint64_t, COUNT(trace->event_types));
    for (uint32_t row = event_at(trace, selection->from), end = event_at(trace, selection->to); row < end;
         row++)
        counts[events->type[row]] +=
            selects_cpu(selection, events->cpu[row]) && selects_thread(selection, events->thread[row]);
    return counts;
}

typedef struct {
    int64_t cpus, threads, processes, events, switches, samples, slices;
} Counts;

/* The sum of a report's column, or with NULL its number of rows. */
static int64_t total_of(const Report *report, const char *column, const Trace *trace,
                        const Selection *selection)
{
    g_autoptr(Result) result = report_run(report, trace, selection, NULL);
    int64_t total = 0;
    for (size_t row = 0; result && row < result->row_count; row++)
        total += column ? result_row(result, row)[result_column(result, column)].integer : 1;
    return total;
}

/* By profile. To be freed. */
static Weight *weigh_profiles(const Trace *trace, const Selection *selection)
{
    Weight *weights = g_new0(Weight, COUNT(trace->profiles) + 1);
    for (SampleWalk walk = walk_samples(trace, selection, EVERY_PROFILE); next_sample(&walk);)
        weight_add(&weights[trace->samples.profile[walk.row]], sample_weight(&walk));
    return weights;
}

static int64_t count_samples(const Trace *trace, const Selection *selection)
{
    g_autofree Weight *weights = weigh_profiles(trace, selection);
    uint64_t count = 0;
    for (uint32_t profile = 0; profile < COUNT(trace->profiles); profile++)
        count += trace->profiles.kind[profile] == PROFILE_TRACEPOINT ? 0 : weights[profile].samples;
    return (int64_t)count;
}

static Counts count_all(const Trace *trace, const Selection *selection)
{
    Counts counts = {.cpus = COUNT(trace->cpus),
                     .threads = COUNT(trace->threads) - 1,
                     .processes = COUNT(trace->processes) - 1,
                     .samples = count_samples(trace, selection),
                     .slices = COUNT(trace->slices)};
    g_autofree uint64_t *by_type = count_events(trace, selection);
    for (uint32_t type = 0; type < COUNT(trace->event_types); type++) {
        counts.events += (int64_t)by_type[type];
        if (strcmp(trace_string(trace, trace->event_types.name[type]), "sched_switch") == 0)
            counts.switches += (int64_t)by_type[type];
    }
    if (selects_all(selection))
        return counts;
    counts.cpus = total_of(&cpus_report, NULL, trace, selection);
    counts.threads = total_of(&threads_report, NULL, trace, selection);
    counts.processes = total_of(&processes_report, NULL, trace, selection);
    counts.slices = total_of(&slices_report, "count", trace, selection);

    return counts;
}

static Cell property_cell(const Trace *trace, const char *name)
{
    const char *text = trace_property_text(trace, name);
    return text_cell(*text ? text : NULL);
}

Result *overview_facts(const Trace *trace, const Selection *selection)
{
    static const ResultColumn columns[] = {
        {"format", UNIT_TEXT},
        {"made_from", UNIT_TEXT},
        {"machine", UNIT_TEXT},
        {"clock", UNIT_TEXT},
        {"start_ns", UNIT_TIME},
        {"end_ns", UNIT_TIME},
        {"duration_ns", UNIT_DURATION},
        {"cpus", UNIT_COUNT},
        {"processes", UNIT_COUNT},
        {"threads", UNIT_COUNT},
        {"events", UNIT_COUNT},
        {"switches", UNIT_COUNT},
        {"samples", UNIT_COUNT},
        {"slices", UNIT_COUNT},
        {"lost_events", UNIT_COUNT},
        {"warnings", UNIT_COUNT},
        {},
    };
    Result *result = result_new(columns);
    Counts counts = count_all(trace, selection);
    int64_t start = CLAMP(selection->from, trace->start, trace->end),
            end = CLAMP(selection->to, trace->start, trace->end);
    g_autoptr(Result) warnings = overview_problems(trace, SEVERITY_WARNING);
    Cell format = text_cell(trace_format(trace));
    result_add(result, trace->is_saved ? text_cell("weft") : format, trace->is_saved ? format : EMPTY_CELL,
               property_cell(trace, "machine"), property_cell(trace, "clock"), integer_cell(start),
               integer_cell(end), integer_cell(end - start), integer_cell(counts.cpus),
               integer_cell(counts.processes), integer_cell(counts.threads), integer_cell(counts.events),
               integer_cell(counts.switches), integer_cell(counts.samples), integer_cell(counts.slices),
               integer_cell(trace_property(trace, "lost_events")),
               integer_cell((int64_t)warnings->row_count));
    return result;
}

Result *overview_problems(const Trace *trace, Severity severity)
{
    static const ResultColumn columns[] = {
        {"name", UNIT_TEXT}, {"count", UNIT_COUNT}, {"message", UNIT_TEXT}, {}};
    const Problems *problems = &trace->problems;
    Result *result = result_new(columns);
    for (uint32_t row = 0; row < COUNT(*problems); row++)
        if (problems->severity[row] == severity)
            result_add(result, text_cell(trace_string(trace, problems->name[row])),
                       integer_cell((int64_t)problems->count[row]),
                       text_cell(trace_string(trace, problems->message[row])));
    return result;
}

Result *overview_event_types(const Trace *trace, const Selection *selection)
{
    static const ResultColumn columns[] = {
        {"event", UNIT_TEXT}, {"count", UNIT_COUNT}, {"buffer", UNIT_TEXT}, {"id", UNIT_ID, true}, {}};
    const EventTypes *types = &trace->event_types;
    g_autofree uint64_t *counts = count_events(trace, selection);
    Result *result = result_new(columns);
    for (uint32_t type = 0; type < COUNT(*types); type++)
        if (counts[type])
            result_add(result, text_cell(trace_string(trace, types->name[type])),
                       integer_cell((int64_t)counts[type]),
                       text_cell(types->buffer[type] ? trace_string(trace, types->buffer[type]) : NULL),
                       integer_cell(type));
    result_sort(result, "count");
    return result;
}

Result *overview_profiles(const Trace *trace, const Selection *selection)
{
    static const ResultColumn columns[] = {
        {"profile", UNIT_TEXT}, {"samples", UNIT_COUNT}, {"period", UNIT_COUNT}, {"id", UNIT_ID, true}, {}};
    g_autofree Weight *weights = weigh_profiles(trace, selection);
    g_autoptr(GArray) profiles = selected_profiles(trace, selection);
    Result *result = result_new(columns);
    for (guint i = 0; i < profiles->len; i++) {
        uint32_t profile = g_array_index(profiles, uint32_t, i);
        Weight weight = weights[profile];
        result_add(result, text_cell(profile_name(trace, profile)), integer_cell((int64_t)weight.samples),
                   integer_cell((int64_t)weight.period), integer_cell(profile));
    }
    return result;
}

Result *overview_gaps(const Trace *trace)
{
    static const ResultColumn columns[] = {
        {"cpu", UNIT_ID}, {"start_ns", UNIT_TIME}, {"end_ns", UNIT_TIME}, {"lost_events", UNIT_COUNT}, {}};
    const Gaps *gaps = &trace->gaps;
    Result *result = result_new(columns);
    for (uint32_t gap = 0; gap < COUNT(*gaps); gap++)
        result_add(result, integer_cell(gaps->cpu[gap]), integer_cell(gaps->start[gap]),
                   integer_cell(gaps->end[gap]), integer_cell_if(gaps->lost[gap], (int64_t)gaps->lost[gap]));
    return result;
}
