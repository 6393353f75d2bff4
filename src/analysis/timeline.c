#include "analysis/timeline_layout.h"

#include "analysis/colour.h"
#include "analysis/counter_tracks.h"
#include "model/spans.h"

#include <math.h>

/* A thread, or a track of a thread or process, with what it is sorted by. */
typedef struct {
    uint32_t process, thread; /* thread: NONE for a process's own track */
    uint32_t track;           /* NONE for the thread's own row */
} Entry;

Cell *layout_row(const Layout *layout, int level, Cell name)
{
    Cell *cells = result_add_row(layout->result);
    cells[TIMELINE_NAME] = name;
    cells[TIMELINE_LEVEL] = integer_cell(level);
    return cells;
}

Cell layout_key(const Layout *layout, RowId row)
{
    char text[32];
    int length = row.kind < ROW_RATIO
                     ? g_snprintf(text, sizeof text, "%c%u", ROW_LETTERS[row.kind], row.id)
                     : g_snprintf(text, sizeof text, "%c%u.%u", ROW_LETTERS[row.kind], row.id, row.other);
    return result_copy_text(layout->result, text_sized(text, (size_t)length));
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

static uint32_t *rank_tracks(const Tracks *tracks)
{
    /* Both are by the track plus one, so that 0 is the parent of those that have none. */
    g_autofree uint32_t *sizes = g_new0(uint32_t, COUNT(*tracks) + 1),
                        *next = g_new0(uint32_t, COUNT(*tracks) + 1);
    uint32_t *ranks = g_new(uint32_t, COUNT(*tracks) + 1);
    for (uint32_t track = COUNT(*tracks); track-- > 0;)
        sizes[tracks->parent[track]] += ++sizes[track + 1];
    for (uint32_t track = 0; track < COUNT(*tracks); track++) {
        next[track + 1] = (ranks[track] = next[tracks->parent[track]]) + 1;
        next[tracks->parent[track]] += sizes[track + 1];
    }
    return ranks;
}

bool layout_draws(const Layout *layout, uint32_t track)
{
    const Trace *trace = layout->trace;
    uint32_t device = device_of_track(trace, track);
    TrackType type = trace->tracks.type[track];
    if (!track_is_counter(type))
        return trace->tracks.top_lane[track] != NONE && layout->topic == TOPIC_ALL;
    if ((device != NONE && trace->tracks.type[device] == TRACK_STACK) ||
        (type != TRACK_STACK && !counter_is_shown(trace, track)))
        return false;
    if (layout->topic == TOPIC_GPU)
        return type == TRACK_GPU_FREQUENCY ||
               (device != NONE && g_str_has_prefix(track_name(trace, device), "GPU"));
    return (type == TRACK_STACK || !isnan(counter_extremes(trace, track).maximum)) &&
           (layout->topic == TOPIC_ALL || type != TRACK_CPU_IDLE) &&
           selects_counter(layout->selection, counter_name(trace, track));
}

Cell layout_title(const Layout *layout, uint32_t track)
{
    const Trace *trace = layout->trace;
    uint32_t above = trace->tracks.parent[track] && device_of_track(trace, track) == NONE
                         ? trace->tracks.name[trace->tracks.parent[track] - 1]
                         : 0;
    return above ? result_printf(layout->result, "%s › %s", trace_string(trace, above),
                                 track_name(trace, track))
                 : text_cell(track_name(trace, track));
}

static Cell number_cell(int64_t id)
{
    return integer_cell_if(!id_is_made_up(id), id);
}

void layout_track(const Layout *layout, uint32_t track, int level, Cell name)
{
    const Trace *trace = layout->trace;
    const Tracks *tracks = &trace->tracks;
    for (uint32_t lane = tracks->top_lane[track]; lane != NONE;
         lane = trace->lanes.below[lane], name = EMPTY_CELL)
        layout_row(layout, level, name)[TIMELINE_ROW] = layout_key(layout, (RowId){ROW_LANE, lane});
    if (!track_is_counter(tracks->type[track]) || tracks->type[track] == TRACK_STACK)
        return;
    Extremes extremes = counter_extremes(trace, track);
    Cell *cells = layout_row(layout, level, name);
    cells[TIMELINE_ROW] = layout_key(layout, (RowId){ROW_COUNTER, track});
    cells[TIMELINE_COLOUR] = integer_cell(tracks->scope[track] == SCOPE_CPU ? cpu_colour(tracks->owner[track])
                                                                            : name_colour(name.text));
    cells[TIMELINE_UNIT] = level_unit(layout->result, trace, track);
    cells[TIMELINE_MINIMUM] = real_cell(extremes.minimum);
    cells[TIMELINE_MAXIMUM] = real_cell(extremes.maximum);
}

static void add_cpus(const Layout *layout)
{
    const Trace *trace = layout->trace;
    if (!COUNT(trace->cpus) || (!COUNT(trace->runs) && !COUNT(trace->events)))
        return;
    layout_row(layout, 0, text_cell("CPUs"));
    bool is_of_programs = trace_is_of_programs(layout->trace);
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++) {
        if (!selects_cpu(layout->selection, cpu))
            continue;
        Cell *cells = layout_row(layout, 1, result_printf(layout->result, "CPU %u", cpu));
        SpanTotals totals = totals_of(layout, SPANS_RUNS, cpu);
        cells[TIMELINE_ROW] = layout_key(layout, (RowId){ROW_CPU, cpu});
        cells[TIMELINE_COLOUR] = integer_cell(cpu_colour(cpu));
        cells[TIMELINE_BUSY] =
            is_of_programs ? busy_cell(layout, totals.time[ACTIVITY_RUNNING])
                           : share_cell(totals.time[ACTIVITY_RUNNING],
                                        totals.time[ACTIVITY_RUNNING] + totals.time[ACTIVITY_SLEEPING], 100);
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
    if (first->track == NONE || second->track == NONE)
        return compare(first->track + 1, second->track + 1);
    const uint8_t *types = layout->trace->tracks.type;
    int order = compare(types[second->track] == TRACK_SLICES, types[first->track] == TRACK_SLICES);
    return order ? order : compare(layout->ranks[first->track], layout->ranks[second->track]);
}

static GArray *list_entries(const Layout *layout)
{
    const Trace *trace = layout->trace;
    const Selection *selection = layout->selection;
    const Tracks *tracks = &trace->tracks;
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++) {
        if (!selects_thread(selection, thread) || layout->topic != TOPIC_ALL)
            continue;
        Rows groups = track_rows(&trace->events_by_thread.starts, thread);
        Rows samples = track_rows(&trace->sample_starts, thread),
             states = track_rows(&trace->state_starts, thread);
        /* perf names every thread of the machine, though most do nothing. */
        if (groups.first == groups.end && samples.first == samples.end &&
            states.end - states.first < (COUNT(trace->samples) ? 2 : 1))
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
        if (tracks->scope[track] < SCOPE_THREAD || !layout_draws(layout, track) ||
            !selects_track(trace, selection, processes, track))
            continue;
        Entry entry = tracks->scope[track] == SCOPE_THREAD
                          ? (Entry){trace->threads.process[owner], owner, track}
                          : (Entry){owner, NONE, track};
        for (uint32_t lane = tracks->top_lane[track]; lane != NONE && entry.thread != NONE;
             lane = trace->lanes.below[lane]) {
            Rows rows = spans_overlapping(trace, SPANS_SLICES, lane, selection->from, selection->to);
            layout->of_thread[owner].slices += rows.end - rows.first;
            layout->of_process[entry.process].slices += rows.end - rows.first;
        }
        g_array_append_val(entries, entry);
    }
    g_array_sort_with_data(entries, compare_entries, (void *)layout);
    return entries;
}

static void add_process(const Layout *layout, uint32_t process)
{
    const Trace *trace = layout->trace;
    const char *label = trace_string(trace, trace->processes.label[process]);
    const char *name = trace->processes.name[process] ? process_name(trace, process) : "Process";
    Cell *cells = layout_row(layout, 0,
                             *label ? result_printf(layout->result, "%s: %s", name, label) : text_cell(name));
    cells[TIMELINE_NUMBER] = number_cell(trace->processes.pid[process]);
    cells[TIMELINE_BUSY] = busy_cell(layout, layout->of_process[process].running);
}

/* A thread that the kernel has told nothing of has no row: its slices bear its name. */
static void add_thread(const Layout *layout, Entry entry, int level)
{
    const Trace *trace = layout->trace;
    size_t first = layout->result->row_count;
    Cell name =
        text_cell(trace->threads.name[entry.thread] || entry.track == NONE ? thread_name(trace, entry.thread)
                                                                           : "Thread");
    if (entry.track == NONE)
        layout_row(layout, level, name)[TIMELINE_ROW] = layout_key(layout, (RowId){ROW_THREAD, entry.thread});
    else if (trace->tracks.type[entry.track] == TRACK_SLICES)
        layout_track(layout, entry.track, level, name);
    else
        layout_track(
            layout, entry.track, level,
            result_printf(layout->result, "%s › %s", name.text, layout_title(layout, entry.track).text));
    Cell *cells = result_row(layout->result, first);
    g_autofree char *number = g_strdup_printf(" %" G_GINT64_FORMAT " ", trace->threads.tid[entry.thread]);
    cells[TIMELINE_NUMBER] = entry.track != NONE && strstr(name.text, number)
                                 ? EMPTY_CELL
                                 : number_cell(trace->threads.tid[entry.thread]);
    cells[TIMELINE_COLOUR] = integer_cell(thread_colour(trace, entry.thread));
    cells[TIMELINE_BUSY] =
        entry.track == NONE ? busy_cell(layout, layout->of_thread[entry.thread].running) : EMPTY_CELL;
}

/* Every thread of a recording has page faults, which alone are not worth a row at first. */
static bool is_only_faults(const Trace *trace, const Entry *entry, const Entry *end)
{
    return entry[-1].track == NONE && entry[-1].thread == entry->thread &&
           (entry + 1 == end || entry[1].thread != entry->thread) &&
           strcmp(track_name(trace, entry->track), "page_faults") == 0;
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
        if (!is_first && entry.track != NONE && is_only_faults(trace, &entries[i], entries + list->len))
            result_row(layout->result, layout->result->row_count - 1)[TIMELINE_FOLDED] = integer_cell(1);
        if (is_first && !is_alone)
            add_process(layout, entry.process);
        if (entry.thread != NONE && (is_first || entries[i - 1].thread != entry.thread))
            add_thread(layout, entry, !is_alone);
        else
            layout_track(layout, entry.track, entry.thread == NONE ? 1 : 2,
                         layout_title(layout, entry.track));
    }
}

Result *timeline_rows(const Trace *trace, const Selection *selection, Topic topic)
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
        {"heat", UNIT_ID},
        {},
    };
    g_autofree Busyness *of_thread = g_new0(Busyness, COUNT(trace->threads)),
                        *of_process = g_new0(Busyness, COUNT(trace->processes));
    g_autofree uint32_t *ranks = rank_tracks(&trace->tracks);
    Layout layout = {trace, selection, topic, result_new(columns), of_thread, of_process, ranks};
    if (topic == TOPIC_ALL)
        add_cpus(&layout);
    layout_machine(&layout);
    add_processes(&layout);
    return layout.result;
}
