#include "analysis/report.h"
#include "analysis/why/why.h"

static const ResultColumn columns[] = {{"state", UNIT_TEXT},           {"cause", UNIT_TEXT},
                                       {"duration_ns", UNIT_DURATION}, {"percent", UNIT_PERCENT},
                                       {"thread", UNIT_TEXT},          {"waited_for_by", UNIT_TEXT},
                                       {"count", UNIT_COUNT, true},    {"samples", UNIT_COUNT, true},
                                       {"utid", UNIT_ID, true},        {}};

static gint compare_durations(gconstpointer a, gconstpointer b)
{
    return (((const TimePart *)a)->duration < ((const TimePart *)b)->duration) -
           (((const TimePart *)a)->duration > ((const TimePart *)b)->duration);
}

static Cell waiter_cell(Result *result, const Wording *wording, const Cause *cause)
{
    if (cause->waiter == NONE)
        return EMPTY_CELL;
    g_autoptr(GString) text = g_string_new(worded_thread(wording, cause->waiter));
    if (cause->waiter_stack != NONE)
        append_site(g_string_append(text, " at "), wording->evidence->trace, cause->waiter_stack);
    return result_copy_text(result, text_of_string(text));
}

Result *why_table(const Wording *wording, const GArray *parts, bool merges_threads)
{
    Result *result = result_new(columns);
    g_autoptr(GArray) sorted = g_array_copy((GArray *)parts);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) cause = g_string_new(NULL);
    int64_t total = 0;
    g_array_sort(sorted, compare_durations);
    for (guint i = 0; i < sorted->len; i++) {
        const TimePart *part = &g_array_index(sorted, TimePart, i);
        const char *thread = part->cause.thread == NONE ? NULL : worded_thread(wording, part->cause.thread);
        append_cause(g_string_truncate(cause, 0), wording, &part->cause);
        char *key = g_strdup_printf("%u %s\n%s", part->cause.state, cause->str,
                                    thread && !merges_threads ? thread : "");
        size_t row = GPOINTER_TO_SIZE(g_hash_table_lookup(rows, key));
        if (!row) {
            result_add(result, text_cell(why_state_names[part->cause.state]),
                       result_copy_text(result, text_of_string(cause)), integer_cell(0), EMPTY_CELL,
                       text_cell(thread), waiter_cell(result, wording, &part->cause), integer_cell(0),
                       integer_cell(0), integer_cell_if(thread, part->cause.thread));
            row = result->row_count;
        }
        g_hash_table_insert(rows, key, GSIZE_TO_POINTER(row));
        Cell *cells = result_row(result, row - 1);
        cells[WHY_DURATION].integer += part->duration;
        cells[part->is_estimate ? WHY_SAMPLES : WHY_COUNT].integer += (int64_t)part->count;
        total += part->duration;
    }
    for (size_t row = 0; row < result->row_count; row++)
        result_row(result, row)[WHY_PERCENT] =
            share_cell(result_row(result, row)[WHY_DURATION].integer, total, 100);
    result_sort(result, "duration_ns");
    result->note = evidence_advice(wording->evidence);
    return result;
}

static bool fill(const Trace *trace, const Selection *selection, Result *result, GError **error)
{
    g_auto(Evidence) evidence;
    g_auto(Subject) subject = {};
    evidence_gather(&evidence, trace);
    g_autoptr(GError) reason = NULL;
    if (!subject_find(&evidence, selection, NULL, &subject, &reason)) {
        result->note = result_copy_text(result, text_of(reason->message)).text;
        return true;
    }
    g_autoptr(GArray) parts = subject_split(&evidence, &subject, subject.is_whole, NULL);
    g_autoptr(Result) table = why_table(&(Wording){&evidence}, parts, false);
    for (size_t row = 0; row < table->row_count; row++)
        result_add_copy(result, result_row(table, row));
    result->note = table->note;
    return true;
}

const Report why_report = {"why", "the first table of `weft why`", columns, fill,
                           true,  .applies = never_applies};
