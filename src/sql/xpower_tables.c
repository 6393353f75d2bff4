/* The tables of SmartPerf, so that its queries run unchanged. */
#include "model/sheets.h"
#include "sql/table_spec.h"

static Result *list_sheet(const TableSpec *spec, const Trace *trace)
{
    const SheetRows *rows = &trace->sheet_rows;
    Result *result = result_new(spec->result_columns);
    Sheet sheet = 0;
    while (sheet_info[sheet].name != spec->name)
        sheet++;
    for (uint32_t row = 0; row < COUNT(*rows); row++) {
        if (rows->sheet[row] != sheet)
            continue;
        const int64_t *values = sheet_cells(trace, row);
        Cell *cell = result_add_row(result);
        *cell++ =
            sheet == SHEET_MEASURE ? text_cell("measure") : integer_cell((int64_t)result->row_count - 1);
        for (unsigned i = 0; i < sheet_width(sheet); i++) {
            if (i == sheet_info[sheet].time_place)
                *cell++ = integer_cell(rows->time[row]);
            if (!i && sheet == SHEET_MEASURE)
                *cell++ = integer_cell(rows->duration[row]);
            *cell++ = integer_cell(values[i]);
        }
    }
    return result;
}

static TableSpec *spec_of_sheet(Sheet sheet)
{
    const SheetInfo *info = &sheet_info[sheet];
    ResultColumn *columns = g_new0(ResultColumn, MAX_SHEET_CELLS + 4), *column = columns;
    *column++ = sheet == SHEET_MEASURE ? (ResultColumn){"type", UNIT_TEXT} : (ResultColumn){"id", UNIT_ID};
    for (unsigned i = 0; info->columns[i]; i++) {
        if (i == info->time_place)
            *column++ = (ResultColumn){sheet == SHEET_MEASURE ? "ts" : "start_time", UNIT_ID};
        if (!i && sheet == SHEET_MEASURE)
            *column++ = (ResultColumn){"dur", UNIT_ID};
        *column++ = (ResultColumn){info->columns[i], UNIT_ID};
    }
    return g_memdup2(&(TableSpec){info->name, .result_columns = columns, .compute = list_sheet},
                     sizeof(TableSpec));
}

/* Only the strings that the sheets refer to. */
static Result *list_strings(const TableSpec *spec, const Trace *trace)
{
    g_autofree bool *is_used = g_new0(bool, COUNT(trace->strings));
    Result *result = result_new(spec->result_columns);
    for (uint32_t row = 0; row < COUNT(trace->sheet_rows); row++)
        for (uint32_t bits = sheet_info[trace->sheet_rows.sheet[row]].strings; bits; bits &= bits - 1)
            is_used[sheet_cells(trace, row)[__builtin_ctz(bits)]] = true;
    for (uint32_t string = 0; string < COUNT(trace->strings); string++)
        if (is_used[string])
            result_add(result, integer_cell(string), text_cell(trace_string(trace, string)));
    return result;
}

static Result *list_filters(const TableSpec *spec, const Trace *trace)
{
    Result *result = result_new(spec->result_columns);
    for (int filter = 0; COUNT(trace->sheet_rows) && measure_names[filter]; filter++)
        result_add(result, integer_cell(filter), text_cell("xpower_filter"), text_cell(measure_names[filter]),
                   EMPTY_CELL);
    return result;
}

static Result *list_settings(const TableSpec *spec, const Trace *trace)
{
    Result *result = result_new(spec->result_columns);
    const char *bundle = trace_property_text(trace, "bundle_name");
    if (*bundle)
        result_add(result, integer_cell(0), text_cell("xpower_config"), text_cell("bundle_name"),
                   text_cell(bundle));
    return result;
}

void add_xpower_tables(GPtrArray *specs)
{
    static const ResultColumn strings[] = {{"id", UNIT_ID}, {"data", UNIT_TEXT}, {}};
    static const ResultColumn filters[] = {
        {"id", UNIT_ID}, {"type", UNIT_TEXT}, {"name", UNIT_TEXT}, {"source_arg_set_id", UNIT_ID}, {}};
    static const ResultColumn settings[] = {
        {"id", UNIT_ID}, {"trace_source", UNIT_TEXT}, {"key", UNIT_TEXT}, {"value", UNIT_TEXT}, {}};
    static const TableSpec others[] = {
        {"data_dict", .result_columns = strings, .compute = list_strings},
        {"measure_filter", .result_columns = filters, .compute = list_filters},
        {"trace_config", .result_columns = settings, .compute = list_settings}};
    for (Sheet sheet = 0; sheet < SHEET_COUNT; sheet++)
        g_ptr_array_add(specs, spec_of_sheet(sheet));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_ptr_array_add(specs, (void *)&others[i]);
}
