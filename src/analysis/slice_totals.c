/* Slices totalled by label. Total and self time count by overlap with the range; the percentiles are of the
 * whole durations of the finished slices that overlap it. */
#include "analysis/counter_tracks.h"
#include "analysis/durations.h"
#include "analysis/report.h"
#include "analysis/spread.h"
#include "base/compiler.h"
#include "base/parallel.h"
#include "base/parts.h"
#include "model/spans.h"

/* With a million labels, each slice would wait for its totals to come from memory. */
#define ROWS_AHEAD 24
#define SPREAD_TASKS 256

typedef struct {
    int64_t total, self, longest;
    uint32_t count, finished, longest_slice;
    size_t next_duration;
    Spread spread;
} Totals;

typedef struct {
    const Trace *trace;
    const Selection *selection;
    bool only_interrupts;
    bool *processes;
    Totals *by_label;
    int64_t *durations; /* of each label in turn */
    struct {
        uint32_t label;
        CaseVisitor visit;
        void *context;
    } cases;
} Job;

/* What its track does not tell of a slice, the event that began it does: its CPU, or the thread it landed on.
 */
static inline bool selects_slice(const Job *job, Scope scope, uint32_t row)
{
    const Selection *selection = job->selection;
    const Events *events = &job->trace->events;
    if (!(scope == SCOPE_CPU ? selection->threads : selection->cpus))
        return true;
    uint32_t event = job->trace->slices.event[row];
    return event != NONE && (scope == SCOPE_CPU ? selection->threads[events->thread[event]]
                                                : selection->cpus[events->cpu[event]]);
}

static inline void add_to_totals(Job *job, uint32_t lane, Scope scope, uint32_t row)
{
    const Slices *slices = &job->trace->slices;
    int64_t time =
        selected_time(job->selection, slices->time[row], slices->time[row] + slices->duration[row]);
    if (slices->parent[row] != NONE) {
        uint32_t parent = job->trace->slice_starts.first[job->trace->lanes.above[lane]] + slices->parent[row];
        job->by_label[slices->label[parent]].self -= selects_slice(job, scope, parent) ? time : 0;
    }
    if (!selects_slice(job, scope, row))
        return;
    Totals *totals = &job->by_label[slices->label[row]];
    totals->count++;
    totals->total += time;
    totals->self += time;
    if (slices->unfinished[row])
        return;
    if (!totals->finished++ || slices->duration[row] > totals->longest) {
        totals->longest = slices->duration[row];
        totals->longest_slice = row;
    }
}

static inline void collect_duration(Job *job, uint32_t lane, Scope scope, uint32_t row)
{
    const Slices *slices = &job->trace->slices;
    if (!slices->unfinished[row] && selects_slice(job, scope, row))
        job->durations[job->by_label[slices->label[row]].next_duration++] = slices->duration[row];
}

ALWAYS_INLINE void for_each_slice(Job *job, void (*visit)(Job *job, uint32_t lane, Scope scope, uint32_t row))
{
    const Trace *trace = job->trace;
    for (uint32_t lane = 0; lane < COUNT(trace->lanes); lane++) {
        uint32_t track = trace->lanes.track[lane];
        if ((job->only_interrupts && trace->tracks.type[track] != TRACK_INTERRUPTS) ||
            !selects_track(trace, job->selection, job->processes, track))
            continue;
        Rows rows = spans_overlapping(trace, SPANS_SLICES, lane, job->selection->from, job->selection->to);
        for (uint32_t row = rows.first; row < rows.end; row++) {
            if (job->by_label && COUNT(trace->slices) - row > ROWS_AHEAD)
                __builtin_prefetch(&job->by_label[trace->slices.label[row + ROWS_AHEAD]], 1);
            visit(job, lane, trace->tracks.scope[track], row);
        }
    }
}

static inline void pass_on_case(Job *job, uint32_t lane, Scope scope, uint32_t row)
{
    const Slices *slices = &job->trace->slices;
    if ((job->cases.label == NONE || job->cases.label == slices->label[row]) && !slices->unfinished[row] &&
        selects_slice(job, scope, row))
        job->cases.visit(job->cases.context, (Case){slices->time[row], slices->duration[row], row});
}

void visit_slice_durations(const DurationQuery *query, CaseVisitor visit, void *context)
{
    g_autofree bool *processes = selected_processes(query->trace, query->selection);
    for_each_slice(&(Job){query->trace, query->selection, query->of == OF_INTERRUPTS, processes,
                          .cases = {query->label, visit, context}},
                   pass_on_case);
}

static bool find_spreads(void *context, size_t task, unsigned worker, GError **error)
{
    Job *job = context;
    uint32_t count = COUNT(job->trace->labels);
    Items labels = items_of_part(count, part_count(count, SPREAD_TASKS), task);
    for (size_t label = labels.first; label < labels.end; label++) {
        Totals *totals = &job->by_label[label];
        if (totals->finished)
            totals->spread =
                spread_of(job->durations + totals->next_duration - totals->finished, totals->finished);
    }
    return true;
}

static void add_row(const Job *job, uint32_t label, Result *result)
{
    const Trace *trace = job->trace;
    const Totals *totals = &job->by_label[label];
    Cell *cell = result_add_row(result);
    *cell++ = text_cell(trace_string(trace, trace->labels.name[label]));
    *cell++ = text_cell(trace_string(trace, trace->labels.category[label]));
    if (job->only_interrupts)
        *cell++ = integer_cell_if(trace->labels.number[label] >= 0, trace->labels.number[label]);
    *cell++ = integer_cell(totals->count);
    *cell++ = integer_cell(totals->total);
    *cell++ = integer_cell(totals->self);
    *cell++ = integer_cell_if(totals->finished, totals->spread.median);
    *cell++ = integer_cell_if(totals->finished, totals->spread.p99);
    *cell++ = integer_cell_if(totals->finished, totals->spread.maximum);
    *cell++ = integer_cell_if(totals->finished, trace->slices.time[totals->longest_slice]);
    *cell = integer_cell_if(totals->finished, totals->longest_slice);
}

static bool fill(const Trace *trace, const Selection *selection, bool only_interrupts, Result *result,
                 GError **error)
{
    uint32_t labels = COUNT(trace->labels);
    g_auto(Bulk) totals = {}, durations = {};
    g_autofree bool *processes = selected_processes(trace, selection);
    if (!bulk_reserve(&totals, (labels + (size_t)1) * sizeof(Totals), error))
        return false;
    Job job = {trace, selection, only_interrupts, processes, totals.data, NULL};
    for_each_slice(&job, add_to_totals);
    size_t finished = 0;
    for (uint32_t label = 0; label < labels; finished += job.by_label[label++].finished)
        job.by_label[label].next_duration = finished;
    if (!bulk_reserve(&durations, (finished + 1) * sizeof(int64_t), error))
        return false;
    job.durations = durations.data;
    for_each_slice(&job, collect_duration);
    parallel_for(trace->jobs, MIN(labels, SPREAD_TASKS), find_spreads, &job, NULL);
    for (uint32_t label = 0; label < labels; label++)
        if (job.by_label[label].count)
            add_row(&job, label, result);
    result_sort(result, "total_ns");
    return true;
}

static bool fill_slices(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    if (!COUNT(trace->slices))
        result->note = "the trace has no slices; they come from programs' own traces, markers, interrupts, "
                       "system calls and function_graph";
    return fill(trace, selection, false, result, error);
}

static bool fill_interrupts(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    if (!trace_has_track(trace, TRACK_INTERRUPTS))
        result->note = "the trace has no interrupts; record the irq events to see them";
    return fill(trace, selection, true, result, error);
}

// clang-format off
#define TOTAL_COLUMNS                                                                   \
    {"count", UNIT_COUNT}, {"total_ns", UNIT_DURATION}, {"self_ns", UNIT_DURATION},      \
    {"median_ns", UNIT_DURATION}, {"p99_ns", UNIT_DURATION}, {"max_ns", UNIT_DURATION}, \
    {"worst_at_ns", UNIT_TIME}, {"worst_slice_id", UNIT_ID, true}
// clang-format on

static const ResultColumn slice_columns[] = {{"name", UNIT_TEXT}, {"category", UNIT_TEXT}, TOTAL_COLUMNS, {}};
static const ResultColumn interrupt_columns[] = {
    {"name", UNIT_TEXT}, {"kind", UNIT_TEXT}, {"number", UNIT_ID}, TOTAL_COLUMNS, {}};

const Report slices_report = {"slices", "count, total and self time, and percentiles of slices by name",
                              slice_columns, fill_slices, true};
const Report interrupts_report = {"interrupts", "the same for each interrupt and softirq", interrupt_columns,
                                  fill_interrupts, true};
