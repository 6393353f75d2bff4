#include "record/sensors/reading.h"

#include <unistd.h>

Sensors *sensors_new(const char *root, bool are_new, SensorSink sink, void *context)
{
    Sensors *sensors = g_memdup2(
        &(Sensors){g_strdup(root), are_new, sink, context, g_string_new(NULL), g_string_chunk_new(1024),
                   .totals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)},
        sizeof(Sensors));
    sysfs_find(sensors);
    return sensors;
}

void sensors_free(Sensors *sensors)
{
    g_clear_pointer(&sensors->nvidia, nvidia_free);
    g_clear_pointer(&sensors->clients, g_hash_table_unref);
    g_clear_pointer(&sensors->figures, g_array_unref);
    g_hash_table_unref(sensors->totals);
    g_array_unref(sensors->files);
    g_string_chunk_free(sensors->strings);
    g_string_free(sensors->buffer, true);
    g_free(sensors->root);
    g_free(sensors);
}

const char *sensors_text(Sensors *sensors, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(sensors->strings, text);
}

void tell_level(Sensors *sensors, const char *device, TrackType type, const char *name, const char *unit,
                double value)
{
    if (!isnan(value))
        sensors->sink(sensors->context, 0, &(Value){type, name, unit, value, .device = device});
}

void tell_amount(Sensors *sensors, Value value)
{
    value.start = sensors->before;
    if (sensors->before && !isnan(value.value))
        sensors->sink(sensors->context, 0, &value);
}

double *kept_total(Sensors *sensors, const char *key)
{
    double *total = g_hash_table_lookup(sensors->totals, key);
    if (!total)
        g_hash_table_insert(sensors->totals, g_strdup(key),
                            total = g_memdup2(&(double){NAN}, sizeof(double)));
    return total;
}

double growth(double *last, double total, double wrap)
{
    double grown = total - *last;
    *last = total;
    return grown < 0 ? (wrap > 0 ? grown + wrap : NAN) : grown;
}

static void read_memory(Sensors *sensors, int32_t pid)
{
    Text text = read_system_file(sensors->buffer, "%s/proc/%d/statm", sensors->root, pid);
    int64_t pages;
    text_take_until(&text, ' ');
    if (text_take_integer(&text, &pages) && pages)
        sensors->sink(sensors->context, pid,
                      &(Value){TRACK_COUNTER, "memory_resident", "B", (double)pages * getpagesize(),
                               .scope = SCOPE_PROCESS});
}

void sensors_read(Sensors *sensors, GHashTable *pids, int64_t now)
{
    sensors->before = sensors->now;
    sensors->now = now;
    sysfs_read(sensors);
    drm_read(sensors, pids);
    nvidia_read(sensors);
    GHashTableIter each;
    g_hash_table_iter_init(&each, pids);
    for (void *pid; g_hash_table_iter_next(&each, &pid, NULL);)
        read_memory(sensors, GPOINTER_TO_INT(pid));
}
