#include "bench/meter.h"

#include "bench/marked.h"
#include "bench/sensed.h"
#include "record/counters.h"
#include "record/helpers.h"
#include "record/system_files.h"

#include <math.h>

struct Meter {
    Instruments *instruments;
    Launcher launcher;
    GArray *groups;
    bool has_pmu; /* as the first group */
    Marks *marks;
    Sensed *sensed;
    GString *buffer;

    /* Of the run that is under way. */
    Marked *marked;
    GHashTable *waits; /* by tid: the nanoseconds that it had waited for a CPU when it was last seen */
    uint64_t lost_marks;
};

/* Makes these events the first group, or turns off the instruments that need them. */
static void plan_pmu(Meter *meter, const Access *access, const char *events)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) planned = counter_groups_plan(access, (char *[]){(char *)events, NULL}, &cause);
    meter->has_pmu = planned != NULL;
    if (planned) {
        g_autofree CounterGroup *group = g_array_steal(planned, NULL);
        g_array_prepend_vals(meter->groups, group, 1);
        return;
    }
    for (Instrument each = INSTRUMENT_PMU_CYCLES; each <= INSTRUMENT_PMU_INSTRUCTIONS; each++)
        set_unavailable(meter->instruments, each,
                        access->refusal || access->has_hardware ? cause->message
                                                                : "this machine has no hardware counters");
}

static bool plan_counters(Meter *meter, char **lists, GError **error)
{
    Instruments *instruments = meter->instruments;
    bool cycles = is_on(instruments, INSTRUMENT_PMU_CYCLES),
         instructions = is_on(instruments, INSTRUMENT_PMU_INSTRUCTIONS);
    Access access = cycles || instructions || lists ? access_probe_counting(false) : (Access){};
    if (!(meter->groups = counter_groups_plan(&access, lists ? lists : (char *[]){NULL}, error)))
        return false;
    if (cycles || instructions)
        plan_pmu(meter, &access, !instructions ? "cycles" : cycles ? "cycles,instructions" : "instructions");
    instruments->of[INSTRUMENT_COUNTERS].scale = lists ? instrument_info[INSTRUMENT_COUNTERS].scales : NULL;
    for (guint i = 0; i < meter->groups->len; i++)
        for (unsigned member = 0; member < MAX_GROUP_SIZE; member++)
            g_array_index(meter->groups, CounterGroup, i).events[member].inherit = true;
    return true;
}

static bool wants_opencl(const Instruments *instruments)
{
    return is_on(instruments, INSTRUMENT_OPENCL_TIMER) || is_on(instruments, INSTRUMENT_OPENCL_TIMESTAMPS) ||
           is_on(instruments, INSTRUMENT_OPENCL_MEMORY);
}

Meter *meter_new(Instruments *instruments, char **counter_groups, int64_t timeout, GError **error)
{
    g_autoptr(Meter) meter = g_memdup2(&(Meter){instruments,
                                                {.timeout = timeout},
                                                .buffer = g_string_new(NULL),
                                                .waits = g_hash_table_new(NULL, NULL)},
                                       sizeof(Meter));
    if (!plan_counters(meter, counter_groups, error))
        return NULL;
    if (wants_opencl(instruments) || is_on(instruments, INSTRUMENT_REGION_TIMER) ||
        is_on(instruments, INSTRUMENT_REGION_TIMESTAMPS))
        meter->marks = marks_new();
    GStrv plain = meter->marks ? marks_environment(meter->marks) : g_get_environ();
    g_auto(GStrv) environment = wants_opencl(instruments) ? with_opencl_layer(plain) : plain;
    if (!launcher_start(&meter->launcher, environment, error))
        return NULL;
    meter->sensed = sensed_new("", instruments);
    return g_steal_pointer(&meter);
}

void meter_free(Meter *meter)
{
    launcher_stop(&meter->launcher);
    g_clear_pointer(&meter->groups, g_array_unref);
    g_clear_pointer(&meter->marks, marks_free);
    g_clear_pointer(&meter->sensed, sensed_free);
    g_clear_pointer(&meter->marked, marked_free);
    g_hash_table_unref(meter->waits);
    g_string_free(meter->buffer, true);
    g_free(meter);
}

Launcher *meter_launcher(Meter *meter)
{
    return &meter->launcher;
}

static void look_at_thread(void *context, int32_t pid, int32_t tid)
{
    Meter *meter = context;
    TaskTotals totals;
    if (pid != meter->launcher.pid && is_on(meter->instruments, INSTRUMENT_SCHED) &&
        read_task_totals(meter->buffer, pid, tid, &totals))
        g_hash_table_insert(meter->waits, GINT_TO_POINTER(tid), GSIZE_TO_POINTER(totals.waiting));
}

static void look(void *context)
{
    Meter *meter = context;
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    if (meter->marks)
        meter->lost_marks += marks_visit(meter->marks, marked_take, meter->marked);
    if (meter->sensed || is_on(meter->instruments, INSTRUMENT_SCHED))
        walk_process_tree(meter->launcher.pid, pids, look_at_thread, meter);
    if (meter->sensed)
        sensed_read(meter->sensed, pids, monotonic_now());
}

static void start_afresh(Meter *meter)
{
    g_clear_pointer(&meter->marked, marked_free);
    meter->marked = marked_new();
    meter->lost_marks = 0;
    g_hash_table_remove_all(meter->waits);
    if (meter->sensed)
        sensed_start(meter->sensed, monotonic_now());
}

static void measure_usage(const Meter *meter, const Run *run, const LaunchReport *report, int64_t to_date)
{
    const struct rusage *usage = &report->usage;
    int64_t user = cpu_nanoseconds(usage->ru_utime), system = cpu_nanoseconds(usage->ru_stime), waiting = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, meter->waits);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);)
        waiting += (int64_t)GPOINTER_TO_SIZE(value);
    measure(run, INSTRUMENT_WALL_TIMER, MEASURES_TIME, "", report->end - report->start, "Wall clock time");
    measure(run, INSTRUMENT_WALL_TIMESTAMPS, MEASURES_MOMENT, "", report->start + to_date,
            "[start]Wall clock time");
    measure(run, INSTRUMENT_WALL_TIMESTAMPS, MEASURES_MOMENT, "", report->end + to_date,
            "[end]Wall clock time");
    measure(run, INSTRUMENT_CPU_TIME, MEASURES_TIME, "", user + system, "Total");
    as_detail(measure(run, INSTRUMENT_CPU_TIME, MEASURES_TIME, "", user, "User"), true);
    as_detail(measure(run, INSTRUMENT_CPU_TIME, MEASURES_TIME, "", system, "System"), true);
    measure(run, INSTRUMENT_MEMORY, MEASURES_BYTES, "bytes", usage->ru_maxrss * 1024, "Peak resident");
    measure(run, INSTRUMENT_SCHED, MEASURES_TIME, "", user + system, "Running");
    measure(run, INSTRUMENT_SCHED, MEASURES_TIME, "",
            g_hash_table_size(meter->waits) ? (long double)waiting : NAN, "Waiting for a CPU");
    measure(run, INSTRUMENT_SCHED, MEASURES_OTHER, "", usage->ru_nvcsw + usage->ru_nivcsw, "Switches");
    as_detail(measure(run, INSTRUMENT_SCHED, MEASURES_OTHER, "", usage->ru_nivcsw, "Preemptions"), true);
}

static void measure_counters(const Meter *meter, const Run *run, const Counting *counting)
{
    double cycles = NAN, instructions = NAN;
    for (guint i = 0; i < meter->groups->len; i++) {
        const CounterGroup *group = &g_array_index(meter->groups, CounterGroup, i);
        for (unsigned member = 0; member < group->size; member++) {
            const char *name = group->names[member];
            double total = counting_total(counting, group, member);
            if (!i && meter->has_pmu)
                *(strcmp(name, "cycles") == 0 ? &cycles : &instructions) = total;
            else
                measure(run, INSTRUMENT_COUNTERS,
                        g_str_has_suffix(name, "_clock") ? MEASURES_TIME : MEASURES_OTHER, "", total, "%s",
                        name);
        }
    }
    measure(run, INSTRUMENT_PMU_CYCLES, MEASURES_OTHER, "cycles", cycles, "CPU cycles");
    measure(run, INSTRUMENT_PMU_INSTRUCTIONS, MEASURES_OTHER, "instructions", instructions,
            "CPU instructions");
    measure(run, INSTRUMENT_PMU_CYCLES, MEASURES_OTHER, "", cycles > 0 ? instructions / cycles : NAN, "IPC");
}

bool meter_run(Meter *meter, Test *test, bool is_warm_up, GError **error)
{
    const Watch *watch = meter->marks || meter->sensed || is_on(meter->instruments, INSTRUMENT_SCHED)
                             ? &(Watch){look, meter}
                             : NULL;
    g_autofree char *preparation = test->prepare ? g_strjoinv(" ", test->prepare) : NULL;
    LaunchReport report;
    start_afresh(meter);
    if (test->prepare && !launcher_run(&meter->launcher, preparation, test->prepare, watch, &report, error))
        return false;
    if (test->prepare)
        start_afresh(meter);
    /* The launcher's own stay off, since it never calls exec; a child's start at its exec, and are added to
     * them at its end. */
    Counting *counting =
        counting_start(meter->groups, &(Moment){0, meter->launcher.pid, meter->launcher.pid}, true);
    bool ok = launcher_run(&meter->launcher, test->name, test->words, watch, &report, error);
    if (ok && !is_warm_up) {
        const Run run = {meter->instruments, test};
        int64_t to_date = g_get_real_time() * 1000 - monotonic_now();
        measure_usage(meter, &run, &report, to_date);
        measure_counters(meter, &run, counting);
        marked_measure(meter->marked, &run, to_date);
        if (meter->sensed)
            sensed_measure(meter->sensed, &run, report.end - report.start);
        if (meter->lost_marks)
            test_note(test, "marks were lost: more than %d threads made them at once", WEFT_MARK_THREADS_);
        g_array_append_vals(test->wall, &(double){(double)(report.end - report.start)}, 1);
    }
    counting_free(counting);
    return ok;
}
