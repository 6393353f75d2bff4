/* args and extract_arg. Sets of arguments are numbered as in model/event_reader.h, and are decoded as they
 * are asked for. */
#include "sql/argument_cells.h"
#include "sql/modules.h"

enum { ID, SET, ID_COLUMNS };

typedef struct {
    sqlite3_vtab base;
    Database *database;
} ArgsTable;

typedef struct {
    sqlite3_vtab_cursor base;
    EventReader *reader;
    uint64_t set, end;
    FieldList fields;
    unsigned field;
    GString *scratch;
} ArgsCursor;

static int connect_table(sqlite3 *connection, void *database, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message)
{
    int status = sqlite3_declare_vtab(connection,
                                      "CREATE TABLE x(id INTEGER, arg_set_id INTEGER, " ARGUMENT_SCHEMA ")");
    if (status == SQLITE_OK)
        *out = g_memdup2(&(ArgsTable){.database = database}, sizeof(ArgsTable));
    return status;
}

/* The plan's number is 1 more than the column that is searched, or 0. */
static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    const Trace *trace = ((ArgsTable *)table)->database->trace;
    info->estimatedRows = 4 * (sqlite3_int64)(trace ? argument_set_count(trace) + 1 : 1);
    for (int i = 0; i < info->nConstraint && !info->idxNum; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        if (constraint->usable && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ &&
            (constraint->iColumn == ID || constraint->iColumn == SET)) {
            info->idxNum = constraint->iColumn + 1;
            info->aConstraintUsage[i].argvIndex = 1;
            info->estimatedRows = 4;
        }
    }
    info->estimatedCost = 4.0 * (double)info->estimatedRows;
    info->orderByConsumed = info->nOrderBy == 1 && !info->aOrderBy[0].desc &&
                            (info->aOrderBy[0].iColumn == ID || info->aOrderBy[0].iColumn == SET);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    ((ArgsTable *)table)->database->open_cursors++;
    *out = g_memdup2(&(ArgsCursor){.scratch = g_string_new(NULL)}, sizeof(ArgsCursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    ((ArgsTable *)base->pVtab)->database->open_cursors--;
    event_reader_free(((ArgsCursor *)base)->reader);
    g_string_free(((ArgsCursor *)base)->scratch, true);
    g_free(base);
    return SQLITE_OK;
}

/* Moves on to the first set, from the current one, that is not empty. */
static int load_fields(ArgsCursor *cursor)
{
    GError *error = NULL;
    for (cursor->field = 0; cursor->set < cursor->end; cursor->set++) {
        if (!arguments_load(cursor->reader, cursor->set, &cursor->fields, &error))
            return report_error(cursor->base.pVtab, error);
        if (cursor->fields.count)
            break;
    }
    return SQLITE_OK;
}

static const Trace *trace_of(const sqlite3_vtab_cursor *base)
{
    return ((const ArgsTable *)base->pVtab)->database->trace;
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *plan, int argc, sqlite3_value **argv)
{
    ArgsCursor *cursor = (ArgsCursor *)base;
    GError *error = NULL;
    if (!database_check_trace(((ArgsTable *)base->pVtab)->database, &error))
        return report_error(base->pVtab, error);
    const Trace *trace = trace_of(base);
    cursor->reader = cursor->reader ? cursor->reader : event_reader_new(trace);
    cursor->set = 0;
    cursor->end = argument_set_count(trace);
    if (argc) {
        uint64_t given = (uint64_t)sqlite3_value_int64(argv[0]);
        cursor->set = number - 1 == ID ? set_of_argument_id(trace, given) : given;
        cursor->end =
            sqlite3_value_type(argv[0]) != SQLITE_NULL && cursor->set < cursor->end ? cursor->set + 1 : 0;
    }
    return load_fields(cursor);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    ArgsCursor *cursor = (ArgsCursor *)base;
    if (++cursor->field < cursor->fields.count)
        return SQLITE_OK;
    cursor->set++;
    return load_fields(cursor);
}

static int is_done(sqlite3_vtab_cursor *base)
{
    return ((ArgsCursor *)base)->set >= ((ArgsCursor *)base)->end;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)first_argument_id(trace_of(base), ((ArgsCursor *)base)->set) +
             ((ArgsCursor *)base)->field;
    return SQLITE_OK;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const ArgsCursor *cursor = (const ArgsCursor *)base;
    char digits[FIELD_DIGITS];
    sqlite3_int64 id = (sqlite3_int64)cursor->set;
    if (column == ID)
        read_rowid(base, &id);
    return_cell(context,
                column < ID_COLUMNS ? integer_cell(id)
                                    : argument_cell(&cursor->fields.items[cursor->field], column - ID_COLUMNS,
                                                    digits, cursor->scratch),
                column == ID_COLUMNS + ARGUMENT_TYPE);
    return SQLITE_OK;
}

const sqlite3_module args_module = {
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

static void extract_arg(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    Database *database = sqlite3_user_data(context);
    Cell key = cell_of_value(argv[1]);
    g_autoptr(GError) error = NULL;
    FieldList fields;
    if (database_check_trace(database, &error) &&
        (sqlite3_value_type(argv[0]) == SQLITE_NULL || key.type != CELL_TEXT))
        return;
    if (!error && !database->reader)
        database->reader = event_reader_new(database->trace);
    if (error || !arguments_load(database->reader, (uint64_t)sqlite3_value_int64(argv[0]), &fields, &error)) {
        sqlite3_result_error(context, error->message, -1);
        return;
    }
    const Field *field = field_list_find(fields, cell_text(&key));
    if (field)
        return_cell(context, argument_value(field), false);
}

bool register_extract_arg(sqlite3 *connection, Database *database)
{
    return sqlite3_create_function(connection, "extract_arg", 2, SQLITE_UTF8, database, extract_arg, NULL,
                                   NULL) == SQLITE_OK;
}
