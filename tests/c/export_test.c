/* Exporting, cutting and combining keep what they should. */
#include "support/recording.h"
#include "support/support.h"

#include "model/combine/combine.h"
#include "model/raw.h"
#include "model/weft_file.h"
#include "write/traces.h"

#define RUNS                                                                                                 \
    "select cpu, ts, dur, tid, priority, end_state from sched join thread using (utid) where tid and dur > " \
    "0 order by cpu, ts;"
#define SLICES "select s.name, category, ts, dur, depth from slice s order by ts, dur desc, depth, s.name;"
#define OWNERS                                                                                               \
    "select ts, dur, tid from slice join thread_track t on t.id = track_id join thread using (utid) where "  \
    "tid between 100 and 200 and category is not 'irq' order by 1, 2, 3;"
#define VALUES "select name, ts, value from counter join track t on t.id = track_id order by name, ts, value;"
#define FLOWS                                                                                                \
    "select a.name, a.ts, b.name, b.ts from flow join slice a on a.id = slice_out join slice b on b.id = "   \
    "slice_in order by 1, 2, 3, 4;"
#define ARGUMENTS                                                                                            \
    "select name, ts, substr(key, instr(key, '.') + 1), value_type, display_value from slice join args "     \
    "using (arg_set_id) order by 1, 2, 3, 5;"
#define WAITS                                                                                                \
    "select ts, dur, tid, state from thread_state join thread using (utid) where dur > 0 order by tid, ts;"

/* One trace is long enough to be written in several parts. */
static int scale_of(uint32_t seed)
{
    return seed == 1 ? 20 : 1;
}

static Trace *random_kernel_trace(uint32_t seed, bool with_losses)
{
    g_autoptr(GArray) records = random_records(seed, 1500 * scale_of(seed), 3, with_losses);
    g_autoptr(GString) bytes = write_dat(records, 3, (DatStyle){7, 8});
    return open_bytes(text_of_string(bytes));
}

/* Slices that nest, tie and overlap; each has a name of its own. */
static Trace *random_program_trace(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) json = g_string_new("[");
    for (int i = 0; i < 400 * scale_of(seed); i++) {
        int kind = g_rand_int_range(random, 0, 10), tid = 100 + g_rand_int_range(random, 0, 4),
            start = g_rand_int_range(random, 0, 600 * scale_of(seed)),
            length = g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 0, 7));
        g_autofree char *common = g_strdup_printf("{'pid':%d,'tid':%d,'cat':'c%d','id':%d,'name':'n\\\\%d'",
                                                  100 + tid % 2, tid, i % 3, i, kind ? i : i % 2);
        if (!kind)
            g_string_append_printf(json, "%s,'id':0,'ph':'C','ts':%d.%03d,'args':{'v':%g}},", common, start,
                                   i % 1000, length / 8.0 - 2);
        else if (kind == 1)
            g_string_append_printf(json, "%s,'ph':'b','ts':%d},%s,'ph':'e','ts':%d},", common, start, common,
                                   start + length);
        else
            g_string_append_printf(json,
                                   "%s,'ph':'X','ts':%d,'dur':%d,'bind_id':%d,'flow_%s':true,'args':{'i':%d,'"
                                   "o':{'r':0.1,'t':['\\n',false,null]}}},",
                                   common, start, length, i / 8, kind % 2 ? "in" : "out", -i);
    }
    return open_json(json->str);
}

static void assert_agree(const Trace *first, const Trace *second, const char *sql)
{
    g_autofree char *expected = query_text(first, sql), *found = query_text(second, sql);
    unsigned row = 0;
    for (Text wanted = text_of(expected), lines = text_of(found);
         !text_is_empty(wanted) || !text_is_empty(lines); row++) {
        Text right = text_take_until(&wanted, '\n'), line = text_take_until(&lines, '\n');
        if (!text_equals(right, line))
            fail_msg("%s\nrow %u is %.*s, not %.*s", sql, row, TEXT_ARGS(line), TEXT_ARGS(right));
    }
    assert_true(row >= 5);
}

static void assert_kept(const Trace *original, const char *const *queries)
{
    bool (*const writers[])(const Trace *, int, GError **) = {write_perfetto, write_chrome_json,
                                                              weft_file_write};
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        g_autoptr(GString) bytes = written_bytes(original, writers[i]);
        g_autoptr(Trace) again = open_bytes(text_of_string(bytes));
        for (const char *const *sql = queries; *sql; sql++)
            assert_agree(original, again, *sql);
    }
}

static void export_and_import_keep_runs_waits_slices_and_counters(void **state)
{
    for (uint32_t seed = 0; seed < 12; seed++) {
        g_autoptr(Trace) trace = random_kernel_trace(seed, seed % 2);
        assert_kept(trace, (const char *[]){RUNS, SLICES, OWNERS, VALUES, seed % 2 ? NULL : WAITS, NULL});
    }
}

static void export_and_import_keep_slices_arguments_counters_and_flows(void **state)
{
    for (uint32_t seed = 0; seed < 12; seed++) {
        g_autoptr(Trace) trace = random_program_trace(seed);
        assert_kept(trace, (const char *[]){SLICES, OWNERS, VALUES, FLOWS, ARGUMENTS, NULL});
    }
}

static void export_and_import_keep_samples(void **state)
{
    g_autoptr(Trace) trace = trace_open(FIXTURES "/known.perf-script.txt.xz", 2, NULL, NULL);
    assert_kept(
        trace, (const char *[]){
                   "select ts, tid, period from perf_sample join thread using (utid) order by 1, 2;"
                   "select function, binary, self_samples, total_samples from report_functions order by 1, 2",
                   NULL});
}

static void a_piece_has_the_totals_of_its_range(void **state)
{
    for (uint32_t seed = 0; seed < 12; seed++) {
        g_autoptr(Trace) trace = seed % 2 ? random_kernel_trace(seed, true) : random_program_trace(seed);
        int64_t from = trace->start + (trace->end - trace->start) / 5,
                to = trace->end - (trace->end - trace->start) / 4;
        g_autoptr(Trace) piece = trace_cut(trace, &(Cut){from, to}, NULL);
        g_autoptr(GString) bytes = saved_bytes(piece);
        g_autoptr(Trace) saved = open_bytes(text_of_string(bytes));
        g_autofree char *sql =
            g_strdup_printf("select tid, running_ns, runnable_ns, sleeping_ns, blocked_ns from "
                            "report_threads('@%1$ldns', '@%2$ldns') where running_ns order by tid;"
                            "select name, count, total_ns, self_ns from report_slices('@%1$ldns', "
                            "'@%2$ldns') order by name, category;"
                            "select ts, name, cpu, key, display_value from ftrace_event join args using "
                            "(arg_set_id) where ts >= %1$ld and ts < %2$ld order by ts, key;"
                            "select name, key, display_value from slice join args using (arg_set_id) where "
                            "ts > %1$ld and ts < %2$ld order by 1, 2, 3",
                            from, to);
        assert_agree(trace, saved, sql);
        assert_true(saved->start == from && saved->end == to);
    }
}

static void a_piece_holds_nothing_of_the_rest(void **state)
{
    g_autoptr(Trace) trace =
        open_json("[{'ph':'X','pid':1,'tid':1,'ts':1,'dur':9,'name':'shown','args':{'k':'public'}},"
                  "{'ph':'X','pid':1,'tid':1,'ts':50,'dur':1,'name':'secret late','args':{'k':'secret'}},"
                  "{'ph':'X','pid':'secret','tid':2,'ts':1,'dur':9,'name':'secret other'}]");
    g_autoptr(Trace) piece =
        trace_cut(trace, &(Cut){0, 20000, (bool[]){false, true, false}, (bool[]){false, true, false}}, NULL);
    for (uint32_t string = 0; string < COUNT(piece->strings); string++)
        assert_null(strstr(trace_string(piece, string), "secret"));
    assert_true(raw_size(piece) < 30);
    assert_query(piece, "select name, extract_arg(arg_set_id, 'args.k') from slice", "shown|public\n");
}

#define SLICE_AT(ts) "[{\"ph\":\"X\",\"pid\":7,\"tid\":7,\"name\":\"a\",\"dur\":5,\"ts\":" #ts "}]"
#define STARTS "select ts from slice order by ts;" PROBLEMS

static void files_are_placed_by_their_clocks_or_by_a_guess_that_is_told(void **state)
{
    g_autoptr(Trace) dated = open_pair(
        TEXT("{\"baseTimeNanoseconds\":1700000000000000000,\"traceEvents\":" SLICE_AT(10) "}"),
        TEXT("{\"baseTimeNanoseconds\":1700000000000500000,\"traceEvents\":" SLICE_AT(20) "}"), NULL);
    assert_query(dated, STARTS "; select count(*) from thread where tid = 7", "10000\n520000\nplaced|1\n2\n");
    g_autoptr(Trace) guessed = open_pair(TEXT(SLICE_AT(10)), TEXT(SLICE_AT(9000)), NULL);
    assert_query(guessed, STARTS, "10000\n10000\nplaced_by_guess|1\n");
    g_autoptr(Trace) moved =
        open_pair(TEXT(SLICE_AT(10)), TEXT(SLICE_AT(9000)), (Offset[]){{OFFSET_NONE}, {OFFSET_MOVES, -3000}});
    assert_query(moved, STARTS, "7000\n10000\nplaced|1\n");
    g_autoptr(Trace) set = open_pair(TEXT(SLICE_AT(10)), TEXT(SLICE_AT(9000)),
                                     (Offset[]){{OFFSET_NONE}, {OFFSET_SETS_START, 77}});
    assert_query(set, STARTS, "77\n10000\nplaced|1\n");
}

/* The two were recorded at once, by `trace-cmd record -C mono` and `perf record -k mono`. */
static void samples_fall_in_the_runs_of_their_threads(void **state)
{
    g_autoptr(Trace) trace =
        trace_open_all((const char *[]){FIXTURES "/mono.perf.data.xz", FIXTURES "/mono.dat.xz", NULL},
                       (Offset[2]){}, 2, NULL, NULL);
    assert_query(trace,
                 "select count(*) > 100, count(*) = sum(exists(select 1 from sched s where s.utid = p.utid "
                 "and s.cpu = p.cpu and p.ts between s.ts and s.ts + s.dur)) from perf_sample p;"
                 "select name from stats where value and name like 'placed%'",
                 "1|1\nplaced\n");
}

#define SWITCH_LINE(cpu, time, from, from_pid, state, to, to_pid)                                            \
    from "-" #from_pid " [" #cpu "] " #time ": sched_switch: prev_comm=" from " prev_pid=" #from_pid         \
         " prev_prio=120 prev_state=" state " ==> next_comm=" to " next_pid=" #to_pid " next_prio=120\n"

static void a_piece_keeps_the_reason_of_a_wait_and_only_its_own_cpus(void **state)
{
    const char *lines[] = {SWITCH_LINE(1, 1.0, "idle", 0, "R", "secret", 12),
                           SWITCH_LINE(0, 1.0, "b", 11, "S", "a", 10),
                           SWITCH_LINE(0, 1.3, "a", 10, "D", "b", 11),
                           "b-11 [0] 1.5: sched_blocked_reason: pid=10 iowait=1 caller=io_schedule+0x1/0x2\n",
                           "b-11 [0] 1.5: sched_waking: comm=a pid=10 prio=120 target_cpu=000\n",
                           SWITCH_LINE(1, 1.6, "secret", 12, "S", "a", 10),
                           SWITCH_LINE(1, 1.7, "a", 10, "S", "secret", 12),
                           NULL};
    g_autofree char *text = g_strjoinv("", (char **)lines);
    g_autoptr(Trace) trace = open_text(text);
    g_autoptr(Trace) early = trace_cut(trace, &(Cut){1'200'000'000, 1'400'000'000}, NULL);
    assert_query(early, "select io_wait, blocked_function from thread_state where state = 'D'",
                 "1|io_schedule\n");
    g_autoptr(Trace) of_cpu =
        trace_cut(trace, &(Cut){BEFORE_TRACE, AFTER_TRACE, .cpus = (bool[]){true, false}}, NULL);
    assert_query(of_cpu, "select name, running_ns from report_threads order by 1",
                 "a|300000000\nb|400000000\n");
}

static void a_piece_has_its_own_migrations_and_losses(void **state)
{
    g_autoptr(Trace) trace =
        open_text("a-10 [0] 1.0: sched_migrate_task: comm=b pid=11 prio=120 orig_cpu=0 dest_cpu=1\n"
                  "CPU:0 [LOST 7 EVENTS]\na-10 [0] 2.0: e: 1\n"
                  "a-10 [0] 3.0: sched_migrate_task: comm=b pid=11 prio=120 orig_cpu=1 dest_cpu=0\n"
                  "CPU:0 [LOST 20 EVENTS]\na-10 [0] 4.0: e: 2\n");
    g_autoptr(Trace) whole_stretch = trace_cut(trace, &(Cut){2'100'000'000, 2'900'000'000}, NULL);
    g_autoptr(Trace) end = trace_cut(trace, &(Cut){2'100'000'000, AFTER_TRACE}, NULL);
    assert_query(whole_stretch, "select count(*) from stats where name = 'lost_events' and value", "0\n");
    assert_query(end, "select value from stats where name = 'lost_events'", "20\n");
    assert_int_equal(COUNT(end->migrations), 1);
}

static void perfetto_keeps_build_ids(void **state)
{
    g_autoptr(Trace) trace = trace_open(FIXTURES "/recording.v2.weft.xz", 1, NULL, NULL);
    g_autoptr(GString) bytes = written_bytes(trace, write_perfetto);
    g_autoptr(Trace) again = open_bytes(text_of_string(bytes));
    const char *sql = "select build_id from stack_profile_mapping where name like '%known'";
    g_autofree char *id = query_text(trace, sql);
    assert_true(strlen(id) > 40);
    assert_query(again, sql, id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(export_and_import_keep_runs_waits_slices_and_counters),
        cmocka_unit_test(export_and_import_keep_slices_arguments_counters_and_flows),
        cmocka_unit_test(export_and_import_keep_samples),
        cmocka_unit_test(a_piece_has_the_totals_of_its_range),
        cmocka_unit_test(a_piece_holds_nothing_of_the_rest),
        cmocka_unit_test(files_are_placed_by_their_clocks_or_by_a_guess_that_is_told),
        cmocka_unit_test(samples_fall_in_the_runs_of_their_threads),
        cmocka_unit_test(a_piece_keeps_the_reason_of_a_wait_and_only_its_own_cpus),
        cmocka_unit_test(a_piece_has_its_own_migrations_and_losses),
        cmocka_unit_test(perfetto_keeps_build_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
