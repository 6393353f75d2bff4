#include "analysis/counter_figures.h"

#include "analysis/counter_tracks.h"

#include <math.h>

typedef enum { SUM, DIFFERENCE, RATIO, PER_THOUSAND, SHARE_OF_BOTH } Operation;

/* A later one may use an earlier one's result. Of two for one name, the first that can be worked out counts.
 */
static const struct {
    const char *name, *first;
    Operation operation;
    const char *second;
} recipes[] = {
    {"l1_misses", "l2_hits", SUM, "l2_misses"},
    {"l2_hits", "l2_accesses", DIFFERENCE, "l2_misses"},
    {"l3_hits", "l3_accesses", DIFFERENCE, "l3_misses"},
    {"l1_misses", "l2_hits", SUM, "l2_misses"},
    {"ipc", "instructions", RATIO, "cycles"},
    {"ipc", "ipc" RATIO_PART, RATIO, "ipc" RATIO_WHOLE},
    {"l1_miss_rate", "l1_misses", RATIO, "l1_accesses"},
    {"l1_miss_rate", "l1_misses", SHARE_OF_BOTH, "l1_hits"},
    {"l2_miss_rate", "l2_misses", SHARE_OF_BOTH, "l2_hits"},
    {"l3_miss_rate", "l3_misses", SHARE_OF_BOTH, "l3_hits"},
    {"cache_miss_rate", "cache_misses", RATIO, "cache_references"},
    {"tlb_miss_rate", "tlb_misses", RATIO, "tlb_accesses"},
    {"branch_miss_rate", "branch_misses", RATIO, "branches"},
    {"l1_mpki", "l1_misses", PER_THOUSAND, "instructions"},
    {"l2_mpki", "l2_misses", PER_THOUSAND, "instructions"},
    {"l3_mpki", "l3_misses", PER_THOUSAND, "instructions"},
    {"cache_mpki", "cache_misses", PER_THOUSAND, "instructions"},
    {"tlb_mpki", "tlb_misses", PER_THOUSAND, "instructions"},
    {"branch_mpki", "branch_misses", PER_THOUSAND, "instructions"},
    {"l2_cycles_lost", "l2_cycles_lost" RATIO_PART, RATIO, "l2_cycles_lost" RATIO_WHOLE},
    {"l3_cycles_lost", "l3_cycles_lost" RATIO_PART, RATIO, "l3_cycles_lost" RATIO_WHOLE},
    {"tlb_cycles_lost", "tlb_cycles_lost" RATIO_PART, RATIO, "tlb_cycles_lost" RATIO_WHOLE},
    {"frontend_cycles_lost", "stalled_cycles_frontend", RATIO, "cycles"},
    {"backend_cycles_lost", "stalled_cycles_backend", RATIO, "cycles"},
};

typedef struct {
    uint32_t slot, first, second;
    Operation operation;
} Formula;

FigureNames figure_names_new(void)
{
    return (FigureNames){g_ptr_array_new(), g_ptr_array_new(), g_array_new(false, false, sizeof(Formula)),
                         g_array_new(false, false, sizeof(unsigned))};
}

void figure_names_clear(FigureNames *names)
{
    g_ptr_array_unref(names->names);
    g_ptr_array_unref(names->units);
    g_array_unref(names->formulas);
    g_array_unref(names->ranks);
    map_free(&names->by_string);
}

/* A rank is a place in this list; other counts come next, and other levels last. */
static const char *const foremost[] = {"cycles", "instructions", "ipc", "l1_", "l2_", "l3_", "tlb_"};
#define RANKS (G_N_ELEMENTS(foremost) + 2)

static uint32_t add_name(FigureNames *names, const char *name, const char *unit, bool is_level)
{
    unsigned rank = 0;
    while (rank < G_N_ELEMENTS(foremost) && !g_str_has_prefix(name, foremost[rank]))
        rank++;
    g_array_append_vals(names->ranks, &(unsigned){rank + (is_level && rank == G_N_ELEMENTS(foremost))}, 1);
    g_ptr_array_add(names->names, (void *)name);
    g_ptr_array_add(names->units, (void *)unit);
    return names->names->len - 1;
}

/* A count and a level of one name stay apart, and so do different units. */
uint32_t figure_slot(FigureNames *names, const Trace *trace, uint32_t track)
{
    uint32_t unit = trace->tracks.unit[track];
    uint64_t key =
        key_of(trace->tracks.name[track], 2 * unit + track_has_readings(trace->tracks.type[track]));
    uint32_t slot = map_get(&names->by_string, key);
    if (slot == NONE)
        map_put(&names->by_string, key,
                slot = add_name(names, counter_name(trace, track), unit ? trace_string(trace, unit) : NULL,
                                !(key & 1)),
                NULL);
    return slot;
}

static uint32_t find_name(const FigureNames *names, const char *name)
{
    guint slot;
    return g_ptr_array_find_with_equal_func(names->names, name, g_str_equal, &slot) ? slot : NONE;
}

void figure_names_complete(FigureNames *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
        Formula formula = {find_name(names, recipes[i].name), find_name(names, recipes[i].first),
                           find_name(names, recipes[i].second), recipes[i].operation};
        if (formula.first == NONE || formula.second == NONE)
            continue;
        formula.slot = formula.slot != NONE ? formula.slot : add_name(names, recipes[i].name, NULL, false);
        g_array_append_val(names->formulas, formula);
    }
}

FigureSet figure_set_new(const FigureNames *names)
{
    guint slots = names->names->len + 1;
    return (FigureSet){g_new(Figure, slots), g_new0(bool, slots), g_new(uint32_t, slots),
                       g_new(uint32_t, slots)};
}

void figure_set_clear(FigureSet *set)
{
    g_free(set->figures);
    g_free(set->has);
    g_free(set->present);
    g_free(set->scratch);
}

static double work_out(Operation operation, double first, double second)
{
    double divisor = operation == SHARE_OF_BOTH ? first + second : second;
    if (operation <= DIFFERENCE)
        return operation == SUM ? first + second : first < second ? 0 : first - second;
    return divisor != 0 ? (operation == PER_THOUSAND ? 1000 : 1) * first / divisor : NAN;
}

static void sort_present(FigureSet *set, const unsigned *ranks)
{
    uint32_t starts[RANKS + 1] = {};
    for (uint32_t i = 0; i < set->count; i++)
        starts[ranks[set->scratch[i] = set->present[i]] + 1]++;
    for (unsigned rank = 1; rank < RANKS; rank++)
        starts[rank] += starts[rank - 1];
    for (uint32_t i = 0; i < set->count; i++)
        set->present[starts[ranks[set->scratch[i]]]++] = set->scratch[i];
}

/* A ratio of sums is better than a logged ratio's mean, and takes its place. */
void figure_set_derive(FigureSet *set, const FigureNames *names)
{
    for (guint i = 0; i < names->formulas->len; i++) {
        const Formula *formula = &g_array_index(names->formulas, Formula, i);
        const Figure *first = &set->figures[formula->first], *second = &set->figures[formula->second];
        if (!set->has[formula->first] || !set->has[formula->second])
            continue;
        double value = work_out(formula->operation, first->value, second->value);
        bool is_count = formula->operation <= DIFFERENCE,
             is_known = set->has[formula->slot] && !isnan(set->figures[formula->slot].value);
        if (!is_known || (!is_count && !isnan(value) && !set->figures[formula->slot].is_derived))
            figure_set_put(
                set, formula->slot,
                (Figure){
                    value, is_count ? work_out(formula->operation, first->counted, second->counted) : NAN,
                    MIN(first->coverage, second->coverage), first->is_estimate || second->is_estimate, true});
    }
    sort_present(set, (const unsigned *)names->ranks->data);
}

void figure_set_empty(FigureSet *set)
{
    while (set->count)
        set->has[set->present[--set->count]] = false;
}
