/* Sensors that are files in /sys. Their names and units are in the kernel's Documentation/ABI. */
#include "read/counter_names.h"
#include "record/sensors/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef enum { FILE_LEVEL, FILE_ENERGY, FILE_RESIDENCY } FileKind;

typedef struct {
    const char *pattern, *name, *unit;
    TrackType type;
    double scale;
    FileKind kind;
} FileRule;

typedef struct {
    const char *path, *device;
    FileRule rule;
    int cpu;
    double last, wrap;
} SensorFile;

/* amdgpu refuses to be read while its card is suspended, and the program may wake it. */
static bool is_asleep(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool refuses = fd >= 0 && read(fd, &(char){}, 1) < 0 && (errno == EPERM || errno == EBUSY);
    if (fd >= 0)
        close(fd);
    return refuses;
}

static SensorFile *add_file(Sensors *sensors, const char *folder, const char *file, const char *device,
                            FileRule rule)
{
    const char *path = sensors_text(sensors, "%s/%s", folder, file);
    if (rule.kind == FILE_RESIDENCY ? !g_file_test(path, G_FILE_TEST_EXISTS)
                                    : isnan(read_system_number("%s", path)) && !is_asleep(path))
        return NULL;
    for (guint i = 0; i < sensors->files->len; i++) {
        const SensorFile *other = &g_array_index(sensors->files, SensorFile, i);
        if (device && g_strcmp0(other->device, device) == 0 && strcmp(other->rule.name, rule.name) == 0)
            return NULL;
    }
    g_array_append_vals(sensors->files, &(SensorFile){path, device, rule, -1, NAN}, 1);
    return &g_array_index(sensors->files, SensorFile, sensors->files->len - 1);
}

static void add_files(Sensors *sensors, const char *folder, const char *device, const FileRule *rules)
{
    for (; rules->pattern; rules++)
        add_file(sensors, folder, rules->pattern, device, *rules);
}

/* The plain form of what a file holds, or `otherwise`. */
static const char *name_in(Sensors *sensors, const char *folder, const char *file, const char *otherwise)
{
    g_autofree char *name = plain_name(read_system_file(sensors->buffer, "%s/%s", folder, file));
    return sensors_text(sensors, "%s", *name ? name : otherwise);
}

static void find_devfreq(Sensors *sensors, const char *folder, const char *name)
{
    bool is_gpu = strstr(name, "gpu") || strstr(name, "mali") || strstr(name, "kgsl");
    add_files(
        sensors, folder, name,
        (const FileRule[]){{"cur_freq", "frequency", "Hz", is_gpu ? TRACK_GPU_FREQUENCY : TRACK_COUNTER, 1},
                           {"trans_stat", "Residency", "ms", TRACK_COUNT, 1, FILE_RESIDENCY},
                           {}});
}

static void find_drm(Sensors *sensors, const char *folder, const char *name)
{
    add_files(
        sensors, folder, name,
        (const FileRule[]){{"gt_act_freq_mhz", "frequency", "Hz", TRACK_GPU_FREQUENCY, 1e6},
                           {"device/tile0/gt0/freq0/act_freq", "frequency", "Hz", TRACK_GPU_FREQUENCY, 1e6},
                           {"device/gpu_busy_percent", GPU_UTILISATION, "%", TRACK_COUNTER, 1},
                           {"device/mem_info_vram_used", "memory_used", "B", TRACK_COUNTER, 1},
                           {}});
}

/* A zone is named within its parent, as intel-rapl:0:1 is within intel-rapl:0. */
static void find_powercap(Sensors *sensors, const char *folder, const char *name)
{
    const char *own = name_in(sensors, folder, "name", name), *colon = strrchr(folder, ':');
    if (strchr(name, ':') != strrchr(name, ':'))
        own = sensors_text(
            sensors, "%s_%s",
            name_in(sensors, sensors_text(sensors, "%.*s", (int)(colon - folder), folder), "name", "zone"),
            own);
    SensorFile *file = add_file(
        sensors, folder, "energy_uj", "Power",
        (FileRule){NULL, sensors_text(sensors, "%s_power", own), "W", TRACK_POWER, 1e-6, FILE_ENERGY});
    if (file)
        file->wrap = read_system_number("%s/max_energy_range_uj", folder);
}

static void find_hwmon(Sensors *sensors, const char *folder, const char *name)
{
    static const FileRule rules[] = {{"energy*_input", "power", "W", TRACK_POWER, 1e-6, FILE_ENERGY},
                                     {"power*_input", "power", "W", TRACK_POWER, 1e-6},
                                     {"power*_average", "power", "W", TRACK_POWER, 1e-6},
                                     {"temp*_input", "temperature", "°C", TRACK_COUNTER, 1e-3},
                                     {"freq*_input", "frequency", "Hz", TRACK_COUNTER, 1},
                                     {"in*_input", "voltage", "V", TRACK_COUNTER, 1e-3},
                                     {"curr*_input", "current", "A", TRACK_COUNTER, 1e-3},
                                     {"fan*_input", "speed", "rpm", TRACK_COUNTER, 1}};
    const char *chip = name_in(sensors, folder, "name", "hwmon");
    g_auto(GStrv) cards = list_folder("card*", "%s/device/drm", folder);
    const char *device =
        *cards ? sensors_text(sensors, "%s", *cards) : sensors_text(sensors, "%s (%s)", chip, name);
    /* Asking a disk for its temperature spins it up. */
    for (const FileRule *each = rules; each < rules + G_N_ELEMENTS(rules) && strcmp(chip, "drivetemp") != 0;
         each++) {
        g_auto(GStrv) files = list_folder(each->pattern, "%s", folder);
        for (char **file = files; *file; file++) {
            const char *channel = sensors_text(sensors, "%.*s", (int)strcspn(*file, "_"), *file);
            FileRule rule = *each;
            rule.name = sensors_text(
                sensors, "%s_%s",
                name_in(sensors, folder, sensors_text(sensors, "%s_label", channel), channel), rule.name);
            if (strcmp(chip, "amdgpu") == 0 && strcmp(channel, "freq1") == 0)
                rule = (FileRule){NULL, "frequency", "Hz", TRACK_GPU_FREQUENCY, 1};
            add_file(sensors, folder, *file, device, rule);
        }
    }
}

static void find_battery(Sensors *sensors, const char *folder, const char *name)
{
    if (strcmp(name_in(sensors, folder, "type", ""), "battery") == 0)
        add_files(sensors, folder, name,
                  (const FileRule[]){{"capacity", "capacity", "%", TRACK_COUNTER, 1},
                                     {"power_now", "battery_power", "W", TRACK_POWER, 1e-6},
                                     {"current_now", "current", "A", TRACK_COUNTER, 1e-6},
                                     {"voltage_now", "voltage", "V", TRACK_COUNTER, 1e-6},
                                     {"temp", "temperature", "°C", TRACK_COUNTER, 0.1},
                                     {}});
}

static void find_cpu(Sensors *sensors, const char *folder, const char *name)
{
    SensorFile *file = add_file(sensors, folder, "cpufreq/scaling_cur_freq", NULL,
                                (FileRule){NULL, "Frequency", "kHz", TRACK_CPU_FREQUENCY, 1});
    if (file)
        file->cpu = (int)MIN(g_ascii_strtoull(name + strlen("cpu"), NULL, 10), MAX_CPUS - 1);
}

void sysfs_find(Sensors *sensors)
{
    static const struct {
        const char *folder, *pattern;
        void (*find)(Sensors *sensors, const char *folder, const char *name);
    } classes[] = {{"class/devfreq", "*", find_devfreq},      {"class/drm", "card*[0-9]", find_drm},
                   {"class/powercap", "*:*", find_powercap},  {"class/hwmon", "hwmon*", find_hwmon},
                   {"class/power_supply", "*", find_battery}, {"devices/system/cpu", "cpu[0-9]*", find_cpu}};
    sensors->files = g_array_new(false, false, sizeof(SensorFile));
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        g_auto(GStrv) names = list_folder(classes[i].pattern, "%s/sys/%s", sensors->root, classes[i].folder);
        for (char **name = names; *name; name++)
            classes[i].find(sensors,
                            sensors_text(sensors, "%s/sys/%s/%s", sensors->root, classes[i].folder, *name),
                            sensors_text(sensors, "%s", *name));
    }
}

/* A row is a frequency, a colon, counts of transitions and the milliseconds spent there, each ten wide and
 * with nothing between. */
static void read_residency(Sensors *sensors, const SensorFile *file)
{
    for (Text lines = read_system_file(sensors->buffer, "%s", file->path); !text_is_empty(lines);) {
        Text line = text_trim(text_take_until(&lines, '\n'));
        int64_t hertz, milliseconds;
        text_take(&line, TEXT("*"));
        text_skip_blanks(&line);
        if (!text_take_integer(&line, &hertz) || !text_take(&line, TEXT(":")) || text_length(line) < 20 ||
            !text_to_integer(text_trim((Text){line.end - 10 - text_length(line) % 10, line.end}),
                             &milliseconds))
            continue;
        const char *name = sensors_text(sensors, "%g MHz", (double)hertz / 1e6);
        double *last = kept_total(sensors, sensors_text(sensors, "%s %s", file->path, name));
        tell_amount(sensors, (Value){TRACK_COUNT, name, "ms", growth(last, (double)milliseconds, 0),
                                     .device = file->device, .stack = file->rule.name});
    }
}

void sysfs_read(Sensors *sensors)
{
    for (guint i = 0; i < sensors->files->len; i++) {
        SensorFile *file = &g_array_index(sensors->files, SensorFile, i);
        const FileRule *rule = &file->rule;
        double number = rule->kind == FILE_RESIDENCY ? 0 : read_system_number("%s", file->path);
        if (rule->kind == FILE_RESIDENCY)
            read_residency(sensors, file);
        else if (rule->kind == FILE_ENERGY)
            tell_amount(sensors, (Value){rule->type, rule->name, rule->unit,
                                         growth(&file->last, number, file->wrap) * rule->scale /
                                             seconds_passed(sensors),
                                         .device = file->device});
        else if (file->cpu >= 0)
            sensors->sink(sensors->context, file->cpu,
                          &(Value){rule->type, rule->name, rule->unit, number, .scope = SCOPE_CPU});
        else
            tell_level(sensors, file->device, rule->type, rule->name, rule->unit,
                       (rule->type == TRACK_POWER ? fabs(number) : number) * rule->scale);
    }
}
