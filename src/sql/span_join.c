/* CREATE VIRTUAL TABLE name USING span_join(left [PARTITIONED column], right [PARTITIONED column])
 *
 * A row for each pair of intervals that overlap, with the ts and dur of the overlap and the other columns of
 * both. If both sides are partitioned, only intervals of one partition pair up. Unlike in Perfetto, the
 * intervals of a side may overlap each other.
 *
 * The left side streams by in order of time. The right is held, with a list of those that have not yet ended,
 * so the time taken is that of sorting plus the size of the output. */
#include "sql/modules.h"

#include <stdckdint.h>

/* Each side is read as these, and then its other columns. */
enum { PARTITION, TS, DUR, FIRST_OTHER };

typedef struct {
    char *table, *partition;
    GPtrArray *others; /* names */
} Side;

typedef struct {
    sqlite3_vtab base;
    sqlite3 *connection;
    Side sides[2];
    bool is_partitioned, is_reading;
} SpanJoin;

typedef struct {
    sqlite3_vtab_cursor base;
    sqlite3_stmt *left;
    int64_t start, end; /* of the left interval */
    bool is_done;
    sqlite3_int64 rowid;

    Result *right;
    ResultColumn *right_columns;
    int *right_places; /* where each of its other columns is in `right` */
    uint32_t *next;    /* by right row: the next that may not have ended */
    uint32_t first, *link, partition_end;
} JoinCursor;

static int disconnect_table(sqlite3_vtab *base)
{
    SpanJoin *join = (SpanJoin *)base;
    for (Side *side = join->sides; side < join->sides + 2; side++) {
        g_free(side->table);
        g_free(side->partition);
        g_clear_pointer(&side->others, g_ptr_array_unref);
    }
    g_free(join);
    return SQLITE_OK;
}

static gboolean is_same_name(gconstpointer a, gconstpointer b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

static bool remove_name(GPtrArray *names, const char *name)
{
    guint index;
    return g_ptr_array_find_with_equal_func(names, name, is_same_name, &index) &&
           (g_ptr_array_remove_index(names, index), true);
}

static bool read_side(sqlite3 *connection, const char *argument, Side *side, GError **error)
{
    g_auto(GStrv) words =
        g_regex_split_simple("\\s+PARTITIONED\\s+", argument, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s", words[0] ? words[0] : "");
    sqlite3_stmt *statement;
    side->table = g_strdup(words[0]);
    side->partition = words[0] ? g_strdup(words[1]) : NULL;
    side->others = g_ptr_array_new_with_free_func(g_free);
    if (sqlite3_prepare_v2(connection, sql, -1, &statement, NULL) != SQLITE_OK)
        return fail(error, "%s", sqlite3_errmsg(connection));
    for (int column = 0; column < sqlite3_column_count(statement); column++)
        g_ptr_array_add(side->others, g_strdup(sqlite3_column_name(statement, column)));
    sqlite3_finalize(statement);
    if (side->partition &&
        !g_ptr_array_find_with_equal_func(side->others, side->partition, is_same_name, NULL))
        return fail(error, "%s has no column %s", side->table, side->partition);
    return (remove_name(side->others, "ts") && remove_name(side->others, "dur")) ||
           fail(error, "%s needs the columns ts and dur", side->table);
}

static void append_name(GString *sql, const char *name)
{
    char *quoted = sqlite3_mprintf("\"%w\"", name);
    g_string_append(sql, quoted ? quoted : "");
    sqlite3_free(quoted);
}

static bool declare(SpanJoin *join, int argc, const char *const *argv, GError **error)
{
    Side *left = &join->sides[0], *right = &join->sides[1];
    if (argc != 5)
        return fail(error, "it takes two tables, each perhaps followed by PARTITIONED and a column");
    if (!read_side(join->connection, argv[3], left, error) ||
        !read_side(join->connection, argv[4], right, error))
        return false;
    join->is_partitioned = left->partition && right->partition;
    if (join->is_partitioned && !is_same_name(left->partition, right->partition))
        return fail(error, "both tables must be partitioned by a column of the same name");
    if (join->is_partitioned)
        remove_name(right->others, right->partition);
    g_autoptr(GString) schema = g_string_new("CREATE TABLE x(ts INTEGER, dur INTEGER");
    for (const Side *side = left; side <= right; side++) {
        for (guint i = 0; i < side->others->len; i++) {
            if (side == right &&
                g_ptr_array_find_with_equal_func(left->others, side->others->pdata[i], is_same_name, NULL))
                return fail(error, "both tables have a column %s; rename one in a view",
                            (char *)side->others->pdata[i]);
            append_name(g_string_append_c(schema, ','), side->others->pdata[i]);
        }
    }
    return sqlite3_declare_vtab(join->connection, g_string_append_c(schema, ')')->str) == SQLITE_OK ||
           fail(error, "%s", sqlite3_errmsg(join->connection));
}

static int connect_table(sqlite3 *connection, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message)
{
    SpanJoin *join = g_new0(SpanJoin, 1);
    g_autoptr(GError) error = NULL;
    join->connection = connection;
    if (declare(join, argc, argv, &error)) {
        *out = &join->base;
        return SQLITE_OK;
    }
    *message = sqlite3_mprintf("span_join: %s", error->message);
    disconnect_table(&join->base);
    return SQLITE_ERROR;
}

/* A function of its own, or SQLite would take span_join itself for a table. */
static int create_table(sqlite3 *connection, void *data, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **message)
{
    return connect_table(connection, data, argc, argv, out, message);
}

/* The plan is the mask of the columns that are used. The cost keeps it from being an inner loop. */
static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    info->estimatedCost = 1e9;
    info->estimatedRows = 100000;
    info->idxStr = sqlite3_mprintf("%llu", info->colUsed);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    *out = g_malloc0(sizeof(JoinCursor));
    return SQLITE_OK;
}

static void clear_cursor(JoinCursor *cursor)
{
    sqlite3_finalize(cursor->left);
    result_free(cursor->right);
    g_free(cursor->right_columns);
    g_free(cursor->right_places);
    g_free(cursor->next);
    *cursor = (JoinCursor){.base = cursor->base};
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    clear_cursor((JoinCursor *)cursor);
    g_free(cursor);
    return SQLITE_OK;
}

static int pass_on(SpanJoin *join, int status)
{
    sqlite3_free(join->base.zErrMsg);
    join->base.zErrMsg = sqlite3_mprintf("%s", sqlite3_errmsg(join->connection));
    return status;
}

/* The left side keeps a NULL in the place of a column that is not used, and the right leaves it out. */
static int prepare_side(SpanJoin *join, const Side *side, uint64_t used, int *places,
                        sqlite3_stmt **statement)
{
    guint first_column = 2 + (side == join->sides ? 0 : join->sides[0].others->len);
    g_autoptr(GString) partition = g_string_new(join->is_partitioned ? "" : "0");
    if (join->is_partitioned)
        append_name(partition, side->partition);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT %s, ts, dur", partition->str);
    for (guint i = 0, place = FIRST_OTHER; i < side->others->len; i++) {
        bool is_used = used >> MIN(first_column + i, 63) & 1;
        if (is_used)
            append_name(g_string_append_c(sql, ','), side->others->pdata[i]);
        else if (!places)
            g_string_append(sql, ",NULL");
        if (places)
            places[i] = is_used ? (int)place++ : PARTITION;
    }
    g_string_append_printf(sql, " FROM %s WHERE dur > 0 AND ts NOT NULL AND %s NOT NULL ORDER BY %s",
                           side->table, partition->str, join->is_partitioned ? "1 COLLATE BINARY, 2" : "2");
    return sqlite3_prepare_v2(join->connection, sql->str, -1, statement, NULL);
}

static int load_right(SpanJoin *join, JoinCursor *cursor, uint64_t used)
{
    sqlite3_stmt *statement;
    cursor->right_places = g_new(int, join->sides[1].others->len);
    int status = prepare_side(join, &join->sides[1], used, cursor->right_places, &statement);
    if (status != SQLITE_OK)
        return pass_on(join, status);
    int count = sqlite3_column_count(statement);
    g_autofree Cell *cells = g_new(Cell, count);
    cursor->right_columns = g_new0(ResultColumn, count + 1);
    for (int column = 0; column < count; column++)
        cursor->right_columns[column] = (ResultColumn){"", UNIT_ANY};
    cursor->right = result_new(cursor->right_columns);
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int column = 0; column < count; column++)
            cells[column] = column == TS || column == DUR
                                ? integer_cell(sqlite3_column_int64(statement, column))
                                : cell_of_value(sqlite3_column_value(statement, column));
        result_add_copy(cursor->right, cells);
    }
    status = status == SQLITE_DONE ? SQLITE_OK : pass_on(join, status);
    sqlite3_finalize(statement);
    cursor->next = g_new(uint32_t, cursor->right->row_count + 1);
    for (uint32_t row = 0; row < cursor->right->row_count; row++)
        cursor->next[row] = row + 1;
    return status;
}

/* Sets the list to the right rows of the left row's partition, unless it is there already. */
static void enter_partition(JoinCursor *cursor)
{
    const Result *right = cursor->right;
    Cell partition = cell_of_value(sqlite3_column_value(cursor->left, PARTITION));
    uint32_t *end = &cursor->partition_end;
    if (*end && cell_compare(&result_row(right, *end - 1)[PARTITION], &partition) == 0)
        return;
    while (*end < right->row_count && cell_compare(&result_row(right, *end)[PARTITION], &partition) < 0)
        ++*end;
    cursor->first = *end;
    while (*end < right->row_count && cell_compare(&result_row(right, *end)[PARTITION], &partition) == 0)
        ++*end;
}

/* A query may give the largest duration there is for "without end". */
static int64_t end_of(int64_t start, int64_t duration)
{
    int64_t end;
    return ckd_add(&end, start, duration) ? INT64_MAX : end;
}

/* Moves `link` on to a right row that overlaps the left one. Those that have ended leave the list for good.
 */
static bool find_overlap(JoinCursor *cursor)
{
    while (*cursor->link < cursor->partition_end) {
        const Cell *right = result_row(cursor->right, *cursor->link);
        if (end_of(right[TS].integer, right[DUR].integer) > cursor->start)
            return right[TS].integer < cursor->end;
        *cursor->link = cursor->next[*cursor->link];
    }
    return false;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    JoinCursor *cursor = (JoinCursor *)base;
    cursor->rowid++;
    if (cursor->link) {
        cursor->link = &cursor->next[*cursor->link];
        if (find_overlap(cursor))
            return SQLITE_OK;
    }
    do {
        int status = sqlite3_step(cursor->left);
        if ((cursor->is_done = status != SQLITE_ROW))
            return status == SQLITE_DONE ? SQLITE_OK : pass_on((SpanJoin *)base->pVtab, status);
        cursor->start = sqlite3_column_int64(cursor->left, TS);
        cursor->end = end_of(cursor->start, sqlite3_column_int64(cursor->left, DUR));
        enter_partition(cursor);
        cursor->link = &cursor->first;
    } while (!find_overlap(cursor));
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *plan, int argc, sqlite3_value **argv)
{
    JoinCursor *cursor = (JoinCursor *)base;
    SpanJoin *join = (SpanJoin *)base->pVtab;
    uint64_t used = g_ascii_strtoull(plan, NULL, 10);
    /* A view that a side names can be made again later, to read this very table. */
    if (join->is_reading)
        return report_error(base->pVtab, g_error_new(WEFT_ERROR, ERROR_QUERY,
                                                     "span_join: a table cannot be joined from itself"));
    clear_cursor(cursor);
    join->is_reading = true;
    int status = load_right(join, cursor, used);
    if (status == SQLITE_OK) {
        status = prepare_side(join, &join->sides[0], used, NULL, &cursor->left);
        status = status == SQLITE_OK ? next_row(base) : pass_on(join, status);
    }
    join->is_reading = false;
    return status;
}

static int is_done(sqlite3_vtab_cursor *cursor)
{
    return ((JoinCursor *)cursor)->is_done;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const JoinCursor *cursor = (const JoinCursor *)base;
    const Cell *right = result_row(cursor->right, *cursor->link);
    int other = column - 2, left_others = (int)((SpanJoin *)base->pVtab)->sides[0].others->len;
    int64_t start = MAX(cursor->start, right[TS].integer),
            end = MIN(cursor->end, end_of(right[TS].integer, right[DUR].integer));
    if (other < 0)
        sqlite3_result_int64(context, column ? end - start : start);
    else if (other < left_others)
        sqlite3_result_value(context, sqlite3_column_value(cursor->left, FIRST_OTHER + other));
    else
        return_cell(context, right[cursor->right_places[other - left_others]], false);
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
    *rowid = ((JoinCursor *)cursor)->rowid;
    return SQLITE_OK;
}

const sqlite3_module span_join_module = {
    .xCreate = create_table,
    .xConnect = connect_table,
    .xBestIndex = plan_scan,
    .xDisconnect = disconnect_table,
    .xDestroy = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = next_row,
    .xEof = is_done,
    .xColumn = read_column,
    .xRowid = read_rowid,
};
