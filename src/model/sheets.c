#include "model/sheets.h"

#define TRAFFIC {"tx_packets", "rx_packets", "tx_bytes", "rx_bytes"}

const SheetInfo sheet_info[SHEET_COUNT] = {
    [SHEET_GPU] = {"xpower_app_detail_gpu", 1, 0, {"frequency", "idle_time", "run_time"}},
    [SHEET_CPU] = {"xpower_app_detail_cpu",
                   1,
                   1,
                   {"thread_name_id", "thread_time", "thread_loads", "thread_energy"}},
    [SHEET_WIFI] = {"xpower_app_detail_wifi", 0, 0, TRAFFIC},
    [SHEET_DISPLAY] = {"xpower_app_detail_display",
                       0,
                       0,
                       {"count_1hz", "count_5hz", "count_10hz", "count_15hz", "count_24hz", "count_30hz",
                        "count_45hz", "count_60hz", "count_90hz", "count_120hz", "count_180hz"}},
    [SHEET_STATISTIC] = {"xpower_app_statistic", 1, 1, {"component_type_id", "duration", "energy"}},
    [SHEET_TOP] = {"xpower_component_top",
                   1,
                   3,
                   {"component_type_id", "appname", "background_duration", "background_energy",
                    "foreground_duration", "foreground_energy", "screen_off_duration", "screen_off_energy",
                    "screen_on_duration", "screen_on_energy", "camera_id", "uid", "load",
                    "app_usage_duration", "app_usage_energy"}},
    [SHEET_MEASURE] = {"xpower_measure", 0, 0, {"value", "filter_id"}},
    [SHEET_MODEM] = {"xpower_app_detail_modem", 0, 0, TRAFFIC},
    [SHEET_HIGH_LOAD] = {"xpower_app_detail_high_load", 0, 8, {"pid", "tid", "load", "thread_name_id"}},
    [SHEET_ABNORMAL] = {"xpower_abnormal_event",
                        0,
                        0,
                        {"abnormal_type", "usage_time", "usage_energy", "usage_load", "usage_freq",
                         "usage_count"}},
};

const char *const measure_names[] = {"Battery.Capacity",
                                     "Battery.Charge",
                                     "Battery.GasGauge",
                                     "Battery.Level",
                                     "Battery.Screen",
                                     "Battery.RealCurrent",
                                     "ThermalReport.ShellTemp",
                                     "ThermalReport.ThermalLevel",
                                     NULL};

unsigned sheet_width(Sheet sheet)
{
    return g_strv_length((char **)sheet_info[sheet].columns);
}

void builder_sheet_row(Builder *builder, Sheet sheet, int64_t time, int64_t duration, const int64_t *cells)
{
    Trace *trace = builder->trace;
    uint32_t row = builder_add_row(builder, &trace->sheet_rows.table);
    trace->sheet_rows.sheet[row] = sheet;
    trace->sheet_rows.time[row] = time;
    trace->sheet_rows.duration[row] = duration;
    trace->sheet_rows.first_cell[row] = COUNT(trace->sheet_cells);
    for (unsigned i = 0, width = sheet_width(sheet); i < width; i++) {
        uint32_t cell = builder_add_row(builder, &trace->sheet_cells.table);
        trace->sheet_cells.value[cell] = cells[i];
    }
}

bool sheets_are_sound(const Trace *trace)
{
    const SheetRows *rows = &trace->sheet_rows;
    for (uint32_t row = 0; row < COUNT(*rows); row++) {
        Sheet sheet = rows->sheet[row];
        if (sheet >= SHEET_COUNT ||
            (uint64_t)rows->first_cell[row] + sheet_width(sheet) > COUNT(trace->sheet_cells))
            return false;
        for (uint32_t bits = sheet_info[sheet].strings; bits; bits &= bits - 1)
            if ((uint64_t)sheet_cells(trace, row)[__builtin_ctz(bits)] >= COUNT(trace->strings))
                return false;
    }
    return true;
}
