/* Seeded property tests: whatever comes from the summaries equals a plain scan, for any number of jobs. */
#include "support/recording.h"
#include "support/support.h"

#include "analysis/event_set.h"
#include "analysis/view.h"
#include "model/events.h"
#include "model/spans.h"

#include <math.h>

#define CPUS 4
#define EVENTS 120000
#define MOST_PIXELS 600

static const unsigned job_counts[] = {1, 2, 3, 8};

static Trace *open_random(uint32_t seed, unsigned jobs, bool as_text)
{
    g_autoptr(GArray) records = random_records(seed, EVENTS, CPUS, seed % 2);
    g_autoptr(GString) bytes =
        as_text ? write_text(records) : write_dat(records, CPUS, (DatStyle){7, 8, .codec = CODEC_ZSTD});
    Trace *trace = try_open(text_of_string(bytes), jobs, NULL);
    assert_non_null(trace);
    return trace;
}

typedef struct {
    int64_t from, to;
} Range;

/* Of any size, and often with an edge exactly on an event or outside the trace. */
static Range random_range(const Trace *trace, GRand *random)
{
    int64_t from = event_time(trace, (uint32_t)g_rand_int_range(random, 0, (gint32)COUNT(trace->events))) -
                   g_rand_int_range(random, 0, 2);
    int64_t length = (int64_t)pow((double)(trace->end - trace->start) * 2, sqrt(g_rand_double(random)));
    return g_rand_boolean(random) ? (Range){from, from + length} : (Range){from - length, from};
}

/* The index of the range between `edges` that holds `time`, which is not before the first. */
static uint32_t range_of(const int64_t *edges, uint32_t count, int64_t time)
{
    return lower_bound_i64(edges, (Rows){0, count + 1}, time + 1) - 1;
}

/* Goes once through every row of the track, and shares it out among the ranges. */
static void scan_spans(const Trace *trace, SpanKind kind, uint32_t track, const int64_t *edges,
                       uint32_t count, SpanTotals *totals)
{
    Rows rows = span_rows(trace, kind, track);
    for (uint32_t i = 0; i < count; i++)
        totals[i] = (SpanTotals){.longest = NONE, .longest_time = -1};
    for (uint32_t row = rows.first; row < rows.end; row++) {
        const int64_t *times = kind == SPANS_RUNS     ? trace->runs.time
                               : kind == SPANS_STATES ? trace->states.time
                                                      : trace->slices.time;
        int64_t start = times[row], end = kind == SPANS_SLICES ? start + trace->slices.duration[row]
                                          : row + 1 < rows.end ? times[row + 1]
                                                               : trace->end;
        Activity activity = ACTIVITY_RUNNING;
        bool is_start = true;
        if (kind == SPANS_RUNS) {
            activity = trace->runs.thread[row] == NONE ? ACTIVITY_NONE
                       : trace->runs.thread[row]       ? ACTIVITY_RUNNING
                                                       : ACTIVITY_SLEEPING;
            is_start = trace->runs.ending[row] < RUN_START_UNSEEN;
        } else if (kind == SPANS_STATES) {
            activity = state_info[trace->states.state[row]].activity;
            is_start = trace->states.state[row] == STATE_RUNNING;
        }
        for (uint32_t i = range_of(edges, count, MAX(start, edges[0])); i < count && edges[i] <= end; i++) {
            int64_t overlap = MIN(end, edges[i + 1]) - MAX(start, edges[i]);
            bool begins_here = start >= edges[i] && start < edges[i + 1];
            if (overlap <= 0 && !begins_here)
                continue;
            totals[i].time[activity] += overlap;
            totals[i].starts += begins_here && is_start;
            if (activity == ACTIVITY_RUNNING && overlap > totals[i].longest_time) {
                totals[i].longest = row;
                totals[i].longest_time = overlap;
            }
        }
    }
}

static uint32_t random_track(const Trace *trace, RowKind kind, GRand *random)
{
    const uint32_t counts[] = {COUNT(trace->cpus), COUNT(trace->threads), COUNT(trace->lanes),
                               COUNT(trace->tracks)};
    for (;;) {
        uint32_t track = (uint32_t)g_rand_int_range(random, 0, (gint32)counts[kind]);
        if (kind != ROW_COUNTER || track_is_counter(trace->tracks.type[track]))
            return track;
    }
}

static void range_totals_equal_a_scan(void **state)
{
    for (uint32_t seed = 0; seed < G_N_ELEMENTS(job_counts); seed++) {
        g_autoptr(Trace) trace = open_random(seed, job_counts[seed], seed >= 2);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        for (int round = 0; round < 900; round++) {
            SpanKind kind = round % SPAN_KINDS;
            uint32_t track = random_track(trace, (RowKind)kind, random);
            Range range = random_range(trace, random);
            SpanTotals expected, found = span_totals(trace, kind, track, range.from, range.to);
            scan_spans(trace, kind, track, (const int64_t[]){range.from, range.to}, 1, &expected);
            assert_memory_equal(found.time, expected.time, KNOWN_ACTIVITIES * sizeof(int64_t));
            assert_int_equal(found.starts, expected.starts);
            assert_int_equal(found.longest, expected.longest);
        }
    }
}

static void check_share(unsigned share, int64_t part, int64_t whole)
{
    assert_int_equal(share == 0, part == 0);
    assert_int_equal(share == FULL_SHARE, part == whole && whole);
    assert_true(!whole || fabs(share - (double)FULL_SHARE * (double)part / (double)whole) <= 1);
}

static void check_spans(const Trace *trace, RowId row, const int64_t *edges, uint32_t count,
                        const Pixel *pixels)
{
    SpanTotals totals[MOST_PIXELS];
    bool has_event[MOST_PIXELS + 1] = {};
    EventClock clock = {};
    scan_spans(trace, (SpanKind)row.kind, row.id, edges, count, totals);
    for (uint32_t event = 0; event < COUNT(trace->events); event++)
        if ((row.kind == ROW_CPU ? trace->events.cpu[event] : trace->events.thread[event]) == row.id &&
            event_clock_time(&clock, trace, event) >= edges[0])
            has_event[range_of(edges, count, event_clock_time(&clock, trace, event))] = true;
    for (uint32_t i = 0; i < count; i++) {
        const int64_t *time = totals[i].time;
        int64_t width = edges[i + 1] - edges[i];
        uint32_t longest = totals[i].longest;
        if (row.kind == ROW_CPU) {
            check_share(pixels[i].cpu.busy, time[ACTIVITY_RUNNING], width);
            check_share(pixels[i].cpu.unknown,
                        MAX(MIN(edges[i + 1], trace->end) - MAX(edges[i], trace->start), 0) -
                            time[ACTIVITY_RUNNING] - time[ACTIVITY_SLEEPING],
                        width);
            assert_int_equal(pixels[i].cpu.thread, longest == NONE ? NONE : trace->runs.thread[longest]);
            assert_int_equal(pixels[i].cpu.has_event, has_event[i]);
        } else if (row.kind == ROW_THREAD) {
            check_share(pixels[i].thread.running, time[ACTIVITY_RUNNING], width);
            check_share(pixels[i].thread.woken, time[ACTIVITY_WOKEN], width);
            check_share(pixels[i].thread.preempted, time[ACTIVITY_PREEMPTED], width);
            check_share(pixels[i].thread.blocked, time[ACTIVITY_BLOCKED], width);
            assert_int_equal(pixels[i].thread.cpu, longest == NONE ? 0 : trace->states.detail[longest]);
            assert_int_equal(pixels[i].thread.has_event, has_event[i]);
        } else {
            check_share(pixels[i].lane.share, time[ACTIVITY_RUNNING], width);
            assert_int_equal(pixels[i].lane.label, longest == NONE ? NONE : trace->slices.label[longest]);
        }
    }
}

static void check_counter(const Trace *trace, uint32_t track, const int64_t *edges, uint32_t count,
                          const Pixel *pixels)
{
    Rows rows = track_rows(&trace->counter_starts, track);
    for (uint32_t i = 0; i < count; i += 7) {
        float minimum = NAN, maximum = NAN;
        for (uint32_t row = rows.first;
             row < rows.end && trace->counters.time[row] < edges[i + 1] && edges[i] < edges[i + 1]; row++) {
            if (trace->counters.time[row] >= edges[i] ||
                (row + 1 < rows.end ? trace->counters.time[row + 1] : trace->end) > edges[i]) {
                minimum = fminf(minimum, (float)trace->counters.value[row]);
                maximum = fmaxf(maximum, (float)trace->counters.value[row]);
            }
        }
        assert_true(isnan(minimum)
                        ? isnan(pixels[i].counter.minimum)
                        : pixels[i].counter.minimum == minimum && pixels[i].counter.maximum == maximum);
    }
}

static void views_equal_a_scan(void **state)
{
    for (uint32_t seed = 0; seed < G_N_ELEMENTS(job_counts); seed++) {
        g_autoptr(Trace) trace = open_random(seed, job_counts[seed], seed < 2);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        for (int round = 0; round < 40; round++) {
            Range range = random_range(trace, random);
            uint32_t count = (uint32_t)g_rand_int_range(random, 1, round % 2 ? MOST_PIXELS : 12);
            int64_t edges[MOST_PIXELS + 1];
            RowId rows[2 * (ROW_COUNTER + 1)];
            Pixel pixels[G_N_ELEMENTS(rows) * MOST_PIXELS];
            for (uint32_t i = 0; i <= count; i++)
                edges[i] = range.from + (range.to - range.from) * i / count;
            for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
                rows[i] = (RowId){i % (ROW_COUNTER + 1), random_track(trace, i % (ROW_COUNTER + 1), random)};
            view_rows(trace, range.from, range.to, count, rows, G_N_ELEMENTS(rows), pixels);
            for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
                if (rows[i].kind == ROW_COUNTER)
                    check_counter(trace, rows[i].id, edges, count, pixels + i * count);
                else
                    check_spans(trace, rows[i], edges, count, pixels + i * count);
            }
        }
    }
}

static void the_number_of_jobs_changes_no_byte(void **state)
{
    for (int as_text = 0; as_text < 2; as_text++) {
        g_autoptr(Trace) single = open_random(1, 1, as_text);
        g_autoptr(GString) expected = saved_bytes(single);
        for (size_t i = 1; i < G_N_ELEMENTS(job_counts); i++) {
            g_autoptr(Trace) trace = open_random(1, job_counts[i], as_text);
            g_autoptr(GString) found = saved_bytes(trace);
            assert_true(g_string_equal(found, expected));
        }
    }
}

static void spilling_to_disk_changes_no_byte(void **state)
{
    g_autoptr(Trace) in_memory = open_random(2, 2, true);
    bulk_set_budget(1);
    g_autoptr(Trace) spilled = open_random(2, 2, true);
    bulk_set_budget(0);
    assert_int_equal(spilled->runs.table.storage[0].place, BULK_SPILLED);
    g_autoptr(GString) expected = saved_bytes(in_memory);
    g_autoptr(GString) found = saved_bytes(spilled);
    assert_true(g_string_equal(found, expected));
}

/* The expected figures come from the records, and not from the model. */
static void reports_equal_the_recording(void **state)
{
    g_autoptr(GArray) records = random_records(6, 20000, CPUS, false);
    g_autoptr(GString) text = write_text(records);
    g_autoptr(Trace) trace = open_bytes(text_of_string(text));
    for (int tid = 100; tid < 104; tid++) {
        int64_t running = 0, since = -1, woken = -1, delay = 0, worst = 0, delays = 0;
        for (const Record *record = (const Record *)records->data;
             record < (const Record *)records->data + records->len; record++) {
            if (record->kind == WAKING && record->other == tid)
                woken = record->time;
            if (record->kind == SWITCH && record->tid == tid) {
                running += record->time - since;
                since = -1;
            }
            if (record->kind != SWITCH || record->other != tid)
                continue;
            since = record->time;
            delays += woken >= 0;
            delay += woken >= 0 ? since - woken : 0;
            worst = MAX(worst, woken >= 0 ? since - woken : 0);
            woken = -1;
        }
        running += since >= 0 ? trace->end - since : 0;
        g_autofree char *sql =
            g_strdup_printf("select running_ns, count, total_ns, max_ns from report_threads t join "
                            "report_latency using (utid) where t.tid = %d",
                            tid);
        g_autofree char *expected = g_strdup_printf("%ld|%ld|%ld|%ld\n", running, delays, delay, worst);
        assert_query(trace, sql, expected);
    }
}

static void the_event_list_equals_a_scan(void **state)
{
    g_autoptr(Trace) trace = open_random(3, 3, false);
    g_auto(EventReaders) readers = event_readers_new(trace);
    g_autoptr(Filter) filter = filter_parse(trace, "sched_waking: pid >= 105", NULL);
    Selection selection = {trace->start + 1000000, AFTER_TRACE, (bool[CPUS]){true, false, true, true}};
    EventSet *set =
        event_set_new(&(EventQuery){trace, &selection, NULL, (Filter *[]){filter, NULL}}, &readers, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    for (uint32_t position = 0; position < event_set_count(set); position++) {
        g_string_append_printf(found, "%u\n", event_set_at(set, position));
        assert_int_equal(event_set_position(set, event_set_at(set, position)), position);
    }
    assert_query(trace,
                 "select id from ftrace_event, trace_bounds where name = 'sched_waking' and cpu != 1 and "
                 "ts >= start_ts + 1000000 and extract_arg(arg_set_id, 'pid') >= 105",
                 found->str);

    uint32_t last, first, none;
    assert_true(event_set_search(set, &readers, "PID=107", 0, false, &first, NULL));
    assert_true(
        event_set_search(set, &readers, "pid=107", first + event_set_count(set) - 1, true, &last, NULL));
    assert_true(event_set_search(set, &readers, "pid=104", 0, false, &none, NULL));
    g_string_printf(found, "%u|%u\n", event_set_at(set, first), event_set_at(set, last));
    assert_query(trace,
                 "select min(id), max(id) from ftrace_event, trace_bounds where name = 'sched_waking' and "
                 "cpu != 1 and "
                 "ts >= start_ts + 1000000 and extract_arg(arg_set_id, 'pid') = 107",
                 found->str);
    assert_int_equal(none, NONE);
    event_set_free(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(range_totals_equal_a_scan),
        cmocka_unit_test(views_equal_a_scan),
        cmocka_unit_test(the_number_of_jobs_changes_no_byte),
        cmocka_unit_test(spilling_to_disk_changes_no_byte),
        cmocka_unit_test(reports_equal_the_recording),
        cmocka_unit_test(the_event_list_equals_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
