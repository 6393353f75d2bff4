/* `report counters`: totals of counts, means of levels, and ratios of the totals. */
#include "analysis/counter_figures.h"
#include "analysis/counter_shares.h"
#include "analysis/counter_tracks.h"
#include "analysis/report.h"
#include "model/spans.h"

#include <math.h>

#define MAX_REPORT_ROWS 20000000

enum { START, COUNTER, CPU, TID, THREAD, DEVICE, VALUE, UNIT, COVERAGE, ESTIMATED, COUNTED, END, UTID };

static const ResultColumn columns[] = {{"start_ns", UNIT_TIME},
                                       {"counter", UNIT_TEXT},
                                       {"cpu", UNIT_ID},
                                       {"tid", UNIT_ID},
                                       {"thread", UNIT_TEXT},
                                       {"device", UNIT_TEXT},
                                       {"value", UNIT_REAL},
                                       {"unit", UNIT_TEXT},
                                       {"coverage", UNIT_REAL},
                                       {"estimate", UNIT_TEXT},
                                       {"counted", UNIT_REAL, true},
                                       {"end_ns", UNIT_TIME, true},
                                       {"utid", UNIT_ID, true},
                                       {}};

/* Whose a track is. A total comes from the first of these that has the counter. */
typedef enum { OF_MACHINE, OF_CPU, OF_DEVICE, OF_THREAD, OF_PROCESS } Level;

/* A track, or one thread's share of some, as part of a holder's figure. */
typedef struct {
    uint64_t holder; /* the level and a rank; 0 for the total */
    uint32_t slot, owner, track;
    Figure share; /* if `track` is NONE */
} Term;

typedef struct {
    const Trace *trace;
    const Selection *selection;
    Result *result;
    FigureNames *names;
    FigureSet *set;
    Shares *shares;
    GArray *own, *shared; /* of Term: tracks that count as they are; CPUs' that threads share */
    bool *is_listed;      /* by slot */
    uint32_t *thread_ranks;
    int64_t turns_start, turns_end; /* of the logs whose events were watched in turns */
    CounterHint hint;
} Job;

static Level level_of(const Trace *trace, uint32_t track)
{
    static const Level levels[] = {[SCOPE_GLOBAL] = OF_MACHINE,
                                   [SCOPE_CPU] = OF_CPU,
                                   [SCOPE_THREAD] = OF_THREAD,
                                   [SCOPE_PROCESS] = OF_PROCESS};
    return device_of_track(trace, track) != NONE ? OF_DEVICE : levels[trace->tracks.scope[track]];
}

static bool is_counted(const Trace *trace, uint32_t track)
{
    TrackType type = trace->tracks.type[track];
    return type != TRACK_CPU_IDLE && type != TRACK_ENERGY_SPENT &&
           (track_has_readings(type) || counter_is_shown(trace, track));
}

static bool wants_threads(const Selection *selection)
{
    return selection->threads || (selection->is_divided && selection->by == BY_THREAD);
}

static uint64_t holder_of_thread(const Job *job, uint32_t thread)
{
    return job->selection->is_divided ? key_of(OF_THREAD, job->thread_ranks[thread]) : 0;
}

static bool has_level(unsigned levels, Level level)
{
    return levels & 1U << level;
}

/* Where no threads are asked for. */
static bool is_wanted(const Selection *selection, Level level, unsigned levels, bool is_summed)
{
    if (selection->cpus)
        return level == OF_CPU;
    /* By CPU: the finest that the counter has. */
    if (selection->is_divided)
        return level == (has_level(levels, OF_CPU)      ? OF_CPU
                         : has_level(levels, OF_DEVICE) ? OF_DEVICE
                                                        : OF_MACHINE);
    bool is_first_level = !(levels & ((1U << level) - 1));
    return is_first_level || !is_summed;
}

/* `levels` has a bit for each at which the track's counter exists. */
static void choose_track(Job *job, uint32_t track, uint32_t slot, unsigned levels)
{
    const Trace *trace = job->trace;
    const Selection *selection = job->selection;
    Level level = level_of(trace, track);
    uint32_t owner = level == OF_DEVICE ? device_of_track(trace, track) : trace->tracks.owner[track];
    bool is_count = track_has_readings(trace->tracks.type[track]);
    Term source = {key_of(level, owner), slot, owner, track};
    if (level == OF_CPU && !selects_cpu(selection, owner))
        return;
    if (wants_threads(selection)) {
        bool has_own = has_level(levels, OF_THREAD) && !(selection->cpus && has_level(levels, OF_CPU));
        source.holder = level == OF_THREAD ? holder_of_thread(job, owner) : 0;
        if (level == OF_THREAD && has_own && selects_thread(selection, owner))
            g_array_append_val(job->own, source);
        else if (level == OF_CPU && is_count && !has_own)
            g_array_append_val(job->shared, source);
        return;
    }
    bool is_summed =
        level == OF_CPU || (is_count && (level == OF_THREAD ||
                                         (level == OF_DEVICE && trace->tracks.type[owner] == TRACK_DEVICE)));
    source.holder = is_summed && !selection->is_divided ? 0 : source.holder;
    if (is_wanted(selection, level, levels, is_summed))
        g_array_append_val(job->own, source);
}

static gint compare_sources(gconstpointer a, gconstpointer b)
{
    const Term *first = a, *second = b;
    return first->holder != second->holder ? (first->holder > second->holder ? 1 : -1)
                                           : (first->slot > second->slot) - (first->slot < second->slot);
}

static void choose_tracks(Job *job)
{
    const Trace *trace = job->trace;
    g_autofree uint32_t *slots = g_new(uint32_t, COUNT(trace->tracks) + 1);
    g_autofree uint8_t *levels = g_new0(uint8_t, COUNT(trace->tracks) + 1);
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        Rows rows = track_rows(&trace->counter_starts, track);
        slots[track] = NONE;
        if (rows.first == rows.end || !is_counted(trace, track))
            continue;
        slots[track] = figure_slot(job->names, trace, track);
        levels[slots[track]] |= 1U << level_of(trace, track);
        if (trace->tracks.type[track] == TRACK_COUNT_IN_TURNS) {
            job->turns_start = MIN(job->turns_start, trace->counters.time[rows.first]);
            job->turns_end = MAX(job->turns_end, trace->counters.time[rows.end - 1]);
        }
    }
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++)
        if (slots[track] != NONE)
            choose_track(job, track, slots[track], levels[slots[track]]);
    figure_names_complete(job->names);
    g_array_sort(job->own, compare_sources);
    g_array_sort(job->shared, compare_sources);
}

static gint compare_running(gconstpointer a, gconstpointer b, gpointer running)
{
    int64_t first = ((const int64_t *)running)[*(const uint32_t *)a],
            second = ((const int64_t *)running)[*(const uint32_t *)b];
    return (first < second) - (first > second);
}

/* The busiest first. */
static uint32_t *rank_threads(const Trace *trace, const Selection *selection)
{
    uint32_t count = COUNT(trace->threads), *ranks = g_new(uint32_t, count);
    g_autofree uint32_t *order = g_new(uint32_t, count);
    g_autofree int64_t *running = g_new(int64_t, count);
    for (uint32_t thread = 0; thread < count; thread++) {
        order[thread] = thread;
        running[thread] = thread == IDLE_THREAD
                              ? -1
                              : span_totals(trace, SPANS_STATES, thread, selection->from, selection->to)
                                    .time[ACTIVITY_RUNNING];
    }
    g_qsort_with_data(order, (gint)count, sizeof *order, compare_running, running);
    for (uint32_t rank = 0; rank < count; rank++)
        ranks[order[rank]] = rank;
    return ranks;
}

static double share_of_window(const Job *job, double time, int64_t from, int64_t to)
{
    int64_t length = MIN(to, job->trace->end) - from;
    return length > 0 ? CLAMP(time / (double)length, 0, 1) : 0;
}

/* A thread's counters need cover only its life. False if that lies outside the window. */
static bool narrow_to_life(const Trace *trace, uint32_t track, int64_t *from, int64_t *to)
{
    if (track == NONE || trace->tracks.scope[track] != SCOPE_THREAD)
        return true;
    *from = MAX(*from, trace->threads.start[trace->tracks.owner[track]]);
    *to = MIN(*to, trace->threads.end[trace->tracks.owner[track]]);
    return *from < *to;
}

static Figure figure_of_track(Job *job, uint32_t track, int64_t from, int64_t to)
{
    TrackType type = job->trace->tracks.type[track];
    CounterTotals totals = counter_totals(job->trace, track, from, to, &job->hint);
    narrow_to_life(job->trace, track, &from, &to);
    Figure figure = {NAN, NAN, share_of_window(job, (double)totals.known - totals.unwatched, from, to)};
    if (!track_has_readings(type))
        figure.value = counter_mean(job->trace, track, totals);
    else if (totals.known || totals.sum != 0)
        figure.value = figure.counted = totals.sum;
    if (type == TRACK_COUNT_IN_TURNS && totals.known)
        figure.value *= (double)MAX(MIN(to, job->turns_end) - MAX(from, job->turns_start), totals.known) /
                        (double)totals.known;
    return figure;
}

/* Of some sources with one slot: counts are added, and levels averaged. */
static Figure add_up(Job *job, const Term *sources, size_t count, int64_t from, int64_t to)
{
    bool is_level = sources->track != NONE && !track_has_readings(job->trace->tracks.type[sources->track]),
         is_known = false;
    Figure sum = {};
    size_t living = 0;
    for (const Term *source = sources; source < sources + count; source++) {
        Figure part = source->track == NONE ? source->share : figure_of_track(job, source->track, from, to);
        if (count == 1)
            return part;
        living += narrow_to_life(job->trace, source->track, &(int64_t){from}, &(int64_t){to});
        sum.is_estimate |= part.is_estimate;
        sum.coverage += part.coverage;
        if (isnan(part.value))
            continue;
        is_known = true;
        sum.value += part.value * (is_level ? part.coverage : 1);
        sum.counted += part.counted;
    }
    return (Figure){!is_known  ? NAN
                    : is_level ? sum.value / sum.coverage
                               : sum.value,
                    is_known ? sum.counted : NAN, sum.coverage / (double)MAX(living, 1), sum.is_estimate};
}

static void add_shares(Job *job, GArray *sources, int64_t from, int64_t to)
{
    const Term *shared = (const Term *)job->shared->data, *end = shared + job->shared->len;
    for (const Term *first = shared, *next; first < end; first = next) {
        double coverage = 0;
        for (next = first; next < end && next->slot == first->slot; next++) {
            Figure figure = figure_of_track(job, next->track, from, to);
            bool is_in_turns = job->trace->tracks.type[next->track] == TRACK_COUNT_IN_TURNS;
            coverage += figure.coverage;
            if (!isnan(figure.value))
                shares_add(job->shares, job->trace, next->track,
                           is_in_turns ? MAX(from, job->turns_start) : from,
                           is_in_turns ? MIN(to, job->turns_end) : to, figure.value);
        }
        for (guint i = 0; i < job->shares->threads->len; i++) {
            uint32_t thread = g_array_index(job->shares->threads, uint32_t, i);
            Figure share = {job->shares->amounts[thread], NAN, coverage / (double)(next - first), true};
            if (thread == IDLE_THREAD ? !job->selection->threads : selects_thread(job->selection, thread))
                g_array_append_vals(
                    sources, &(Term){holder_of_thread(job, thread), first->slot, thread, NONE, share}, 1);
        }
        shares_reset(job->shares);
    }
    g_array_sort(sources, compare_sources);
}

static Cell number_cell(double value)
{
    return fabs(value) < 0x1p62 && value == (double)(int64_t)value ? integer_cell((int64_t)value)
                                                                   : real_cell(value);
}

static void add_rows(Job *job, const Term *source, int64_t from, int64_t to)
{
    const Trace *trace = job->trace;
    Level level = source->holder >> 32;
    bool is_thread = level == OF_THREAD && source->owner != IDLE_THREAD,
         has_interval = job->selection->interval;
    Cell cells[G_N_ELEMENTS(columns) - 1] = {
        [START] = integer_cell_if(has_interval, from),
        [END] = integer_cell_if(has_interval, MIN(to, trace->end)),
        [CPU] = integer_cell_if(level == OF_CPU, source->owner),
        [TID] = integer_cell_if(is_thread, is_thread ? trace->threads.tid[source->owner] : 0),
        [UTID] = integer_cell_if(is_thread, source->owner),
        [THREAD] = text_cell(is_thread            ? thread_name(trace, source->owner)
                             : level == OF_THREAD ? "(no known thread)"
                                                  : NULL),
        [DEVICE] = level == OF_DEVICE || level == OF_PROCESS
                       ? counter_device(job->result, trace, source->track)
                       : EMPTY_CELL,
    };
    figure_set_derive(job->set, job->names);
    for (uint32_t i = 0; i < job->set->count; i++) {
        uint32_t slot = job->set->present[i];
        const Figure *figure = &job->set->figures[slot];
        if (!job->is_listed[slot])
            continue;
        cells[COUNTER] = text_cell(job->names->names->pdata[slot]);
        cells[UNIT] = text_cell(job->names->units->pdata[slot]);
        cells[VALUE] = number_cell(figure->value);
        cells[COUNTED] = number_cell(figure->counted);
        cells[COVERAGE] = real_cell(figure->coverage);
        cells[ESTIMATED] = text_cell(figure->is_estimate ? "by time on the core" : NULL);
        result_add_cells(job->result, cells, G_N_ELEMENTS(cells));
    }
    figure_set_empty(job->set);
}

static void add_window(Job *job, int64_t from, int64_t to)
{
    g_autoptr(GArray) sources = job->shared->len ? g_array_copy(job->own) : g_array_ref(job->own);
    if (job->shared->len)
        add_shares(job, sources, from, to);
    const Term *end = (const Term *)sources->data + sources->len;
    for (const Term *first = (const Term *)sources->data, *next; first < end; first = next) {
        for (next = first + 1; next < end && !compare_sources(first, next);)
            next++;
        figure_set_put(job->set, first->slot, add_up(job, first, (size_t)(next - first), from, to));
        if (next == end || next->holder != first->holder)
            add_rows(job, first, from, to);
    }
}

static bool add_windows(Job *job, GError **error)
{
    const Selection *selection = job->selection;
    int64_t from = MAX(selection->from, job->trace->start), to = MIN(selection->to, job->trace->end + 1);
    int64_t step = selection->interval ? selection->interval : MAX_TIME,
            last = MIN(selection->to, job->trace->end);
    bool is_too_fine =
        (last - from) / step > MAX_REPORT_ROWS / ((int64_t)job->own->len + job->shared->len + 1);
    for (int64_t end; from < to && !is_too_fine; from = end) {
        end = last - from <= step ? to : from + step;
        add_window(job, from, end);
        is_too_fine = end < to && job->result->row_count > MAX_REPORT_ROWS;
    }
    return !is_too_fine ||
           fail_usage(error,
                      "that would be more than 20 million rows; choose a longer interval or a shorter range");
}

static bool fill(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    g_auto(FigureNames) names = figure_names_new();
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(Term));
    g_autoptr(GArray) shared = g_array_new(false, false, sizeof(Term));
    g_autofree uint32_t *ranks = wants_threads(selection) ? rank_threads(trace, selection) : NULL;
    Job job = {trace,
               selection,
               result,
               &names,
               .own = own,
               .shared = shared,
               .thread_ranks = ranks,
               .turns_start = AFTER_TRACE,
               .turns_end = BEFORE_TRACE};
    if (selection->threads && selection->is_divided && selection->by == BY_CPU)
        return fail_usage(error,
                          "the counters of chosen threads are by thread; --cpu chooses where they ran");
    choose_tracks(&job);
    if (shared->len && !shares_check(trace, own->len ? NULL : error)) {
        if (!own->len)
            return false;
        g_array_set_size(shared, 0);
    }
    g_auto(FigureSet) set = figure_set_new(&names);
    g_auto(Shares) shares = shared->len ? shares_new(trace) : (Shares){};
    g_autofree bool *is_listed = g_new(bool, names.names->len + 1);
    for (guint slot = 0; slot < names.names->len; slot++) {
        const char *name = names.names->pdata[slot];
        is_listed[slot] = selects_counter(selection, name) && !g_str_has_suffix(name, RATIO_PART) &&
                          !g_str_has_suffix(name, RATIO_WHOLE);
    }
    job.set = &set;
    job.shares = &shares;
    job.is_listed = is_listed;
    if (!add_windows(&job, error))
        return false;
    if (!result->row_count)
        result->note = !names.names->len ? "the trace has no counters"
                       : wants_threads(selection) && !own->len && !shared->len
                           ? "the counters are neither of threads nor of CPUs"
                           : "no counter is selected";
    return true;
}

static bool has_counters(const Trace *trace)
{
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++)
        if (track_has_readings(trace->tracks.type[track]))
            return true;
    return false;
}

const Report counters_report = {"counters",
                                "totals of counters and their ratios, for all CPUs or --by cpu or thread",
                                columns,
                                fill,
                                .uses = USES_COUNTERS | USES_DIVIDED_COUNTERS,
                                .applies = has_counters};
