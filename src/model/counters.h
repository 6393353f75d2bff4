/* The exact minimum, maximum and total of a counter over any range, in O(log n).
 *
 * The summaries are a tree of extremes and, at each block of rows, the totals of its track up to there. Only
 * the total of a range whose values are dwarfed by earlier ones takes a scan. */
#pragma once

#include "model/trace.h"

/* Both are NaN if no value is known in the range. For readings, they are rates: amounts in a second. */
typedef struct {
    double minimum, maximum;
} Extremes;

/* For each of the `count` ranges between count + 1 ascending edges. */
void counter_extremes_between(const Trace *trace, uint32_t track, const int64_t *edges, uint32_t count,
                              Extremes *extremes);
/* Over the whole track. */
Extremes counter_extremes(const Trace *trace, uint32_t track);

/* When the value in `row` of a track with these `rows` stops holding. */
static inline int64_t counter_end(const Trace *trace, Rows rows, uint32_t row)
{
    return row + 1 < rows.end ? trace->counters.time[row + 1] : trace->end;
}

/* The value as it is drawn: for a reading, its rate. NaN if that is not known. */
double counter_level(const Trace *trace, uint32_t track, uint32_t row);

typedef struct {
    double sum;       /* of readings, each by its overlap; or of values times their nanoseconds */
    int64_t known;    /* how long there was one */
    double unwatched; /* how much of that time readings missed */
} CounterTotals;

/* Where the last range was found. Tracks of one log have the same times, so it spares most searches. All
 * zeros is a valid start. */
typedef Rows CounterHint;

CounterTotals counter_totals(const Trace *trace, uint32_t track, int64_t from, int64_t to, CounterHint *hint);

/* The mean level: a rate for readings. NaN if none is known. */
static inline double counter_mean(const Trace *trace, uint32_t track, CounterTotals totals)
{
    return totals.known
               ? totals.sum / (double)totals.known * (track_has_readings(trace->tracks.type[track]) ? 1e9 : 1)
               : __builtin_nan("");
}

/* Building, in three steps. The parts of the second may run at once. */
bool counter_summary_allocate(Trace *trace, GError **error);
void counter_summary_fill(Trace *trace, unsigned part, unsigned parts);
void counter_summary_complete(Trace *trace);
bool counter_summary_is_sound(const Trace *trace);
