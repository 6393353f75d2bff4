#include "bench/sensed.h"

#include "record/sensors/sensors.h"
#include "record/system_files.h"

typedef enum { TOTAL_BUSY, TOTAL_CYCLES, TOTAL_ENERGY } TotalKind;

typedef struct {
    char *device, *name;
    TotalKind kind;
    double sum, level; /* in nanoseconds, cycles or joules; and of a level, how fast that grows in a second */
} Total;

struct Sensed {
    Sensors *sensors;
    GArray *totals;
    int64_t before, now;
};

static void clear_total(void *total)
{
    g_free(((Total *)total)->device);
    g_free(((Total *)total)->name);
}

static Total *total_of(Sensed *sensed, const char *device, Text name, TotalKind kind)
{
    for (guint i = 0; i < sensed->totals->len; i++) {
        Total *total = &g_array_index(sensed->totals, Total, i);
        if (total->kind == kind && strcmp(total->device, device) == 0 &&
            text_equals(name, text_of(total->name)))
            return total;
    }
    g_array_append_vals(sensed->totals, &(Total){g_strdup(device), text_copy(name), kind}, 1);
    return &g_array_index(sensed->totals, Total, sensed->totals->len - 1);
}

/* A level counts by the mean of its two ends. */
static void add_level(const Sensed *sensed, Total *total, double level, bool is_of_interval)
{
    total->sum +=
        (is_of_interval ? level : (total->level + level) / 2) * (double)(sensed->now - sensed->before) / 1e9;
    total->level = level;
}

static void take_value(void *context, int32_t owner, const Value *value)
{
    Sensed *sensed = context;
    Text name = text_of(value->name);
    if (!value->device)
        return;
    if (value->type == TRACK_POWER) {
        text_drop_suffix(&name, TEXT("_power"));
        add_level(sensed, total_of(sensed, value->device, name, TOTAL_ENERGY), value->value, value->start);
    } else if (value->type == TRACK_COUNT && text_drop_suffix(&name, TEXT("_busy"))) {
        total_of(sensed, value->device, name, TOTAL_BUSY)->sum += value->value * 1e6;
    } else if (value->type == TRACK_COUNT && text_drop_suffix(&name, TEXT("_cycles"))) {
        total_of(sensed, value->device, name, TOTAL_CYCLES)->sum += value->value;
    } else if (text_equals(name, TEXT(GPU_UTILISATION))) {
        add_level(sensed, total_of(sensed, value->device, TEXT("whole device"), TOTAL_BUSY),
                  value->value * 1e7, false);
    }
}

static bool has_kind(const Sensed *sensed, TotalKind kind)
{
    for (guint i = 0; i < sensed->totals->len; i++)
        if (g_array_index(sensed->totals, Total, i).kind == kind)
            return true;
    return false;
}

static bool is_mali(const char *driver)
{
    return g_str_has_prefix(driver, "panfrost") || g_str_has_prefix(driver, "panthor");
}

static void check_gpus(const Sensed *sensed, const char *root, Instruments *instruments)
{
    g_auto(GStrv) nodes = list_folder("renderD*", "%s/sys/class/drm", root);
    bool has_mali = false;
    for (char **node = nodes; *node; node++) {
        g_autofree char *link = g_strdup_printf("%s/sys/class/drm/%s/device/driver", root, *node),
                        *target = g_file_read_link(link, NULL);
        has_mali |= target && strrchr(target, '/') && is_mali(strrchr(target, '/') + 1);
    }
    if (!has_mali)
        set_unavailable(instruments, INSTRUMENT_MALI,
                        "this machine has no GPU with the panfrost or panthor driver");
    if (!*nodes && !has_kind(sensed, TOTAL_BUSY))
        set_unavailable(instruments, INSTRUMENT_GPU, "this machine has no GPU");
}

static bool needs_sensors(const Instruments *instruments)
{
    return is_on(instruments, INSTRUMENT_MALI) || is_on(instruments, INSTRUMENT_GPU) ||
           is_on(instruments, INSTRUMENT_ENERGY);
}

Sensed *sensed_new(const char *root, Instruments *instruments)
{
    if (!needs_sensors(instruments))
        return NULL;
    Sensed *sensed = g_new0(Sensed, 1);
    g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL);
    g_array_set_clear_func(sensed->totals = g_array_new(false, false, sizeof(Total)), clear_total);
    sensors_add_nvidia(sensed->sensors = sensors_new(root, true, take_value, sensed));
    for (int64_t time = 1; time <= 2; time++)
        sensed_read(sensed, none, time);
    check_gpus(sensed, root, instruments);
    if (!has_kind(sensed, TOTAL_ENERGY))
        set_unavailable(instruments, INSTRUMENT_ENERGY,
                        "no sensor of energy or power can be read; those of powercap take root");
    if (!needs_sensors(instruments))
        g_clear_pointer(&sensed, sensed_free);
    return sensed;
}

void sensed_free(Sensed *sensed)
{
    sensors_free(sensed->sensors);
    g_array_unref(sensed->totals);
    g_free(sensed);
}

void sensed_start(Sensed *sensed, int64_t now)
{
    g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL);
    g_array_set_size(sensed->totals, 0);
    sensed_read(sensed, none, now);
    for (guint i = 0; i < sensed->totals->len; i++)
        g_array_index(sensed->totals, Total, i).sum = 0;
}

void sensed_read(Sensed *sensed, GHashTable *pids, int64_t now)
{
    sensed->before = sensed->now;
    sensors_read(sensed->sensors, pids, sensed->now = now);
}

void sensed_measure(const Sensed *sensed, const Run *run, int64_t duration)
{
    for (guint i = 0; i < sensed->totals->len; i++) {
        const Total *total = &g_array_index(sensed->totals, Total, i);
        bool is_time = total->kind == TOTAL_BUSY;
        if (total->kind == TOTAL_ENERGY) {
            measure(run, INSTRUMENT_ENERGY, MEASURES_OTHER, "J", total->sum, "%s %s", total->device,
                    total->name);
            continue;
        }
        for (Instrument each = is_mali(total->device) ? INSTRUMENT_MALI : INSTRUMENT_GPU;
             each <= INSTRUMENT_GPU; each++) {
            measure(run, each, MEASURES_TIME, "", duration, "Timespan");
            measure(run, each, is_time ? MEASURES_TIME : MEASURES_OTHER, is_time ? "" : "cycles", total->sum,
                    "%s %s %s", total->device, total->name, is_time ? "busy" : "cycles");
        }
    }
}
