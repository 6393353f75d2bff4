#include "analysis/timeline.h"

#include "analysis/colour.h"
#include "model/counters.h"
#include "model/spans.h"

/* A thread, or a track of a thread or process, with what it is sorted by. */
typedef struct {
    uint32_t process, thread; /* thread: NONE for a process's own track */
    uint32_t track;           /* NONE for the thread's own row */
} Entry;

/* What busiest means, in order of precedence. */
typedef struct {
    int64_t running, slices, events;
} Busyness;

typedef struct {
    const Trace *trace;
    const Selection *selection;
    Result *result;
    Busyness *of_thread, *of_process;
} Layout;

static Cell *add_row(const Layout *layout, int level, Cell name)
{
    Cell *cells = result_add_row(layout->result);
    cells[TIMELINE_NAME] = name;
    cells[TIMELINE_LEVEL] = integer_cell(level);
    return cells;
}

static Cell row_cell(const Layout *layout, RowKind kind, uint32_t id)
{
    char text[16];
    return result_copy_text(layout->result, text_sized(text, (size_t)g_snprintf(text, sizeof text, "%c%u",
                                                                                ROW_LETTERS[kind], id)));
}

static Cell busy_cell(const Layout *layout, int64_t running)
{
    const Trace *trace = layout->trace;
    return share_cell(
        running,
        COUNT(trace->runs) || running ? selected_time(layout->selection, trace->start, trace->end) : 0, 100);
}

static SpanTotals totals_of(const Layout *layout, SpanKind kind, uint32_t track)
{
    return span_totals(layout->trace, kind, track, layout->selection->from, layout->selection->to);
}

static void add_track(const Layout *layout, uint32_t track, int level, Cell name)
{
    const Trace *trace = layout->trace;
    const Tracks *tracks = &trace->tracks;
    for (uint32_t lane = tracks->top_lane[track]; lane != NONE;
         lane = trace->lanes.below[lane], name = EMPTY_CELL)
        add_row(layout, level, name)[TIMELINE_ROW] = row_cell(layout, ROW_LANE, lane);
    if (!track_is_counter(tracks->type[track]))
        return;
    Extremes extremes = counter_extremes(trace, track);
    Cell *cells = add_row(layout, level, name);
    cells[TIMELINE_ROW] = row_cell(layout, ROW_COUNTER, track);
    cells[TIMELINE_COLOUR] = integer_cell(tracks->scope[track] == SCOPE_CPU ? cpu_colour(tracks->owner[track])
                                                                            : name_colour(name.text));
    cells[TIMELINE_UNIT] = text_cell(trace_string(trace, tracks->unit[track]));
    cells[TIMELINE_MINIMUM] = real_cell(extremes.minimum);
    cells[TIMELINE_MAXIMUM] = real_cell(extremes.maximum);
}

static void add_cpus(const Layout *layout)
{
    const Trace *trace = layout->trace;
    if (!COUNT(trace->cpus) || (!COUNT(trace->runs) && !COUNT(trace->events)))
        return;
    add_row(layout, 0, text_cell("CPUs"));
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++) {
        if (!selects_cpu(layout->selection, cpu))
            continue;
        Cell *cells = add_row(layout, 1, result_printf(layout->result, "CPU %u", cpu));
        SpanTotals totals = totals_of(layout, SPANS_RUNS, cpu);
        cells[TIMELINE_ROW] = row_cell(layout, ROW_CPU, cpu);
        cells[TIMELINE_COLOUR] = integer_cell(cpu_colour(cpu));
        cells[TIMELINE_BUSY] =
            share_cell(totals.time[ACTIVITY_RUNNING],
                       totals.time[ACTIVITY_RUNNING] + totals.time[ACTIVITY_SLEEPING], 100);
    }
}

static int compare(int64_t first, int64_t second)
{
    return (first > second) - (first < second);
}

static gint compare_machine_tracks(gconstpointer a, gconstpointer b, gpointer data)
{
    const Tracks *tracks = data;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = compare(tracks->scope[second], tracks->scope[first]);
    order = order ? order : compare(tracks->type[first], tracks->type[second]);
    order = order ? order : compare(tracks->name[first], tracks->name[second]);
    return order ? order : compare(tracks->owner[first], tracks->owner[second]);
}

/* The tracks of CPUs, in a group for each name, and then the global ones. */
static void add_machine_tracks(const Layout *layout)
{
    const Trace *trace = layout->trace;
    const Tracks *tracks = &trace->tracks;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t track = 0; track < COUNT(*tracks); track++)
        if (tracks->scope[track] == SCOPE_GLOBAL ||
            (tracks->scope[track] == SCOPE_CPU && selects_cpu(layout->selection, tracks->owner[track])))
            g_array_append_val(order, track);
    g_array_sort_with_data(order, compare_machine_tracks, (void *)tracks);
    const char *group = NULL;
    for (guint i = 0; i < order->len; i++) {
        uint32_t track = g_array_index(order, uint32_t, i);
        bool is_global = tracks->scope[track] == SCOPE_GLOBAL;
        const char *name = trace_string(trace, tracks->name[track]), *heading = is_global ? "Global" : name;
        if (g_strcmp0(heading, group) != 0)
            add_row(layout, 0, text_cell(group = heading))[TIMELINE_FOLDED] =
                integer_cell(!is_global && COUNT(trace->runs));
        add_track(layout, track, 1,
                  is_global ? text_cell(name)
                            : result_printf(layout->result, "CPU %u", tracks->owner[track]));
    }
}

static int compare_busyness(const Busyness *first, const Busyness *second)
{
    int order = compare(second->running, first->running);
    order = order ? order : compare(second->slices, first->slices);
    return order ? order : compare(second->events, first->events);
}

static gint compare_entries(gconstpointer a, gconstpointer b, gpointer data)
{
    const Layout *layout = data;
    const Entry *first = a, *second = b;
    if (first->process != second->process) {
        int order =
            compare_busyness(&layout->of_process[first->process], &layout->of_process[second->process]);
        return order ? order : compare(first->process, second->process);
    }
    if (first->thread != second->thread) {
        int order =
            first->thread == NONE || second->thread == NONE
                ? 0
                : compare_busyness(&layout->of_thread[first->thread], &layout->of_thread[second->thread]);
        return order ? order : compare(first->thread, second->thread);
    }
    return compare(first->track + 1, second->track + 1);
}

static GArray *list_entries(const Layout *layout)
{
    const Trace *trace = layout->trace;
    const Selection *selection = layout->selection;
    const Tracks *tracks = &trace->tracks;
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++) {
        if (!selects_thread(selection, thread))
            continue;
        Rows groups = track_rows(&trace->events_by_thread.starts, thread);
        Rows samples = track_rows(&trace->sample_starts, thread),
             states = track_rows(&trace->state_starts, thread);
        /* perf names every thread of the machine, though most do nothing. */
        if (COUNT(trace->samples) && groups.first == groups.end && samples.first == samples.end &&
            states.end - states.first < 2)
            continue;
        Entry entry = {trace->threads.process[thread], thread, NONE};
        Busyness weight = {totals_of(layout, SPANS_STATES, thread).time[ACTIVITY_RUNNING], 0,
                           (int64_t)groups.end - groups.first + samples.end - samples.first};
        layout->of_thread[thread] = weight;
        layout->of_process[entry.process].running += weight.running;
        layout->of_process[entry.process].events += weight.events;
        g_array_append_val(entries, entry);
    }
    g_autofree bool *processes = selected_processes(trace, selection);
    for (uint32_t track = 0; track < COUNT(*tracks); track++) {
        uint32_t owner = tracks->owner[track];
        if (tracks->scope[track] == SCOPE_PROCESS && processes[owner])
            g_array_append_vals(entries, &(Entry){owner, NONE, track}, 1);
        if (tracks->scope[track] != SCOPE_THREAD || !selects_thread(selection, owner))
            continue;
        Entry entry = {trace->threads.process[owner], owner, track};
        int64_t time = tracks->top_lane[track] == NONE
                           ? 0
                           : totals_of(layout, SPANS_SLICES, tracks->top_lane[track]).time[ACTIVITY_RUNNING];
        layout->of_thread[owner].slices += time;
        layout->of_process[entry.process].slices += time;
        g_array_append_val(entries, entry);
    }
    g_array_sort_with_data(entries, compare_entries, (void *)layout);
    return entries;
}

static void add_processes(const Layout *layout)
{
    const Trace *trace = layout->trace;
    g_autoptr(GArray) list = list_entries(layout);
    const Entry *entries = (const Entry *)list->data;
    for (guint i = 0; i < list->len; i++) {
        Entry entry = entries[i];
        bool is_first = !i || entries[i - 1].process != entry.process;
        bool is_alone = is_first && entry.track == NONE &&
                        (i + 1 == list->len || entries[i + 1].process != entry.process) &&
                        trace->threads.tid[entry.thread] == trace->processes.pid[entry.process];
        if (is_first && !is_alone) {
            Cell *cells = add_row(layout, 0, text_cell(process_name(trace, entry.process)));
            cells[TIMELINE_NUMBER] = integer_cell(trace->processes.pid[entry.process]);
            cells[TIMELINE_BUSY] = busy_cell(layout, layout->of_process[entry.process].running);
        }
        if (entry.track != NONE) {
            add_track(layout, entry.track, entry.thread == NONE ? 1 : 2,
                      text_cell(trace_string(trace, trace->tracks.name[entry.track])));
            continue;
        }
        Cell *cells = add_row(layout, !is_alone, text_cell(thread_name(trace, entry.thread)));
        cells[TIMELINE_ROW] = row_cell(layout, ROW_THREAD, entry.thread);
        cells[TIMELINE_NUMBER] = integer_cell(trace->threads.tid[entry.thread]);
        cells[TIMELINE_COLOUR] = integer_cell(thread_colour(trace, entry.thread));
        cells[TIMELINE_BUSY] = busy_cell(layout, layout->of_thread[entry.thread].running);
    }
}

Result *timeline_rows(const Trace *trace, const Selection *selection)
{
    static const ResultColumn columns[] = {
        {"row", UNIT_TEXT},
        {"name", UNIT_TEXT},
        {"number", UNIT_ID},
        {"level", UNIT_ID},
        {"folded", UNIT_ID},
        {"colour", UNIT_ID},
        {"busy_percent", UNIT_PERCENT},
        {"unit", UNIT_TEXT},
        {"minimum", UNIT_REAL},
        {"maximum", UNIT_REAL},
        {0},
    };
    g_autofree Busyness *of_thread = g_new0(Busyness, COUNT(trace->threads)),
                        *of_process = g_new0(Busyness, COUNT(trace->processes));
    Layout layout = {trace, selection, result_new(columns), of_thread, of_process};
    add_cpus(&layout);
    add_machine_tracks(&layout);
    add_processes(&layout);
    return layout.result;
}

Result *timeline_threads(const Trace *trace)
{
    static const ResultColumn columns[] = {{"name", UNIT_TEXT}, {"tid", UNIT_ID}, {"colour", UNIT_ID}, {0}};
    Result *result = result_new(columns);
    for (uint32_t thread = 0; thread < COUNT(trace->threads); thread++)
        result_add(result, text_cell(thread_name(trace, thread)), integer_cell(trace->threads.tid[thread]),
                   integer_cell(thread_colour(trace, thread)));
    return result;
}

Result *timeline_labels(const Trace *trace, const RowId *rows, uint32_t count, const Pixel *pixels,
                        uint32_t width)
{
    static const ResultColumn columns[] = {{"id", UNIT_ID}, {"name", UNIT_TEXT}, {"colour", UNIT_ID}, {0}};
    Result *result = result_new(columns);
    g_autofree bool *is_listed = g_new0(bool, COUNT(trace->labels));
    for (uint32_t row = 0; row < count; row++, pixels += width) {
        for (uint32_t i = 0; rows[row].kind == ROW_LANE && i < width; i++) {
            uint32_t label = pixels[i].lane.label;
            if (label == NONE || is_listed[label])
                continue;
            is_listed[label] = true;
            const char *name = trace_string(trace, trace->labels.name[label]);
            result_add(result, integer_cell(label), text_cell(name), integer_cell(name_colour(name)));
        }
    }
    return result;
}
