/* `report gpu`: time at each frequency. Totals count by overlap with the range; the mean, minimum and maximum
 * are of the whole reports that overlap it. */
#include "analysis/counter_tracks.h"
#include "analysis/report.h"
#include "model/sheets.h"

#include <math.h>

#define MILLISECOND 1e6
#define UTILISATION "utilization_gpu"

typedef struct {
    double total, sum, minimum, maximum;
} Times;

typedef struct {
    int64_t hertz, reports;
    double residency;
    Times run, idle;
} Step;

typedef struct {
    GArray *steps;
    Map by_hertz;
} Steps;

static Step *step_at(Steps *steps, int64_t hertz)
{
    uint32_t index = map_get(&steps->by_hertz, (uint64_t)hertz);
    if (index == NONE) {
        map_put(&steps->by_hertz, (uint64_t)hertz, index = steps->steps->len, NULL);
        g_array_append_vals(steps->steps, &(Step){hertz, .run.minimum = INFINITY, .idle.minimum = INFINITY},
                            1);
    }
    return &g_array_index(steps->steps, Step, index);
}

static void add_time(Times *times, int64_t milliseconds, double share)
{
    double time = (double)milliseconds * MILLISECOND;
    *times = (Times){times->total + time * share, times->sum + time, MIN(times->minimum, time),
                     MAX(times->maximum, time)};
}

static void add_reports(const Trace *trace, const Selection *selection, Steps *steps)
{
    const SheetRows *rows = &trace->sheet_rows;
    for (uint32_t row = 0; row < COUNT(*rows); row++) {
        int64_t overlap = selected_time(selection, rows->time[row], rows->time[row] + rows->duration[row]);
        if (rows->sheet[row] != SHEET_GPU || !overlap)
            continue;
        const int64_t *cells = sheet_cells(trace, row);
        Step *step = step_at(steps, cells[GPU_HERTZ]);
        add_time(&step->run, cells[GPU_RUN_MS], (double)overlap / (double)rows->duration[row]);
        add_time(&step->idle, cells[GPU_IDLE_MS], (double)overlap / (double)rows->duration[row]);
        step->residency = step->run.total + step->idle.total;
        step->reports++;
    }
}

static void add_residencies(const Trace *trace, const Selection *selection, uint32_t track, Steps *steps)
{
    const Counters *counters = &trace->counters;
    Rows rows = track_rows(&trace->counter_starts, track);
    uint32_t row = lower_bound_i64(counters->time, rows, selection->from);
    for (row -= row > rows.first; row < rows.end && counters->time[row] < selection->to; row++) {
        int64_t time = selected_time(selection, counters->time[row], counter_end(trace, rows, row));
        if (time && fabs(counters->value[row]) < (double)MAX_TIME)
            step_at(steps, llround(counters->value[row]))->residency += (double)time;
    }
}

static gint compare_steps(gconstpointer a, gconstpointer b)
{
    const Step *first = a, *second = b;
    return (first->hertz < second->hertz) - (first->hertz > second->hertz);
}

static Cell *put_spread(Cell *cell, const Step *step, const Times *times)
{
    *cell++ = step->reports ? integer_cell(llround(times->sum / (double)step->reports)) : EMPTY_CELL;
    *cell++ = step->reports ? integer_cell(llround(times->minimum)) : EMPTY_CELL;
    *cell++ = step->reports ? integer_cell(llround(times->maximum)) : EMPTY_CELL;
    return cell;
}

/* Empties the steps. `utilisation` is in percent, and NaN unless the source gives it. */
static void add_gpu(Result *result, GString *summary, const char *name, Steps *steps, double utilisation)
{
    double residency = 0, cycles = 0, run = 0;
    GArray *list = steps->steps;
    g_array_sort(list, compare_steps);
    for (const Step *step = (const Step *)list->data; step < (const Step *)list->data + list->len; step++) {
        residency += step->residency;
        cycles += step->residency * (double)step->hertz;
        run += step->reports ? step->run.total : NAN;
    }
    utilisation = isnan(utilisation) && residency > 0 ? 100 * run / residency : utilisation;
    for (guint i = 0; i < list->len || (!i && !isnan(utilisation)); i++) {
        const Step step = list->len ? g_array_index(list, Step, i) : (Step){};
        Cell *cell = result_add_row(result);
        *cell++ = result_copy_text(result, text_of(name));
        *cell++ = integer_cell_if(list->len, step.hertz);
        *cell++ = integer_cell_if(list->len, llround(step.residency));
        *cell++ = real_cell(100 * step.residency / residency);
        *cell++ = integer_cell_if(step.reports, llround(step.run.total));
        *cell++ = integer_cell_if(step.reports, llround(step.idle.total));
        *cell++ = real_cell(step.reports ? 100 * step.run.total / step.residency
                            : list->len  ? NAN
                                         : utilisation);
        cell = put_spread(put_spread(cell, &step, &step.run), &step, &step.idle);
        *cell++ = integer_cell_if(step.reports, step.reports);
        *cell++ = real_cell(utilisation);
        *cell = real_cell(cycles / residency);
    }
    if (residency > 0)
        g_string_append_printf(summary, "%s%s: mean frequency %.0f MHz", summary->len ? "; " : "", name,
                               cycles / residency / 1e6);
    if (residency > 0 && !isnan(utilisation))
        g_string_append_printf(summary, ", utilisation %.0f%%", utilisation);
    g_array_set_size(list, 0);
    map_free(&steps->by_hertz);
    steps->by_hertz = (Map){};
}

static uint32_t sibling(const Trace *trace, uint32_t track, TrackType type, const char *name)
{
    for (uint32_t other = 0; other < COUNT(trace->tracks) && trace->tracks.parent[track]; other++)
        if (trace->tracks.parent[other] == trace->tracks.parent[track] && trace->tracks.type[other] == type &&
            (!name || strcmp(track_name(trace, other), name) == 0))
            return other;
    return NONE;
}

/* Its frequency or, for a GPU without one, its utilisation. */
static bool stands_for_gpu(const Trace *trace, uint32_t track)
{
    return trace->tracks.scope[track] == SCOPE_GLOBAL &&
           (trace->tracks.type[track] == TRACK_GPU_FREQUENCY ||
            (device_of_track(trace, track) != NONE && strcmp(track_name(trace, track), UTILISATION) == 0 &&
             sibling(trace, track, TRACK_GPU_FREQUENCY, NULL) == NONE));
}

static bool fill(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(Step));
    g_autoptr(GString) summary = g_string_new(NULL);
    Steps steps = {list};
    add_reports(trace, selection, &steps);
    add_gpu(result, summary, "GPU", &steps, NAN);
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        if (!stands_for_gpu(trace, track))
            continue;
        uint32_t device = device_of_track(trace, track),
                 busy = sibling(trace, track, TRACK_COUNTER, UTILISATION);
        Text name = text_of(track_name(trace, device != NONE ? device : track));
        (void)(text_drop_suffix(&name, TEXT(" Frequency")) || text_drop_suffix(&name, TEXT("_frequency")));
        g_autofree char *copy = text_copy(name);
        if (trace->tracks.type[track] == TRACK_GPU_FREQUENCY)
            add_residencies(trace, selection, track, &steps);
        add_gpu(result, summary, copy, &steps,
                busy == NONE ? NAN
                             : counter_mean(trace, busy,
                                            counter_totals(trace, busy, selection->from, selection->to,
                                                           &(CounterHint){})));
    }
    result->note = summary->len ? result_copy_text(result, text_of(summary->str)).text
                                : "no GPU frequency is known here; it comes from gpu_frequency and "
                                  "devfreq_frequency events, xpower, and clocks.gr in a query of nvidia-smi";
    return true;
}

static bool has_gpu(const Trace *trace)
{
    bool found =
        COUNT(trace->sheet_rows) && memchr(trace->sheet_rows.sheet, SHEET_GPU, COUNT(trace->sheet_rows));
    for (uint32_t track = 0; track < COUNT(trace->tracks) && !found; track++)
        found = stands_for_gpu(trace, track);
    return found;
}

static const ResultColumn columns[] = {{"gpu", UNIT_TEXT},
                                       {"frequency_hz", UNIT_COUNT},
                                       {"residency_ns", UNIT_DURATION},
                                       {"residency_percent", UNIT_PERCENT},
                                       {"run_ns", UNIT_DURATION},
                                       {"idle_ns", UNIT_DURATION},
                                       {"busy_percent", UNIT_PERCENT},
                                       {"mean_run_ns", UNIT_DURATION},
                                       {"min_run_ns", UNIT_DURATION},
                                       {"max_run_ns", UNIT_DURATION},
                                       {"mean_idle_ns", UNIT_DURATION},
                                       {"min_idle_ns", UNIT_DURATION},
                                       {"max_idle_ns", UNIT_DURATION},
                                       {"reports", UNIT_COUNT},
                                       {"utilisation_percent", UNIT_PERCENT, true},
                                       {"mean_frequency_hz", UNIT_REAL, true},
                                       {}};

const Report gpu_report = {"gpu", "time at each frequency of each GPU, running and idle", columns, fill,
                           .applies = has_gpu};
