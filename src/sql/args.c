/* args and extract_arg. A set of arguments is the fields of one raw event, and has that event's id. They are
 * decoded as they are asked for. */
#include "sql/modules.h"

enum { ID, SET, FLAT_KEY, KEY, INT_VALUE, STRING_VALUE, REAL_VALUE, VALUE_TYPE, DISPLAY_VALUE };

#define SCHEMA                                                                                               \
    "CREATE TABLE x(id INTEGER, arg_set_id INTEGER, flat_key TEXT, key TEXT, int_value INTEGER, "            \
    "string_value TEXT, real_value REAL, value_type TEXT, display_value TEXT)"

typedef struct {
    sqlite3_vtab base;
    Database *database;
} ArgsTable;

typedef struct {
    sqlite3_vtab_cursor base;
    EventReader *reader;
    Rows events; /* the first is the current one */
    const Fields *fields;
    unsigned field;
} ArgsCursor;

static void return_text(sqlite3_context *context, Text text)
{
    sqlite3_result_text(context, text.start, (int)text_length(text), SQLITE_TRANSIENT);
}

static int connect_table(sqlite3 *connection, void *database, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message)
{
    int status = sqlite3_declare_vtab(connection, SCHEMA);
    if (status == SQLITE_OK)
        *out = g_memdup2(&(ArgsTable){.database = database}, sizeof(ArgsTable));
    return status;
}

/* The plan's number is 1 more than the column that is searched, or 0. */
static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    const Trace *trace = ((ArgsTable *)table)->database->trace;
    info->estimatedRows = 4 * (sqlite3_int64)(trace ? COUNT(trace->events) + 1 : 1);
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
    *out = g_malloc0(sizeof(ArgsCursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    ((ArgsTable *)base->pVtab)->database->open_cursors--;
    event_reader_free(((ArgsCursor *)base)->reader);
    g_free(base);
    return SQLITE_OK;
}

/* Moves on to the first event, from the current one, that has a field. */
static int load_fields(ArgsCursor *cursor)
{
    GError *error = NULL;
    for (cursor->field = 0; cursor->events.first < cursor->events.end; cursor->events.first++) {
        if (!event_load(cursor->reader, cursor->events.first, &error))
            return report_error(cursor->base.pVtab, error);
        if ((cursor->fields = event_fields(cursor->reader))->count)
            break;
    }
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *plan, int argc, sqlite3_value **argv)
{
    ArgsCursor *cursor = (ArgsCursor *)base;
    const Database *database = ((ArgsTable *)base->pVtab)->database;
    GError *error = NULL;
    if (!database_check_trace(database, &error) ||
        (!cursor->reader && !(cursor->reader = event_reader_new(database->trace, &error))))
        return report_error(base->pVtab, error);
    cursor->events = (Rows){0, COUNT(database->trace->events)};
    if (argc) {
        int64_t event = sqlite3_value_int64(argv[0]) / (number - 1 == ID ? MAX_FIELDS : 1);
        bool exists = sqlite3_value_type(argv[0]) != SQLITE_NULL && event >= 0 && event < cursor->events.end;
        cursor->events = exists ? (Rows){(uint32_t)event, (uint32_t)event + 1} : (Rows){0};
    }
    return load_fields(cursor);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    ArgsCursor *cursor = (ArgsCursor *)base;
    if (++cursor->field < cursor->fields->count)
        return SQLITE_OK;
    cursor->events.first++;
    return load_fields(cursor);
}

static int is_done(sqlite3_vtab_cursor *base)
{
    return ((ArgsCursor *)base)->events.first >= ((ArgsCursor *)base)->events.end;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)((ArgsCursor *)base)->events.first * MAX_FIELDS + ((ArgsCursor *)base)->field;
    return SQLITE_OK;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "string", [FIELD_SIGNED] = "int", [FIELD_UNSIGNED] = "uint"};
    const ArgsCursor *cursor = (const ArgsCursor *)base;
    const Field *field = &cursor->fields->items[cursor->field];
    bool is_text = field->type == FIELD_TEXT;
    sqlite3_int64 id;
    read_rowid(base, &id);
    if (column == ID || column == SET) {
        sqlite3_result_int64(context, column == ID ? id : cursor->events.first);
    } else if (column == FLAT_KEY || column == KEY) {
        return_text(context, field->name);
    } else if (column == INT_VALUE && !is_text) {
        sqlite3_result_int64(context, field->number);
    } else if (column == VALUE_TYPE) {
        return_cell(context, text_cell(types[field->type]), true);
    } else if ((column == STRING_VALUE && is_text) || column == DISPLAY_VALUE) {
        char digits[FIELD_DIGITS];
        return_text(context, field_spelling(field, digits));
    }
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
    int64_t event = sqlite3_value_int64(argv[0]);
    Cell key = cell_of_value(argv[1]);
    g_autoptr(GError) error = NULL;
    if (database_check_trace(database, &error) &&
        (sqlite3_value_type(argv[0]) == SQLITE_NULL || key.type != CELL_TEXT || event < 0 ||
         event >= COUNT(database->trace->events)))
        return;
    if (error || (!database->reader && !(database->reader = event_reader_new(database->trace, &error))) ||
        !event_load(database->reader, (uint32_t)event, &error)) {
        sqlite3_result_error(context, error->message, -1);
        return;
    }
    const Field *field = fields_find(event_fields(database->reader), cell_text(&key));
    if (field && field->type == FIELD_TEXT)
        return_text(context, field->text);
    else if (field)
        sqlite3_result_int64(context, field->number);
}

bool register_extract_arg(sqlite3 *connection, Database *database)
{
    return sqlite3_create_function(connection, "extract_arg", 2, SQLITE_UTF8, database, extract_arg, NULL,
                                   NULL) == SQLITE_OK;
}
