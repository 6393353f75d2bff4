/* The first rows of the reports that apply, each with what leads to it on the timeline. */
#include "analysis/overview.h"
#include "analysis/report.h"
#include "analysis/view.h"

#define LINES_OF_TOPIC 5

enum { TOPIC, NAME, TID, DURATION, PERCENT, VALUE, UNIT, WORST_AT, REPORT, FIRST_LINK };

static const ResultColumn columns[] = {
    {"topic", UNIT_TEXT},
    {"name", UNIT_TEXT},
    {"tid", UNIT_ID},
    {"duration_ns", UNIT_DURATION},
    {"percent", UNIT_PERCENT},
    {"value", UNIT_REAL},
    {"unit", UNIT_TEXT},
    {"worst_at_ns", UNIT_TIME},
    {"report", UNIT_TEXT, true},
    {"utid", UNIT_ID, true},
    {"cpu", UNIT_ID, true},
    {"counter", UNIT_TEXT, true},
    {"function_id", UNIT_ID, true},
    {"worst_slice_id", UNIT_ID, true},
    {},
};

/* Empty if the result has no such column. */
static Cell cell_named(const Result *result, size_t row, const char *name)
{
    int column = name ? columns_find(result->columns, name) : -1;
    return column < 0 ? EMPTY_CELL : result_row(result, row)[column];
}

static bool is_gpu_kernel(const Result *slices, size_t row)
{
    enum { CATEGORY = 1 };
    const char *category = result_row(slices, row)[CATEGORY].text;
    return g_ascii_strcasecmp(category, "kernel") == 0 || strcmp(category, "opencl") == 0;
}

static bool is_commonest_event(const Result *functions, size_t row)
{
    return strcmp(cell_named(functions, row, "event").text, cell_named(functions, 0, "event").text) == 0;
}

static bool is_sampled_thread(const Result *load, size_t row)
{
    return is_commonest_event(load, row) && cell_named(load, row, "item").integer != IDLE_THREAD;
}

/* A topic is a report in the order of one column. The other names are of its columns too. */
typedef struct {
    const char *title;
    const Report *report;
    const char *order, *name, *duration, *percent, *value, *unit;
    bool (*admits)(const Result *result, size_t row);
} Topic;

static const Topic topics[] = {
    {"busiest threads", &threads_report, "running_ns", "name", "running_ns", "cpu_percent"},
    {"most sampled threads", &load_report, NULL, "name", NULL, "share_percent", .admits = is_sampled_thread},
    {"hottest functions", &functions_report, NULL, "function", NULL, "self_percent",
     .admits = is_commonest_event},
    {"worst waits for a CPU", &latency_report, "max_ns", "name", "max_ns"},
    {"slowest GPU kernels", &slices_report, "max_ns", "name", "max_ns", .admits = is_gpu_kernel},
    {"slices with most self time", &slices_report, "self_ns", "name", "self_ns"},
    {"most power", &power_report, "mean_power", "name", .value = "mean_power", "power_unit"},
};

static Cell *add_line(Result *summary, const char *topic, const Report *report, const Result *from,
                      size_t row)
{
    Cell cells[G_N_ELEMENTS(columns)] = {[TOPIC] = text_cell(topic), [REPORT] = text_cell(report->name)};
    cells[WORST_AT] = cell_named(from, row, "worst_at_ns");
    for (unsigned column = FIRST_LINK; column < summary->column_count; column++)
        cells[column] = cell_named(
            from, row, report == &load_report && column == FIRST_LINK ? "item" : columns[column].name);
    result_add_copy(summary, cells);
    return result_row(summary, summary->row_count - 1);
}

static Cell copy_named(Result *summary, const Result *from, size_t row, const char *name)
{
    Cell cell = cell_named(from, row, name);
    return cell.type == CELL_TEXT ? result_copy_text(summary, cell_text(&cell)) : cell;
}

/* The largest that are above zero, or without an order the first. Gives their number. */
static size_t find_top_rows(const Topic *topic, const Result *from, size_t top[LINES_OF_TOPIC + 1])
{
    unsigned column = result_column(from, topic->order ? topic->order : topic->percent);
    size_t count = 0;
    double figures[LINES_OF_TOPIC + 1];
    for (size_t row = 0; row < from->row_count && (topic->order || count < LINES_OF_TOPIC); row++) {
        double figure = cell_number(&result_row(from, row)[column]);
        if (!(figure > (count == LINES_OF_TOPIC ? figures[count - 1] : 0)) ||
            (topic->admits && !topic->admits(from, row)))
            continue;
        size_t place = count;
        for (; topic->order && place && figures[place - 1] < figure; place--) {
            figures[place] = figures[place - 1];
            top[place] = top[place - 1];
        }
        figures[place] = figure;
        top[place] = row;
        count = MIN(count + 1, LINES_OF_TOPIC);
    }
    return count;
}

static void add_topic(Result *summary, const Topic *topic, const Result *from)
{
    size_t top[LINES_OF_TOPIC + 1];
    for (size_t i = 0, count = find_top_rows(topic, from, top); i < count; i++) {
        size_t row = top[i];
        Cell *line = add_line(summary, topic->title, topic->report, from, row);
        const char *names[] = {topic->name,    "tid",        topic->duration,
                               topic->percent, topic->value, topic->unit};
        for (unsigned column = NAME; column <= UNIT; column++)
            line[column] = copy_named(summary, from, row, names[column - NAME]);
        if (line[UNIT].type == CELL_TEXT && strcmp(line[UNIT].text, UNKNOWN_UNIT) == 0)
            line[UNIT] = text_cell("(unit " UNKNOWN_UNIT ")");
        Cell device = cell_named(from, row, "device");
        if (device.type == CELL_TEXT)
            line[NAME] = result_printf(summary, "%s of %s", line[NAME].text, device.text);
    }
}

static Cell *add_fact(Result *summary, const char *topic, const char *name)
{
    Cell *line = result_add_row(summary);
    line[TOPIC] = text_cell(topic);
    line[NAME] = text_cell(name);
    return line;
}

static void add_load(const Trace *trace, const Selection *selection, Result *summary)
{
    int64_t busy = 0, known = 0, length = selected_length(trace, selection);
    if (length)
        add_fact(summary, "time", "duration")[DURATION] = integer_cell(length);
    g_autoptr(Result) cpus = COUNT(trace->runs) ? report_run(&cpus_report, trace, selection, NULL) : NULL;
    if (!cpus || !cpus->row_count)
        return;
    bool is_of_programs = trace_is_of_programs(trace);
    result_sort(cpus, "busy_ns");
    for (size_t row = 0; row < cpus->row_count; row++) {
        int64_t own = cell_named(cpus, row, "busy_ns").integer,
                idle = cell_named(cpus, row, "idle_ns").integer;
        busy += own;
        known += is_of_programs ? length : own + idle;
    }
    Cell *line = add_line(summary, "time", &cpus_report, cpus, 0);
    line[NAME] = result_printf(summary, "load of %zu CPU%s", cpus->row_count, cpus->row_count > 1 ? "s" : "");
    line[DURATION] = integer_cell(busy);
    line[PERCENT] = share_cell(busy, known, 100);
}

/* For each counter of misses, the CPU that has most. */
static void add_misses(const Trace *trace, Selection selection, Result *summary)
{
    selection.by = BY_CPU;
    selection.is_divided = true;
    selection.counters = (const char *const[]){"*misses", NULL};
    g_autoptr(Result) counts =
        counters_report.applies(trace) ? report_run(&counters_report, trace, &selection, NULL) : NULL;
    if (!counts)
        return;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    result_sort(counts, "value");
    for (size_t row = 0; row < counts->row_count && g_hash_table_size(listed) < LINES_OF_TOPIC; row++) {
        Cell cpu = cell_named(counts, row, "cpu"), value = cell_named(counts, row, "value");
        const char *counter = cell_named(counts, row, "counter").text;
        if (cpu.type == CELL_EMPTY || value.type == CELL_EMPTY || !g_hash_table_add(listed, (char *)counter))
            continue;
        Cell *line = add_line(summary, "most misses", &counters_report, counts, row);
        line[NAME] = result_printf(summary, "%s on CPU %d", counter, (int)cpu.integer);
        line[VALUE] = value;
    }
}

static void add_losses(const Trace *trace, const Selection *selection, Result *summary)
{
    g_autoptr(Result) gaps = overview_gaps(trace);
    size_t first = summary->row_count;
    result_sort(gaps, "lost_events");
    for (size_t row = 0; row < gaps->row_count && summary->row_count - first < LINES_OF_TOPIC; row++) {
        int64_t start = cell_named(gaps, row, "start_ns").integer,
                end = cell_named(gaps, row, "end_ns").integer;
        uint32_t cpu = (uint32_t)cell_named(gaps, row, "cpu").integer;
        if (end < selection->from || start >= selection->to || !selects_cpu(selection, cpu))
            continue;
        Cell *line = add_line(summary, "data loss", &cpus_report, gaps, row);
        line[NAME] = result_printf(summary, "CPU %u", cpu);
        line[DURATION] = integer_cell(end - MAX(start, trace->start));
        line[VALUE] = cell_named(gaps, row, "lost_events");
        line[UNIT] = text_cell(line[VALUE].type == CELL_EMPTY ? NULL : "lost");
        line[WORST_AT] = integer_cell(MAX(start, trace->start));
    }
    if (!gaps->row_count && trace_property(trace, "lost_events"))
        add_fact(summary, "data loss", "events or samples")[VALUE] =
            integer_cell(trace_property(trace, "lost_events"));
}

static bool fill(const Trace *trace, const Selection *selection, Result *summary, GError **error)
{
    g_autoptr(Result) from = NULL;
    add_load(trace, selection, summary);
    add_losses(trace, selection, summary);
    for (const Topic *topic = topics; topic < topics + G_N_ELEMENTS(topics); topic++) {
        if (topic->report == (trace_has_switches(trace) ? &load_report : &threads_report) ||
            (topic->report->fill_profile && !COUNT(trace->samples)))
            continue;
        if (topic == topics || topic->report != topic[-1].report) {
            g_clear_pointer(&from, result_free);
            if (!(from = report_run(topic->report, trace, selection, error)))
                return false;
        }
        add_topic(summary, topic, from);
    }
    add_misses(trace, *selection, summary);
    return true;
}

const Report summary_report = {"summary",
                               "duration, load, data loss, and the first rows of the other reports", columns,
                               fill, .applies = never_applies};
