#include "analysis/view.h"

#include "analysis/counter_tracks.h"
#include "base/parallel.h"
#include "model/counters.h"
#include "model/events.h"
#include "model/profiles.h"
#include "model/spans.h"

#include <math.h>

/* Pixels are totalled this many at a time, so that the totals stay in the cache. */
#define STRIP 256

bool row_id_parse(const Trace *trace, Text text, RowId *row)
{
    const uint32_t counts[ROW_KINDS] = {COUNT(trace->cpus),   COUNT(trace->threads), COUNT(trace->lanes),
                                        COUNT(trace->tracks), COUNT(trace->tracks),  COUNT(trace->tracks),
                                        COUNT(trace->threads)};
    const char *letter = text_is_empty(text) ? NULL : text_find_char(TEXT(ROW_LETTERS), *text.start++);
    uint64_t id, other = 0;
    if (!letter || !text_take_unsigned(&text, &id))
        return false;
    RowKind kind = (RowKind)strcspn(ROW_LETTERS, (char[]){*letter, '\0'});
    if (kind >= ROW_RATIO &&
        !(text_take(&text, TEXT(".")) && text_take_unsigned(&text, &other) && other < COUNT(trace->tracks)))
        return false;
    *row = (RowId){kind, (uint32_t)id, (uint32_t)other};
    return id < counts[kind] && text_is_empty(text);
}

typedef struct {
    const Trace *trace;
    uint32_t pixels;
    int64_t *edges;
    uint32_t *event_edges;
    const RowId *rows;
    Pixel *out;
} View;

static inline uint8_t share_of(int64_t part, int64_t whole)
{
    if (part <= 0)
        return 0;
    if (part >= whole)
        return FULL_SHARE;
    int share = (int)((double)part * FULL_SHARE / (double)whole + 0.5);
    return (uint8_t)CLAMP(share, 1, FULL_SHARE - 1);
}

static inline int64_t overlap(const int64_t *edge, int64_t start, int64_t end)
{
    return MIN(edge[1], end) - MAX(edge[0], start);
}

static void draw_cpu(const Trace *trace, const int64_t *edge, const SpanTotals *totals, bool has_event,
                     Pixel *pixel)
{
    int64_t width = edge[1] - edge[0], busy = totals->time[ACTIVITY_RUNNING];
    pixel->cpu.thread = totals->longest == NONE ? NONE : trace->runs.thread[totals->longest];
    pixel->cpu.busy = share_of(busy, width);
    pixel->cpu.unknown =
        share_of(overlap(edge, trace->start, trace->end) - busy - totals->time[ACTIVITY_SLEEPING], width);
    pixel->cpu.has_event = has_event;
}

static void draw_thread(const Trace *trace, uint32_t thread, const int64_t *edge, const SpanTotals *totals,
                        bool has_event, Pixel *pixel)
{
    int64_t width = edge[1] - edge[0];
    int64_t unknown = overlap(edge, MAX(trace->start, trace->threads.start[thread]),
                              MIN(trace->end, trace->threads.end[thread]));
    for (Activity activity = 0; activity < KNOWN_ACTIVITIES; activity++)
        unknown -= totals->time[activity];
    pixel->thread.cpu = totals->longest == NONE ? 0 : (uint16_t)trace->states.detail[totals->longest];
    pixel->thread.running = share_of(totals->time[ACTIVITY_RUNNING], width);
    pixel->thread.woken = share_of(totals->time[ACTIVITY_WOKEN], width);
    pixel->thread.preempted = share_of(totals->time[ACTIVITY_PREEMPTED], width);
    pixel->thread.blocked = share_of(totals->time[ACTIVITY_BLOCKED], width);
    pixel->thread.unknown = share_of(unknown, width);
    pixel->thread.has_event = has_event;
}

static void draw_lane(const Trace *trace, const int64_t *edge, const SpanTotals *totals, uint32_t *previous,
                      Pixel *pixel)
{
    uint32_t row = totals->longest;
    pixel->lane.label = row == NONE ? NONE : trace->slices.label[row];
    pixel->lane.share = share_of(totals->time[ACTIVITY_RUNNING], edge[1] - edge[0]);
    pixel->lane.is_new = row != NONE && row != *previous;
    pixel->lane.is_unfinished = row != NONE && trace->slices.unfinished[row];
    *previous = row;
}

/* A thread's samples are ticks, like its events. */
static void mark_samples(const Trace *trace, uint32_t thread, const int64_t *edges, uint32_t count,
                         uint8_t *has_event)
{
    Rows rest = samples_between(trace, thread, edges[0], edges[count]);
    for (uint32_t i = 0; i < count && rest.first < rest.end; i++) {
        if (trace->samples.time[rest.first] >= edges[i + 1])
            continue;
        has_event[i] = true;
        rest.first = lower_bound_i64(trace->samples.time, rest, edges[i + 1]);
    }
}

static void draw_spans(const View *view, RowId row, Pixel *out)
{
    const Trace *trace = view->trace;
    SpanKind kind = row.kind == ROW_CPU ? SPANS_RUNS : row.kind == ROW_THREAD ? SPANS_STATES : SPANS_SLICES;
    SpanTotals totals[STRIP];
    uint8_t has_event[STRIP];
    uint32_t previous = NONE;
    for (uint32_t done = 0; done < view->pixels; done += STRIP, out += STRIP) {
        uint32_t count = MIN(STRIP, view->pixels - done);
        const int64_t *edges = view->edges + done;
        span_totals_between(trace, kind, row.id, edges, count, totals);
        if (row.kind != ROW_LANE)
            events_present_between(trace, row.kind == ROW_CPU ? SCOPE_CPU : SCOPE_THREAD, row.id,
                                   view->event_edges + done, count, has_event);
        if (row.kind == ROW_THREAD)
            mark_samples(trace, row.id, edges, count, has_event);
        memset(out, 0, count * sizeof *out);
        for (uint32_t i = 0; i < count; i++) {
            if (row.kind == ROW_CPU)
                draw_cpu(trace, &edges[i], &totals[i], has_event[i], &out[i]);
            else if (row.kind == ROW_THREAD)
                draw_thread(trace, row.id, &edges[i], &totals[i], has_event[i], &out[i]);
            else
                draw_lane(trace, &edges[i], &totals[i], &previous, &out[i]);
        }
    }
}

static void draw_counter(const View *view, uint32_t track, Pixel *out)
{
    g_autofree Extremes *extremes = g_new(Extremes, view->pixels);
    counter_extremes_between(view->trace, track, view->edges, view->pixels, extremes);
    for (uint32_t i = 0; i < view->pixels; i++) {
        out[i].counter.minimum = (float)extremes[i].minimum;
        out[i].counter.maximum = (float)extremes[i].maximum;
    }
}

/* A pixel goes by the CPU of the thread's longest run in it. */
static void estimate(const Trace *trace, RowId row, const int64_t *edges, uint32_t count, double *values)
{
    g_autofree SpanTotals *totals = g_new(SpanTotals, count);
    g_autofree uint32_t *tracks = g_new0(uint32_t, COUNT(trace->cpus) + 1);
    CounterHint hint = {};
    span_totals_between(trace, SPANS_STATES, row.id, edges, count, totals);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t cpu = totals[i].longest == NONE ? NONE : trace->states.detail[totals[i].longest];
        values[i] = NAN;
        if (cpu == NONE ||
            (!tracks[cpu] && !(tracks[cpu] = count_of_cpu(trace, cpu, track_name(trace, row.other)) + 1)))
            continue;
        double rate = counter_mean(trace, tracks[cpu] - 1,
                                   counter_totals(trace, tracks[cpu] - 1, edges[i], edges[i + 1], &hint));
        int64_t awake = edges[i + 1] - edges[i] -
                        span_totals(trace, SPANS_RUNS, cpu, edges[i], edges[i + 1]).time[ACTIVITY_SLEEPING];
        values[i] = rate * (double)totals[i].time[ACTIVITY_RUNNING] /
                    (double)MAX(awake, totals[i].time[ACTIVITY_RUNNING]);
    }
}

void view_quotients(const Trace *trace, RowId row, const int64_t *edges, uint32_t count, double *values)
{
    CounterHint hint = {};
    if (row.kind == ROW_ESTIMATE)
        estimate(trace, row, edges, count, values);
    for (uint32_t i = 0; i < count && row.kind == ROW_RATIO; i++) {
        hint.first = hint.end;
        double divisor =
            counter_mean(trace, row.other, counter_totals(trace, row.other, edges[i], edges[i + 1], &hint));
        values[i] = divisor > 0 ? counter_mean(trace, row.id,
                                               counter_totals(trace, row.id, edges[i], edges[i + 1], &hint)) /
                                      divisor
                                : NAN;
    }
}

static void draw_quotients(const View *view, RowId row, Pixel *out)
{
    g_autofree double *values = g_new0(double, view->pixels);
    view_quotients(view->trace, row, view->edges, view->pixels, values);
    for (uint32_t i = 0; i < view->pixels; i++)
        out[i].counter.minimum = out[i].counter.maximum = (float)values[i];
}

static bool draw_row(void *context, size_t index, unsigned worker, GError **error)
{
    const View *view = context;
    RowId row = view->rows[index];
    if (row.kind > ROW_COUNTER)
        draw_quotients(view, row, view->out + index * view->pixels);
    else if (row.kind == ROW_COUNTER)
        draw_counter(view, row.id, view->out + index * view->pixels);
    else
        draw_spans(view, row, view->out + index * view->pixels);
    return true;
}

static View view_new(const Trace *trace, int64_t from, int64_t to, uint32_t pixels)
{
    View view = {.trace = trace,
                 .pixels = pixels,
                 .edges = g_new(int64_t, pixels + 1),
                 .event_edges = g_new(uint32_t, pixels + 1)};
    for (uint32_t i = 0; i <= pixels; i++)
        view.edges[i] = view_edge(from, to, pixels, i);
    events_at(trace, view.edges, pixels + 1, view.event_edges);
    return view;
}

static void view_clear(View *view)
{
    g_free(view->edges);
    g_free(view->event_edges);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(View, view_clear)

static void mark_losses(const View *view, uint32_t count)
{
    const Gaps *gaps = &view->trace->gaps;
    g_autofree Pixel **by_cpu = g_new0(Pixel *, COUNT(view->trace->cpus) + 1);
    for (uint32_t row = 0; row < count; row++)
        if (view->rows[row].kind == ROW_CPU)
            by_cpu[view->rows[row].id] = view->out + (size_t)row * view->pixels;
    for (uint32_t gap = 0; gap < COUNT(*gaps); gap++) {
        Pixel *pixels = by_cpu[gaps->cpu[gap]];
        if (pixels && gaps->end[gap] >= view->edges[0] && gaps->end[gap] < view->edges[view->pixels])
            pixels[lower_bound_i64(view->edges, (Rows){0, view->pixels}, gaps->end[gap] + 1) - 1]
                .cpu.ends_loss = true;
    }
}

void view_rows(const Trace *trace, int64_t from, int64_t to, uint32_t pixels, const RowId *rows,
               uint32_t count, Pixel *out)
{
    g_auto(View) view = view_new(trace, from, to, pixels);
    view.rows = rows;
    view.out = out;
    parallel_for(MIN(trace->jobs, count / 4 + 1), count, draw_row, &view, NULL);
    mark_losses(&view, count);
}

/* The first counter, over all who have it. */
static void view_first_counter(const View *view, uint8_t *shares)
{
    const Trace *trace = view->trace;
    g_autofree double *sums = g_new0(double, view->pixels);
    double most = 0;
    uint32_t first = NONE;
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        if (trace->counter_starts.first[track] == trace->counter_starts.first[track + 1] ||
            trace->tracks.name[track] != trace->tracks.name[first = MIN(first, track)])
            continue;
        for (uint32_t i = 0; i < view->pixels; i++) {
            double mean = counter_mean(
                trace, track,
                counter_totals(trace, track, view->edges[i], view->edges[i + 1], &(CounterHint){}));
            most = MAX(most, sums[i] += isfinite(mean) ? fabs(mean) : 0);
        }
    }
    for (uint32_t i = 0; i < view->pixels; i++)
        shares[i] = most > 0 && isfinite(most) ? (uint8_t)(sums[i] / most * FULL_SHARE) : 0;
}

static void view_rate(const View *view, uint8_t *shares)
{
    const Trace *trace = view->trace;
    g_autofree int64_t *counts = g_new0(int64_t, view->pixels);
    int64_t most = 0;
    for (uint32_t i = 0; i < view->pixels; i++)
        counts[i] = view->event_edges[i + 1] - view->event_edges[i];
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++) {
        Rows rows = samples_between(trace, thread, view->edges[0], view->edges[view->pixels]);
        for (uint32_t row = rows.first; row < rows.end; row++)
            counts[lower_bound_i64(view->edges, (Rows){0, view->pixels}, trace->samples.time[row] + 1) - 1]++;
    }
    int64_t from = view->edges[0], to = view->edges[view->pixels];
    double scale = view->pixels / (double)(to - from);
    for (const int64_t *time = trace->slices.time, *end = time + COUNT(trace->slices); time < end; time++)
        if (*time >= from && *time < to)
            counts[MIN((uint32_t)((double)(*time - from) * scale), view->pixels - 1)]++;
    for (uint32_t i = 0; i < view->pixels; i++)
        most = MAX(most, counts[i]);
    for (uint32_t i = 0; i < view->pixels; i++)
        shares[i] = share_of((int64_t)sqrt((double)counts[i] * (double)most), most);
    if (!COUNT(trace->events) && !COUNT(trace->slices) && !COUNT(trace->samples))
        view_first_counter(view, shares);
}

bool trace_is_of_programs(const Trace *trace)
{
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++)
        if (span_totals(trace, SPANS_RUNS, cpu, BEFORE_TRACE, AFTER_TRACE).time[ACTIVITY_SLEEPING])
            return false;
    return !COUNT(trace->events);
}

void view_load(const Trace *trace, int64_t from, int64_t to, uint32_t pixels, uint8_t *shares)
{
    g_auto(View) view = view_new(trace, from, to, pixels);
    if (!COUNT(trace->runs)) {
        view_rate(&view, shares);
        return;
    }
    g_autofree SpanTotals *totals = g_new(SpanTotals, pixels);
    g_autofree int64_t *busy = g_new0(int64_t, pixels), *idle = g_new0(int64_t, pixels);
    bool is_of_programs = trace_is_of_programs(trace);
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++) {
        span_totals_between(trace, SPANS_RUNS, cpu, view.edges, pixels, totals);
        for (uint32_t i = 0; i < pixels; i++) {
            busy[i] += totals[i].time[ACTIVITY_RUNNING];
            idle[i] += totals[i].time[ACTIVITY_SLEEPING];
        }
    }
    for (uint32_t i = 0; i < pixels; i++)
        shares[i] =
            share_of(busy[i], is_of_programs ? (view.edges[i + 1] - view.edges[i]) * COUNT(trace->cpus)
                                             : busy[i] + idle[i]);
}
