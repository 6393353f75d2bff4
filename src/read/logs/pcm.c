/* The CSV of Intel's pcm. A row above the header says whose each column is. */
#include "read/counter_names.h"
#include "read/logs/layout.h"

/* Before its move to GitHub in late 2016, pcm's M and G were powers of two. */
#define FIRST_DECIMAL_YEAR 2017

/* Those that could be retyped as several words. */
#define HEADINGS                                                                                             \
    "AFREQ CFREQ ACYC PhysIPC PhysIPC% INSTnom INSTnom% L2MISS L3MISS L2HIT L3HIT L2MPI L3MPI L3OCC"

typedef struct {
    Layout *layout;
    const Cells *header;
    Rows cells;
    int cpu, guard;
    const char *device, *prefix;
    double mega, giga;
} Section;

static int find_in(const Section *section, const char *name)
{
    const Cells own = {section->header->items + section->cells.first,
                       section->cells.end - section->cells.first};
    int found = cells_find(&own, name);
    return found == NO_CELL ? NO_CELL : (int)section->cells.first + found;
}

static LogColumn *add(const Section *section, int cell, TrackType type, const char *name, const char *unit,
                      double scale)
{
    LogColumn *column = layout_add(section->layout, cell, type, name, unit);
    column->cpu = section->cpu;
    column->device = section->device;
    column->scale = scale;
    return column;
}

static void add_derived(const Section *section, int cell, Formula formula, int other, const char *name)
{
    if (cell == NO_CELL || other == NO_CELL)
        return;
    LogColumn *column = add(section, cell, TRACK_COUNT, name, "", section->mega);
    column->formula = formula;
    column->other = other;
    column->guard = formula == TIMES_OTHER ? section->guard : NO_CELL;
}

static void add_energy(const Section *section, int cell, const char *name)
{
    g_autofree char *rail = g_strndup(name, (size_t)(strstr(name, "energy") - name));
    add(section, cell, TRACK_POWER,
        layout_keep(section->layout, "%spower", strcmp(rail, "proc_") == 0 ? "package_" : rail), "W", 1)
        ->by_length = OVER_SECONDS;
}

static void add_cell(const Section *section, int cell, const char *name, bool has_counts)
{
    static const char *const counts[][2] = {{"l3miss", "l3_misses"},
                                            {"l2miss", "l2_misses"},
                                            {"inst", "instructions"},
                                            {"acyc", "cycles"},
                                            {"time_ticks", "tsc_ticks"}};
    static const char *const derived[] = {"l3hit", "l2hit", "l3mpi", "l2mpi", "date", "time", "", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        if (strcmp(name, counts[i][0]) == 0) {
            add(section, cell, TRACK_COUNT, counts[i][1], "", section->mega)->guard =
                i == 2 || i == 3 ? section->guard : NO_CELL;
            return;
        }
    }
    if (strcmp(name, "read") == 0 || strcmp(name, "write") == 0)
        add(section, cell, TRACK_COUNT, layout_keep(section->layout, "memory_%s_bytes", name), "B",
            section->giga);
    else if (strstr(name, "energy_joules"))
        add_energy(section, cell, name);
    else if (strcmp(name, "temp") == 0)
        add(section, cell, TRACK_COUNTER, "thermal_headroom", "°C", 1);
    else if (!g_strv_contains(derived, name) && !(has_counts && strcmp(name, "ipc") == 0))
        add(section, cell, TRACK_COUNTER, layout_keep(section->layout, "%s%s", section->prefix, name),
            g_str_has_suffix(name, "percent") ? "%" : "", 1)
            ->guard = section->guard;
}

/* Names here are plain: "Core12 (Socket 0)" is core12_socket_0. */
static bool take_numbered(Text *name, Text word, uint64_t *number)
{
    Text rest = *name;
    if (!text_take(&rest, word))
        return false;
    text_take(&rest, TEXT("_"));
    if (!text_take_unsigned(&rest, number) || *number >= MAX_CPUS)
        return false;
    *name = rest;
    return true;
}

static void add_section(Section section, Text title_cell)
{
    g_autofree char *plain_title = plain_name(title_cell);
    Text title = text_of(plain_title);
    Layout *layout = section.layout;
    uint64_t number;
    if (take_numbered(&title, TEXT("core"), &number))
        section.cpu = (int)number;
    else if (take_numbered(&title, TEXT("socket"), &number) || take_numbered(&title, TEXT("skt"), &number))
        section.device = layout_keep(layout, "Socket %u", (unsigned)number);
    else
        text_take(&title, TEXT("system"));
    g_autofree char *about = plain_name(section.cpu == NO_CELL ? title : TEXT(""));
    section.prefix = g_str_has_prefix(about, "pack")              ? "package_"
                     : g_str_has_prefix(about, "core") || !*about ? ""
                                                                  : layout_keep(layout, "%s_", about);

    /* Older versions give a core's instructions and cycles only for each tick of the time-stamp counter. */
    int ticks = cells_find(section.header, "TIME(ticks)");
    bool has_counts = find_in(&section, "INST") != NO_CELL;
    if (!has_counts && section.cpu != NO_CELL && ticks != NO_CELL) {
        add_derived(&section, find_in(&section, "FREQ"), TIMES_OTHER, ticks, "cycles");
        add_derived(&section, find_in(&section, "EXEC"), TIMES_OTHER, ticks, "instructions");
        has_counts = true;
    }
    add_derived(&section, find_in(&section, "L2MISS"), HITS, find_in(&section, "L2HIT"), "l2_hits");
    add_derived(&section, find_in(&section, "L3MISS"), HITS, find_in(&section, "L3HIT"), "l3_hits");
    for (int cell = (int)section.cells.first; cell < (int)section.cells.end; cell++) {
        g_autofree char *plain_heading = plain_name(cell_respelled(cell_at(section.header, cell), HEADINGS));
        Text heading = text_of(plain_heading);
        Section own = section;
        /* Some sections are the other way round: one measure, with a column for each socket. */
        if (take_numbered(&heading, TEXT("skt"), &number)) {
            own.device = layout_keep(layout, "Socket %u", (unsigned)number);
            own.prefix = "";
            heading = title;
        }
        g_autofree char *name = plain_name(heading);
        add_cell(&own, cell, name, has_counts);
    }
}

static bool is_binary_in_units(const Layout *layout, Text rows)
{
    g_auto(Cells) row = {};
    DateTime moment = {};
    while (!moment.date_count)
        if (!take_cells(layout, &rows, &row))
            return false;
        else if (!layout_date_time(layout, &row, &moment))
            moment.date_count = 0;
    unsigned year = moment.date[moment.order == ORDER_YEAR_FIRST ? 0 : 2];
    return year % 100 < FIRST_DECIMAL_YEAR % 100;
}

/* The row of titles is the one above the header that has the machine's. */
static bool find_titles(const Layout *layout, const Survey *survey, Cells *titles)
{
    Text lines = {survey->head.start, survey->line.start};
    while (take_cells(layout, &lines, titles))
        if (titles->count > 1 && cells_find(titles, "System Core0_(Socket_0)") != NO_CELL)
            return true;
    return false;
}

static bool has_twice(const Cells *header, const char *name)
{
    unsigned after = (unsigned)cells_find(header, name) + 1;
    return cells_find(&(Cells){header->items + after, header->count - after}, name) != NO_CELL;
}

/* Old versions write a title only above the first column of its section, so moved columns get the wrong one.
 */
static bool fits_title(const Layout *layout, const Cells *header, Rows cells, Text title)
{
    bool has_time = layout->time_cell >= (int)cells.first && layout->time_cell < (int)cells.end;
    return !has_twice(&(Cells){header->items + cells.first, cells.end - cells.first}, "EXEC") &&
           (!has_time || text_is_empty(title) || cell_is(title, "System"));
}

bool lay_out_pcm(Layout *layout, const Survey *survey)
{
    const Cells *header = survey->header;
    g_auto(Cells) titles = {};
    layout->date_cell = cells_find(header, "Date");
    layout->time_cell = cells_find(header, "Time");
    if (layout->time_cell == NO_CELL || cells_find(header, "EXEC") == NO_CELL ||
        cells_find(header, "IPC") == NO_CELL)
        return false;
    if (!find_titles(layout, survey, &titles) && has_twice(header, "EXEC"))
        layout->refusal = "pcm's row of titles (System, Socket, Core) is missing above its header, "
                          "so whose each column is cannot be told";
    bool is_binary = is_binary_in_units(layout, survey->rows);
    layout->format = "pcm";
    for (uint32_t first = 0, end; first < header->count; first = end) {
        Text title = cell_at(&titles, (int)first);
        for (end = first + 1; end < header->count && (text_is_empty(cell_at(&titles, (int)end)) ||
                                                      text_equals(cell_at(&titles, (int)end), title));)
            end++;
        if (!layout->refusal && !fits_title(layout, header, (Rows){first, end}, title))
            layout->refusal = "pcm's row of titles (System, Socket, Core) does not fit the header below it; "
                              "keep the columns in pcm's order, or give each its title";
        add_section((Section){layout,
                              header,
                              {first, end},
                              NO_CELL,
                              cells_find(header, "FREQ"),
                              .mega = is_binary ? 0x1p20 : 1e6,
                              .giga = is_binary ? 0x1p30 : 1e9},
                    title);
    }
    return true;
}
