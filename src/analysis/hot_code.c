/* The reports on where samples fall in the code: functions, binaries, calls and lines. */
#include "analysis/call_tree.h"
#include "analysis/report.h"

static Cell count_cell(uint64_t count)
{
    return integer_cell((int64_t)MIN(count, INT64_MAX));
}

static Cell binary_cell(const Trace *trace, uint32_t function)
{
    return text_cell(binary_name(trace, trace->functions.binary[function]));
}

static bool selects_function(const Selection *selection, uint32_t function)
{
    return function != NONE && (!selection->functions || selection->functions[function]);
}

// clang-format off
#define WEIGHT_COLUMNS                                                                            \
    {"self_percent", UNIT_PERCENT}, {"total_percent", UNIT_PERCENT}, {"self_samples", UNIT_COUNT}, \
    {"total_samples", UNIT_COUNT}, {"self_period", UNIT_COUNT, true}, {"total_period", UNIT_COUNT, true}
// clang-format on

/* A row for each selected function, or its binary, that is on a stack. It starts with WEIGHT_COLUMNS. */
static bool fill_totals(const Trace *trace, const Selection *selection, uint32_t profile, bool by_binary,
                        Result *result, GError **error)
{
    g_auto(CallTree) tree = {};
    if (!call_tree_build(trace, selection, profile, 0, &tree, error))
        return false;
    uint32_t count = by_binary ? COUNT(trace->binaries) : COUNT(trace->functions);
    g_autofree uint32_t *keys = g_new(uint32_t, tree.count);
    g_autofree Weight *selves = g_new0(Weight, count);
    for (uint32_t node = 0; node < tree.count; node++) {
        uint32_t function = tree.nodes[node].function;
        keys[node] = !selects_function(selection, function) ? NONE
                     : by_binary                            ? trace->functions.binary[function]
                                                            : function;
        if (keys[node] != NONE)
            weight_add(&selves[keys[node]], tree.nodes[node].self);
    }
    g_autofree Weight *totals = call_tree_totals(&tree, keys, count);
    Weight all = tree.nodes[0].total;
    for (uint32_t key = 0; key < count; key++) {
        Weight self = selves[key], total = totals[key];
        if (total.samples)
            result_add(result, percent_cell(self, all), percent_cell(total, all), count_cell(self.samples),
                       count_cell(total.samples), count_cell(self.period), count_cell(total.period),
                       text_cell(by_binary ? binary_name(trace, key) : function_name(trace, key)),
                       by_binary ? text_cell(trace_string(trace, trace->binaries.path[key]))
                                 : binary_cell(trace, key),
                       integer_cell(key), EMPTY_CELL);
    }
    result_sort(result, "total_period");
    result_sort(result, "self_period");
    return true;
}

static bool fill_functions(const Trace *trace, const Selection *selection, uint32_t profile, Result *result,
                           GError **error)
{
    return fill_totals(trace, selection, profile, false, result, error);
}

static bool fill_binaries(const Trace *trace, const Selection *selection, uint32_t profile, Result *result,
                          GError **error)
{
    return fill_totals(trace, selection, profile, true, result, error);
}

static const ResultColumn function_columns[] = {WEIGHT_COLUMNS,        {"function", UNIT_TEXT},
                                                {"binary", UNIT_TEXT}, {"function_id", UNIT_ID, true},
                                                {"event", UNIT_TEXT},  {}};
static const ResultColumn binary_columns[] = {WEIGHT_COLUMNS,       {"binary", UNIT_TEXT},
                                              {"path", UNIT_TEXT},  {"mapping", UNIT_ID, true},
                                              {"event", UNIT_TEXT}, {}};

const Report functions_report = {"functions",
                                 "samples in each function (self), and in it or what it calls (total)",
                                 function_columns, .is_ranking = true, .fill_profile = fill_functions};
const Report binaries_report = {"binaries", "the same for each binary", binary_columns, .is_ranking = true,
                                .fill_profile = fill_binaries};

typedef enum { CALLER, SUBJECT, CALLEE, RELATIONS } Relation;

/* By function: the samples in which it stands in that relation to a selected one. To be freed. */
static Weight *related_totals(const Trace *trace, const Selection *selection, const CallTree *tree,
                              Relation relation)
{
    g_autofree uint32_t *keys = g_new(uint32_t, tree->count);
    keys[0] = NONE;
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t own = tree->nodes[node].function, caller = tree->nodes[tree->nodes[node].parent].function;
        keys[node] = !selects_function(selection, relation == CALLEE ? caller : own) ? NONE
                     : relation == CALLER                                            ? caller
                                                                                     : own;
    }
    return call_tree_totals(tree, keys, COUNT(trace->functions));
}

static bool fill_calls(const Trace *trace, const Selection *selection, uint32_t profile, Result *result,
                       GError **error)
{
    static const char *const names[RELATIONS] = {"caller", "itself", "callee"};
    if (!selection->functions) {
        result->note = "name a function";
        return true;
    }
    /* Inlined functions stand between callers and callees only if one of them is asked about. */
    bool has_real = false;
    for (uint32_t function = 0; function < COUNT(trace->functions); function++)
        has_real |= selection->functions[function] && !trace->functions.is_inlined[function];
    g_auto(CallTree) tree = {};
    if (!call_tree_build(trace, selection, profile, has_real ? 0 : TREE_WITH_INLINED, &tree, error))
        return false;
    for (Relation relation = 0; relation < RELATIONS; relation++) {
        g_autofree Weight *totals = related_totals(trace, selection, &tree, relation);
        g_autoptr(Result) part = result_new(result->columns);
        for (uint32_t function = 0; function < COUNT(trace->functions); function++)
            if (totals[function].samples)
                result_add(part, text_cell(names[relation]),
                           percent_cell(totals[function], tree.nodes[0].total),
                           count_cell(totals[function].samples), count_cell(totals[function].period),
                           text_cell(function_name(trace, function)), binary_cell(trace, function),
                           integer_cell(function), EMPTY_CELL);
        result_sort(part, "period");
        result_take_rows(result, part);
    }
    return true;
}

static const ResultColumn call_columns[] = {{"relation", UNIT_TEXT},
                                            {"share_percent", UNIT_PERCENT},
                                            {"samples", UNIT_COUNT},
                                            {"period", UNIT_COUNT, true},
                                            {"function", UNIT_TEXT},
                                            {"binary", UNIT_TEXT},
                                            {"function_id", UNIT_ID, true},
                                            {"event", UNIT_TEXT},
                                            {}};

const Report calls_report = {"calls",
                             "the callers and callees of --function",
                             call_columns,
                             .fill_profile = fill_calls,
                             .needs_source = true,
                             .needs_function = true};

typedef struct {
    uint32_t function, source;
    Weight weight;
} HotLine;

static bool is_same_line(const Trace *trace, const HotLine *line, uint32_t function, uint32_t source)
{
    const Sources *sources = &trace->sources;
    return line->function == function && sources->function[line->source] == sources->function[source] &&
           sources->file[line->source] == sources->file[source] &&
           sources->line[line->source] == sources->line[source];
}

/* A frame counts for its innermost line, if its function or any that is inlined there is selected. */
static bool add_to_line(const Trace *trace, const Selection *selection, uint32_t frame, Weight weight,
                        Map *places, GArray *lines, GError **error)
{
    const Sources *sources = &trace->sources;
    Rows rows = frame_sources(trace, frame);
    bool is_selected = false;
    for (uint32_t source = rows.first; source < rows.end; source++)
        is_selected |= selects_function(selection, sources->function[source]);
    uint32_t function = trace->frames.function[frame], source = rows.end - 1, place;
    if (!is_selected || !sources->file[source])
        return true;
    uint64_t key =
        hash_ids(function, sources->function[source], sources->file[source], sources->line[source]);
    while ((place = map_get(places, key)) != NONE &&
           !is_same_line(trace, &g_array_index(lines, HotLine, place), function, source))
        key = next_key(key);
    if (place != NONE) {
        weight_add(&g_array_index(lines, HotLine, place).weight, weight);
        return true;
    }
    g_array_append_vals(lines, &(HotLine){function, source, weight}, 1);
    return map_put(places, key, lines->len - 1, error);
}

static bool fill_lines(const Trace *trace, const Selection *selection, uint32_t profile, Result *result,
                       GError **error)
{
    const Sources *sources = &trace->sources;
    g_autofree Weight *weights = g_new0(Weight, COUNT(trace->frames));
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(HotLine));
    g_auto(Map) places = {};
    Weight all = {};
    for (SampleWalk walk = walk_samples(trace, selection, profile); next_sample(&walk);
         weight_add(&all, sample_weight(&walk)))
        weight_add(&weights[trace->stacks.frame[trace->samples.stack[walk.row]]], sample_weight(&walk));
    for (uint32_t frame = 0; frame < COUNT(trace->frames); frame++)
        if (weights[frame].samples &&
            !add_to_line(trace, selection, frame, weights[frame], &places, lines, error))
            return false;
    for (guint i = 0; i < lines->len; i++) {
        HotLine line = g_array_index(lines, HotLine, i);
        uint32_t inlined = sources->function[line.source];
        result_add(result, percent_cell(line.weight, all), count_cell(line.weight.samples),
                   count_cell(line.weight.period), text_cell(function_name(trace, line.function)),
                   text_cell(inlined != line.function ? function_name(trace, inlined) : NULL),
                   text_cell(trace_string(trace, sources->file[line.source])),
                   integer_cell_if(sources->line[line.source], sources->line[line.source]), EMPTY_CELL);
    }
    result_sort(result, "self_period");
    result->note = lines->len
                       ? NULL
                       : "no sample there has a line of source; lines come from a binary's debug information";
    return true;
}

static const ResultColumn line_columns[] = {{"self_percent", UNIT_PERCENT},
                                            {"self_samples", UNIT_COUNT},
                                            {"self_period", UNIT_COUNT, true},
                                            {"function", UNIT_TEXT},
                                            {"inlined", UNIT_TEXT},
                                            {"file", UNIT_TEXT},
                                            {"line", UNIT_ID},
                                            {"event", UNIT_TEXT},
                                            {}};

const Report lines_report = {"lines",
                             "samples at each line of source",
                             line_columns,
                             .is_ranking = true,
                             .fill_profile = fill_lines,
                             .needs_source = true};
