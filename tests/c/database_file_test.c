/* SQLite itself reads back, and checks, what is written. */
#include "support/support.h"

#include "sql/database_file.h"

#include <sqlite3.h>
#include <unistd.h>

#define COLUMNS 3

static const char *filler(void)
{
    static char text[60000];
    for (size_t i = 0; !text[sizeof text - 1]; i++)
        text[i] = (char)('a' + i % 23);
    return text;
}

/* Integers lie on both sides of each power of two, and long texts around the sizes at which pages overflow.
 */
static Cell random_cell(GRand *random, bool is_long)
{
    int kind = is_long ? 0 : g_rand_int_range(random, 0, 4);
    uint64_t edge = ((uint64_t)1 << g_rand_int_range(random, 0, 64)) - g_rand_boolean(random);
    if (kind)
        return kind == 1   ? integer_cell((int64_t)(g_rand_boolean(random) ? edge : 0 - edge))
               : kind == 2 ? real_cell(g_rand_double_range(random, -1e9, 1e9))
                           : EMPTY_CELL;
    int length = is_long ? (int[]){16340, 18400, 32720, 49100}[g_rand_int_range(random, 0, 4)] : 40;
    return (Cell){CELL_TEXT, (uint32_t)(length + g_rand_int_range(random, -40, 40)), .text = filler()};
}

static const struct {
    const char *name;
    int rows, long_share;
} tables[] = {
    {"empty"}, {"single", 1}, {"two_leaves", 600}, {"short_rows", 30000}, {"three_levels", 9000, 4}};

static uint64_t make_row(GRand *random, size_t table, int row, Cell cells[COLUMNS])
{
    bool is_long = tables[table].long_share && row % tables[table].long_share == 0;
    for (int column = 0; column < COLUMNS; column++)
        cells[column] = is_long && column ? EMPTY_CELL : random_cell(random, is_long);
    return (uint64_t)row * (uint64_t)row * (uint64_t)row * (uint64_t)row;
}

static void write_tables(int fd)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(DatabaseFile) file = database_file_new(fd);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t table = 0; table < G_N_ELEMENTS(tables); table++) {
        for (int row = 0; row < tables[table].rows; row++) {
            Cell cells[COLUMNS];
            uint64_t key = make_row(random, table, row, cells);
            database_encode_row(g_string_truncate(rows, 0), key, cells, COLUMNS);
            assert_true(database_file_add_rows(file, text_of_string(rows), NULL));
        }
        g_autofree char *sql = g_strdup_printf("CREATE TABLE %s(a, b, c)", tables[table].name);
        assert_true(database_file_end_table(file, tables[table].name, sql, NULL));
    }
    database_file_add_view(file, "counted", "CREATE VIEW counted AS SELECT count(*) FROM short_rows");
    assert_true(database_file_finish(file, NULL));
}

static void assert_answer(sqlite3 *connection, const char *sql, const char *expected)
{
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(connection, sql, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    assert_string_equal((const char *)sqlite3_column_text(statement, 0), expected);
    sqlite3_finalize(statement);
}

static void assert_cell(sqlite3_stmt *statement, int column, Cell cell)
{
    assert_int_equal(sqlite3_column_type(statement, column),
                     ((int[]){SQLITE_NULL, SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT}[cell.type]));
    if (cell.type == CELL_INTEGER)
        assert_true(sqlite3_column_int64(statement, column) == cell.integer);
    if (cell.type == CELL_REAL)
        assert_true(sqlite3_column_double(statement, column) == cell.real);
    if (cell.type == CELL_TEXT)
        assert_true(
            text_equals(text_of((const char *)sqlite3_column_text(statement, column)), cell_text(&cell)));
}

static void every_row_is_found_by_its_key(void **state)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("weft-XXXXXX.db", &path, NULL);
    write_tables(fd);
    close(fd);
    sqlite3 *connection;
    assert_int_equal(sqlite3_open(path, &connection), SQLITE_OK);
    assert_answer(connection, "PRAGMA integrity_check", "ok");
    assert_answer(connection, "SELECT * FROM counted", "30000");
    assert_answer(connection,
                  "SELECT count(*) > 1024 FROM dbstat WHERE name = 'three_levels' AND pagetype = 'leaf'",
                  "1");

    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (size_t table = 0; table < G_N_ELEMENTS(tables); table++) {
        g_autofree char *sql = g_strdup_printf("SELECT * FROM %s WHERE rowid = ?", tables[table].name);
        sqlite3_stmt *statement;
        assert_int_equal(sqlite3_prepare_v2(connection, sql, -1, &statement, NULL), SQLITE_OK);
        for (int row = 0; row < tables[table].rows; row++) {
            Cell cells[COLUMNS];
            sqlite3_bind_int64(statement, 1, (sqlite3_int64)make_row(random, table, row, cells));
            assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
            for (int column = 0; column < COLUMNS; column++)
                assert_cell(statement, column, cells[column]);
            sqlite3_reset(statement);
        }
        sqlite3_finalize(statement);
    }

    assert_int_equal(sqlite3_exec(connection,
                                  "CREATE INDEX by_a ON short_rows(a); DELETE FROM three_levels WHERE rowid "
                                  "% 3 = 0; INSERT INTO empty SELECT * FROM two_leaves",
                                  NULL, NULL, NULL),
                     SQLITE_OK);
    assert_answer(connection, "PRAGMA integrity_check", "ok");
    sqlite3_close(connection);
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_found_by_its_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
