/* The time of a row of a table, and how its first rows show what kind of time that is. */
#include "read/logs/layout.h"

#define DAYS_BEFORE_1970 25569

static bool is_count_of_days(int64_t number)
{
    return number >= 30000 && number <= 70000;
}

/* Spreadsheets keep a date as a number of days. */
static bool add_date(DateTime *moment, Text cell)
{
    int64_t days;
    if (!text_to_integer(cell, &days) || !is_count_of_days(days))
        return date_time_add(moment, cell);
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, 30, G_DATE_DECEMBER, 1899);
    g_date_add_days(&date, (guint)days);
    *moment = (DateTime){
        {g_date_get_year(&date), g_date_get_month(&date), g_date_get_day(&date)}, 3, ORDER_YEAR_FIRST};
    return true;
}

bool layout_date_time(const Layout *layout, const Cells *cells, DateTime *moment)
{
    *moment = (DateTime){};
    return (layout->date_cell == NO_CELL || add_date(moment, cell_at(cells, layout->date_cell))) &&
           !text_is_empty(cell_at(cells, layout->time_cell)) &&
           date_time_add(moment, cell_at(cells, layout->time_cell));
}

static inline Text time_number(const Layout *layout, const Cells *cells)
{
    Text cell = cell_at(cells, layout->time_cell);
    return layout->time_unit && text_drop_suffix(&cell, text_of(layout->time_unit)) ? text_trim_end(cell)
                                                                                    : cell;
}

bool layout_time(const Layout *layout, const Cells *cells, GTimeZone *local, int64_t *time)
{
    DateTime moment;
    if (layout->time_style == TIME_IS_NUMBER)
        return cell_to_scaled(&layout->time_marks, time_number(layout, cells), layout->time_decimals, time);
    if (layout->time_style == TIME_IS_DAYS) {
        bool ok = cell_to_scaled(&layout->time_marks, cell_at(cells, layout->time_cell), 11, time) &&
                  *time > 0 && *time < 70000 * (int64_t)1e11;
        *time = (*time * 864 + 500000) / 1000000 * 1000000 - DAYS_BEFORE_1970 * DAY;
        return ok;
    }
    if (!layout_date_time(layout, cells, &moment))
        return false;
    *time = moment.time;
    return layout->time_style == TIME_IS_OF_DAY ||
           date_time_resolve(&moment, layout->date_order, local, time);
}

/* A number without a unit is seconds, unless it is plainly a date. */
static void settle_numeric_time(Layout *layout, const Cells *first)
{
    int64_t number = 0;
    cell_to_scaled(&layout->time_marks, time_number(layout, first), 0, &number);
    if (layout->time_style == TIME_IS_DAYS && !is_count_of_days(number))
        layout->time_style = TIME_IS_NUMBER;
    for (int decimals = 9; layout->time_decimals < 0 && decimals >= 0; decimals -= 3, number /= 1000)
        if (number >= 1000000000 && number < 4000000000)
            layout->time_decimals = decimals;
    layout->time_decimals = layout->time_decimals < 0 ? 9 : layout->time_decimals;
}

/* If no date shows whether days or months come first, a log of one day can do without its date. */
static void settle_dates(Layout *layout, const DateTime *first, const Text parts[2])
{
    g_auto(Cells) cells = {};
    bool has_other_day = false;
    DateTime moment;
    layout->time_style = first->date_count ? TIME_IS_DATE : TIME_IS_OF_DAY;
    layout->time_period = first->lacks_hours ? HOUR : DAY;
    for (int part = 0; part < 2 && first->date_count; part++) {
        for (Text rows = parts[part]; !layout->date_order && take_cells(layout, &rows, &cells);) {
            if (!layout_date_time(layout, &cells, &moment) || !moment.date_count)
                continue;
            has_other_day |= memcmp(moment.date, first->date, sizeof moment.date) != 0;
            layout->date_order = moment.date[0] == moment.date[1] ? ORDER_UNKNOWN : moment.order;
        }
    }
    if (!first->date_count || layout->date_order || (!has_other_day && (layout->date_order = first->order)))
        return;
    layout->time_style = TIME_IS_OF_DAY;
    if (has_other_day)
        layout->refusal = layout_keep(layout,
                                      "a date like %u/%u/%u may have its day or its month first; save "
                                      "the log with dates like 2025-06-13",
                                      first->date[0], first->date[1], first->date[2]);
}

bool layout_settle_time(Layout *layout, Text rows, Text tail, int rows_tried)
{
    g_auto(Cells) cells = {};
    const Text parts[] = {rows, tail};
    for (int tried = 0;
         layout->time_cell != NO_CELL && tried < rows_tried && take_cells(layout, &rows, &cells); tried++) {
        DateTime first;
        double number;
        Text unit;
        NumberKind kind = cell_to_number(&layout->time_marks, time_number(layout, &cells), &number, &unit);
        if (kind == NUMBER_AMBIGUOUS)
            layout->refusal =
                layout_keep(layout, AMBIGUOUS_NUMBER, TEXT_ARGS(cell_at(&cells, layout->time_cell)));
        else if (kind == NUMBER_READ && text_is_empty(unit))
            settle_numeric_time(layout, &cells);
        else if (layout_date_time(layout, &cells, &first))
            settle_dates(layout, &first, parts);
        else
            continue;
        return true;
    }
    return layout->time_cell == NO_CELL;
}
