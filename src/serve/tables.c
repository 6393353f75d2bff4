/* Results on their way to the page. A call that answers with a table takes these parameters:
 *
 *   find           words, each of which some cell of a row must have
 *   sort           a column counted from 1, which is negative for descending
 *   first, count   the page
 *   csv            1 for all rows as CSV
 */
#include "analysis/colour.h"
#include "serve/calls.h"
#include "write/escape.h"
#include "write/rows.h"
#include "write/units.h"

#define MAX_EXACT_DOUBLE ((int64_t)1 << 53)

/* A column like "before" holds the amounts that "before_ns" cannot, and people see the two as one. Gives the
 * first for the second; or -1. */
static int twin_of(const Result *result, unsigned column)
{
    Text name = text_of(result->columns[column].name);
    if (result->columns[column].unit != UNIT_DURATION || !text_drop_suffix(&name, TEXT("_ns")))
        return -1;
    for (unsigned other = 0; other < result->column_count; other++)
        if (result->columns[other].unit == UNIT_REAL &&
            text_equals(name, text_of(result->columns[other].name)))
            return (int)other;
    return -1;
}

static void append_columns(GString *out, const Result *result)
{
    static const char *const units[] = {"text", "id", "count", "duration", "time", "percent", "real", "any"};
    g_autoptr(GString) heading = g_string_new(NULL);
    for (const ResultColumn *column = result->columns; column->name; column++) {
        g_string_append(out, column == result->columns ? "{\"name\":" : ",{\"name\":");
        append_json_string(out, text_of(column->name));
        append_heading(g_string_truncate(heading, 0), column);
        append_json_string(g_string_append(out, ",\"heading\":"), text_of(heading->str));
        int twin = twin_of(result, (unsigned)(column - result->columns));
        if (twin >= 0)
            g_string_append_printf(out, ",\"twin\":%d", twin);
        g_string_append_printf(out, ",\"unit\":\"%s\",\"hidden\":%s}", units[column->unit],
                               column->is_for_programs ? "true" : "false");
    }
}

/* Of the threads that the rows are of, by id. */
static void append_colours(const Trace *trace, GString *out, const Result *result)
{
    int column = columns_find(result->columns, "utid");
    for (size_t row = 0, count = 0;
         column >= 0 && result->columns[column].unit == UNIT_ID && row < result->row_count; row++) {
        double thread = cell_number(&result_row(result, row)[column]);
        if (thread >= 0 && thread < COUNT(trace->threads))
            g_string_append_printf(out, "%s\"%u\":%u", count++ ? "," : "", (uint32_t)thread,
                                   thread_colour(trace, (uint32_t)thread));
    }
}

static void append_page(const Api *api, GString *out, const Result *result, size_t limit, size_t total)
{
    append_columns(g_string_append(out, "{\"columns\":["), result);
    g_string_append(out, "],\"rows\":[");
    for (size_t row = 0; row < MIN(limit, result->row_count); row++) {
        append_text(out, row ? TEXT(",[") : TEXT("["));
        for (unsigned column = 0; column < result->column_count; column++) {
            Cell cell = result_row(result, row)[column];
            if (result->columns[column].unit == UNIT_TIME && cell.type == CELL_INTEGER)
                cell.integer -= api->trace->start;
            bool is_beyond_double = result->columns[column].unit == UNIT_ANY && cell.type == CELL_INTEGER &&
                                    (cell.integer > MAX_EXACT_DOUBLE || cell.integer < -MAX_EXACT_DOUBLE);
            if (is_beyond_double)
                g_string_append_printf(out, "\"%" G_GINT64_FORMAT "\"", cell.integer);
            else
                append_json_cell(out, &cell);
            g_string_append_c(out, column + 1 < result->column_count ? ',' : ']');
        }
    }
    append_colours(api->trace, g_string_append(out, "],\"colours\":{"), result);
    g_string_append_printf(out, "},\"total\":%zu,\"note\":", total);
    Cell note = text_cell(result->note);
    append_json_cell(out, &note);
    g_string_append_c(out, '}');
}

void append_table(const Api *api, GString *out, const Result *result, size_t limit)
{
    append_page(api, out, result, limit, result->row_count);
}

static bool has_word(const Result *result, size_t row, const char *word)
{
    for (unsigned column = 0; column < result->column_count; column++) {
        const Cell *cell = &result_row(result, row)[column];
        Unit unit = result->columns[column].unit;
        char digits[REAL_DIGITS];
        if (result->columns[column].is_for_programs)
            continue;
        if (cell->type == CELL_TEXT
                ? strcasestr(cell->text, word) != NULL
                : cell->type == CELL_INTEGER && (unit == UNIT_ID || unit == UNIT_ANY) &&
                      text_equals(format_fixed(digits + sizeof digits, cell->integer, 0), text_of(word)))
            return true;
    }
    return false;
}

typedef struct {
    const Result *result;
    int column, twin;
    bool is_descending;
} Order;

/* Empty cells come last both ways. */
static int compare_in_column(const Order *order, const uint32_t *a, const uint32_t *b, int column)
{
    const Cell *first = result_row(order->result, *a) + column,
               *second = result_row(order->result, *b) + column;
    bool is_reversed = order->is_descending || first->type == CELL_EMPTY || second->type == CELL_EMPTY;
    return is_reversed ? -cell_compare(first, second) : cell_compare(first, second);
}

static gint compare_rows(gconstpointer a, gconstpointer b, gpointer data)
{
    const Order *order = data;
    int sign = compare_in_column(order, a, b, order->column);
    return sign || order->twin < 0 ? sign : compare_in_column(order, a, b, order->twin);
}

GArray *arrange_rows(const Result *result, const char *find, int64_t sort)
{
    GArray *rows = g_array_new(false, false, sizeof(uint32_t));
    g_auto(GStrv) words = g_strsplit(find, " ", -1);
    for (uint32_t row = 0; row < result->row_count; row++) {
        char **word = words;
        while (*word && (!**word || has_word(result, row, *word)))
            word++;
        if (!*word)
            g_array_append_val(rows, row);
    }
    int column = (int)llabs(sort) - 1;
    if (sort && column < (int)result->column_count)
        g_array_sort_with_data(rows, compare_rows,
                               &(Order){result, column, twin_of(result, (unsigned)column), sort < 0});
    return rows;
}

void arrangement_clear(Arrangement *arrangement)
{
    g_clear_pointer(&arrangement->key, g_free);
    g_clear_pointer(&arrangement->rows, g_array_unref);
}

static bool is_blank_column(const Result *result, unsigned column)
{
    for (size_t row = 0; row < result->row_count; row++) {
        const Cell *cell = &result_row(result, row)[column];
        if (cell->type == CELL_TEXT ? cell->length : cell->type != CELL_EMPTY)
            return false;
    }
    return result->columns[column].unit != UNIT_ANY;
}

void append_rows(const Api *api, GString *out, const Result *result, const GArray *rows, Rows part)
{
    g_autofree ResultColumn *columns = columns_copy(result->columns);
    g_autoptr(Result) page = result_new(columns);
    for (unsigned column = 0; column < result->column_count; column++)
        columns[column].is_for_programs |= is_blank_column(result, column);
    for (uint32_t i = part.first; i < part.end; i++)
        result_add_cells(page, result_row(result, g_array_index(rows, uint32_t, i)), page->column_count);
    page->note = result->note;
    append_page(api, out, page, SIZE_MAX, rows->len);
}

void answer_csv(Call *call, const Result *result, const GArray *rows)
{
    g_autoptr(RowWriter) writer = row_writer_new(OUTPUT_CSV, result, 0);
    write_start(writer, call->body);
    for (guint i = 0; i < rows->len; i++)
        write_row(writer, result_row(result, g_array_index(rows, uint32_t, i)), call->body);
    call->content_type = "text/csv; charset=utf-8";
}

bool answer_kept_table(const Api *api, Call *call, const Result *result, Arrangement *kept, GError **error)
{
    int64_t first = 0, count = MAX_PAGE_ROWS, sort;
    if (!call_optional_integer(call, "first", 0, UINT32_MAX, &first, error) ||
        !call_optional_integer(call, "count", 0, MAX_PAGE_ROWS, &count, error) ||
        !call_sort(call, &sort, error))
        return false;
    g_autofree char *key = g_strdup_printf("%d %s", (int)sort, call_text(call, "find"));
    if (!kept->rows || strcmp(key, kept->key) != 0) {
        arrangement_clear(kept);
        *kept = (Arrangement){g_steal_pointer(&key), arrange_rows(result, call_text(call, "find"), sort)};
    }
    if (*call_text(call, "csv")) {
        answer_csv(call, result, kept->rows);
        return true;
    }
    append_rows(api, call->body, result, kept->rows,
                (Rows){(uint32_t)first, (uint32_t)MIN(first + count, kept->rows->len)});
    return true;
}

bool answer_table(const Api *api, Call *call, const Result *result, GError **error)
{
    Arrangement arrangement = {};
    bool ok = result && answer_kept_table(api, call, result, &arrangement, error);
    arrangement_clear(&arrangement);
    return ok;
}
