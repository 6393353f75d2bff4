/* Logs of counters, as programs write them and as spreadsheets save them. */
#include "support/support.h"

#define TOTALS "select counter, value from report_counters order by 1"
#define BY_CPU                                                                                               \
    "select cpu, device, counter, value from report_counters where load_by = 'cpu' order by 1, 2, 3"
#define COVERED "select counter, value, round(coverage, 4) from report_counters order by 1"

static void assert_log(const char *log, const char *sql, const char *expected)
{
    g_autoptr(Trace) trace = open_text(log);
    assert_query(trace, sql, expected);
}

static void every_form_of_perf_stat_gives_the_same(void **state)
{
    const char *logs[] = {
        "# started on Mon Jan  4 10:00:00 2027\n\n     0.500000000,CPU0,1234567,,cycles,250000000,50.50,,\n  "
        "   0.500000000,CPU1,1.25,msec,task-clock,9,100.00,0.5,CPUs utilized\n",
        "     0.500000000;CPU0;1234567;;cycles;250000000;50,50;;\n     "
        "0.500000000;CPU1;1,25;msec;task-clock;9;100,00;0,500;CPUs utilized\n",
        "     0.500000000,CPU0,1234567,,cycles,250000000,50,50,,\n     "
        "0.500000000,CPU1,1,25,msec,task-clock,9,100,00,0,500,CPUs utilized\n",
        "     0.500000000::CPU0::1234567::::cycles::250000000::50.50::::\n     "
        "0.500000000::CPU1::1.25::msec::task-clock::9::100.00\n",
        "     0.500000000 CPU0 1234567  cycles 250000000 50.50  \n     0.500000000 CPU1 1.25 msec task-clock "
        "9 100.00 0.5 CPUs utilized\n",
        "\xef\xbb\xbfMy "
        "run;;;;;;\r\n;;;;;;\r\n0,5;CPU0;1.234.567;;cycles;2,5E+08;50,5\r\n;;;;;;\r\n0,5;CPU1;1,25;msec;task-"
        "clock;9;100\r\n",
        "\"0.5\"\t\"CPU0\"\t\"1,234,567\"\t\"\"\t\"cycles\"\t\"250000000\"\t\"50.5\"\n\"0.5\"\t\"CPU1\"\t\"1."
        "25\"\t\"msec\"\t\"task-clock\"\t\"9\"\t\"100\"\n",
        "#           time CPU                    counts unit events\n     0.500000000 CPU0            "
        "1,234,567      cycles      #    1.2 GHz     (50.50%)\n"
        "     0.500000000 CPU0                                 #    0.1 stalled cycles per insn\n     "
        "0.500000000 CPU1                 1.25 msec task-clock   #    0.5 CPUs utilized\n",
        "     0.500000000 CPU0            1\xe2\x80\xaf"
        "234\xe2\x80\xaf"
        "567      cycles          (50,50%)\n     0.500000000 CPU1                 1,25 msec task-clock\n",
        "{\"interval\" : 0.500000000, \"cpu\" : \"0\", \"counter-value\" : \"1234567.000000\", \"unit\" : "
        "\"\", \"event\" : \"cycles\", \"event-runtime\" : 250000000, \"pcnt-running\" : 50.50}\n"
        "{\"interval\" : 0.500000000, \"cpu\" : \"1\", \"counter-value\" : \"1,250000\", \"unit\" : "
        "\"msec\", \"event\" : \"task-clock\", \"event-runtime\" : 9, \"pcnt-running\" : 100,00}\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        assert_log(logs[i],
                   "select cpu, counter, value, unit, round(coverage, 4) from report_counters where load_by "
                   "= 'cpu'; select * from trace_bounds;" PROBLEMS,
                   "0|cycles|1234567||0.505\n1|task_clock|1.25|ms|1\n0|500000000\n");
}

static void optional_columns_of_perf_stat_are_told_by_their_form(void **state)
{
    assert_log(
        "1.000000000,S0-D0-C1,2,70,,cpu/event=0x3c,umask=0x1/"
        ",1000,100.00,,,extra\n1.000000000,S0-D0-C2,2,30,,cpu/event=0x3c,umask=0x1/,1000,100.00,,\n",
        TOTALS ";" BY_CPU,
        "event_0x3c_umask_0x1|100\n|S0-D0-C1|event_0x3c_umask_0x1|70\n|S0-D0-C2|event_0x3c_umask_0x1|30\n");
    assert_log("1.000000000,Web "
               "Content-41,5,,faults,1000,100.00,,\n1.000000000,a-b-42,6,,faults,1000,100.00,,\n1.000000000,,"
               ",,,,0.5,stalled cycles per insn\n",
               "select tid, thread, counter, value, estimate from report_counters where load_by = "
               "'thread';" PROBLEMS,
               "41|Web Content|page_faults|5|\n42|a-b|page_faults|6|\n");
    assert_log("1.000000000,5,cycles\n2.000000000,6,cycles\n", TOTALS, "cycles|11\n");
    assert_refused(TEXT("\n Performance counter stats for 'ls':\n\n   12  cycles\n"), "-I");
}

static void events_get_their_usual_names_unless_that_hides_a_difference(void **state)
{
    assert_log("1.000000000;100;;cpu-cycles:u\n1.000000000;50;;inst_retired.any\n1.000000000;10;;LLC-"
               "loads\n1.000000000;4;;LLC-load-misses\n",
               TOTALS,
               "cycles|100\ninstructions|50\nipc|0.5\nl3_accesses|10\nl3_hits|6\nl3_miss_rate|0.4\nl3_misses|"
               "4\nl3_mpki|80\n");
    assert_log(
        "1.000000000;1;;cycles:u\n1.000000000;2;;cycles:k\n1.000000000;3;;faults\n1.000000000;4;;faults\n",
        TOTALS, "cycles_k|2\ncycles_u|1\nfaults_2|4\npage_faults|3\n");
}

static void what_was_not_counted_is_empty_and_is_not_made_up(void **state)
{
    assert_log("1.000000000,10,,cycles,1,50.00\n1.000000000,<not "
               "supported>,,instructions,0,100.00\n2.000000000,<not "
               "counted>,,cycles,0,0.00\n2.000000000,<not supported>,,instructions,0,100.00\n",
               COVERED "; select value from report_counters('1s') where counter = 'cycles'",
               "cycles|10|0.25\ninstructions||0\nipc||0\n\n");
}

/* The program ran for 96% of its time on one kind of core, and counted 960 there, and 20 on the other. */
static void the_two_kinds_of_core_of_a_hybrid_cpu_are_one_event(void **state)
{
    assert_log(
        "1.000000000,1000,,cpu_core/cycles/,960000,96.00\n1.000000000,500,,cpu_atom/cycles/,40000,4.00\n",
        COVERED, "cycles|980|1\n");
    assert_log("1.000000000,1000,,cpu_core/cycles/,8000000,100.00\n1.000000000,500,,cpu_atom/cycles/"
               ",4000000,100.00\n",
               COVERED, "cycles|1500|1\n");
}

static void energy_from_perf_is_power(void **state)
{
    assert_log("0.500000000,10.00,Joules,power/energy-pkg/,1,100.00\n1.500000000,5.00,Joules,power/"
               "energy-pkg/,1,100.00\n",
               "select name, energy, mean_power, peak_power from report_power", "pkg_power|15|10|20\n");
}

static void runs_that_were_appended_follow_each_other(void **state)
{
    assert_log("1.000000000,1,,cs,1,100.00\n2.000000000,2,,cs,1,100.00\n1.000000000,4,,cs,1,100.00\n",
               "select ts, value from counter;" PROBLEMS, "0|1\n1000000000|2\n2000000000|4\nrestarts|1\n");
}

static void pcm_gives_counts_in_the_units_of_its_time(void **state)
{
    assert_log(
        "System,System,System,System,System,System,System,System,System,System,Proc Energy (Joules),Core1 "
        "(Socket 0),Core1 (Socket 0),Core1 (Socket 0),Core1 (Socket 0),\n"
        "Date,Time,EXEC,IPC,FREQ,L2MISS,L2HIT,READ,INST,ACYC,SKT0,IPC,TEMP,INST,ACYC,\n"
        "2024-05-01,23:59:59.000,1,2,1,1,0.75,0.5,20,10,30,2,40,20,10,\n2024-05-02,00:00:01.000,1,0.5,1,3,0."
        "5,1.5,45,90,50,0.5,N/A,45,90,\n",
        "select counter, value from report_counters where counter in ('ipc', 'instructions', 'l1_misses', "
        "'l2_hits', 'memory_read_bytes') order by 1;"
        "select name, device, energy, peak_power from report_power; select cpu, counter, value, coverage "
        "from report_counters where load_by = 'cpu' and counter in ('ipc', 'thermal_headroom')",
        "instructions|65000000\nipc|0.65\nl1_misses|10000000\nl2_hits|6000000\nmemory_read_bytes|"
        "2000000000\npackage_power|Socket 0|80|25\n1|ipc|0.65|1\n1|thermal_headroom|40|0.5\n");
    assert_log("System;;;;;;;Core0 (Socket 0);;;\nDate;Time;EXEC;IPC;FREQ;INST;TIME(ticks);EXEC;FREQ;L3MISS\n"
               "2016-01-07;17:00:00.000;1;-9;-276;1.76e+13;8;1e+09;-276;1\n2016-01-07;17:00:05.000;1;1;1;2;8;"
               "0.25;0.5;1\n",
               "select counter, value from report_counters where load_by = 'cpu' and counter in ('cycles', "
               "'instructions', 'l3_misses') order by 1;" PROBLEMS,
               "cycles|4194304\ninstructions|2097152\nl3_misses|2097152\nimpossible_values|1\n");
}

#define TURBOSTAT_BLOCK(time, watts)                                                                         \
    "Time_Of_Day_Seconds\tCore\tCPU\tAvg_MHz\tBusy%\tIPC\tIRQ\tPkgWatt\n" time                               \
    "\t-\t-\t15\t1.00\t1.00\t7\t" watts "\n" time "\t0\t0\t10\t0.50\t2.00\t3\t" watts "\n" time              \
    "\t0\t1\t20\t1.50\t0.50\t4\n"

static void turbostat_gives_cycles_counts_and_power(void **state)
{
    assert_log("turbostat version 2024\ncpu0: MSR_RAPL_POWER_UNIT: (0.000977 sec.)\n" TURBOSTAT_BLOCK(
                   "1700000002.0", "10.00") TURBOSTAT_BLOCK("1700000004.0", "30.00"),
               "select counter, value from report_counters where counter != 'avg_mhz' order by 1; select "
               "name, energy, mean_power, peak_power from report_power;" PROBLEMS,
               "busy_percent|1\ncycles|120000000\ninstructions|120000000\nipc|1\nirq|14\npackage_power|"
               "20\npackage_power|80|20|30\n");
    assert_log(
        "Busy%   PkgWatt\n1.0     8.0\n2.0     4.0\n2.0\nBusy%   PkgWatt\n3.0     2.0\n3.0     1.0\n3.0\n",
        "select energy from report_power where device is null;" PROBLEMS, "50\nassumed_interval|1\n");
}

static void nvidia_smi_gives_residency_and_energy_for_each_gpu(void **state)
{
    const char *rows[] = {"00.000", "0", "100.00 W, 1500 MHz, 90 %", "00.004", "1", "[N/A], 300 MHz, 0 %",
                          "01.000", "0", "200.00 W, 600 MHz, 10 %",  "01.004", "1", "[N/A], 300 MHz, 0 %",
                          "04.000", "0", "250.00 W, 600 MHz, 10 %",  "04.004", "1", "[N/A], 300 MHz, 0 %"};
    for (int has_index = 0; has_index < 2; has_index++) {
        g_autoptr(GString) log = g_string_new(has_index ? "timestamp, index, " : "timestamp, ");
        g_string_append(log, "name, power.draw [W], clocks.current.graphics [MHz], utilization.gpu [%]\n");
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i += 3)
            g_string_append_printf(log, "2025/06/13 10:00:%s, %s%sTesla T4, %s\n", rows[i],
                                   has_index ? rows[i + 1] : "", has_index ? ", " : "", rows[i + 2]);
        assert_log(log->str,
                   "select gpu, frequency_hz, residency_ns, run_ns, utilisation_percent, mean_frequency_hz "
                   "from report_gpu(null, '4s');"
                   "select device, energy, mean_power from report_power(null, '4s'); select peak_power from "
                   "report_power;" PROBLEMS,
                   "GPU 0|1500000000|1000000000||30|825000000\nGPU 0|600000000|3000000000||30|825000000\nGPU "
                   "1|300000000|3996000000||0|300000000\nGPU 0|700|175\n250\n");
    }
}

static void times_may_be_spelled_in_many_ways(void **state)
{
    const char *logs[] = {
        "time,load\n10,1\n11.5,3\n12,0\n",
        "Load over time, in percent\n\nElapsed (ms);Load\n0;1\n1500;3\n2000;0\n",
        "load\ttimestamp\n1\t1700000000000\n3\t1700000001500\n0\t1700000002000\n",
        "when,load\n2025-06-13T23:59:59Z,1\n2025-06-14T02:00:00.5+02:00,3\n2025-06-13 20:00:01-0400,0\n",
        "Date;Time;Load\n13.06.2025;23:59:59;1\n14.06.2025;00:00:00,5;3\n14.06.2025;00:00:01;0\n",
        "timestamp,load\n6/13/25 11:59:59 PM,1\n6/14/25 12:00:00.5 AM,3\n\"Jun 14, 2025 0:00:01\",0\n",
        "timestamp,load\n01/02/2025 10:00:00,1\n01/02/2025 10:00:01.5,3\n01/02/2025 10:00:02,0\n",
        "time,load\n23:59:59,1\n0:00:00.5,3\n0:00:01,0\n",
        "timestamp,load\n59:59.0,1\n00:00.5,3\n00:01.0,0\n",
        "t  load\n2  0\n1.5  3\n0  1\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        assert_log(logs[i],
                   "select counter, first, last, change, change_per_second, minimum, maximum, mean from "
                   "report_levels; select end_ts - start_ts from trace_bounds",
                   "load|1|0|-1|-0.5|0|3|1.5\n2000000000\n");
}

static void rows_or_columns_may_say_whose_they_are(void **state)
{
    const char *logs[] = {"time,cpu,cycles\n1,0,5\n1,1,7\n2,0,1\n2,1,2\n",
                          "time,CPU0 cycles,cycles_core_1\n1,5,7\n2,1,2\n",
                          ("time,cpu,event,value\n1,cpu0,cpu-cycles,5\n1,cpu0,x,0\n1,cpu1,cpu-cycles,7\n2,"
                           "cpu0,cpu-cycles,1\n2,cpu1,cpu-cycles,2\n")};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        assert_log(logs[i],
                   "select cpu, value from report_counters where load_by = 'cpu' and counter = 'cycles'",
                   "0|6\n1|9\n");
    assert_log("time,cpu,host\n0,10,a\n0,30,b\n2,0,a\n2,0,b\n",
               "select device, counter, mean from report_levels", "a|cpu|10\nb|cpu|30\n");
}

static void headers_may_be_retyped_and_lines_kept_in_one_cell(void **state)
{
    const char *logs[] = {"System;;;;;Core0 (Socket "
                          "0);;\nDate;Time;EXEC;IPC;L3MISS;EXEC;IPC;L3MISS\n2020-01-07;17:15:58;1;1;2;1;1;"
                          "2\n2020-01-07;17:15:59;1;1;3;1;1;3\n",
                          "SYSTEM;;;;;CORE0 (SOCKET 0);;\nMy "
                          "run;;\ndate;time;exec;ipc;l3miss;exec;ipc;l3miss\n43837;17:15:58;1;1;2;1;1;"
                          "2\n43837;17:15:59;1;1;3;1;1;3\n",
                          "\"System;;;;;Core0 (Socket "
                          "0);;\"\nDate;Time;EXEC;IPC;L3MISS;EXEC;IPC;L3MISS,,\n\"2020-01-07;17:15:58;1;1;2;"
                          "1;1;2\"\n2020-01-07;17:15:59;1;1;3;1;1;3,,\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        assert_log(logs[i],
                   "select cpu, value from report_counters where load_by = 'cpu' and counter = 'l3_misses'",
                   "0|5000000\n");
    assert_log("Time Of Day Seconds,cpu,AVG_MHZ\n1,0,2\n2,0,3\n", TOTALS " desc limit 1", "cycles|5000000\n");
    assert_log(
        "TIMESTAMP, MEMORY.USED [MIB]\n2025/06/13 00:27:52.195, 7 MiB\n2025/06/13 00:27:53.195, 7 MiB\n",
        "select counter, unit, mean from report_levels", "memory_used|MiB|7\n");
}

static void what_is_ambiguous_is_refused_and_what_is_odd_is_counted(void **state)
{
    assert_refused(TEXT("time;cycles\n1;1,234\n2;5\n"),
                   "line 2: \"1,234\" may have decimals or a thousands separator");
    assert_refused(TEXT("time,load\n1,0,5\n2,0,7\n"), "decimal commas");
    assert_refused(
        TEXT("timestamp,load\n01/02/2025 23:59:59,1\n02/02/2025 00:00:01,1\n01/03/2025 00:00:01,1\n"),
        "its day or its month first");
    assert_refused(TEXT("a,b\n1,2\n3,4\n"), "a time column");
    assert_refused(TEXT("time,load\n"), "no rows");
    assert_refused(TEXT("Date;Time;EXEC;IPC;EXEC;IPC\n2020-01-07;17:15:58;1;1;1;1\n"), "row of titles");
    assert_log("1.0;CPU0;oops;;cycles\n1.0;CPU1;7;;cycles\n", TOTALS "; select sum(value) from stats",
               "cycles|7\n1\n");
    assert_log("time;cycles\n0,5;1.234\n1,5;5\n", TOTALS, "cycles|1239\n");
    assert_log("time,cycles,used\n1,5,1 MiB\n2,oops,2 GiB\n3,6,3 MiB\nTotal,11,\n4,7",
               "select value from report_counters where counter = 'cycles';" PROBLEMS,
               "11\ncut_short|1\nskipped_lines|1\nunreadable_values|2\n");
}

#define SUMS "select counter, value, coverage from report_counters order by 1;" PROBLEMS

static void spellings_of_one_event_are_one_counter(void **state)
{
    const char *spellings[] = {"CYCLES",     "cycles.",         "ｃｙｃｌｅｓ",
                               "cpu-cycles", "cpu/cpu-cycles/", "\033[1;32mcycles\033[0m"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *stat =
            g_strdup_printf("1.0;CPU0;1;;%s\n1.0;CPU1;20;;cycles\n2.0;Cpu0.;300;;cycles\n2.0;CPU1;4000;;%s\n",
                            spellings[i], spellings[i]);
        assert_log(stat, SUMS, "cycles|4321|1\n");
    }
    assert_log("\ufeff1.0;5;;cs\n\ufeff2.0;6;;cs\n", SUMS, "context_switches|11|1\n");
    assert_log("1.0;5;;dur\u00e9e\n2.0;6;;dure\u0301e\n", SUMS, "dur\u00e9e|11|1\n");
    assert_log("1.0;CPU0;1.50;MSEC.;task-clock\n1.0;CPU1;2.25;msec;task-clock\n",
               "select value, unit from report_counters", "3.75|ms\n");
    assert_log("1.0,s0-d0.,2,5,,cs\n2.0,S0-D0,2,6,,cs\n",
               "select count(*), sum(value) from report_counters where load_by = 'cpu'", "1|11\n");
    assert_log(
        "time,cpu,event,value\n1,0.0,CPU-cycles,1\n1,1,cycles,20\n2,CPU0,cycles.,300\n2,1,cycles,4000\n",
        SUMS, "cycles|4321|1\n");
    assert_log("time,host,load\n0,north\u00a0rack,1\n0,b,0\n1,North Rack,5\n1,b,0\n2,north rack,0\n2,b,0\n",
               "select device, mean from report_levels", "north rack|3\nb|0\n");
}

static void spellings_that_are_counted_together_are_not_added(void **state)
{
    assert_log("1.0;1;;cpu-cycles\n1.0;20;;cycles\n2.0;300;;cpu-cycles\n2.0;4000;;cycles\n", SUMS,
               "cpu_cycles|301|1\ncycles|4020|1\n");
    assert_log("1.0;1;;cycles\n1.0;20;;cpu/cycles/\n1.0;300;;armv8_pmuv3/cpu_cycles/\n", SUMS,
               "cpu_cycles|300|1\ncycles|1|1\ncycles_2|20|1\n");
    assert_log("1.0;1;;cycles\n2.0;20;;cycles:u\n", SUMS, "cycles|1|0.5\ncycles_u|20|0.5\n");
    assert_log("time,event,value\n1,cycles,1\n1,cpu-cycles,20\n2,cycles,300\n2,cpu-cycles,4000\n", SUMS,
               "cpu_cycles|4020|1\ncycles|301|1\n");
}

static void another_run_may_spell_its_events_otherwise(void **state)
{
    assert_log("1.1,1,,cs\n2.2,2,,cs\n1.0,4,,context-switches\n", "select ts, value from counter;" PROBLEMS,
               "0|1\n1100000000|2\n2200000000|4\nrestarts|1\n");
    assert_log("1.1,1,,cs\n2.2,2,,cs\n1.1,4,,faults\n2.2,8,,faults\n", SUMS,
               "context_switches|3|1\npage_faults|12|1\nout_of_order|1\n");
}

static void the_summary_of_perf_stat_is_no_reading(void **state)
{
    assert_log("  1.000000000    1 000 001    cycles\n\n Performance counter stats for 'a':\n\n  1 000 001   "
               " cycles\n  1.000000000 seconds time elapsed\n"
               "  2.000000000    20    cycles\n",
               SUMS, "cycles|1000021|1\n");
    assert_log("{\"interval\" : 1.0, \"counter-value\" : \"7\", \"event\" : \"cycles\", "
               "}\n{\"counter-value\" : \"7\", \"event\" : \"cycles\"}\n",
               SUMS, "cycles|7|1\n");
    assert_refused(TEXT("[\n {\n  \"interval\": 1.0,\n  \"counter-value\": \"7\"\n }\n]\n"),
                   "an object on each line");
}

static void a_name_is_neither_a_separator_nor_a_cpu(void **state)
{
    assert_log("1.000000000,(sd-pam)-41,5,,faults,1000,100.00,,\n",
               "select tid, thread, value from report_counters where load_by = 'thread'", "41|(sd-pam)|5\n");
    assert_log("time,cpu,cycles\n1,-1,12\n1,0,5\n1,1,7\n", BY_CPU, "0||cycles|5\n1||cycles|7\n");
    assert_log("time,core,cycles\n1,big,5\n1,little,7\n", BY_CPU, "|big|cycles|5\n|little|cycles|7\n");
}

static void numbers_and_cells_may_be_typed_in_many_ways(void **state)
{
    const char *logs[] = {
        "time,Level （W）,note\n０,(２),甲，乙\n1,8,\n2,0,\n",
        ("time_ms,level [W],note\n0 ms,2-,\"two\r\nor\r\nthree \"\"lines\"\"\"\n1000 ms,8,disk 5\"\n2000 "
         "ms,0,disk 3\"\n"),
        "time,\"Level\n(W)\"\n0,−2\n1,8\n2,0\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        assert_log(logs[i], "select name, energy from report_power;" PROBLEMS, "level|6\n");
}

static void a_point_may_group_thousands(void **state)
{
    assert_log("1.000000000;1.000.000;;cycles\n2.000000000;20.300;;cycles\n", SUMS, "cycles|1020300|1\n");
    assert_log("1.000000000;20.300;;cycles\n", SUMS, "cycles|20300|1\n");
    assert_log("time;cycles\n0.5;1.000.000\n1.5;20.300\n", SUMS, "cycles|1020300|1\n");
    assert_log("time\tload\n0\t1.250\n1\t2.250\n", "select mean from report_levels", "1.25\n");
    assert_refused(TEXT("time\tcycles\n1\t20.300\n"), "line 2: \"20.300\" may have decimals");
    assert_refused(TEXT("time_ms;load\n500;1\n1.000;2\n"), "line 3: \"1.000\" may have decimals");
}

static void known_headings_may_be_written_as_words(void **state)
{
    assert_log("Date;Time;EXEC;IPC;Phys Ipc;L3 Miss;Proc Energy （Joules）\n2020-01-07;17:15:58;1;1;3;2;4\n",
               "select counter, value from report_counters where counter glob '[lp]*' order by 1",
               "l3_misses|2000000\npackage_power|4\nphysipc|3\n");
    assert_log(
        "Time Of Day Seconds\tCor Watt\tPkg Tmp\n1\t2\t40\nTime_Of_Day_Seconds\tCorWatt\tPkgTmp\n2\t4\t50\n",
        SUMS, "cores_power|3|1\npkgtmp|45|1\n");
    assert_refused(
        TEXT("System;;;;Core0 (Socket 0);\nIPC;EXEC;IPC;EXEC;Time;Date\n1;1;1;1;17:15:58;2020-01-07\n"),
        "does not fit the header");
}

static void notes_beside_a_harvester_log_are_passed_over(void **state)
{
    assert_log("BEGIN,Notes\n9:5:7:5;5000;TLB;2;100;3;0.5,warm\n9:5:7:10;5000;TLB;2;100;4;0.25;cold\n",
               "select counter, value from report_counters where counter in ('tlb_misses', "
               "'tlb_cycles_lost') order by 1;" PROBLEMS,
               "tlb_cycles_lost|0.375\ntlb_misses|7\n");
}

static void every_label_tells_series_apart(void **state)
{
    assert_log("time,host,disk,metric,value\n1,a,sda,reads,10\n1,a,sdb,reads,500\n1,b,sda,reads,1\n1,b,sda,"
               "writes,2\n"
               "2,a,sda,reads,10\n2,a,sdb,reads,500\n2,b,sda,reads,1\n2,b,sda,writes,2\n",
               "select d.name, t.name, max(value), count(*) from counter join track t on t.id = track_id "
               "join track d on d.id = t.parent_id group by t.id order by 1, 2",
               "a sda|reads|10|2\na sdb|reads|500|2\nb sda|reads|1|2\nb sda|writes|2|2\n");
}

static void rows_out_of_order_around_midnight_keep_their_days(void **state)
{
    const char *logs[] = {"time,v\n23:59:57,1\n23:59:59,3\n23:59:58,2\n00:00:00,4\n00:00:01,5\n",
                          "time,v\n23:59:57,1\n23:59:58,2\n00:00:00,4\n23:59:59,3\n00:00:01,5\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        assert_log(logs[i],
                   "select (ts - start_ts) / 1000000000, value from counter, trace_bounds order by ts",
                   "0|1\n1|2\n2|3\n3|4\n4|5\n");
}

static void a_late_row_that_is_too_long_is_skipped_wherever_it_lies(void **state)
{
    enum { LINE = 16, CHUNK_LINES = (256 << 10) / LINE };
    for (int bad = CHUNK_LINES - 2; bad <= CHUNK_LINES + 2; bad++) {
        g_autoptr(GString) log = g_string_new("time,some_level\n");
        for (int row = 1; row <= CHUNK_LINES + 9; row++)
            g_string_append_printf(log, row == bad ? "%d,11,11111\n" : "%d,11111111\n", 100000 + row);
        assert_log(log->str, PROBLEMS, "skipped_lines|1\n");
    }
}

static void capitals_do_not_say_milliwatts(void **state)
{
    assert_log("time,site [MW],board [mW]\n1,5,5\n",
               "select name, value, unit from counter join counter_track t on t.id = track_id order by 1",
               "board|0.005|W\nsite|5|MW\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_perf_stat_gives_the_same),
        cmocka_unit_test(optional_columns_of_perf_stat_are_told_by_their_form),
        cmocka_unit_test(events_get_their_usual_names_unless_that_hides_a_difference),
        cmocka_unit_test(what_was_not_counted_is_empty_and_is_not_made_up),
        cmocka_unit_test(the_two_kinds_of_core_of_a_hybrid_cpu_are_one_event),
        cmocka_unit_test(energy_from_perf_is_power),
        cmocka_unit_test(runs_that_were_appended_follow_each_other),
        cmocka_unit_test(pcm_gives_counts_in_the_units_of_its_time),
        cmocka_unit_test(turbostat_gives_cycles_counts_and_power),
        cmocka_unit_test(nvidia_smi_gives_residency_and_energy_for_each_gpu),
        cmocka_unit_test(times_may_be_spelled_in_many_ways),
        cmocka_unit_test(rows_or_columns_may_say_whose_they_are),
        cmocka_unit_test(headers_may_be_retyped_and_lines_kept_in_one_cell),
        cmocka_unit_test(what_is_ambiguous_is_refused_and_what_is_odd_is_counted),
        cmocka_unit_test(spellings_of_one_event_are_one_counter),
        cmocka_unit_test(spellings_that_are_counted_together_are_not_added),
        cmocka_unit_test(another_run_may_spell_its_events_otherwise),
        cmocka_unit_test(the_summary_of_perf_stat_is_no_reading),
        cmocka_unit_test(a_name_is_neither_a_separator_nor_a_cpu),
        cmocka_unit_test(numbers_and_cells_may_be_typed_in_many_ways),
        cmocka_unit_test(a_point_may_group_thousands),
        cmocka_unit_test(known_headings_may_be_written_as_words),
        cmocka_unit_test(notes_beside_a_harvester_log_are_passed_over),
        cmocka_unit_test(every_label_tells_series_apart),
        cmocka_unit_test(rows_out_of_order_around_midnight_keep_their_days),
        cmocka_unit_test(a_late_row_that_is_too_long_is_skipped_wherever_it_lies),
        cmocka_unit_test(capitals_do_not_say_milliwatts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
