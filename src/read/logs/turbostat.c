/* turbostat: for each interval, a row for the machine and one for each CPU. What belongs to a core or a
 * package is in the row of its first CPU, so rows differ in length. */
#include "read/counter_names.h"
#include "read/logs/layout.h"

/* Many rows of numbers are tried as a header, so a number is turned down at once. */
static bool is_header(const Cells *cells)
{
    for (unsigned i = 0; i < cells->count; i++)
        if (!text_is_empty(cells->items[i]) && !is_digit(*cells->items[i].start) &&
            cell_is(cells->items[i], "Avg_MHz Busy% %Busy Bzy_MHz TSC_MHz PkgWatt CorWatt RAMWatt "
                                     "GFXWatt Pkg_J PkgTmp Time_Of_Day_Seconds"))
            return true;
    return false;
}

/* Like C1E or C6A, which are counts of requests. */
static bool is_idle_state(Text heading)
{
    return text_length(heading) > 1 && g_ascii_toupper(*heading.start) == 'C' && is_digit(heading.start[1]) &&
           !text_find_char(heading, '%');
}

static void add_power(Layout *layout, int cell, Text part, bool is_energy)
{
    static const char *const rails[][2] = {
        {"pkg", "package"}, {"cor", "cores"}, {"gfx", "graphics"}, {"ram", "dram"}, {"sys", "platform"}};
    g_autofree char *name = plain_name(part);
    const char *rail = name;
    for (size_t i = 0; i < G_N_ELEMENTS(rails); i++)
        rail = strcmp(name, rails[i][0]) == 0 ? rails[i][1] : rail;
    layout_add(layout, cell, TRACK_POWER, layout_keep(layout, "%s_power", rail), "W")->by_length =
        is_energy ? OVER_SECONDS : HOWEVER_LONG;
}

/* Avg_MHz is cycles over the whole interval. The machine's row has the mean of its CPUs, which is no count.
 */
static void add_cycles(Layout *layout, int cell, int ipc, const char *name, bool needs_cpu)
{
    LogColumn *column = layout_add(layout, ipc == NO_CELL ? cell : ipc, TRACK_COUNT, name, "");
    column->scale = 1e6;
    column->by_length = TIMES_SECONDS;
    column->needs_cpu = needs_cpu;
    column->formula = ipc == NO_CELL ? AS_IT_IS : TIMES_OTHER;
    column->other = ipc == NO_CELL ? NO_CELL : cell;
}

static void add_cell(Layout *layout, const Cells *header, int cell)
{
    Text heading =
        cell_respelled(header->items[cell], "Avg_MHz Bzy_MHz TSC_MHz GFXMHz GFXAMHz UncMHz CoreTmp CoreThr "
                                            "PkgTmp PkgWatt CorWatt GFXWatt RAMWatt SysWatt");
    g_autofree char *name = plain_name(heading);
    Text part = text_of(name);
    int rate = cells_find(header, "Avg_MHz");
    bool has_cpus = layout->cpu_cell != NO_CELL;
    if (cell == rate && has_cpus)
        add_cycles(layout, rate, NO_CELL, "cycles", true);
    if (cell_is(heading, "IPC") && rate != NO_CELL) {
        add_cycles(layout, rate, cell, has_cpus ? "instructions" : "ipc" RATIO_PART, has_cpus);
        if (!has_cpus)
            add_cycles(layout, rate, NO_CELL, "ipc" RATIO_WHOLE, false);
    } else if (text_drop_suffix(&part, TEXT("watt")) || text_drop_suffix(&part, TEXT("_j"))) {
        add_power(layout, cell, part, g_str_has_suffix(name, "_j"));
    } else if (is_idle_state(heading) || cell_is(heading, "POLL IRQ SMI NMI CoreThr")) {
        layout_add(layout, cell, TRACK_COUNT, name, "");
    } else if (cell_is(heading, "GFXMHz")) {
        layout_add(layout, cell, TRACK_GPU_FREQUENCY, "graphics_frequency", "Hz")->scale = 1e6;
    } else {
        layout_add(layout, cell, TRACK_COUNTER, name,
                   text_find_char(heading, '%')    ? "%"
                   : g_str_has_suffix(name, "mhz") ? "MHz"
                   : g_str_has_suffix(name, "tmp") ? "°C"
                                                   : "");
    }
}

/* Without columns that say whose a row is, the header's return tells how many rows an interval has. */
static unsigned count_turns(const Layout *layout, Text rows)
{
    g_auto(Cells) row = {};
    for (unsigned count = 0; take_cells(layout, &rows, &row); count++)
        if (is_header(&row))
            return count > 1 ? count : 0;
    return 0;
}

bool lay_out_turbostat(Layout *layout, const Survey *survey)
{
    const Cells *header = survey->header;
    g_auto(Cells) row = {};
    Text rows = survey->rows;
    if (!is_header(header))
        return false;
    bool has_rows = layout->dialect.separator != BLANKS && text_is_empty(text_trim(rows));
    for (int tried = 0; tried < 2 && take_cells(layout, &rows, &row); tried++)
        has_rows |= text_equals(row.items[0], TEXT("-")) || is_digit(*row.items[0].start);
    if (!has_rows)
        return false;
    const char *stated = text_find(survey->head, TEXT("Measurement interval: "));
    if (stated)
        text_take_fixed(&(Text){stated + strlen("Measurement interval: "), survey->head.end}, 9,
                        &layout->interval);
    layout->interval = MIN(layout->interval, DAY);
    layout->format = "turbostat";
    layout->has_short_rows = true;
    layout->time_cell = cells_find(header, "Time_Of_Day_Seconds");
    layout->time_decimals = 9;
    layout->cpu_cell = cells_find(header, "CPU");
    for (int cell = 0; cell < (int)header->count; cell++) {
        Text heading = header->items[cell];
        if (cell_is(heading, "Package Node Die L3 Core") && layout->cpu_cell == NO_CELL &&
            layout->label_count < MAX_LABEL_CELLS) {
            layout->label_prefix =
                layout->label_count ? layout->label_prefix : layout_keep(layout, "%.*s ", TEXT_ARGS(heading));
            layout->label_cells[layout->label_count++] = cell;
        } else if (!cell_is(heading, "Package Node Die L3 Core CPU APIC X2APIC usec Time_Of_Day_Seconds")) {
            add_cell(layout, header, cell);
        }
    }
    if (layout->cpu_cell == NO_CELL && (layout->turns = count_turns(layout, survey->rows))) {
        layout->label_count = 0;
        layout->first_turn_is_machine = true;
        layout->label_prefix = "Row ";
    }
    return true;
}
