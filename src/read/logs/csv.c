/* Any table with a time column, of which `nvidia-smi --query-gpu=timestamp,... --format=csv` writes one. A
 * column is a count if its name says so, and otherwise a level. */
#include "read/counter_names.h"
#include "read/logs/layout.h"

#define ROWS_SURVEYED 300
#define MAX_GPUS 64

typedef struct {
    const char *name, *unit;
    unsigned numbers, texts;
    bool varies_at_one_time;
} Heading;

typedef struct {
    Layout *layout;
    Heading *headings;
    int count;
    bool is_nvidia;
    GHashTable *names;
} Headings;

static bool is_in(const char *name, const char *list)
{
    return cell_is(text_of(name), list);
}

/* "power.draw [W]" or "Time (ms)". */
static Heading read_heading(Layout *layout, Text text)
{
    const char *opening = text_find_last_char(text, text_ends_with(text, TEXT("]")) ? '[' : '(');
    bool has_unit = opening && opening > text.start && (text.end[-1] == ']' || text.end[-1] == ')');
    g_autofree char *name = plain_name(has_unit ? (Text){text.start, opening} : text);
    return (Heading){
        layout_keep(layout, "%s", name),
        has_unit ? layout_keep(layout, "%.*s", TEXT_ARGS(text_trim((Text){opening + 1, text.end - 1}))) : ""};
}

/* The decimals of nanoseconds in it, or -1. */
static int decimals_of_unit(const char *unit)
{
    return is_in(unit, "s sec secs second seconds")        ? 9
           : is_in(unit, "ms msec millis milliseconds")    ? 6
           : is_in(unit, "us μs usec micros microseconds") ? 3
           : is_in(unit, "ns nsec nanos nanoseconds")      ? 0
                                                           : -1;
}

/* How sure the name is to be the time's; 0 for not at all. */
static int rank_as_time(const Heading *heading, int *decimals)
{
    const char *last = strrchr(heading->name, '_');
    const char *unit = heading->unit;
    bool ends_in_unit = last && decimals_of_unit(last + 1) >= 0;
    g_autofree char *name =
        ends_in_unit ? g_strndup(heading->name, (size_t)(last - heading->name)) : g_strdup(heading->name);
    *decimals = decimals_of_unit(ends_in_unit ? last + 1 : *unit ? unit : name);
    if (*unit && *decimals < 0)
        return is_in(name, "timestamp time date") && !is_in(unit, "min minutes h hours d days") ? 3 : 0;
    return is_in(name, "timestamp time_stamp datetime date_time")                            ? 4
           : is_in(name, "time ts epoch unix_time unixtime")                                 ? 3
           : is_in(name, "t elapsed elapsed_time time_elapsed uptime date s sec seconds ms") ? 2
                                                                                             : 0;
}

static bool find_time(Headings *table, Text rows)
{
    Layout *layout = table->layout;
    g_auto(Cells) row = {};
    int best = 0, decimals;
    take_cells(layout, &rows, &row);
    if (layout->dialect.separator == BLANKS && (int)row.count != table->count)
        return false;
    for (int cell = 0; cell < table->count; cell++) {
        DateTime moment = {};
        int rank = rank_as_time(&table->headings[cell], &decimals);
        if (!rank && *table->headings[cell].name && !is_digit(*table->headings[cell].name))
            rank = date_time_add(&moment, cell_at(&row, cell)) && moment.has_time && moment.date_count;
        if (rank > best) {
            best = rank;
            layout->time_cell = cell;
            layout->time_decimals = decimals;
        }
    }
    DateTime moment = {};
    for (int cell = 0; best && cell < table->count; cell++)
        if (cell != layout->time_cell && strcmp(table->headings[cell].name, "date") == 0 &&
            date_time_add(&moment, cell_at(&row, layout->time_cell)) && !moment.date_count)
            layout->date_cell = cell;
    return best;
}

static void survey_rows(Headings *table, Text rows)
{
    const Layout *layout = table->layout;
    g_auto(Cells) row = {}, before = {};
    for (int count = 0; count < ROWS_SURVEYED && take_cells(layout, &rows, &row); count++) {
        bool is_same_time =
            count && text_equals(cell_at(&row, layout->time_cell), cell_at(&before, layout->time_cell));
        if (!text_is_empty(cell_at(&row, layout->time_cell)) &&
            !strpbrk(layout_keep(table->layout, "%.*s", TEXT_ARGS(cell_at(&row, layout->time_cell))),
                     "0123456789"))
            continue;
        for (int cell = 0; cell < table->count; cell++) {
            Heading *heading = &table->headings[cell];
            Text unit;
            NumberKind kind = cell_to_number(&layout->marks, cell_at(&row, cell), &(double){}, &unit);
            bool differs = before.count && !text_equals(cell_at(&row, cell), cell_at(&before, cell));
            bool is_number = kind == NUMBER_READ || kind == NUMBER_AMBIGUOUS;
            /* The cells' spelling of a unit is the surer, since headers get retyped. */
            if (is_number && !heading->numbers && !text_is_empty(unit))
                heading->unit = layout_keep(table->layout, "%.*s", TEXT_ARGS(unit));
            heading->numbers += is_number;
            heading->texts += kind == NUMBER_NONE;
            heading->varies_at_one_time |= differs && is_same_time;
        }
        Cells spare = before;
        before = row;
        row = spare;
    }
}

/* nvidia-smi reads its GPUs a few milliseconds apart, and then pauses. */
static unsigned count_gpus(const Layout *layout, Text rows)
{
    g_auto(Cells) row = {};
    int64_t last = 0, widest = 0;
    for (unsigned count = 0; count <= MAX_GPUS && take_cells(layout, &rows, &row); count++) {
        DateTime moment = {};
        if (!date_time_add(&moment, cell_at(&row, layout->time_cell)))
            break;
        if (count > 1 && moment.time - last > 4 * widest + SECOND / 200)
            return count;
        if (count && (widest = MAX(widest, moment.time - last)) > SECOND / 10)
            break;
        last = moment.time;
    }
    return 0;
}

static bool has_other_numbers(const Headings *table, int cell)
{
    for (int other = 0; other < table->count; other++)
        if (other != cell && other != table->layout->time_cell && table->headings[other].numbers)
            return true;
    return false;
}

/* Whether the column says whose its row is. It is then no counter. */
static bool take_identity(Headings *table, int cell)
{
    Layout *layout = table->layout;
    const Heading *heading = &table->headings[cell];
    if (table->is_nvidia &&
        is_in(heading->name, "index uuid gpu_uuid pci_bus_id gpu_bus_id serial gpu_serial")) {
        layout->label_cells[0] =
            !layout->label_count || strcmp(heading->name, "index") == 0 ? cell : layout->label_cells[0];
        layout->label_count = 1;
        return true;
    }
    bool has_owner = layout->cpu_cell != NO_CELL || layout->tid_cell != NO_CELL;
    if (!has_owner && (is_in(heading->name, "cpu_id core_id") ||
                       (is_in(heading->name, "cpu core") && has_other_numbers(table, cell) &&
                        (heading->varies_at_one_time || heading->texts))))
        layout->cpu_cell = cell;
    else if (!has_owner && is_in(heading->name, "tid thread_id"))
        layout->tid_cell = cell;
    else if (!table->is_nvidia && heading->varies_at_one_time && layout->label_count < MAX_LABEL_CELLS &&
             (!heading->numbers ||
              is_in(heading->name, "gpu gpu_id device device_id socket node id index pid")))
        layout->label_cells[layout->label_count++] = cell;
    else
        return !*heading->name || is_in(heading->name, "pid tid");
    return true;
}

static bool has_heading(const Headings *table, const char *list)
{
    for (int cell = 0; cell < table->count; cell++)
        if (is_in(table->headings[cell].name, list) && table->headings[cell].numbers)
            return true;
    return false;
}

/* "cpu3_cycles" and "cycles_core_3" are of CPU 3. */
static const char *without_cpu(Layout *layout, const char *name, int *cpu)
{
    g_autoptr(GRegex) pattern =
        strstr(name, "cpu") || strstr(name, "core")
            ? g_regex_new(
                  "^(?|(?:cpu|core)_?(\\d{1,4})_(.+)|(?=.+_(?:cpu|core)_?(\\d{1,4})$)(.+)_(?:cpu|core))", 0,
                  0, NULL)
            : NULL;
    g_auto(GStrv) parts = pattern ? g_regex_split(pattern, name, 0) : NULL;
    if (!parts || g_strv_length(parts) < 3 || g_ascii_strtoll(parts[1], NULL, 10) >= MAX_CPUS)
        return name;
    *cpu = (int)g_ascii_strtoll(parts[1], NULL, 10);
    return layout_keep(layout, "%s", parts[2]);
}

static void add_column(Headings *table, int cell)
{
    Layout *layout = table->layout;
    const Heading *heading = &table->headings[cell];
    int cpu = NO_CELL;
    const char *name = without_cpu(layout, heading->name, &cpu), *unit = heading->unit;
    bool is_count = !*unit && names_a_count(name);
    name = is_count && usual_counter_name(name) ? usual_counter_name(name) : name;
    const char *base = name;
    for (unsigned copy = 2; !g_hash_table_add(table->names, (void *)layout_keep(layout, "%d %s", cpu, name));
         copy = MAX(copy + 1, g_hash_table_size(table->names) + cell))
        name = layout_keep(layout, "%s_%u", base, copy);
    LogColumn *column =
        layout_add(layout, cell, is_count ? TRACK_COUNT : TRACK_COUNTER, name,
                   !*unit && g_str_has_prefix(name, "temperature_") && table->is_nvidia ? "°C" : unit);
    column->cpu = cpu;
    column->is_level = !is_count;
    column->device = table->is_nvidia ? "GPU 0" : NULL;
    const char *graphics = "clocks_current_graphics clocks_gr";
    if (is_in(name, graphics) ||
        (is_in(name, "clocks_current_sm clocks_sm") && !has_heading(table, graphics))) {
        column->name = "frequency";
        column->unit = "Hz";
        column->type = TRACK_GPU_FREQUENCY;
        column->scale = 1e6;
        column->device = "GPU 0";
    } else if (table->is_nvidia ? g_str_has_prefix(name, "power_draw") &&
                                      (strcmp(name, "power_draw") == 0 || !has_heading(table, "power_draw"))
                                : ((is_in(unit, "W mW") && *unit != 'M') ||
                                   g_str_has_suffix(name, "_watts") || g_str_has_suffix(name, "power_w")) &&
                                      !strstr(name, "limit")) {
        column->type = TRACK_POWER;
        column->scale = is_in(unit, "mW") ? 1e-3 : 1;
        column->unit = "W";
    }
    column->cell_unit = unit;
}

bool lay_out_csv(Layout *layout, const Survey *survey)
{
    g_autofree Heading *headings = g_new0(Heading, survey->header->count + 1);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    Headings table = {layout, headings, (int)survey->header->count, .names = names};
    for (int cell = 0; cell < table.count; cell++) {
        Text text = survey->header->items[cell];
        headings[cell] = read_heading(layout, text);
        table.is_nvidia |=
            is_in(headings[cell].name,
                  "utilization_gpu temperature_gpu power_draw power_draw_instant power_draw_average "
                  "clocks_current_graphics clocks_current_sm clocks_gr clocks_sm") ||
            (is_in(headings[cell].name, "memory_used memory_free") && text_find_char(text, '.'));
    }
    if (!find_time(&table, survey->rows))
        return false;
    survey_rows(&table, survey->rows);
    if (decimals_of_unit(headings[layout->time_cell].unit) >= 0) {
        layout->time_unit = headings[layout->time_cell].unit;
        layout->time_decimals = decimals_of_unit(layout->time_unit);
    }
    for (int cell = 0; cell < table.count; cell++)
        if (cell != layout->time_cell && cell != layout->date_cell && !take_identity(&table, cell) &&
            headings[cell].numbers >= headings[cell].texts)
            add_column(&table, cell);
    layout->format = table.is_nvidia ? "nvidia-smi" : "csv";
    if (table.is_nvidia) {
        layout->label_prefix = "GPU ";
        layout->turns = layout->label_count ? 0 : count_gpus(layout, survey->rows);
    } else if (layout->label_count && headings[layout->label_cells[0]].numbers) {
        layout->label_prefix = layout_keep(layout, "%s ", headings[layout->label_cells[0]].name);
    }
    /* Spreadsheets keep a date as a number of days. */
    if (table.is_nvidia || g_str_has_prefix(headings[layout->time_cell].name, "date"))
        layout->time_style = TIME_IS_DAYS;
    layout->label_names_counter = layout->label_count && layout->columns->len == 1 &&
                                  is_in(column_at(layout, 0)->name, "value count val reading");
    return true;
}
