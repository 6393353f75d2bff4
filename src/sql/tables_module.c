/* The virtual table behind every TableSpec: it turns SQLite's constraints into a ScanRequest. */
#include "sql/modules.h"
#include "sql/scan.h"

#include <math.h>

#define MAX_CONSTRAINTS 16

/* Guesses, for the choice of a join's order. */
#define RANGE_SHARE 8.0
#define SORTING_COST 8
#define REPORT_ROWS 1000
#define REPORT_COST 1e6

/* A report's hidden columns, which are also its arguments. */
enum {
    PARAMETER_FROM,
    PARAMETER_TO,
    PARAMETER_CPUS,
    PARAMETER_PIDS,
    PARAMETER_TIDS,
    PARAMETER_THREAD,
    PARAMETER_EVENT,
    PARAMETER_FUNCTION,
    PARAMETER_BINARY,
    PARAMETER_BY,
    PARAMETER_INTERVAL,
    PARAMETER_COUNT
};
#define PARAMETER_COLUMNS                                                                                    \
    ", from_ts HIDDEN, to_ts HIDDEN, cpu_list HIDDEN, pid_list HIDDEN, tid_list HIDDEN, thread_pattern "     \
    "HIDDEN, event_name HIDDEN, function_pattern HIDDEN, binary_pattern HIDDEN, load_by HIDDEN, "            \
    "load_interval HIDDEN"

typedef struct {
    const TableSpec *spec;
    Database *database;
} Binding;

typedef struct {
    sqlite3_vtab base;
    const TableSpec *spec;
    Database *database;
    unsigned column_count;
} VirtualTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Scan scan;
    Relation *report; /* kept while the parameters stay the same */
    sqlite3_value *parameters[PARAMETER_COUNT];
} TableCursor;

static int connect_table(sqlite3 *connection, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message)
{
    const Binding *binding = data;
    const TableSpec *spec = binding->spec;
    g_autoptr(GString) schema = g_string_new("CREATE TABLE x(");
    for (unsigned column = 0; column < spec_column_count(spec); column++)
        g_string_append_printf(schema, "%s\"%s\" %s", column ? ", " : "", spec_column_name(spec, column),
                               spec_column_type(spec, column));
    int status = sqlite3_declare_vtab(
        connection, g_string_append(schema, spec->report ? PARAMETER_COLUMNS ")" : ")")->str);
    if (status == SQLITE_OK)
        *out = g_memdup2(&(VirtualTable){.spec = spec,
                                         .database = binding->database,
                                         .column_count = spec_column_count(spec)},
                         sizeof(VirtualTable));
    return status;
}

/* A plan is a string of terms, each a letter and a column: first one for each argument of xFilter, and then
 * the order. */
enum {
    TERM_EQUAL = '=',
    TERM_FROM = '>',
    TERM_UP_TO = '<',
    TERM_ASCENDING = 'a',
    TERM_DESCENDING = 'd',
    TERM_BY_TIME = 't'
};

static void add_term(GString *plan, char letter, int column)
{
    g_string_append_c(g_string_append_c(plan, letter), (char)('A' + column));
}

static char term_of(const VirtualTable *table, sqlite3_index_info *info, int index)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[index];
    bool is_equal = constraint->op == SQLITE_INDEX_CONSTRAINT_EQ;
    if (constraint->iColumn < 0 || !constraint->usable)
        return 0;
    if ((unsigned)constraint->iColumn >= table->column_count)
        return is_equal ? TERM_EQUAL : 0;
    Role role = spec_role(table->spec, (unsigned)constraint->iColumn);
    if (role != ROLE_ID && role != ROLE_TIME)
        return is_equal && spec_can_rank(table->spec, (unsigned)constraint->iColumn) &&
                       g_ascii_strcasecmp(sqlite3_vtab_collation(info, index), "BINARY") == 0
                   ? TERM_EQUAL
                   : 0;
    if (constraint->op == SQLITE_INDEX_CONSTRAINT_GT || constraint->op == SQLITE_INDEX_CONSTRAINT_GE)
        return TERM_FROM;
    if (constraint->op == SQLITE_INDEX_CONSTRAINT_LT || constraint->op == SQLITE_INDEX_CONSTRAINT_LE)
        return TERM_UP_TO;
    return is_equal ? TERM_EQUAL : 0;
}

/* By how much a constraint is taken to cut the rows. */
static double selectivity(const VirtualTable *table, unsigned column, char term, double rows)
{
    const Trace *trace = table->database->trace;
    if (term != TERM_EQUAL)
        return RANGE_SHARE;
    if (spec_role(table->spec, column) == ROLE_ID || spec_role(table->spec, column) == ROLE_TIME)
        return rows;
    const Domain *domain = table->spec->result_columns ? NULL : table->spec->columns[column].domain;
    return domain && trace ? MAX(domain->size(trace), 2) : MAX(rows / 4, 1);
}

/* The order is taken on if it is ranked columns, and after them at most the time or the id. */
static bool plan_order(const VirtualTable *table, const sqlite3_index_info *info, GString *plan)
{
    const struct sqlite3_index_orderby *terms = info->aOrderBy;
    int ranked = 0;
    for (int i = 0; i < info->nOrderBy; i++)
        if (terms[i].iColumn < 0 || (unsigned)terms[i].iColumn >= table->column_count)
            return false;
    while (ranked < MIN(info->nOrderBy, MAX_SCAN_TERMS) &&
           spec_can_rank(table->spec, (unsigned)terms[ranked].iColumn))
        ranked++;
    Role last = ranked < info->nOrderBy ? spec_role(table->spec, (unsigned)terms[ranked].iColumn) : ROLE_ID;
    if (!info->nOrderBy || ranked + 1 < info->nOrderBy || (last != ROLE_ID && last != ROLE_TIME) ||
        (ranked < info->nOrderBy && terms[ranked].desc))
        return false;
    /* Rows lie in order of segment and time already. */
    if (ranked == 1 && spec_role(table->spec, (unsigned)terms[0].iColumn) == ROLE_SEGMENT && !terms[0].desc)
        return true;
    for (int i = 0; i < ranked; i++)
        add_term(plan, terms[i].desc ? TERM_DESCENDING : TERM_ASCENDING, terms[i].iColumn);
    if (last == ROLE_TIME)
        add_term(plan, TERM_BY_TIME, 0);
    return true;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const VirtualTable *table = (const VirtualTable *)base;
    const TableSpec *spec = table->spec;
    const Trace *trace = table->database->trace;
    g_autoptr(GString) plan = g_string_new(NULL);
    double all = spec->report || !trace ? REPORT_ROWS
                 : spec->row_count      ? spec->row_count(trace) + 1.0
                                        : 10,
           rows = all;
    double segments = trace && spec->segments ? MAX(COUNT(*spec->segments(trace)), 1) : 1;
    uint64_t parameters_wanted = 0, parameters_given = 0;
    int used = 0;
    bool is_searched_by_order = false;
    for (int i = 0; i < info->nConstraint; i++) {
        int column = info->aConstraint[i].iColumn;
        char term = term_of(table, info, i);
        uint64_t parameter = column > 0 && (unsigned)column >= table->column_count &&
                                     info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ
                                 ? (uint64_t)1 << column
                                 : 0;
        parameters_wanted |= parameter;
        if (!term || parameter & parameters_given || (!parameter && used >= MAX_CONSTRAINTS))
            continue;
        parameters_given |= parameter;
        info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){++used, parameter != 0};
        add_term(plan, term, column);
        if (parameter)
            continue;
        is_searched_by_order |= term == TERM_EQUAL && info->nOrderBy && info->aOrderBy[0].iColumn == column;
        rows = MAX(rows / selectivity(table, (unsigned)column, term, all), 1);
        if (term == TERM_EQUAL && spec_role(spec, (unsigned)column) != ROLE_TIME)
            segments = MIN(segments, spec_role(spec, (unsigned)column) == ROLE_PLAIN ? rows : 1);
    }
    if (spec->report && (info->colUsed & ~parameters_wanted) >> table->column_count)
        return report_error(base, g_error_new_literal(WEFT_ERROR, ERROR_QUERY,
                                                      "a report's arguments take only = and IN, and no OR"));
    if (parameters_wanted != parameters_given)
        return SQLITE_CONSTRAINT;
    info->orderByConsumed = plan_order(table, info, plan);
    info->estimatedRows = (sqlite3_int64)rows;
    /* As the inner loop of a join, it cannot give the order, and SQLite makes too light of sorting. */
    info->estimatedCost = rows * (is_searched_by_order && rows > 1 ? SORTING_COST : 1) + 2 * (segments - 1) +
                          (spec->report && parameters_given ? REPORT_COST : 0);
    info->idxStr = sqlite3_mprintf("%s", plan->str);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    ((VirtualTable *)table)->database->open_cursors++;
    *out = g_malloc0(sizeof(TableCursor));
    return SQLITE_OK;
}

static void forget_report(TableCursor *cursor)
{
    g_clear_pointer(&cursor->report, relation_free);
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        sqlite3_value_free(cursor->parameters[i]);
        cursor->parameters[i] = NULL;
    }
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    TableCursor *cursor = (TableCursor *)base;
    ((VirtualTable *)base->pVtab)->database->open_cursors--;
    scan_clear(&cursor->scan);
    forget_report(cursor);
    g_free(cursor);
    return SQLITE_OK;
}

static Cell parameter_cell(sqlite3_value *value)
{
    return value ? cell_of_value(value) : EMPTY_CELL;
}

/* A time is nanoseconds on the trace's clock, or text as --from takes it; likewise an interval. */
static char *parameter_text(Cell cell, int parameter)
{
    if (cell.type == CELL_REAL)
        cell = integer_cell((int64_t)ceil(CLAMP(cell.real, -(double)MAX_TIME, (double)MAX_TIME)));
    if (cell.type != CELL_INTEGER)
        return cell.type == CELL_TEXT ? g_strdup(cell.text) : NULL;
    if (parameter == PARAMETER_INTERVAL)
        return g_strdup_printf("%" G_GINT64_FORMAT "ns", cell.integer);
    return parameter <= PARAMETER_TO
               ? g_strdup_printf("@%" G_GINT64_FORMAT "ns", CLAMP(cell.integer, 1 - MAX_TIME, MAX_TIME - 1))
               : g_strdup_printf("%" G_GINT64_FORMAT, cell.integer);
}

static Relation *run_report(const VirtualTable *table, TableCursor *cursor, sqlite3_value **parameters,
                            GError **error)
{
    bool is_same = cursor->report;
    for (int i = 0; i < PARAMETER_COUNT && is_same; i++) {
        Cell given = parameter_cell(parameters[i]), kept = parameter_cell(cursor->parameters[i]);
        is_same = cell_compare(&given, &kept) == 0;
    }
    if (is_same)
        return cursor->report;
    forget_report(cursor);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        cursor->parameters[i] = parameters[i] ? sqlite3_value_dup(parameters[i]) : NULL;
        g_ptr_array_add(texts, parameter_text(parameter_cell(parameters[i]), i));
    }
    const char *const *given = (const char *const *)texts->pdata;
    SelectionText text = {given[PARAMETER_FROM],
                          given[PARAMETER_TO],
                          (const char *[]){given[PARAMETER_CPUS], NULL},
                          (const char *[]){given[PARAMETER_PIDS], NULL},
                          (const char *[]){given[PARAMETER_TIDS], NULL},
                          (const char *[]){given[PARAMETER_THREAD], NULL},
                          given[PARAMETER_EVENT],
                          (const char *[]){given[PARAMETER_FUNCTION], NULL},
                          (const char *[]){given[PARAMETER_BINARY], NULL},
                          given[PARAMETER_BY],
                          given[PARAMETER_INTERVAL]};
    g_auto(Selection) selection = SELECT_ALL;
    const Trace *trace = table->database->trace;
    Result *result =
        report_check(table->spec->report, &text, error) && selection_parse(trace, &text, &selection, error)
            ? report_run(table->spec->report, trace, &selection, error)
            : NULL;
    return result ? cursor->report = relation_new(table->spec, table->database, result) : NULL;
}

static Relation *shared_relation(const VirtualTable *table)
{
    Database *database = table->database;
    const TableSpec *spec = table->spec;
    Relation *relation = g_hash_table_lookup(database->relations, spec);
    if (!relation) {
        relation = relation_new(spec, database, spec->compute ? spec->compute(spec, database->trace) : NULL);
        g_hash_table_insert(database->relations, (void *)spec, relation);
    }
    return relation;
}

/* Bounds are kept loose, and a value that is not a plain number narrows nothing. */
static void narrow_range(char term, Cell value, int64_t *first, int64_t *last)
{
    if (value.type == CELL_REAL && fabs(value.real) < (double)MAX_TIME)
        value = integer_cell((int64_t)(term == TERM_UP_TO ? ceil(value.real) : floor(value.real)));
    if (value.type == CELL_INTEGER && term != TERM_UP_TO)
        *first = MAX(*first, value.integer);
    if (value.type == CELL_INTEGER && term != TERM_FROM)
        *last = MIN(*last, value.integer);
}

static void add_constraint(const TableSpec *spec, char term, unsigned column, sqlite3_value *argument,
                           ScanRequest *request)
{
    Role role = spec_role(spec, column);
    Cell value = cell_of_value(argument);
    if (value.type == CELL_EMPTY) {
        request->last_id = -1;
    } else if (role == ROLE_ID) {
        narrow_range(term, value, &request->first_id, &request->last_id);
    } else if (role == ROLE_TIME) {
        narrow_range(term, value, &request->first_time, &request->last_time);
    } else if (request->match_count < MAX_SCAN_TERMS &&
               (value.type == CELL_TEXT) == (*spec_column_type(spec, column) == 'T')) {
        request->matches[request->match_count].column = column;
        request->matches[request->match_count++].value = value;
    }
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *plan, int argc, sqlite3_value **argv)
{
    TableCursor *cursor = (TableCursor *)base;
    const VirtualTable *table = (const VirtualTable *)base->pVtab;
    sqlite3_value *parameters[PARAMETER_COUNT] = {};
    ScanRequest request;
    request.first_id = request.first_time = INT64_MIN;
    request.last_id = request.last_time = INT64_MAX;
    request.match_count = request.order_count = request.then_by_time = 0;
    for (int i = 0; *plan; plan += 2, i++) {
        unsigned column = (unsigned)(plan[1] - 'A');
        if (i < argc && column >= table->column_count) {
            parameters[column - table->column_count] = argv[i];
        } else if (i < argc) {
            add_constraint(table->spec, *plan, column, argv[i], &request);
        } else if (*plan == TERM_BY_TIME) {
            request.then_by_time = true;
        } else {
            request.order[request.order_count].column = column;
            request.order[request.order_count++].descending = *plan == TERM_DESCENDING;
        }
    }
    GError *error = NULL;
    Relation *relation = !database_check_trace(table->database, &error) ? NULL
                         : table->spec->report   ? run_report(table, cursor, parameters, &error)
                         : cursor->scan.relation ? cursor->scan.relation
                                                 : shared_relation(table);
    return relation && scan_start(&cursor->scan, relation, &request, &error)
               ? SQLITE_OK
               : report_error(base->pVtab, error);
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    scan_next(&((TableCursor *)cursor)->scan);
    return SQLITE_OK;
}

static int is_done(sqlite3_vtab_cursor *cursor)
{
    return ((TableCursor *)cursor)->scan.is_done;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const TableCursor *cursor = (const TableCursor *)base;
    int parameter = cursor->report ? column - (int)((const VirtualTable *)base->pVtab)->column_count : -1;
    return_cell(context,
                parameter >= 0 ? parameter_cell(cursor->parameters[parameter])
                               : relation_value(cursor->scan.relation, &cursor->scan.at, (unsigned)column),
                !cursor->report);
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
    *rowid = ((TableCursor *)cursor)->scan.at.row;
    return SQLITE_OK;
}

bool register_tables(sqlite3 *connection, Database *database)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = plan_scan,
        .xDisconnect = free_virtual_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_scan,
        .xNext = next_row,
        .xEof = is_done,
        .xColumn = read_column,
        .xRowid = read_rowid,
    };
    const GPtrArray *specs = all_table_specs();
    for (guint i = 0; i < specs->len; i++) {
        Binding binding = {specs->pdata[i], database};
        if (sqlite3_create_module_v2(connection, binding.spec->name, &module,
                                     g_memdup2(&binding, sizeof binding), g_free) != SQLITE_OK)
            return false;
    }
    return true;
}
