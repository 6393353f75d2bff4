#include "support/recording.h"
#include "support/support.h"

#include "sql/connection.h"
#include "sql/export.h"

#include <unistd.h>

static int open_trace(void **state)
{
    g_autoptr(GArray) records = random_records(9, 2500, 3, true);
    g_autoptr(GString) text = write_text(records);
    *state = open_bytes(text_of_string(text));
    return 0;
}

static int close_trace(void **state)
{
    trace_free(*state);
    return 0;
}

static char *answer(Connection *connection, const char *sql)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Query) query = query_new(connection, sql);
    const ResultColumn *columns = query_last_statement(query, &error);
    GString *out = g_string_new(NULL);
    for (const Cell *row; columns && (row = query_next_row(query, &error));)
        append_row(out, row, columns_count(columns));
    if (error)
        fail_msg("%s in %s", error->message, sql);
    return g_string_free(out, false);
}

static const struct {
    const char *name, *columns;
} tables[] = {
    {"sched", "id ts cpu utid end_state dur ucpu"},
    {"thread_state", "id ts utid state cpu waker_utid irq_context"},
    {"slice", "id ts track_id name category parent_id depth"},
    {"counter", "id ts track_id value"},
    {"ftrace_event", "id ts name cpu utid arg_set_id"},
    {"thread", "id utid tid name upid start_ts"},
    {"thread_track", "id utid name"},
    {"args", "id arg_set_id key int_value"},
    {"report_threads", "utid tid name running_ns cpu_percent"},
};

typedef struct {
    GRand *random;
    Connection *plain; /* the exported database */
} Maker;

static int pick(const Maker *maker, size_t count)
{
    return g_rand_int_range(maker->random, 0, (gint32)count);
}

/* A value that the column has, often in a type or spelling that it does not. */
static char *random_value(const Maker *maker, const char *table, const char *column)
{
    static const char *const forms[] = {
        "quote(X)",       "quote(X)",       "quote(X)",
        "quote(X)",       "quote(X)",       "quote(X + 0.5)",
        "quote(X + 0.0)", "quote(X || '')", "quote(upper(X)) || ' collate nocase'",
        "quote(NULL)",    "quote(-1)",      "quote(1e30)",
        "quote('zz')"};
    g_autoptr(GString) form = g_string_new(forms[pick(maker, G_N_ELEMENTS(forms))]);
    g_string_replace(form, "X", column, 0);
    g_autofree char *sql =
        g_strdup_printf("select %s from plain.%s limit 1 offset %d %% (select count(*) from plain.%s)",
                        form->str, table, pick(maker, 100000), table);
    return g_strchomp(answer(maker->plain, sql));
}

static void add_conditions(const Maker *maker, GString *sql, const char *alias, const char *table,
                           char **columns)
{
    static const char *const operators[] = {"=", "=", "=", "<", "<=", ">", ">=", "!=", "is", "in", "between"};
    for (int count = pick(maker, 3); count > 0; count--) {
        const char *column = columns[pick(maker, g_strv_length(columns))],
                   *operator = operators[pick(maker, G_N_ELEMENTS(operators))];
        g_autofree char *value = random_value(maker, table, column),
                        *other = random_value(maker, table, column);
        g_string_append_printf(sql, " %s %s.%s %s ", pick(maker, 8) ? "and" : "or", alias, column, operator);
        if (strcmp(operator, "in") == 0)
            g_string_append_printf(sql, "(%s, %s)", value, other);
        else
            g_string_append_printf(sql, "%s%s%s", value, *operator == 'b' ? " and " : "",
                                   *operator == 'b' ? other : "");
    }
}

/* Its tables are written "@name". Its result does not depend on the order of equal rows. */
static char *random_query(const Maker *maker)
{
    int first = pick(maker, G_N_ELEMENTS(tables)), second = pick(maker, G_N_ELEMENTS(tables));
    g_auto(GStrv) columns = g_strsplit(tables[first].columns, " ", 0),
                  others = g_strsplit(tables[second].columns, " ", 0);
    const char *a = columns[pick(maker, g_strv_length(columns))],
               *b = columns[pick(maker, g_strv_length(columns))];
    const char *joined = others[pick(maker, g_strv_length(others))],
               *direction = pick(maker, 3) ? "" : " desc";
    int shape = pick(maker, 5);
    g_autoptr(GString) from = g_string_new(NULL);
    g_string_printf(from, "from @%s x", tables[first].name);
    if (shape == 4)
        g_string_append_printf(from, " join @%s y on y.%s = x.%s and x.%s %% 97 = 1", tables[second].name,
                               joined, g_strv_contains((const char *const *)columns, joined) ? joined : a,
                               columns[0]);
    add_conditions(maker, g_string_append(from, " where 1"), "x", tables[first].name, columns);
    if (shape == 0)
        return g_strdup_printf("select * %s order by %s%s, %s", from->str, a, direction, columns[0]);
    if (shape == 1)
        return g_strdup_printf("select %s, %s %s order by 1%s, 2", a, b, from->str, direction);
    if (shape == 2)
        return g_strdup_printf("select %s, count(*), sum(%s) %s group by 1 order by 1%s", a, columns[0],
                               from->str, direction);
    if (shape == 3)
        return g_strdup_printf("select %s, %s, count(*), min(%s) %s group by 1, 2 order by 1, 2", a, b,
                               columns[0], from->str);
    return g_strdup_printf("select count(*), sum(x.%s), sum(y.%s) %s", columns[0], others[0], from->str);
}

static void pushed_down_queries_equal_the_exported_database(void **state)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("weft-XXXXXX.db", &path, NULL);
    assert_true(sql_export(*state, fd, NULL));
    close(fd);
    g_autoptr(Connection) virtual = connection_open(*state, false, NULL);
    g_autoptr(Connection) plain = connection_open(NULL, true, NULL);
    g_autofree char *attach = g_strdup_printf("attach '%s' as plain", path);
    g_free(answer(plain, attach));
    unlink(path);

    g_autofree char *soundness = answer(plain, "pragma plain.integrity_check");
    assert_string_equal(soundness, "ok\n");

    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    unsigned with_rows = 0;
    for (int round = 0; round < 2500; round++) {
        g_autofree char *query = random_query(&(Maker){random, plain});
        g_autoptr(GString) ours = g_string_new(query);
        g_autoptr(GString) theirs = g_string_new(query);
        g_string_replace(ours, "@", "", 0);
        g_string_replace(theirs, "@", "plain.", 0);
        g_autofree char *found = answer(virtual, ours->str), *expected = answer(plain, theirs->str);
        if (strcmp(found, expected) != 0)
            fail_msg("%s gives\n%.300s\nand not\n%.300s", ours->str, found, expected);
        with_rows += strlen(expected) > 4;
    }
    assert_true(with_rows > 1200);
}

static void constraints_and_grouping_are_pushed_down(void **state)
{
    static const char *const queries[] = {
        "select utid, sum(dur) from sched group by utid",
        "select state, sum(dur) from thread_state group by state",
        "select name, count(*) from slice group by name",
        "select * from sched order by ts",
        "select lead(ts) over (partition by track_id order by ts) from counter",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autofree char *sql = g_strconcat("explain query plan ", queries[i], NULL),
                        *plan = query_text(*state, sql);
        assert_null(strstr(plan, "B-TREE"));
    }
    g_autofree char *plan =
        query_text(*state, "explain query plan select * from sched where cpu = 1 and ts > 5");
    assert_contains(plan, "=D>B");
}

static void a_span_join_equals_a_join_by_overlap(void **state)
{
    static const char *const cases[][2] = {
        {"a partitioned cpu, b partitioned cpu", "a.cpu = b.place"},
        {"a partitioned cpu, c", "1"},
        {"c, a", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *sql = g_strdup_printf(
            "create table a as select ts, dur, cpu, id as run from sched;"
            "create table b as select ts, dur, id %% 4 as cpu, id %% 4 as place, id as slice from slice;"
            "create view c as select ts, dur, slice from b;"
            "create virtual table j using span_join(%s);"
            "create table slow as select max(a.ts, b.ts) ts, min(a.ts + a.dur, b.ts + b.dur) - max(a.ts, "
            "b.ts) dur, run, slice, a.cpu "
            "  from a, b where %s and a.dur > 0 and b.dur > 0 and a.ts < b.ts + b.dur and b.ts < a.ts + "
            "a.dur;"
            "select count(*) > 100, count(*) = (select count(*) from j) from slow;"
            "select * from slow except select ts, dur, run, slice, cpu from j",
            cases[i][0], cases[i][1]);
        assert_query(*state, sql, "1|1\n");
    }
    g_autofree char *message = query_error(*state, "create virtual table j using span_join(sched, slice)");
    assert_contains(message, "both tables have a column id");
}

static void percentiles_interpolate(void **state)
{
    assert_query(*state,
                 "with v(x) as (values (40), (NULL), (-10), (20.5), (30)) "
                 "select median(x), percentile(x, 0), percentile(x, 100), percentile(x, 75) from v",
                 "25.25|-10|40|32.5\n");
    assert_query(*state, "select median(dur) from sched where 0", "\n");
    g_autofree char *message = query_error(*state, "select percentile(dur, 101) from sched");
    assert_contains(message, "0 to 100");
}

static void reports_take_a_selection(void **state)
{
    assert_query(
        *state,
        "select (select sum(busy_ns) from report_cpus(start_ts + 1000, start_ts + 2000000, '1-2')) = "
        "(select sum(running_ns) from report_threads('1us', '2ms') where cpu_list = '1,2') from trace_bounds",
        "1\n");
    assert_query(*state, "select tid from report_latency where thread_pattern = 'task 11?' order by tid",
                 "110\n111\n");
    g_autofree char *message = query_error(*state, "select * from report_cpus('soon')");
    assert_contains(message, "\"soon\" is not a time");
}

static void errors_say_what_and_where(void **state)
{
    static const char *const cases[][2] = {
        {"select 1;\n  select 'ü', nope from sched", "no such column: nope, at line 2, column 15"},
        {"select * frm sched", "near \"frm\": syntax error, at line 1, column 10"},
        {"-- mine\nINCLUDE  PERFETTO MODULE sched.runnable;", "Perfetto's own"},
        {"create or replace perfetto table x as select 1", "Perfetto's own"},
        {"delete from sched", "may not be modified"},
        {"attach 'other.db' as other", "may not read or write other files"},
        {"attach 'other' || '.db' as other", "may not read or write other files"},
        {"vacuum into 'other.db'", "may not read or write other files"},
        {"select load_extension('x')", "not authorized"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message = query_error(*state, cases[i][0]);
        assert_contains(message, cases[i][1]);
    }
    assert_false(g_file_test("other.db", G_FILE_TEST_EXISTS));
}

static void an_exported_database_has_equal_arguments_once(void **state)
{
    g_autoptr(GString) json = g_string_new("[");
    for (int i = 0; i < 40000; i++)
        g_string_append_printf(json, "{'ph':'X','pid':1,'tid':1,'ts':%d,'dur':1,'name':'a','args':%s},", i,
                               (const char *[]){"{'k':1,'l':[0.5,null]}", "{'k':'1','l':[0.5,null]}",
                                                "{'k':{}}", "{'m':1}"}[i % 4]);
    g_autoptr(Trace) trace = open_json(json->str);
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("weft-XXXXXX.db", &path, NULL);
    assert_true(sql_export(trace, fd, NULL));
    close(fd);
    g_autoptr(Connection) both = connection_open(trace, true, NULL);
    g_autofree char *attach = g_strdup_printf("attach '%s' as plain", path);
    g_free(answer(both, attach));
    unlink(path);
    g_autofree char *counts =
        answer(both, "select (select count(*) from plain.arg_value), (select count(*) from plain.args), "
                     "(select count(*) from (select * from main.args except select * from plain.args))");
    assert_string_equal(counts, "7|70000|0\n");
}

static void arguments_of_reports_are_never_dropped(void **state)
{
    g_autoptr(Trace) trace = open_json("[{'ph':'X','ts':-5000,'dur':1,'name':'a'},{'ph':'X','ts':-3000,'dur':"
                                       "1,'name':'b'},{'ph':'X','ts':1000,'dur':1,'name':'c'}]");
    assert_query(trace, "select name from report_slices(-5000000, -3500000)", "a\n");
    assert_query(trace, "select name from report_slices('@-3.5ms') order by 1", "b\nc\n");
    const char *refused[] = {"select * from report_slices where from_ts = 0 or to_ts = 0",
                             "select * from report_slices where from_ts >= 0"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autofree char *message = query_error(trace, refused[i]);
        assert_contains(message, "arguments take only = and IN");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pushed_down_queries_equal_the_exported_database),
        cmocka_unit_test(constraints_and_grouping_are_pushed_down),
        cmocka_unit_test(a_span_join_equals_a_join_by_overlap),
        cmocka_unit_test(percentiles_interpolate),
        cmocka_unit_test(reports_take_a_selection),
        cmocka_unit_test(errors_say_what_and_where),
        cmocka_unit_test(an_exported_database_has_equal_arguments_once),
        cmocka_unit_test(arguments_of_reports_are_never_dropped),
    };
    return cmocka_run_group_tests(tests, open_trace, close_trace);
}
