#include "bench/instruments.h"

#include "base/text.h"

#define LONGEST_COMPARED 64

static const Scale nanoseconds[] = {
    {"", 1, "ns"}, {"_us", 1e3, "us"}, {"_ms", 1e6, "ms"}, {"_s", 1e9, "s"}, {}};
static const Scale microseconds[] = {{"", 1e3, "us"}, {"_ms", 1e6, "ms"}, {"_s", 1e9, "s"}, {}};
static const Scale ones[] = {{"", 1, ""}, {"_k", 1e3, "K "}, {"_m", 1e6, "M "}, {}};
static const Scale plain[] = {{"", 1, ""}, {}};

const InstrumentInfo instrument_info[INSTRUMENT_COUNT] = {
    {"wall_clock_timer", "Wall clock", microseconds},
    {"wall_clock_timestamps", "Wall clock timestamps", microseconds},
    {"cpu_time", "CPU time", microseconds},
    {"memory", "Memory", ones},
    {"sched", "Scheduling", microseconds},
    {"pmu_cycles", "PMU Counter", ones},
    {"pmu_instructions", "PMU Counter", ones},
    {"scheduler_timer", "SchedulerTimer", microseconds},
    {"scheduler_timestamps", "SchedulerTimestamps", microseconds},
    {"mali", "Mali Counter", ones},
    {"gpu", "GPU", ones},
    {"energy", "Energy", plain},
    {"opencl_timer", "OpenCLTimer", nanoseconds},
    {"opencl_timestamps", "OpenCLTimestamps", nanoseconds},
    {"opencl_memory_usage", "OpenCLMemoryUsage", ones},
    {"--count", "Counters", plain},
};

/* A name stands for the instruments from `first` to `last`. */
typedef struct {
    char *name;
    Instrument first, last;
    const Scale *scale; /* NULL for each one's usual */
} Name;

static void add_names(GArray *names, const char *stem, Instrument first, Instrument last)
{
    for (const Scale *scale = instrument_info[first].scales; scale->suffix; scale++)
        g_array_append_vals(names, &(Name){g_strconcat(stem, scale->suffix, NULL), first, last, scale}, 1);
}

static void clear_name(void *name)
{
    g_free(((Name *)name)->name);
}

static GArray *list_names(void)
{
    GArray *names = g_array_new(true, false, sizeof(Name));
    g_array_set_clear_func(names, clear_name);
    add_names(names, "pmu", INSTRUMENT_PMU_CYCLES, INSTRUMENT_PMU_INSTRUCTIONS);
    for (Instrument each = 0; each < INSTRUMENT_COUNTERS; each++)
        add_names(names, instrument_info[each].name, each, each);
    const Name others[] = {{g_strdup("wall_clock"), .scale = microseconds},
                           {g_strdup("all"), 0, INSTRUMENT_COUNTERS - 1},
                           {g_strdup("none"), 1, 0}};
    return g_array_append_vals(names, others, G_N_ELEMENTS(others));
}

/* Levenshtein's. */
static size_t distance(const char *typed, const char *known)
{
    size_t row[LONGEST_COMPARED + 1], length = MIN(strlen(typed), LONGEST_COMPARED);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (g_ascii_tolower(typed[i - 1]) != *known);
            diagonal = row[i];
            row[i] = MIN(MIN(row[i], row[i - 1]) + 1, replaced);
        }
    }
    return row[length];
}

static bool choose(Instruments *instruments, const GArray *names, const char *typed, GError **error)
{
    const Name *nearest = (const Name *)names->data;
    for (const Name *name = nearest; name->name; name++)
        nearest = distance(typed, name->name) < distance(typed, nearest->name) ? name : nearest;
    if (g_ascii_strcasecmp(typed, nearest->name) != 0)
        return fail_usage(error, "no instrument is called \"%s\"; did you mean %s?", typed, nearest->name);
    for (Instrument each = nearest->first; each <= nearest->last; each++) {
        InstrumentChoice *choice = &instruments->of[each];
        bool names_scale = nearest->scale && *nearest->scale->suffix;
        if (names_scale && choice->is_scale_named && choice->scale != nearest->scale)
            return fail_usage(error, "%s is asked for at two scales", instrument_info[each].name);
        if (names_scale || !choice->scale)
            *choice = (InstrumentChoice){nearest->scale ? nearest->scale : instrument_info[each].scales,
                                         names_scale};
    }
    return true;
}

bool instruments_choose(Instruments *instruments, char **lists, GError **error)
{
    g_autoptr(GArray) names = list_names();
    g_autofree char *joined = lists ? g_strjoinv(",", lists) : g_strdup("wall_clock,cpu_time,memory,pmu");
    g_auto(GStrv) typed = g_strsplit(joined, ",", 0);
    *instruments = (Instruments){};
    for (char **name = typed; *name; name++)
        if (*g_strstrip(*name) && !choose(instruments, names, *name, error))
            return false;
    for (Instrument each = 0; each < INSTRUMENT_COUNT; each++)
        instruments->of[each].is_optional = !lists;
    return true;
}

void instruments_clear(Instruments *instruments)
{
    for (Instrument each = 0; each < INSTRUMENT_COUNT; each++)
        g_clear_pointer(&instruments->of[each].unavailable, g_free);
}

void set_unavailable(Instruments *instruments, Instrument instrument, const char *reason)
{
    if (is_on(instruments, instrument))
        instruments->of[instrument].unavailable = g_strdup(reason);
}
