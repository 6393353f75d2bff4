/* `report levels` and `report power`: a row for each track. */
#include "analysis/counter_tracks.h"
#include "analysis/report.h"

#include <math.h>

static Extremes extremes_in(const Trace *trace, const Selection *selection, uint32_t track)
{
    Extremes extremes;
    counter_extremes_between(
        trace, track, (int64_t[]){MAX(selection->from, trace->start), MIN(selection->to, trace->end + 1)}, 1,
        &extremes);
    return extremes;
}

static CounterTotals totals_in(const Trace *trace, const Selection *selection, uint32_t track)
{
    return counter_totals(trace, track, selection->from, selection->to, &(CounterHint){});
}

static Cell coverage_cell(const Trace *trace, const Selection *selection, CounterTotals totals)
{
    return share_cell(totals.known - llround(totals.unwatched), selected_length(trace, selection), 1);
}

/* From the first to the last known value that holds in the range. */
static Rows known_rows(const Trace *trace, const Selection *selection, uint32_t track)
{
    const int64_t *times = trace->counters.time;
    Rows all = track_rows(&trace->counter_starts, track),
         rows = {lower_bound_i64(times, all, selection->from), lower_bound_i64(times, all, selection->to)};
    rows.first -= rows.first > all.first && counter_end(trace, all, rows.first - 1) > selection->from;
    while (rows.first < rows.end && isnan(counter_level(trace, track, rows.first)))
        rows.first++;
    while (rows.first < rows.end && isnan(counter_level(trace, track, rows.end - 1)))
        rows.end--;
    return rows;
}

static bool has_levels_to_show(const Trace *trace, uint32_t track)
{
    return counter_is_shown(trace, track) && trace->tracks.type[track] != TRACK_CPU_IDLE;
}

static bool fill_levels(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    g_autofree bool *processes = selected_processes(trace, selection);
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        Scope scope = trace->tracks.scope[track];
        uint32_t owner = trace->tracks.owner[track];
        if (!has_levels_to_show(trace, track) || !selects_track(trace, selection, processes, track) ||
            (!selection->tracks && (scope == SCOPE_CPU ? selection->threads : selection->cpus)) ||
            !selects_counter(selection, counter_name(trace, track)))
            continue;
        Rows rows = known_rows(trace, selection, track);
        if (rows.first >= rows.end)
            continue;
        double first = counter_level(trace, track, rows.first),
               last = counter_level(trace, track, rows.end - 1);
        int64_t length = selected_length(trace, selection);
        Extremes extremes = extremes_in(trace, selection, track);
        CounterTotals totals = totals_in(trace, selection, track);
        result_add(result, text_cell(counter_name(trace, track)), integer_cell_if(scope == SCOPE_CPU, owner),
                   scope == SCOPE_THREAD ? integer_cell(trace->threads.tid[owner]) : EMPTY_CELL,
                   counter_device(result, trace, track), level_unit(result, trace, track), real_cell(first),
                   real_cell(last), real_cell(last - first),
                   real_cell(length ? (last - first) * 1e9 / (double)length : NAN),
                   real_cell(extremes.minimum), real_cell(extremes.maximum),
                   real_cell(counter_mean(trace, track, totals)), coverage_cell(trace, selection, totals));
    }
    result->note = result->row_count ? NULL : "no counter has a value here";
    return true;
}

static bool has_levels(const Trace *trace)
{
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++)
        if (has_levels_to_show(trace, track))
            return true;
    return false;
}

static const ResultColumn level_columns[] = {{"counter", UNIT_TEXT},
                                             {"cpu", UNIT_ID},
                                             {"tid", UNIT_ID},
                                             {"device", UNIT_TEXT},
                                             {"unit", UNIT_TEXT},
                                             {"first", UNIT_REAL},
                                             {"last", UNIT_REAL},
                                             {"change", UNIT_REAL},
                                             {"change_per_second", UNIT_REAL},
                                             {"minimum", UNIT_REAL},
                                             {"maximum", UNIT_REAL},
                                             {"mean", UNIT_REAL},
                                             {"coverage", UNIT_REAL},
                                             {}};

const Report levels_report = {"levels",
                              "first, last, change, extremes and mean over time of each counter track",
                              level_columns,
                              fill_levels,
                              .uses = USES_COUNTERS,
                              .applies = has_levels};

static bool is_of_power(const Trace *trace, uint32_t track)
{
    return trace->tracks.type[track] == TRACK_POWER || trace->tracks.type[track] == TRACK_ENERGY_SPENT;
}

/* What a CPU's row has is part of the machine's, and is listed where that is missing or the CPU is asked for.
 */
static bool fill_power(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    const Tracks *tracks = &trace->tracks;
    bool has_whole = false;
    for (uint32_t track = 0; track < COUNT(*tracks); track++)
        has_whole |= is_of_power(trace, track) && tracks->scope[track] == SCOPE_GLOBAL;
    for (uint32_t track = 0; track < COUNT(*tracks); track++) {
        bool is_cpu = tracks->scope[track] == SCOPE_CPU, is_known = tracks->type[track] == TRACK_POWER;
        if (!is_of_power(trace, track) || is_cpu != (selection->cpus || !has_whole) ||
            (is_cpu && !selects_cpu(selection, tracks->owner[track])) ||
            !selects_counter(selection, track_name(trace, track)))
            continue;
        CounterTotals totals = totals_in(trace, selection, track);
        result_add(result, text_cell(track_name(trace, track)), counter_device(result, trace, track),
                   integer_cell_if(is_cpu, tracks->owner[track]),
                   real_cell(!totals.known ? NAN
                             : is_known    ? totals.sum / 1e9
                                           : totals.sum),
                   text_cell(is_known ? "J" : UNKNOWN_UNIT), real_cell(counter_mean(trace, track, totals)),
                   real_cell(extremes_in(trace, selection, track).maximum),
                   text_cell(is_known ? "W" : UNKNOWN_UNIT), coverage_cell(trace, selection, totals));
    }
    result_sort(result, "energy");
    result->note = result->row_count
                       ? NULL
                       : "the trace has no power or energy; with nvidia-smi, add power.draw to the query";
    return true;
}

static bool has_power(const Trace *trace)
{
    return trace_has_track(trace, TRACK_POWER) || trace_has_track(trace, TRACK_ENERGY_SPENT);
}

static const ResultColumn power_columns[] = {{"name", UNIT_TEXT},        {"device", UNIT_TEXT},
                                             {"cpu", UNIT_ID},           {"energy", UNIT_REAL},
                                             {"energy_unit", UNIT_TEXT}, {"mean_power", UNIT_REAL},
                                             {"peak_power", UNIT_REAL},  {"power_unit", UNIT_TEXT},
                                             {"coverage", UNIT_REAL},    {}};

const Report power_report = {"power",
                             "energy, mean and peak power of each rail or component",
                             power_columns,
                             fill_power,
                             .uses = USES_COUNTERS,
                             .applies = has_power};
