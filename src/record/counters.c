#include "record/counters.h"

#include "read/counter_names.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    const CounterGroup *group;
    int descriptors[MAX_GROUP_SIZE];
    GroupReading last;
    int64_t told;
    bool has_waited; /* for a counter, since then */
} OpenGroup;

struct Counting {
    Moment whose;
    unsigned count;
    OpenGroup groups[];
};

static void clear_group(void *data)
{
    CounterGroup *group = data;
    for (unsigned i = 0; i < group->size; i++)
        g_free(group->names[i]);
}

static void close_group(const OpenGroup *open, unsigned size)
{
    while (size--)
        close(open->descriptors[size]);
}

static bool open_group(OpenGroup *open, int32_t tid, int cpu, bool waits_for_exec)
{
    for (unsigned i = 0; i < open->group->size; i++) {
        EventAttribute event = open->group->events[i];
        event.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        event.disabled = !i;
        event.enable_on_exec = !i && waits_for_exec;
        if ((open->descriptors[i] = event_open(&event, tid, cpu, i ? open->descriptors[0] : -1)) < 0) {
            close_group(open, i);
            return false;
        }
    }
    if (!waits_for_exec)
        ioctl(open->descriptors[0], PERF_EVENT_IOC_ENABLE, 0);
    return true;
}

static bool plan_group(const Access *access, const char *list, CounterGroup *group, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", 0);
    if (!*names || g_strv_length(names) > MAX_GROUP_SIZE)
        return fail_usage(error, "--count takes 1 to %d events, with commas between them", MAX_GROUP_SIZE);
    for (char **name = names; *name; name++) {
        if (!event_find(access, g_strstrip(*name), &group->events[group->size], error))
            return false;
        g_autofree char *plain = plain_name(text_of(*name));
        group->names[group->size++] = g_strdup(usual_counter_name(plain) ? usual_counter_name(plain) : plain);
    }
    OpenGroup trial = {group};
    if (!open_group(&trial, 0, -1, true))
        return fail(error, "this machine cannot count %s at once; give some their own --count", list);
    close_group(&trial, group->size);
    return true;
}

static bool repeats_name(const GArray *groups, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const CounterGroup *group = (const CounterGroup *)groups->data;
         group < (const CounterGroup *)groups->data + groups->len; group++)
        for (unsigned i = 0; i < group->size; i++)
            if (!g_hash_table_add(seen, group->names[i]))
                return !fail_usage(error, "--count names %s twice", group->names[i]);
    return false;
}

GArray *counter_groups_plan(const Access *access, char **lists, GError **error)
{
    /* The two sides of a ratio are counted together. */
    static const char *const usual[] = {"cycles,instructions", "cache-references,cache-misses",
                                        "branches,branch-misses", NULL};
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(CounterGroup));
    g_array_set_clear_func(groups, clear_group);
    for (const char *const *list = lists ? (const char *const *)lists : usual;
         *list && (lists || access->has_hardware); list++) {
        CounterGroup group = {};
        if (plan_group(access, *list, &group, lists ? error : NULL)) {
            g_array_append_val(groups, group);
            continue;
        }
        clear_group(&group);
        if (lists)
            return NULL;
    }
    return groups->len && repeats_name(groups, error) ? NULL : g_steal_pointer(&groups);
}

double reading_amount(const GroupReading *before, const GroupReading *after, unsigned member,
                      double *unwatched)
{
    double enabled = (double)(after->enabled - before->enabled),
           running = (double)(after->running - before->running);
    *unwatched = running && running < enabled ? 1 - running / enabled : 0;
    return enabled && !running ? NAN
                               : (double)(after->values[member] - before->values[member]) / (1 - *unwatched);
}

Counting *counting_start(const GArray *groups, const Moment *whose, bool waits_for_exec)
{
    Counting *counting = g_malloc0(sizeof(Counting) + groups->len * sizeof(OpenGroup));
    counting->whose = *whose;
    for (guint i = 0; i < groups->len; i++) {
        OpenGroup *open = &counting->groups[counting->count];
        *open = (OpenGroup){&g_array_index(groups, CounterGroup, i), .told = whose->time};
        counting->count += open_group(open, whose->tid, whose->tid < 0 ? whose->cpu : -1, waits_for_exec);
    }
    return counting;
}

void counting_free(Counting *counting)
{
    for (unsigned i = 0; i < counting->count; i++)
        close_group(&counting->groups[i], counting->groups[i].group->size);
    g_free(counting);
}

double counting_total(const Counting *counting, const CounterGroup *group, unsigned member)
{
    GroupReading reading;
    for (const OpenGroup *open = counting->groups; open < counting->groups + counting->count; open++)
        if (open->group == group && read(open->descriptors[0], &reading, sizeof reading) > 0 &&
            reading.enabled)
            return reading_amount(&(GroupReading){}, &reading, member, &(double){});
    return NAN;
}

void tell_count(GString *out, Moment at, Value value, int64_t told, int64_t idle_until)
{
    value.type = TRACK_COUNT;
    value.scope = at.tid < 0 ? SCOPE_CPU : SCOPE_THREAD;
    value.start = told;
    if (told < idle_until && idle_until < at.time && value.value != 0) {
        put_value(out, &(Moment){idle_until, at.pid, at.tid, at.cpu},
                  &(Value){value.type, value.name, value.unit, 0, told, value.scope});
        value.start = idle_until;
    }
    put_value(out, &at, &value);
}

void counting_tell(Counting *counting, int64_t idle_until, int64_t now, bool is_last, GString *out)
{
    Moment at = {now, counting->whose.pid, counting->whose.tid, counting->whose.cpu};
    for (OpenGroup *open = counting->groups; open < counting->groups + counting->count; open++) {
        GroupReading reading;
        if (read(open->descriptors[0], &reading, sizeof reading) <= 0 || now <= open->told)
            continue;
        /* A stretch without a turn on the counters joins the next, and is scaled with it. */
        if (reading.running == open->last.running && !is_last) {
            open->has_waited |= reading.enabled != open->last.enabled;
            continue;
        }
        for (unsigned i = 0; i < open->group->size; i++) {
            const char *name = open->group->names[i];
            Value value = {.name = name, .unit = g_str_has_suffix(name, "_clock") ? "ns" : ""};
            value.value = reading_amount(&open->last, &reading, i, &value.unwatched);
            tell_count(out, at, value, open->told, open->has_waited ? 0 : idle_until);
        }
        open->last = reading;
        open->told = now;
        open->has_waited = false;
    }
}
