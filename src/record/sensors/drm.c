/* What the recorded processes ask of a GPU, from their open DRM devices. See the kernel's
 * Documentation/gpu/drm-usage-stats.rst. */
#include "read/counter_names.h"
#include "record/sensors/reading.h"

#define RESCAN_INTERVAL (200 * MILLISECONDS)

typedef struct {
    GStrv descriptors;
    int64_t scanned, first_seen; /* a young process is searched more often */
} Client;

/* One figure of one device, over all of its clients. */
typedef struct {
    const char *device, *key, *part;
    double value;
} Figure;

static void free_client(void *data)
{
    g_strfreev(((Client *)data)->descriptors);
    g_free(data);
}

static GStrv find_descriptors(const Sensors *sensors, int32_t pid)
{
    g_auto(GStrv) all = list_folder("*", "%s/proc/%d/fd", sensors->root, pid);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (char **fd = all; *fd; fd++) {
        g_autofree char *link = g_strdup_printf("%s/proc/%d/fd/%s", sensors->root, pid, *fd),
                        *target = g_file_read_link(link, NULL);
        if (target && (g_str_has_prefix(target, "/dev/dri/") || g_str_has_prefix(target, "/dev/accel/")))
            g_strv_builder_add(found, *fd);
    }
    return g_strv_builder_end(found);
}

static Text value_of(Text info, Text key)
{
    while (!text_is_empty(info)) {
        Text line = text_take_until(&info, '\n');
        if (text_equals(text_take_until(&line, ':'), key))
            return text_trim(line);
    }
    return TEXT("");
}

static double number_of(Text value)
{
    uint64_t number;
    if (!text_take_unsigned(&value, &number))
        return NAN;
    value = text_trim(value);
    return (double)number * (text_equals(value, TEXT("KiB"))   ? 0x1p10
                             : text_equals(value, TEXT("MiB")) ? 0x1p20
                             : text_equals(value, TEXT("KHz")) ? 1e3
                             : text_equals(value, TEXT("MHz")) ? 1e6
                                                               : 1);
}

/* Its strings are the sensors' own, and so the same if they are equal. */
static double *figure_of(GArray *figures, const char *device, const char *key, const char *part, bool adds)
{
    for (guint i = 0; i < figures->len; i++) {
        Figure *figure = &g_array_index(figures, Figure, i);
        if (figure->device == device && figure->part == part && strcmp(figure->key, key) == 0)
            return &figure->value;
    }
    return adds ? &g_array_index(g_array_append_vals(figures, &(Figure){device, key, part}, 1), Figure,
                                 figures->len - 1)
                       .value
                : NULL;
}

/* A total may step back for a moment, so its highest value is held. */
static double client_growth(Sensors *sensors, const char *client, Text key, double total, bool starts_at_zero)
{
    g_autofree char *name = g_strdup_printf("%s %.*s", client, TEXT_ARGS(key));
    double *last = kept_total(sensors, name);
    *last = !isnan(*last) ? *last : starts_at_zero ? 0 : total;
    return growth(last, MAX(total, *last), 0);
}

static void add_client(Sensors *sensors, Text info, GHashTable *seen, GArray *figures)
{
    /* A longer key comes before one that it starts with. */
    static const struct {
        const char *key;
        bool grows, is_shared;
    } keys[] = {{"drm-engine-capacity-", false, true},
                {"drm-engine-", true},
                {"drm-total-cycles-", true, true},
                {"drm-cycles-", true},
                {"drm-maxfreq-", false, true},
                {"drm-curfreq-", false, true},
                {"drm-resident-"},
                {"drm-memory-"}};
    Text driver = value_of(info, TEXT("drm-driver")), address = value_of(info, TEXT("drm-pdev"));
    const char *device = sensors_text(sensors, "%.*s%s%.*s", TEXT_ARGS(driver),
                                      text_is_empty(address) ? "" : " ", TEXT_ARGS(address));
    char *client = g_strdup_printf("%s %.*s", device, TEXT_ARGS(value_of(info, TEXT("drm-client-id"))));
    if (!g_hash_table_add(seen, client))
        return;
    /* amdgpu lists an engine only from its first use, so all that is new of a known client counts. */
    double *last_read = kept_total(sensors, client);
    bool starts_at_zero = sensors->are_new || !isnan(*last_read);
    *last_read = (double)sensors->now;
    while (!text_is_empty(driver) && !text_is_empty(info)) {
        Text line = text_take_until(&info, '\n'), key = text_take_until(&line, ':'), part = key;
        size_t i = 0;
        while (i < G_N_ELEMENTS(keys) && !text_take(&part, text_of(keys[i].key)))
            i++;
        double value = number_of(text_trim(line));
        if (i == G_N_ELEMENTS(keys) || isnan(value))
            continue;
        g_autofree char *plain = plain_name(part);
        double *figure = figure_of(figures, device, keys[i].key, sensors_text(sensors, "%s", plain), true);
        value = keys[i].grows
                    ? client_growth(sensors, client, key, value, starts_at_zero && !keys[i].is_shared)
                    : value;
        *figure = keys[i].is_shared ? MAX(*figure, value) : *figure + value;
    }
}

static double beside(GArray *figures, const Figure *figure, const char *key, double otherwise)
{
    const double *found = figure_of(figures, figure->device, key, figure->part, false);
    return found && *found > 0 ? *found : otherwise;
}

static void tell_figure(Sensors *sensors, GArray *figures, const Figure *figure)
{
    const char *key = figure->key + strlen("drm-"), *part = figure->part, *device = figure->device;
    double load = NAN;
    if (strcmp(key, "engine-") == 0) {
        tell_amount(sensors, (Value){TRACK_COUNT, sensors_text(sensors, "%s_busy", part), "ms",
                                     figure->value / 1e6, .device = device});
        load = figure->value / 1e9 / seconds_passed(sensors);
    } else if (strcmp(key, "cycles-") == 0) {
        tell_amount(sensors, (Value){TRACK_COUNT, sensors_text(sensors, "%s_cycles", part), "", figure->value,
                                     .device = device});
        if (!figure_of(figures, device, "drm-engine-", part, false))
            load = figure->value /
                   beside(figures, figure, "drm-total-cycles-",
                          beside(figures, figure, "drm-maxfreq-", NAN) * seconds_passed(sensors));
    } else if (strcmp(key, "curfreq-") == 0) {
        tell_level(sensors, device, TRACK_COUNTER, sensors_text(sensors, "%s_frequency", part), "Hz",
                   figure->value);
    } else if (strcmp(key, "resident-") == 0 ||
               (strcmp(key, "memory-") == 0 && !figure_of(figures, device, "drm-resident-", part, false))) {
        tell_level(sensors, device, TRACK_COUNTER, sensors_text(sensors, "%s_resident", part), "B",
                   figure->value);
    }
    if (!isnan(load))
        tell_amount(sensors, (Value){TRACK_COUNTER, sensors_text(sensors, "%s_load", part), "%",
                                     100 * load / beside(figures, figure, "drm-engine-capacity-", 1),
                                     .device = device});
}

/* Memory that nobody lists any more has been given back. Its level would hold if no zero were told. */
static void add_freed_memory(const GArray *earlier, GArray *figures)
{
    for (guint i = 0; earlier && i < earlier->len; i++) {
        const Figure *figure = &g_array_index(earlier, Figure, i);
        if (figure->value > 0 && text_is_among(text_of(figure->key), "drm-resident- drm-memory-"))
            figure_of(figures, figure->device, figure->key, figure->part, true);
    }
}

void drm_read(Sensors *sensors, GHashTable *pids)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) earlier = sensors->figures;
    GArray *figures = sensors->figures = g_array_new(false, false, sizeof(Figure));
    GHashTableIter each;
    void *pid, *value;
    if (!sensors->clients)
        sensors->clients = g_hash_table_new_full(NULL, NULL, NULL, free_client);
    for (g_hash_table_iter_init(&each, pids); g_hash_table_iter_next(&each, &pid, NULL);) {
        const Client *known = g_hash_table_lookup(sensors->clients, pid);
        if (!known ||
            sensors->now - known->scanned >= MIN(RESCAN_INTERVAL, (sensors->now - known->first_seen) / 4))
            g_hash_table_insert(sensors->clients, pid,
                                g_memdup2(&(Client){find_descriptors(sensors, GPOINTER_TO_INT(pid)),
                                                    sensors->now, known ? known->first_seen : sensors->now},
                                          sizeof(Client)));
    }
    for (g_hash_table_iter_init(&each, sensors->clients); g_hash_table_iter_next(&each, &pid, &value);) {
        const Client *client = value;
        bool has_any = false;
        for (char **fd = client->descriptors; *fd; fd++) {
            Text info = read_system_file(sensors->buffer, "%s/proc/%d/fdinfo/%s", sensors->root,
                                         GPOINTER_TO_INT(pid), *fd);
            has_any |= !text_is_empty(info);
            add_client(sensors, info, seen, figures);
        }
        if (!has_any && sensors->now - client->scanned >= 2 * RESCAN_INTERVAL)
            g_hash_table_iter_remove(&each);
    }
    add_freed_memory(earlier, figures);
    for (guint i = 0; i < figures->len; i++)
        tell_figure(sensors, figures, &g_array_index(figures, Figure, i));
}
