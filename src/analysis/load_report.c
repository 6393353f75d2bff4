#include "analysis/load_tallies.h"
#include "analysis/report.h"

static bool fill_load(const Trace *trace, const Selection *selection, uint32_t profile, Result *result,
                      GError **error)
{
    g_auto(Tallies) tallies = {g_array_new(false, false, sizeof(Tally))};
    int64_t start = MAX(selection->from, trace->start), width = selection->interval;
    if (width && (trace->end - start) / width >= NONE)
        return fail_usage(error, "the interval is too short: there would be more than four billion");
    if (!tally_all(trace, selection, profile, start, width, &tallies, error))
        return false;
    LoadBy by = selection->by;
    g_autofree uint32_t *ranks = rank_items(trace, by, profile);
    Weight whole = {};
    for (guint i = 0; i < tallies.list->len; i++) {
        Tally own = g_array_index(tallies.list, Tally, i);
        if (own.item == NONE) {
            whole = own.weight;
            continue;
        }
        result_add(
            result, integer_cell_if(width, start + own.bucket * width), percent_cell(own.weight, whole),
            integer_cell((int64_t)own.weight.samples), integer_cell((int64_t)own.weight.period),
            text_cell(item_name(trace, by, own.item)),
            by == BY_THREAD ? integer_cell(thread_pid(trace, own.item)) : EMPTY_CELL,
            by == BY_THREAD ? integer_cell(trace->threads.tid[own.item]) : EMPTY_CELL,
            text_cell(by == BY_FUNCTION ? binary_name(trace, trace->functions.binary[own.item]) : NULL),
            integer_cell(own.first), integer_cell(own.last), integer_cell(own.item),
            integer_cell(item_colour(trace, ranks, own.item)), EMPTY_CELL);
    }
    return true;
}

static const ResultColumn load_columns[] = {{"start_ns", UNIT_TIME}, {"share_percent", UNIT_PERCENT},
                                            {"samples", UNIT_COUNT}, {"period", UNIT_COUNT, true},
                                            {"name", UNIT_TEXT},     {"pid", UNIT_ID},
                                            {"tid", UNIT_ID},        {"binary", UNIT_TEXT},
                                            {"first_ns", UNIT_TIME}, {"last_ns", UNIT_TIME},
                                            {"item", UNIT_ID, true}, {"colour", UNIT_ID, true},
                                            {"event", UNIT_TEXT},    {}};

const Report load_report = {"load",
                            "each thread's, binary's or function's share (--by) of each --interval",
                            load_columns,
                            .is_ranking = true,
                            .fill_profile = fill_load,
                            .uses = USES_LOAD};
