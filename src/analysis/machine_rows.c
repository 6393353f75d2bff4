/* The tracks of CPUs, in a group for each name; those of devices; and the global ones. */
#include "analysis/colour.h"
#include "analysis/counter_shares.h"
#include "analysis/counter_tracks.h"
#include "analysis/stack.h"
#include "analysis/timeline_layout.h"
#include "model/spans.h"

#include <math.h>

#define LONG_GROUP 8
#define HEAT_MAPS_OPEN 3
#define THREADS_ESTIMATED 30
#define RATIO_SAMPLES 128

/* In order. */
typedef enum { OF_KERNEL, OF_GPU, OF_POWER, OF_CPU_COUNTS, OF_CPU_LEVELS, OF_DEVICE, OF_REST } Section;

static Section section_of(const Trace *trace, uint32_t track)
{
    TrackType type = trace->tracks.type[track];
    if (trace->tracks.scope[track] == SCOPE_CPU)
        return track_has_readings(type)                         ? OF_CPU_COUNTS
               : type == TRACK_COUNTER || type > TRACK_CPU_IDLE ? OF_CPU_LEVELS
                                                                : OF_KERNEL;
    uint32_t device = device_of_track(trace, track);
    return type == TRACK_GPU_FREQUENCY && device == NONE ? OF_GPU
           : device != NONE      ? (g_str_has_prefix(track_name(trace, device), "GPU") ? OF_GPU : OF_DEVICE)
           : type == TRACK_POWER ? OF_POWER
                                 : OF_REST;
}

static const char *heading_of(const Trace *trace, uint32_t track)
{
    uint32_t device = device_of_track(trace, track);
    Section section = section_of(trace, track);
    return trace->tracks.scope[track] == SCOPE_CPU ? track_name(trace, track)
           : device != NONE                        ? track_name(trace, device)
           : section == OF_GPU                     ? "GPU"
           : section == OF_POWER                   ? "Power"
                                                   : "Global";
}

static int compare_groups(const Trace *trace, uint32_t first, uint32_t second)
{
    const Tracks *tracks = &trace->tracks;
    int order = compare(section_of(trace, first), section_of(trace, second));
    if (order || tracks->scope[first] == SCOPE_GLOBAL)
        return order ? order : compare(device_of_track(trace, first), device_of_track(trace, second));
    order = compare(tracks->type[first], tracks->type[second]);
    return order ? order : compare(tracks->name[first], tracks->name[second]);
}

static gint compare_tracks(gconstpointer a, gconstpointer b, gpointer data)
{
    const Layout *layout = data;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = compare_groups(layout->trace, first, second);
    order = order ? order : compare(layout->trace->tracks.owner[first], layout->trace->tracks.owner[second]);
    return order ? order : compare(layout->ranks[first], layout->ranks[second]);
}

static size_t add_heading(const Layout *layout, Cell name, bool is_folded)
{
    layout_row(layout, 0, name)[TIMELINE_FOLDED] = integer_cell(is_folded && layout->topic == TOPIC_ALL);
    return layout->result->row_count - 1;
}

static void add_global_track(const Layout *layout, uint32_t track)
{
    TrackType type = layout->trace->tracks.type[track];
    layout_track(layout, track, 1, layout_title(layout, track));
    if (type != TRACK_STACK && type != TRACK_GPU_FREQUENCY)
        return;
    Cell *cells = layout_row(
        layout, 1, type == TRACK_STACK ? layout_title(layout, track) : text_cell("Time by frequency"));
    cells[TIMELINE_ROW] = layout_key(layout, (RowId){ROW_STACK, track});
    cells[TIMELINE_UNIT] = stack_unit(layout->result, layout->trace, track);
}

/* Gives the rows after the heading one scale, and makes them a heat map if they are of several CPUs. The
 * heading has the scale too. */
static void share_scale(const Layout *layout, size_t heading)
{
    Result *result = layout->result;
    double minimum = INFINITY, maximum = -INFINITY;
    int64_t lines = (int64_t)(result->row_count - heading - 1);
    for (size_t row = heading + 1; row < result->row_count; row++) {
        minimum = fmin(minimum, cell_number(&result_row(result, row)[TIMELINE_MINIMUM]));
        maximum = fmax(maximum, cell_number(&result_row(result, row)[TIMELINE_MAXIMUM]));
    }
    for (size_t row = heading; row < result->row_count && minimum <= maximum; row++) {
        Cell *cells = result_row(result, row);
        cells[TIMELINE_MINIMUM] = real_cell(minimum);
        cells[TIMELINE_MAXIMUM] = real_cell(maximum);
        cells[TIMELINE_UNIT] = result_row(result, heading + 1)[TIMELINE_UNIT];
        cells[TIMELINE_HEAT] = integer_cell_if(lines > 1, lines);
    }
}

/* A ratio has no summary, so its scale is from a look at the whole trace. */
static void add_ratio(const Layout *layout, RowId row, Cell name, uint32_t colour)
{
    const Trace *trace = layout->trace;
    int64_t edges[RATIO_SAMPLES + 1];
    double values[RATIO_SAMPLES], maximum = 0;
    for (uint32_t i = 0; i <= RATIO_SAMPLES; i++)
        edges[i] = view_edge(trace->start, trace->end, RATIO_SAMPLES, i);
    view_quotients(trace, row, edges, RATIO_SAMPLES, values);
    for (uint32_t i = 0; i < RATIO_SAMPLES; i++)
        maximum = fmax(maximum, values[i]);
    Cell *cells = layout_row(layout, 1, name);
    cells[TIMELINE_ROW] = layout_key(layout, row);
    cells[TIMELINE_COLOUR] = integer_cell(colour);
    cells[TIMELINE_MINIMUM] = real_cell(0);
    cells[TIMELINE_MAXIMUM] = real_cell(maximum);
}

/* count_of_cpu for every CPU, in one pass. To be freed. */
static uint32_t *counts_by_cpu(const Trace *trace, const char *name)
{
    const Tracks *tracks = &trace->tracks;
    uint32_t *found = g_new(uint32_t, COUNT(trace->cpus));
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++)
        found[cpu] = NONE;
    for (uint32_t track = COUNT(*tracks); track-- > 0;)
        if (tracks->scope[track] == SCOPE_CPU && track_has_readings(tracks->type[track]) &&
            strcmp(track_name(trace, track), name) == 0)
            found[tracks->owner[track]] = track;
    return found;
}

static void add_ipc(const Layout *layout)
{
    const Trace *trace = layout->trace;
    if (layout->topic == TOPIC_GPU || !selects_counter(layout->selection, "ipc"))
        return;
    g_autofree uint32_t *instructions = counts_by_cpu(trace, "instructions"),
                        *cycles = counts_by_cpu(trace, "cycles");
    size_t heading = SIZE_MAX;
    for (uint32_t cpu = 0; cpu < COUNT(trace->cpus); cpu++) {
        RowId row = {ROW_RATIO, instructions[cpu], cycles[cpu]};
        if (row.id == NONE || row.other == NONE || !selects_cpu(layout->selection, cpu))
            continue;
        heading = heading != SIZE_MAX ? heading : add_heading(layout, text_cell("ipc"), COUNT(trace->runs));
        add_ratio(layout, row, result_printf(layout->result, "CPU %u", cpu), cpu_colour(cpu));
    }
    if (heading != SIZE_MAX)
        share_scale(layout, heading);
}

typedef struct {
    uint32_t thread;
    int64_t running;
} Busy;

static gint compare_busy(gconstpointer a, gconstpointer b)
{
    return compare(((const Busy *)b)->running, ((const Busy *)a)->running);
}

/* Empty if counts cannot be shared. */
static GArray *threads_to_estimate(const Layout *layout)
{
    const Trace *trace = layout->trace;
    GArray *threads = g_array_new(false, false, sizeof(Busy));
    bool can_share = shares_check(trace, NULL);
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++)
        can_share &=
            trace->tracks.scope[track] != SCOPE_THREAD || !track_has_readings(trace->tracks.type[track]);
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads) && can_share; thread++) {
        Busy busy = {thread,
                     span_totals(trace, SPANS_STATES, thread, layout->selection->from, layout->selection->to)
                         .time[ACTIVITY_RUNNING]};
        if (busy.running && selects_thread(layout->selection, thread))
            g_array_append_val(threads, busy);
    }
    g_array_sort(threads, compare_busy);
    return g_array_set_size(threads, MIN(threads->len, THREADS_ESTIMATED));
}

/* On the scale of the CPUs under `of_cpus`. */
static void add_estimates(const Layout *layout, const GArray *threads, uint32_t track, size_t of_cpus)
{
    const Trace *trace = layout->trace;
    if (threads->len)
        add_heading(layout,
                    result_printf(layout->result, "%s by thread (estimate)", track_name(trace, track)), true);
    for (guint i = 0; i < threads->len; i++) {
        uint32_t thread = g_array_index(threads, Busy, i).thread;
        Cell *cells = layout_row(layout, 1,
                                 result_printf(layout->result, "%s %" G_GINT64_FORMAT,
                                               thread_name(trace, thread), trace->threads.tid[thread]));
        cells[TIMELINE_ROW] = layout_key(layout, (RowId){ROW_ESTIMATE, thread, track});
        cells[TIMELINE_COLOUR] = integer_cell(thread_colour(trace, thread));
        for (int column = TIMELINE_UNIT; column <= TIMELINE_MAXIMUM; column++)
            cells[column] = result_row(layout->result, of_cpus)[column];
    }
}

/* A long group is folded if it would hide the processes, and so are all but the first heat maps. */
void layout_machine(const Layout *layout)
{
    const Trace *trace = layout->trace;
    const Tracks *tracks = &trace->tracks;
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) threads = threads_to_estimate(layout);
    bool has_processes = COUNT(trace->runs), has_ipc = false;
    unsigned heat_maps = COUNT(trace->runs) ? HEAT_MAPS_OPEN - 1 : 0;
    for (uint32_t track = 0; track < COUNT(*tracks); track++) {
        has_processes |= tracks->scope[track] >= SCOPE_THREAD;
        if ((tracks->scope[track] == SCOPE_GLOBAL ||
             (tracks->scope[track] == SCOPE_CPU && selects_cpu(layout->selection, tracks->owner[track]))) &&
            layout_draws(layout, track))
            g_array_append_val(list, track);
    }
    g_array_sort_with_data(list, compare_tracks, (void *)layout);
    const uint32_t *order = (const uint32_t *)list->data;
    for (guint first = 0, end; first < list->len; first = end) {
        Section section = section_of(trace, order[first]);
        bool is_of_cpus = tracks->scope[order[first]] == SCOPE_CPU;
        if (section >= OF_CPU_COUNTS && !has_ipc)
            add_ipc(layout);
        has_ipc |= section >= OF_CPU_COUNTS;
        size_t heading = add_heading(
            layout, text_cell(heading_of(trace, order[first])),
            is_of_cpus && (section == OF_KERNEL ? COUNT(trace->runs) : heat_maps++ >= HEAT_MAPS_OPEN));
        for (end = first; end < list->len && !compare_groups(trace, order[first], order[end]); end++) {
            if (is_of_cpus)
                layout_track(layout, order[end], 1,
                             result_printf(layout->result, "CPU %u", tracks->owner[order[end]]));
            else
                add_global_track(layout, order[end]);
        }
        if (is_of_cpus && section != OF_KERNEL)
            share_scale(layout, heading);
        if (section == OF_CPU_COUNTS)
            add_estimates(layout, threads, order[first], heading);
        if (!is_of_cpus && has_processes && layout->result->row_count - heading > LONG_GROUP)
            result_row(layout->result, heading)[TIMELINE_FOLDED] = integer_cell(layout->topic == TOPIC_ALL);
    }
    if (!has_ipc)
        add_ipc(layout);
}
