/* Exact totals over any range of a track of runs, states or slices, in O(log n).
 *
 * The summary of a table is a running sum for each activity at every block of rows, and a tree of the
 * longest running span. A query scans the rows at its two ends and takes the middle from those. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t time[KNOWN_ACTIVITIES + 1]; /* by Activity; the last is of no use. Slices count as running. */
    uint32_t starts;  /* switch-ins that were seen (on a CPU, of idle too), or slices begun */
    uint32_t longest; /* the running span with the most time in the range, the first of equals; or NONE */
    int64_t longest_time;
} SpanTotals;

/* `track` is a CPU, a thread or a lane, as `kind` says. */
Rows span_rows(const Trace *trace, SpanKind kind, uint32_t track);

/* Where the span in `row` of the track with these `rows` ends. */
static inline int64_t span_end(const Trace *trace, SpanKind kind, Rows rows, uint32_t row)
{
    if (kind == SPANS_SLICES)
        return trace->slices.time[row] + trace->slices.duration[row];
    const int64_t *time = kind == SPANS_RUNS ? trace->runs.time : trace->states.time;
    return row + 1 < rows.end ? time[row + 1] : trace->end;
}

/* The last row of a track that starts at or before `time`, or NONE. */
static inline uint32_t row_at(const int64_t *times, Rows rows, int64_t time)
{
    uint32_t after = lower_bound_i64(times, rows, time + 1);
    return after > rows.first ? after - 1 : NONE;
}

/* The row of BlockedReasons for a row of the thread's states, or NONE. */
uint32_t blocked_reason_of(const Trace *trace, uint32_t thread, uint32_t row);

/* The spans that begin in from..to, and the one before them if it reaches in. */
Rows spans_overlapping(const Trace *trace, SpanKind kind, uint32_t track, int64_t from, int64_t to);

SpanTotals span_totals(const Trace *trace, SpanKind kind, uint32_t track, int64_t from, int64_t to);

/* The totals of the `count` ranges between count + 1 ascending edges. */
void span_totals_between(const Trace *trace, SpanKind kind, uint32_t track, const int64_t *edges,
                         uint32_t count, SpanTotals *totals);

/* Building, in three steps. The parts of the second may run at once. */
bool span_summary_allocate(Trace *trace, SpanKind kind, GError **error);
void span_summary_fill(Trace *trace, SpanKind kind, unsigned part, unsigned parts);
void span_summary_complete(Trace *trace, SpanKind kind);

/* Whether a summary read from a file is safe to use. */
bool span_summary_is_sound(const Trace *trace, SpanKind kind);
