#include "sql/export.h"

#include "analysis/equal_arguments.h"
#include "base/parallel.h"
#include "base/parts.h"
#include "sql/argument_cells.h"
#include "sql/database_file.h"
#include "sql/scan.h"

#define ROWS_PER_PART 8192

typedef struct {
    const Trace *trace;
    DatabaseFile *file;
    Database databases[MAX_JOBS]; /* by worker */
    EventReaders readers;
    Relation *relation; /* the table that is being written */
    Bulk first_equals;  /* from find_equal_arguments */
} Export;

static bool take_rows(void *context, uint32_t part, Text rows, GError **error)
{
    return database_file_add_rows(((Export *)context)->file, rows, error);
}

static bool write_table(Export *export, const char *name, const char *columns, size_t count, PartMaker make,
                        GError **error)
{
    g_autofree char *sql = g_strdup_printf("CREATE TABLE %s(%s)", name, columns);
    uint32_t parts = part_count(count, ROWS_PER_PART);
    return make_in_parts(parts > 1 ? export->trace->jobs : 1, parts, make, take_rows, export, error) &&
           database_file_end_table(export->file, name, sql, error);
}

static void write_view(const Export *export, const char *name, const char *columns, const char *from)
{
    g_autofree char *sql = g_strdup_printf("CREATE VIEW %s AS SELECT %s FROM %s", name, columns, from);
    database_file_add_view(export->file, name, sql);
}

/* The first column is the key if it is the row's number. */
static bool has_key(const TableSpec *spec)
{
    return spec_role(spec, 0) == ROLE_ID;
}

static bool make_rows(void *context, uint32_t part, unsigned worker, GString *out, GError **error)
{
    Export *export = context;
    Relation relation = *export->relation;
    Items rows = items_of_part(relation.row_count, ROWS_PER_PART, part);
    unsigned count = spec_column_count(relation.spec), first = has_key(relation.spec);
    Cell cells[MAX_SQL_COLUMNS] = {};
    Scan scan = {};
    relation.database = &export->databases[worker];
    if (!scan_start(&scan, &relation,
                    &(ScanRequest){(int64_t)rows.first, (int64_t)rows.end - 1, INT64_MIN, INT64_MAX}, error))
        return false;
    for (; !scan.is_done; scan_next(&scan)) {
        for (unsigned column = first; column < count; column++)
            cells[column] = relation_value(&relation, &scan.at, column);
        database_encode_row(out, scan.at.row + !first, cells, count);
    }
    scan_clear(&scan);
    return true;
}

static bool copy_table(Export *export, const TableSpec *spec, GError **error)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    for (unsigned column = 0; column < spec_column_count(spec); column++) {
        g_string_append_printf(columns, "%s\"%s\"", column ? ", " : "", spec_column_name(spec, column));
        if (!spec->view_of)
            g_string_append_printf(columns, " %s%s", spec_column_type(spec, column),
                                   has_key(spec) && !column ? " PRIMARY KEY" : "");
    }
    if (spec->view_of) {
        write_view(export, spec->name, columns->str, spec->view_of);
        return true;
    }
    Result *result = spec->report    ? report_run(spec->report, export->trace, &SELECT_ALL, error)
                     : spec->compute ? spec->compute(spec, export->trace)
                                     : NULL;
    if (spec->report && !result)
        return false;
    export->relation = relation_new(spec, export->databases, result);
    bool ok = write_table(export, spec->name, columns->str, export->relation->row_count, make_rows, error);
    relation_free(export->relation);
    return ok;
}

static bool make_sets(void *context, uint32_t part, unsigned worker, GString *out, GError **error)
{
    const Export *export = context;
    const uint64_t *firsts = export->first_equals.data;
    Items sets = items_of_part(argument_set_count(export->trace), ROWS_PER_PART, part);
    for (size_t set = sets.first; set < sets.end; set++)
        if (firsts[set] != NO_ARGUMENTS)
            database_encode_row(out, set, (Cell[]){EMPTY_CELL, integer_cell((int64_t)firsts[set])}, 2);
    return true;
}

static bool make_values(void *context, uint32_t part, unsigned worker, GString *out, GError **error)
{
    Export *export = context;
    const uint64_t *firsts = export->first_equals.data;
    EventReader *reader = event_readers_get(&export->readers, worker);
    Items sets = items_of_part(argument_set_count(export->trace), ROWS_PER_PART, part);
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (size_t set = sets.first; set < sets.end; set++) {
        FieldList fields = {};
        if (firsts[set] == set && !arguments_load(reader, set, &fields, error))
            return false;
        for (unsigned place = 0; place < fields.count; place++) {
            Cell cells[1 + ARGUMENT_COLUMNS] = {};
            char digits[FIELD_DIGITS];
            for (ArgumentColumn column = 0; column < ARGUMENT_COLUMNS; column++)
                cells[1 + column] = argument_cell(&fields.items[place], column, digits, scratch);
            database_encode_row(out, set * MAX_ARGUMENTS + place, cells, G_N_ELEMENTS(cells));
        }
    }
    return true;
}

/* Equal sets have their values once, and `args` is a view. */
static bool copy_arguments(Export *export, GError **error)
{
    uint64_t count = argument_set_count(export->trace);
    g_autofree char *first_id = first_argument_id_sql(export->trace, "s.id");
    g_autofree char *columns = g_strdup_printf(
        "CAST(%s + v.id %% %u AS INTEGER) AS id, s.id AS arg_set_id, flat_key, key, int_value, string_value, "
        "real_value, value_type, display_value",
        first_id, MAX_ARGUMENTS);
    g_autofree char *from = g_strdup_printf(
        "arg_set s CROSS JOIN arg_value v ON v.id >= s.same_as * %u AND v.id < (s.same_as + 1) * %u",
        MAX_ARGUMENTS, MAX_ARGUMENTS);
    write_view(export, "args", columns, from);
    return write_table(export, "arg_set", "id INTEGER PRIMARY KEY, same_as INTEGER NOT NULL", count,
                       make_sets, error) &&
           write_table(export, "arg_value", "id INTEGER PRIMARY KEY, " ARGUMENT_SCHEMA, count, make_values,
                       error);
}

static bool copy_tables(Export *export, GError **error)
{
    const GPtrArray *specs = all_table_specs();
    for (guint i = 0; i < specs->len; i++)
        if (!copy_table(export, specs->pdata[i], error))
            return false;
    return true;
}

/* Reports and the writing itself leave cores free. */
static bool start_export(void *context, size_t task, unsigned worker, GError **error)
{
    Export *export = context;
    return task ? find_equal_arguments(&export->readers, &export->first_equals, error)
                : copy_tables(export, error);
}

bool sql_export(const Trace *trace, int fd, GError **error)
{
    g_autoptr(DatabaseFile) file = database_file_new(fd);
    Export export = {trace, file, .readers = event_readers_new(trace)};
    for (unsigned worker = 0; worker < trace->jobs; worker++)
        export.databases[worker].trace = trace;
    bool ok = parallel_for(trace->jobs, 2, start_export, &export, error) && copy_arguments(&export, error) &&
              database_file_finish(file, error);
    for (unsigned worker = 0; worker < trace->jobs; worker++)
        database_forget_names(&export.databases[worker]);
    event_readers_free(&export.readers);
    bulk_free(&export.first_equals);
    return ok;
}
