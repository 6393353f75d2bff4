#include "bench/marked.h"

/* Of one name. All count in its total. */
#define LAUNCHES_KEPT 1000
#define LAUNCHES_SHOWN 3

/* A region has only `started` and `ended`. */
typedef struct weft_mark_launch_ Times;

typedef struct {
    char *name;
    GArray *kept; /* of Times */
    int64_t total, count;
} Launches;

typedef struct {
    GPtrArray *all;
    GHashTable *by_name;
} Named;

typedef struct {
    Launches *launches;
    int64_t start;
} OpenRegion;

typedef struct {
    int64_t time;
    int32_t pid;
    double in_use;
} MemoryChange;

struct Marked {
    Named regions, kernels;
    GHashTable *open; /* by tid: of OpenRegion */
    GArray *memory;
};

static void free_launches(void *data)
{
    Launches *launches = data;
    g_free(launches->name);
    g_array_unref(launches->kept);
    g_free(launches);
}

static Named named_new(void)
{
    return (Named){g_ptr_array_new_with_free_func(free_launches), g_hash_table_new(g_str_hash, g_str_equal)};
}

Marked *marked_new(void)
{
    return g_memdup2(&(Marked){named_new(), named_new(),
                               g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                               g_array_new(false, false, sizeof(MemoryChange))},
                     sizeof(Marked));
}

static void named_clear(Named *named)
{
    g_hash_table_unref(named->by_name);
    g_ptr_array_unref(named->all);
}

void marked_free(Marked *marked)
{
    named_clear(&marked->regions);
    named_clear(&marked->kernels);
    g_hash_table_unref(marked->open);
    g_array_unref(marked->memory);
    g_free(marked);
}

static Launches *launches_of(Named *named, Text text)
{
    char name[UINT8_MAX + 1];
    *(char *)mempcpy(name, text.start, text_length(text)) = '\0';
    Launches *launches = g_hash_table_lookup(named->by_name, name);
    if (!launches) {
        g_ptr_array_add(named->all, launches = g_memdup2(
                                        &(Launches){g_strdup(name), g_array_new(false, false, sizeof(Times))},
                                        sizeof *launches));
        g_hash_table_insert(named->by_name, launches->name, launches);
    }
    return launches;
}

static void add_launch(Launches *launches, Times times)
{
    launches->total += times.ended - times.started;
    if (launches->count++ < LAUNCHES_KEPT)
        g_array_append_val(launches->kept, times);
}

void marked_take(void *context, const Moment *whose, const RecordedMark *mark)
{
    Marked *marked = context;
    GArray *open = g_hash_table_lookup(marked->open, GINT_TO_POINTER(whose->tid));
    if (!open)
        g_hash_table_insert(marked->open, GINT_TO_POINTER(whose->tid),
                            open = g_array_new(false, false, sizeof(OpenRegion)));
    if (mark->kind == WEFT_MARK_BEGIN_) {
        g_array_append_vals(open, &(OpenRegion){launches_of(&marked->regions, mark->name), mark->time}, 1);
    } else if (mark->kind == WEFT_MARK_END_ && open->len) {
        const OpenRegion *region = &g_array_index(open, OpenRegion, open->len - 1);
        add_launch(region->launches, (Times){region->start, .started = region->start, mark->time});
        g_array_set_size(open, open->len - 1);
    } else if (mark->kind == WEFT_MARK_LAUNCH_) {
        add_launch(launches_of(&marked->kernels, mark->name), mark->launch);
    } else if (mark->kind == WEFT_MARK_COUNTER_ && text_equals(mark->name, TEXT(WEFT_MARK_OPENCL_MEMORY_))) {
        g_array_append_vals(marked->memory, &(MemoryChange){mark->time, whose->pid, mark->value}, 1);
    }
}

/* Both kinds of struct start with their time. */
static gint compare_times(gconstpointer a, gconstpointer b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void measure_launches(const Run *run, Launches *launches, bool is_kernel, int64_t shift)
{
    static const char *const stamps[] = {"[queued]", "[flushed]", "[start]", "[end]"};
    Instrument timer = is_kernel ? INSTRUMENT_OPENCL_TIMER : INSTRUMENT_REGION_TIMER;
    g_array_sort(launches->kept, compare_times);
    for (guint i = 0; i < launches->kept->len; i++) {
        const Times *own = &g_array_index(launches->kept, Times, i);
        const int64_t times[] = {own->queued, own->submitted, own->started, own->ended};
        as_detail(
            measure(run, timer, MEASURES_TIME, "", own->ended - own->started, "%s #%u", launches->name, i),
            launches->count > LAUNCHES_SHOWN);
        for (size_t stamp = is_kernel ? 0 : 2; stamp < G_N_ELEMENTS(stamps); stamp++) {
            Series *series = measure(run, timer + 1, MEASURES_MOMENT, "", times[stamp] + shift, "%s%s #%u",
                                     stamps[stamp], launches->name, i);
            as_detail(series, i > 0);
        }
    }
    measure(run, timer, MEASURES_TIME, "", launches->total, "%s total", launches->name);
    if (launches->count > LAUNCHES_KEPT &&
        (is_on(run->instruments, timer) || is_on(run->instruments, timer + 1)))
        test_note(run->test, "only %d launches of %s are kept one by one; its total has all", LAUNCHES_KEPT,
                  launches->name);
}

static void measure_memory(const Run *run, GArray *changes)
{
    g_autoptr(GHashTable) by_pid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double in_use = 0, most = 0, total = 0;
    unsigned allocated = 0, freed = 0;
    g_array_sort(changes, compare_times);
    for (guint i = 0; i < changes->len; i++) {
        const MemoryChange *change = &g_array_index(changes, MemoryChange, i);
        const double *before = g_hash_table_lookup(by_pid, GINT_TO_POINTER(change->pid));
        double size = change->in_use - (before ? *before : 0);
        g_hash_table_insert(by_pid, GINT_TO_POINTER(change->pid), g_memdup2(&change->in_use, sizeof(double)));
        in_use += size;
        most = MAX(most, in_use);
        total += MAX(size, 0);
        freed += size < 0;
        if (size > 0 && allocated++ < LAUNCHES_KEPT)
            as_detail(
                measure(run, INSTRUMENT_OPENCL_MEMORY, MEASURES_BYTES, "", size, "Buffer #%u", allocated - 1),
                true);
    }
    const struct {
        const char *name;
        double value;
        bool is_count, is_detail;
    } figures[] = {{"Num buffers", allocated, true},
                   {"Total memory allocated", total},
                   {"Max memory allocated", most},
                   {"Memory leaked", in_use},
                   {"Num buffers allocated per run", allocated, true, true},
                   {"Total memory allocated per run", total, false, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        as_detail(measure(run, INSTRUMENT_OPENCL_MEMORY,
                          figures[i].is_count ? MEASURES_OTHER : MEASURES_BYTES, "", figures[i].value, "%s",
                          figures[i].name),
                  figures[i].is_detail);
    if (allocated > freed && is_on(run->instruments, INSTRUMENT_OPENCL_MEMORY))
        test_note(run->test, "it leaks %u OpenCL buffer%s of %.0f bytes", allocated - freed,
                  allocated - freed > 1 ? "s" : "", in_use);
}

void marked_measure(Marked *marked, const Run *run, int64_t to_date)
{
    for (guint i = 0; i < marked->regions.all->len; i++)
        measure_launches(run, marked->regions.all->pdata[i], false, to_date);
    for (guint i = 0; i < marked->kernels.all->len; i++)
        measure_launches(run, marked->kernels.all->pdata[i], true, 0);
    if (marked->kernels.all->len) {
        const Times *first = (const Times *)((const Launches *)marked->kernels.all->pdata[0])->kept->data;
        measure(run, INSTRUMENT_OPENCL_TIMESTAMPS, MEASURES_MOMENT, "", first->queued, "Now OpenCL");
        measure(run, INSTRUMENT_OPENCL_TIMESTAMPS, MEASURES_MOMENT, "us",
                first->queued + first->to_host + to_date, "Now Wall clock");
    }
    if (marked->memory->len)
        measure_memory(run, marked->memory);
}
