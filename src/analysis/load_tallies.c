#include "analysis/load_tallies.h"

#include "analysis/colour.h"

#define IDLE_BAND_COLOUR 0xe3e6eb

const char *item_name(const Trace *trace, LoadBy by, uint32_t item)
{
    return by == BY_THREAD   ? thread_name(trace, item)
           : by == BY_BINARY ? binary_name(trace, item)
                             : function_name(trace, item);
}

static gint compare_periods(gconstpointer a, gconstpointer b, gpointer periods)
{
    uint64_t first = ((const uint64_t *)periods)[*(const uint32_t *)a],
             second = ((const uint64_t *)periods)[*(const uint32_t *)b];
    return (first < second) - (first > second);
}

uint32_t *rank_items(const Trace *trace, LoadBy by, uint32_t profile)
{
    if (by == BY_THREAD)
        return NULL;
    uint32_t count = item_count(trace, by), *ranks = g_new(uint32_t, count);
    g_autofree uint64_t *periods = g_new0(uint64_t, count);
    g_autofree uint32_t *order = g_new(uint32_t, count);
    Selection all = SELECT_ALL;
    all.by = by;
    for (SampleWalk walk = walk_samples(trace, &all, profile); next_sample(&walk);)
        periods[item_of(&walk, &all)] += trace->samples.period[walk.row];
    for (uint32_t item = 0; item < count; item++)
        order[item] = item;
    g_qsort_with_data(order, (gint)count, sizeof *order, compare_periods, periods);
    for (uint32_t rank = 0; rank < count; rank++)
        ranks[order[rank]] = rank;
    return ranks;
}

uint32_t item_colour(const Trace *trace, const uint32_t *ranks, uint32_t item)
{
    return ranks                 ? series_colour(ranks[item])
           : item == IDLE_THREAD ? IDLE_BAND_COLOUR
                                 : thread_colour(trace, item);
}

static inline bool tally(Tallies *tallies, uint32_t bucket, uint32_t item, int64_t time, Weight weight,
                         GError **error)
{
    uint32_t place = map_get(&tallies->places, key_of(bucket, item));
    if (G_UNLIKELY(place == NONE)) {
        if (!map_put(&tallies->places, key_of(bucket, item), place = tallies->list->len, error))
            return false;
        g_array_append_vals(tallies->list, &(Tally){bucket, item, {}, time, time}, 1);
    }
    Tally *own = &g_array_index(tallies->list, Tally, place);
    weight_add(&own->weight, weight);
    own->first = MIN(own->first, time);
    own->last = MAX(own->last, time);
    return true;
}

/* By bucket, with the whole first and then the largest. */
static gint compare_tallies(gconstpointer a, gconstpointer b)
{
    const Tally *first = a, *second = b;
    if (first->bucket != second->bucket)
        return first->bucket < second->bucket ? -1 : 1;
    if (first->weight.period != second->weight.period)
        return first->weight.period > second->weight.period ? -1 : 1;
    return first->item + 1 < second->item + 1 ? -1 : 1;
}

bool tally_all(const Trace *trace, const Selection *selection, uint32_t profile, int64_t start, int64_t width,
               Tallies *tallies, GError **error)
{
    Selection wider = of_every_thread(selection);
    for (SampleWalk walk = walk_samples(trace, &wider, profile); next_sample(&walk);) {
        int64_t time = trace->samples.time[walk.row];
        uint32_t bucket = width ? (uint32_t)((time - start) / width) : 0, item = item_of(&walk, selection);
        if (!tally(tallies, bucket, NONE, time, sample_weight(&walk), error) ||
            (item != NONE && !tally(tallies, bucket, item, time, sample_weight(&walk), error)))
            return false;
    }
    g_array_sort(tallies->list, compare_tallies);
    return true;
}
