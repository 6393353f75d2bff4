/* Sensors, on folders that stand in for /sys and /proc; and the scaling of counters, on prepared readings. */
#include "bench/sensed.h"
#include "record/counters.h"
#include "record/sensors/sensors.h"
#include "support/support.h"

#include <errno.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PID 7

/* No folder can hold a file that opens and then refuses to be read, as a driver's may. So here one that
 * starts with a ! does, with this errno. */
static int refusal;

ssize_t read(int fd, void *buf, size_t nbytes)
{
    ssize_t got = syscall(SYS_read, fd, buf, nbytes);
    if (!refusal || got <= 0 || *(const char *)buf != '!')
        return got;
    errno = refusal;
    return -1;
}

typedef struct {
    char *root;
    Sensors *sensors;
    GString *told;
    int64_t now;
} Machine;

static Machine machine_new(void)
{
    return (Machine){g_dir_make_tmp(NULL, NULL), .told = g_string_new(NULL)};
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static void machine_clear(Machine *machine)
{
    nftw(machine->root, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    g_free(machine->root);
    g_clear_pointer(&machine->sensors, sensors_free);
    g_string_free(machine->told, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Machine, machine_clear)

/* Contents that start with a slash make a link. */
static void put_file(const Machine *machine, const char *name, const char *contents)
{
    g_autofree char *path = g_build_filename(machine->root, name, NULL), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    assert_true(*contents == '/' ? symlink(contents, path) == 0
                                 : g_file_set_contents(path, contents, -1, NULL));
}

static void note_value(void *told, int32_t owner, const Value *value)
{
    g_string_append_printf(told, "%s|%s|%g %s\n",
                           value->device               ? value->device
                           : value->scope == SCOPE_CPU ? "cpu"
                                                       : "process",
                           value->name, value->value, value->unit);
}

/* Half a second after the last. */
static const char *next_reading(Machine *machine)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_hash_table_add(pids, GINT_TO_POINTER(PID));
    if (!machine->sensors)
        machine->sensors = sensors_new(machine->root, false, note_value, machine->told);
    g_string_truncate(machine->told, 0);
    sensors_read(machine->sensors, pids, machine->now += 500 * MILLISECONDS);
    return machine->told->str;
}

static void energy_wraps_around(void **state)
{
    g_auto(Machine) machine = machine_new();
    put_file(&machine, "sys/class/powercap/intel-rapl:0/name", "package-0\n");
    put_file(&machine, "sys/class/powercap/intel-rapl:0/energy_uj", "262140000000\n");
    put_file(&machine, "sys/class/powercap/intel-rapl:0/max_energy_range_uj", "262143000000\n");
    put_file(&machine, "sys/class/powercap/intel-rapl:0:0/name", "core\n");
    put_file(&machine, "sys/class/powercap/intel-rapl:0:0/energy_uj", "1000000\n");
    assert_string_equal(next_reading(&machine), "");
    put_file(&machine, "sys/class/powercap/intel-rapl:0/energy_uj", "7000000\n");
    put_file(&machine, "sys/class/powercap/intel-rapl:0:0/energy_uj", "3500000\n");
    assert_string_equal(next_reading(&machine),
                        "Power|package_0_power|20 W\nPower|package_0_core_power|5 W\n");
}

static void files_have_their_units(void **state)
{
    g_auto(Machine) machine = machine_new();
    put_file(&machine, "sys/class/drm/card0/device/gpu_busy_percent", "40\n");
    put_file(&machine, "sys/class/drm/card1/gt_act_freq_mhz", "350\n");
    put_file(&machine, "sys/class/hwmon/hwmon0/name", "amdgpu\n");
    put_file(&machine, "sys/class/hwmon/hwmon0/device/drm/card0/dev", "226:0\n");
    put_file(&machine, "sys/class/hwmon/hwmon0/power1_average", "33000000\n");
    put_file(&machine, "sys/class/hwmon/hwmon0/freq1_input", "800000000\n");
    put_file(&machine, "sys/class/hwmon/hwmon1/name", "coretemp\n");
    put_file(&machine, "sys/class/hwmon/hwmon1/temp2_input", "-1500\n");
    put_file(&machine, "sys/class/hwmon/hwmon1/temp2_label", "Core 0\n");
    put_file(&machine, "sys/class/power_supply/AC/type", "Mains\n");
    put_file(&machine, "sys/class/power_supply/AC/voltage_now", "1\n");
    put_file(&machine, "sys/class/power_supply/BAT0/type", "Battery\n");
    put_file(&machine, "sys/class/power_supply/BAT0/current_now", "-250000\n");
    put_file(&machine, "sys/class/power_supply/BAT0/temp", "312\n");
    put_file(&machine, "sys/devices/system/cpu/cpu3/cpufreq/scaling_cur_freq", "900000\n");
    assert_string_equal(next_reading(&machine),
                        "card0|utilization_gpu|40 %\ncard1|frequency|3.5e+08 Hz\ncard0|power1_power|33 "
                        "W\ncard0|frequency|8e+08 Hz\n"
                        "coretemp (hwmon1)|core_0_temperature|-1.5 °C\nBAT0|current|-0.25 "
                        "A\nBAT0|temperature|31.2 °C\ncpu|Frequency|900000 kHz\n");
}

static void residency_comes_from_the_rows(void **state)
{
    g_auto(Machine) machine = machine_new();
    const char *table = "     From  :   To\n           : 5000000001000000000   time(ms)\n* 500000000:        "
                        " 0         3%10d\n 1000000000:         2         0%10d\nTotal transition : 5\n";
    for (int reading = 0; reading < 2; reading++) {
        g_auto(GStrv) parts = g_strsplit(table, "%10d", 0);
        g_autofree char *text = g_strdup_printf("%s%10d%s%10d%s", parts[0], 100 + 380 * reading, parts[1],
                                                1999999990 + 120 * reading, parts[2]);
        put_file(&machine, "sys/class/devfreq/ff9a0000.gpu/trans_stat", text);
        next_reading(&machine);
    }
    assert_string_equal(machine.told->str, "ff9a0000.gpu|500 MHz|380 ms\nff9a0000.gpu|1000 MHz|120 ms\n");
}

static void put_client(const Machine *machine, int fd, const char *info)
{
    g_autofree char *link = g_strdup_printf("proc/%d/fd/%d", PID, fd),
                    *path = g_strdup_printf("proc/%d/fdinfo/%d", PID, fd);
    if (!machine->sensors)
        put_file(machine, link, "/dev/dri/renderD128");
    put_file(machine, path, info);
}

static void a_client_counts_once_and_never_backwards(void **state)
{
    g_auto(Machine) machine = machine_new();
    const int busy_ms[] = {100, 350, 340, 400};
    const char *expected[] = {"", "panfrost|fragment_busy|250 ms\npanfrost|fragment_load|25 %\n",
                              "panfrost|fragment_busy|0 ms\npanfrost|fragment_load|0 %\n",
                              "panfrost|fragment_busy|50 ms\npanfrost|fragment_load|5 %\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(busy_ms); i++) {
        g_autofree char *info =
            g_strdup_printf("pos:\t0\ndrm-driver:\tpanfrost\ndrm-client-id:\t14\ndrm-engine-capacity-"
                            "fragment:\t2\ndrm-engine-fragment:\t%d000000 ns\ndrm-resident-memory:\t%s\n",
                            busy_ms[i], i % 2 ? "2 MiB" : "2048 KiB");
        g_autofree char *whole = g_strconcat(expected[i], "panfrost|memory_resident|2.09715e+06 B\n", NULL);
        put_client(&machine, 3, info);
        put_client(&machine, 4, info);
        assert_string_equal(next_reading(&machine), whole);
    }
}

static void load_comes_from_cycles_where_there_is_no_time(void **state)
{
    g_auto(Machine) machine = machine_new();
    put_client(&machine, 3,
               "drm-driver: xe\ndrm-pdev: 0000:03:00.0\ndrm-client-id: 1\ndrm-cycles-rcs: "
               "10\ndrm-total-cycles-rcs: 1000\n");
    put_client(&machine, 4,
               "drm-driver: xe\ndrm-pdev: 0000:03:00.0\ndrm-client-id: 2\ndrm-cycles-rcs: "
               "0\ndrm-total-cycles-rcs: 1000\n");
    next_reading(&machine);
    put_client(&machine, 3,
               "drm-driver: xe\ndrm-pdev: 0000:03:00.0\ndrm-client-id: 1\ndrm-cycles-rcs: "
               "110\ndrm-total-cycles-rcs: 2000\n");
    put_client(&machine, 4,
               "drm-driver: xe\ndrm-pdev: 0000:03:00.0\ndrm-client-id: 2\ndrm-cycles-rcs: "
               "200\ndrm-total-cycles-rcs: 2000\n");
    assert_string_equal(next_reading(&machine),
                        "xe 0000:03:00.0|rcs_cycles|300 \nxe 0000:03:00.0|rcs_load|30 %\n");
}

static void a_run_has_its_energy_and_its_time_on_a_mali(void **state)
{
    g_auto(Machine) machine = machine_new();
    g_auto(Benchmark) benchmark;
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    benchmark_init(&benchmark);
    Test *test = benchmark_add_test(&benchmark, "test");
    put_file(&machine, "sys/class/drm/renderD128/device/driver", "/sys/bus/platform/drivers/panthor");
    put_file(&machine, "sys/class/powercap/intel-rapl:0/name", "package-0\n");
    put_file(&machine, "sys/class/powercap/intel-rapl:0/energy_uj", "1000000\n");
    assert_true(instruments_choose(&benchmark.instruments, (char *[]){(char *)"MALI_K,energy", NULL}, NULL));
    Sensed *sensed = sensed_new(machine.root, &benchmark.instruments);
    sensed_start(sensed, 1000 * MILLISECONDS);
    put_client(
        &machine, 3,
        "drm-driver: panthor\ndrm-client-id: 1\ndrm-engine-panthor: 700 ns\ndrm-cycles-panthor: 5000\n");
    put_file(&machine, "sys/class/powercap/intel-rapl:0/energy_uj", "3500000\n");
    g_hash_table_add(pids, GINT_TO_POINTER(PID));
    sensed_read(sensed, pids, 1500 * MILLISECONDS);
    sensed_measure(sensed, &(Run){&benchmark.instruments, test}, 900);
    sensed_free(sensed);
    for (guint i = 0; i < test->series->len; i++) {
        const Series *series = test->series->pdata[i];
        g_string_append_printf(found, "%s %Lg %s\n", series->key,
                               g_array_index(series->values, long double, 0), series->unit);
    }
    assert_string_equal(found->str,
                        "Energy/Power package_0 2.5 J\nMali Counter/Timespan 900 ns\nMali Counter/panthor "
                        "panthor busy 700 ns\nMali Counter/panthor panthor cycles 5 K cycles\n");
}

static void a_group_is_scaled_by_its_time_on_the_counters(void **state)
{
    const GroupReading first = {2, 1000, 1000, {50, 70}}, shared = {2, 5000, 2000, {150, 470}},
                       starved = {2, 6000, 2000, {150, 470}};
    double unwatched;
    assert_true(reading_amount(&(GroupReading){}, &first, 1, &unwatched) == 70 && unwatched == 0);
    assert_true(reading_amount(&first, &shared, 0, &unwatched) == 400 && unwatched == 0.75);
    assert_true(reading_amount(&first, &shared, 1, &unwatched) == 1600);
    assert_true(isnan(reading_amount(&shared, &starved, 0, &unwatched)));
    assert_true(reading_amount(&starved, &starved, 0, &unwatched) == 0);
}

static void a_gpu_that_is_suspended_at_first_is_read_once_it_wakes(void **state)
{
    /* amdgpu gives the first two while suspended. The last is of a sensor that the card lacks. */
    static const int refusals[] = {EPERM, EBUSY, EOPNOTSUPP};
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_auto(Machine) machine = machine_new();
        refusal = refusals[i];
        put_file(&machine, "sys/class/drm/card0/device/gpu_busy_percent", "!");
        assert_string_equal(next_reading(&machine), "");
        put_file(&machine, "sys/class/drm/card0/device/gpu_busy_percent", "40\n");
        assert_string_equal(next_reading(&machine),
                            refusal == EOPNOTSUPP ? "" : "card0|utilization_gpu|40 %\n");
    }
    refusal = 0;
}

/* amdgpu lists only the engines that a client has used, and its memory under two keys. */
static void an_engine_counts_from_its_first_use(void **state)
{
    g_auto(Machine) machine = machine_new();
#define AMDGPU "drm-driver:\tamdgpu\ndrm-client-id:\t9\ndrm-resident-gtt:\t2 KiB\ndrm-memory-gtt: \t2 KiB\n"
    put_client(&machine, 3, AMDGPU "drm-engine-gfx:\t7000000000 ns\n");
    next_reading(&machine);
    put_client(&machine, 3, AMDGPU "drm-engine-gfx:\t7100000000 ns\ndrm-engine-compute:\t200000000 ns\n");
    assert_string_equal(next_reading(&machine),
                        "amdgpu|gtt_resident|2048 B\namdgpu|gfx_busy|100 ms\namdgpu|gfx_load|20 %\n"
                        "amdgpu|compute_busy|200 ms\namdgpu|compute_load|40 %\n");
}

static void memory_is_given_back_when_its_client_closes(void **state)
{
    g_auto(Machine) machine = machine_new();
    put_client(&machine, 3, "drm-driver: i915\ndrm-client-id: 1\ndrm-resident-local0: 3 KiB\n");
    put_client(&machine, 4, "drm-driver: i915\ndrm-client-id: 2\ndrm-resident-local0: 1 KiB\n");
    assert_string_equal(next_reading(&machine), "i915|local0_resident|4096 B\n");
    put_client(&machine, 3, "");
    assert_string_equal(next_reading(&machine), "i915|local0_resident|1024 B\n");
    put_client(&machine, 4, "");
    assert_string_equal(next_reading(&machine), "i915|local0_resident|0 B\n");
    assert_string_equal(next_reading(&machine), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energy_wraps_around),
        cmocka_unit_test(files_have_their_units),
        cmocka_unit_test(residency_comes_from_the_rows),
        cmocka_unit_test(a_client_counts_once_and_never_backwards),
        cmocka_unit_test(load_comes_from_cycles_where_there_is_no_time),
        cmocka_unit_test(a_run_has_its_energy_and_its_time_on_a_mali),
        cmocka_unit_test(a_group_is_scaled_by_its_time_on_the_counters),
        cmocka_unit_test(a_gpu_that_is_suspended_at_first_is_read_once_it_wakes),
        cmocka_unit_test(an_engine_counts_from_its_first_use),
        cmocka_unit_test(memory_is_given_back_when_its_client_closes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
