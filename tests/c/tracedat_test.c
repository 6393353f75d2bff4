#include "support/recording.h"
#include "support/support.h"

#include "model/event_reader.h"
#include "read/tracedat/event_printer.h"
#include "read/tracedat/print_format.h"

#define CPUS 3
#define DESCRIPTIONS_SIZE 4096

static const DatStyle styles[] = {
    {6, 8},
    {6, 4, .old_states = true},
    {6, 8, .big_endian = true, .discards = true},
    {6, 4, .big_endian = true, .absolute_times = true, .offset = -1234},
    {7, 8, .codec = CODEC_NONE, .offset = 1000000},
    {7, 8, .codec = CODEC_ZSTD, .absolute_times = true, .discards = true},
    {7, 4, .big_endian = true, .codec = CODEC_ZLIB, .old_states = true},
};

static Trace *open_records(const Record *records, guint count, DatStyle style)
{
    g_autoptr(GArray) list = g_array_append_vals(g_array_new(false, false, sizeof(Record)), records, count);
    g_autoptr(GString) bytes = write_dat(list, CPUS, style);
    return open_bytes(text_of_string(bytes));
}

static void every_style_gives_the_same_worked_result(void **state)
{
    static const Record records[] = {
        {SWITCH, 2000000000, 1, 0, 5, 'R'},
        {MARKER, 2000000100, 1, 5, .text = "B|5|work"},
        {IRQ_ENTRY, 2000000200, 1, 5, .in_interrupt = true, .in_second_buffer = true},
        {WAKING, 2000000300, 1, 5, 6, .in_interrupt = true},
        {IRQ_EXIT, 2000000450, 1, 5, .in_interrupt = true, .in_second_buffer = true},
        {SWITCH, 9000000000, 1, 5, 6, '+'},
        {SWITCH, 9000000007, 1, 6, 5, 'I'},
        {FREQUENCY, 9000000010, 2, 77, 800000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        g_autoptr(Trace) trace = open_records(records, G_N_ELEMENTS(records), styles[i]);
        assert_query(
            trace,
            "select ts, dur, cpu, name, end_state, priority from sched join thread using (utid) order by ts",
            "2000000000|7000000000|1|task 5|R+|-1\n9000000000|7|1|task 6|I|-1\n9000000007|-1|1|task 5||-1\n");
        assert_query(trace, "select ts, dur, name from slice order by ts",
                     "2000000100|-1|work\n2000000200|250|IRQ (disk)\n");
        assert_query(trace, "select ts, irq_context, waker_utid from thread_state where state = 'R'",
                     "2000000300|1|\n");
        assert_query(trace,
                     "select cpu, value, name from counter join cpu_counter_track t on track_id = t.id",
                     "2|800000|cpufreq\n");
        assert_query(trace, "select name from thread where tid = 77", "from the table\n");
        assert_query(trace, "select key, display_value from args where arg_set_id in (1, 2)",
                     "ip|tracing_mark_write\nbuf|B|5|work\nirq|9\nname|disk\n");
        assert_string_equal(trace_string(trace, trace->event_types.buffer[trace->events.type[2]]), "second");

        g_autoptr(EventReader) reader = event_reader_new(trace);
        assert_string_equal(event_load(reader, 3, NULL)->flags, "d.h..");
        assert_true(text_equals(event_text(reader), TEXT("comm=task 6 pid=6")));
    }
}

static void every_style_agrees_with_text(void **state)
{
    g_autoptr(GArray) records = random_records(1, 6000, CPUS, true);
    g_autoptr(GString) text = write_text(records);
    g_autoptr(Trace) from_text = open_bytes(text_of_string(text));
    g_autofree char *expected = dump_trace(from_text, false);
    assert_true(COUNT(from_text->gaps) > 0);
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        g_autoptr(Trace) trace = open_records((const Record *)records->data, records->len, styles[i]);
        g_autofree char *found = dump_trace(trace, false);
        if (strcmp(found, expected) != 0)
            fail_msg("style %zu differs from the text", i);
    }
}

static void lost_events_are_counted_and_their_time_is_unknown(void **state)
{
    static const Record records[] = {
        {SWITCH, 1000, 0, 0, 5, 'R'}, {WAKING, 1100, 0, 5, 6},      {LOSS, 0, 0, 0, 42},
        {SWITCH, 5000, 0, 0, 6, 'R'}, {SWITCH, 5500, 0, 6, 0, 'S'},
    };
    g_autoptr(Trace) trace = open_records(records, G_N_ELEMENTS(records), styles[1]);
    assert_query(trace, PROBLEMS, "lost_events|42\n");
    assert_query(trace, "select busy_ns, unknown_ns from report_cpus where cpu = 0", "600|3900\n");
    assert_query(trace, "select count(*) from report_latency", "0\n");
}

static void a_cut_file_gives_what_is_intact_and_says_so(void **state)
{
    g_autoptr(GArray) records = random_records(2, 3000, CPUS, false);
    for (guint i = 0; i < records->len; i++)
        g_array_index(records, Record, i).in_second_buffer =
            g_array_index(records, Record, i).kind == FREQUENCY;
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        g_autoptr(GString) bytes = write_dat(records, CPUS, styles[i]);
        uint32_t most = 0;
        for (size_t step = 1; step < 50; step++) {
            g_autoptr(GError) error = NULL;
            g_autoptr(Trace) trace = try_open(text_sized(bytes->str, bytes->len * step / 50), 2, &error);
            if (!trace) {
                assert_int_equal(most, 0);
                assert_contains(error->message, "cut short");
                continue;
            }
            assert_query(trace, "select value from stats where name = 'cut_short'", "1\n");
            assert_in_range(COUNT(trace->events), MAX(most, 1), records->len);
            most = COUNT(trace->events);
        }
        assert_true(most > records->len * 9 / 10);
    }
}

static void damage_to_the_events_is_survived(void **state)
{
    g_autoptr(GArray) records = random_records(3, 400, CPUS, true);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    unsigned opened = 0, warned = 0;
    for (unsigned round = 0; round < 350; round++) {
        g_autoptr(GString) bytes = write_dat(records, CPUS, styles[round % G_N_ELEMENTS(styles)]);
        for (int hit = 0; hit < 6; hit++)
            bytes->str[g_rand_int_range(random, DESCRIPTIONS_SIZE, (gint32)bytes->len)] =
                (char)g_rand_int(random);
        g_autoptr(GError) error = NULL;
        g_autoptr(Trace) trace = try_open(text_of_string(bytes), 2, &error);
        if (!trace)
            continue;
        g_free(dump_trace(trace, true));
        opened++;
        warned += COUNT(trace->problems) > 2;
    }
    assert_true(opened > 300 && warned > 50);
}

static void what_cannot_be_read_is_named(void **state)
{
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(Record));
    g_autoptr(GString) bytes = write_dat(none, CPUS, styles[5]);
    assert_refused(text_of_string(bytes), "no events");
    memcpy(memmem(bytes->str, bytes->len, "zstd", 4), "lz42",
           4); // NOLINT(bugprone-not-null-terminated-result)
    assert_refused(text_of_string(bytes), "compressed with \"lz42\"");
    bytes->str[10] = '8';
    assert_refused(text_of_string(bytes), "version 8");
}

static char *random_format(GRand *random)
{
    static const char *const pieces[][2] = {
        {" a=", ""},
        {"%%", ""},
        {"\\\"", ""},
        {"\\n", ""},
        {"\\t", ""},
        {"%d", ", REC->word"},
        {"%u", ", REC->word"},
        {"%x", ", REC->word"},
        {"%03d", ", REC->word"},
        {"%5i", ", REC->half"},
        {"%-5d", ", REC->half"},
        {"%hd", ", REC->half"},
        {"%d", ", REC->byte"},
        {"%ld", ", REC->word"},
        {"%d", ", REC->wide"},
        {"%lld", ", REC->wide"},
        {"%016llx", ", REC->wide"},
        {"%Lu", ", (unsigned long long)REC->wide"},
        {"%lu", ", (u8)REC->word"},
        {"%#x", ", REC->half"},
        {"%s", ", REC->comm"},
        {"%9s", ", REC->comm"},
        {"%.*s", ", REC->byte & 3, REC->comm"},
        {"%s", ", __get_str(name)"},
        {"%-9s", ", __get_str(name)"},
        {"%s", ", REC->rest"},
        {"%p", ", REC->wide"},
        {"%pS", ", (void *)REC->wide"},
        {"%pI4", ", REC->comm"},
        {"%d", ", REC->word + REC->half"},
        {"%d", ", REC->comm[1]"},
        {"%d", ", REC->common_pid"},
        {"%s", ", REC->byte ? REC->comm : \"none\""},
        {"%s", ", __print_hex(REC->comm, 2)"},
        {"%s", ", __print_flags(REC->half, \"|\", {1, \"A\"}, {2, \"B\"})"},
        {"%s", ", __print_symbolic(REC->word, {0, \"zero\"}, {1, \"one\"})"},
    };
    GString *format = g_string_new("name: made_up\nID: 999\nformat:\n"
                                   "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                                   "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                                   "\tfield:long wide;\toffset:8;\tsize:8;\tsigned:1;\n\tfield:int "
                                   "word;\toffset:16;\tsize:4;\tsigned:1;\n"
                                   "\tfield:short half;\toffset:20;\tsize:2;\tsigned:1;\n\tfield:s8 "
                                   "byte;\toffset:22;\tsize:1;\tsigned:1;\n"
                                   "\tfield:char comm[4];\toffset:24;\tsize:4;\tsigned:0;\n"
                                   "\tfield:__data_loc char[] name;\toffset:28;\tsize:4;\tsigned:0;\n"
                                   "\tfield:char rest[];\toffset:32;\tsize:0;\tsigned:0;\n\nprint fmt: \"");
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 1, 7); count; count--) {
        const char *const *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
        g_string_append(format, piece[0]);
        g_string_append(arguments, piece[1]);
    }
    g_string_append_printf(format, "\"%s\n", arguments->str);
    return g_string_free(format, false);
}

/* One field changes at a time, so that most of what is printed has been remembered. */
static void change_a_field(GRand *random, char *event)
{
    static const int64_t numbers[] = {0, 1, -1, -42, 70000, INT32_MIN, INT64_MIN, INT64_MAX};
    static const struct {
        uint8_t offset, size;
    } fields[] = {{4, 4}, {8, 8}, {16, 4}, {20, 2}, {22, 1}, {24, 0}, {32, 0}, {36, 0}};
    int field = g_rand_int_range(random, 0, G_N_ELEMENTS(fields)), value = g_rand_int_range(random, 0, 8);
    if (fields[field].size)
        memcpy(event + fields[field].offset, &numbers[value], fields[field].size);
    else
        strncpy(event + fields[field].offset, (const char *[]){"", "a", "b c", "%d"}[value % 4], 4);
}

static void events_are_printed_as_libtraceevent_prints_them(void **state)
{
    g_autoptr(Trace) trace = open_records(&(Record){SWITCH, 1, 1, 0, 5, 'R'}, 1, styles[0]);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    Formats *formats = trace_decoder(trace, 0)->shared;
    struct trace_seq expected;
    trace_seq_init(&expected);
    for (int round = 0; round < 600; round++) {
        g_autofree char *format = random_format(random);
        struct tep_handle *handle = formats_new_handle(formats);
        assert_int_equal(tep_parse_event(handle, format, strlen(format), "test"), 0);
        EventPrinter *printer = event_printer_new(formats, handle);
        alignas(8) char event[48] = {(char)(999 % 256), 999 / 256, [28] = 36, [30] = 4};
        for (int step = 0; step < 100; step++) {
            change_a_field(random, event);
            g_autofree char *found = text_copy(
                event_printer_print(printer, 0, tep_find_event(handle, 999), text_sized(event, 40)));
            trace_seq_reset(&expected);
            tep_print_event(handle, &expected, &(struct tep_record){.data = event, .size = 40}, "%s",
                            TEP_PRINT_INFO);
            if (strcmp(found, expected.buffer) != 0)
                fail_msg("%s gives %s, and not %s", strstr(format, "print fmt"), found, expected.buffer);
        }
        event_printer_free(printer);
        tep_free(handle);
    }
    trace_seq_destroy(&expected);
}

static void only_a_format_that_may_divide_by_zero_is_dropped(void **state)
{
    const char *divisors[] = {"2", "0x2", "sizeof(int)", "0", "0x0", "REC->a", "sizeof(REC->a)"};
    for (size_t i = 0; i < G_N_ELEMENTS(divisors); i++) {
        g_autofree char *format =
            g_strdup_printf("\tfield:int a;\nprint fmt: \"%%d\", REC->a / %s\n", divisors[i]);
        assert_int_equal(text_equals(without_unsafe_printing(text_of(format)), text_of(format)), i < 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_style_gives_the_same_worked_result),
        cmocka_unit_test(every_style_agrees_with_text),
        cmocka_unit_test(lost_events_are_counted_and_their_time_is_unknown),
        cmocka_unit_test(a_cut_file_gives_what_is_intact_and_says_so),
        cmocka_unit_test(damage_to_the_events_is_survived),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(events_are_printed_as_libtraceevent_prints_them),
        cmocka_unit_test(only_a_format_that_may_divide_by_zero_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
