#include "analysis/sample_load.h"

#include "analysis/colour.h"
#include "analysis/report.h"
#include "analysis/view.h"

/* With fewer on each CPU, a bucket's shares are mostly chance. */
#define SAMPLES_PER_BUCKET 6
#define FOLDED_COLOUR 0xa9b1bc
#define IDLE_BAND_COLOUR 0xe3e6eb

static uint32_t item_count(const Trace *trace, LoadBy by)
{
    return by == BY_THREAD   ? COUNT(trace->threads)
           : by == BY_BINARY ? COUNT(trace->binaries)
                             : COUNT(trace->functions);
}

/* NONE if the selection leaves the sample out. The walk is of every thread. */
static inline uint32_t item_of(const SampleWalk *walk, const Selection *selection)
{
    const Trace *trace = walk->trace;
    if (!selects_thread(selection, walk->thread) || !sample_is_in_functions(walk))
        return NONE;
    if (selection->by == BY_THREAD)
        return walk->thread;
    uint32_t function = stack_function(trace, trace->samples.stack[walk->row]);
    return selection->by == BY_FUNCTION ? function : trace->functions.binary[function];
}

static Selection of_every_thread(const Selection *selection)
{
    Selection wider = *selection;
    wider.threads = NULL;
    return wider;
}

static const char *item_name(const Trace *trace, LoadBy by, uint32_t item)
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

/* By binary or function: its place in the whole profile, from the largest. Colours follow it, so that the
 * largest differ most and none changes with the view. NULL for threads, which have their own. To be freed. */
static uint32_t *rank_items(const Trace *trace, LoadBy by, uint32_t profile)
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

static uint32_t item_colour(const Trace *trace, const uint32_t *ranks, uint32_t item)
{
    return ranks                 ? series_colour(ranks[item])
           : item == IDLE_THREAD ? IDLE_BAND_COLOUR
                                 : thread_colour(trace, item);
}

typedef struct {
    uint32_t bucket, item; /* item: NONE for the bucket's whole */
    Weight weight;
    int64_t first, last;
} Tally;

typedef struct {
    GArray *list;
    Map places;
} Tallies;

static void tallies_clear(Tallies *tallies)
{
    g_array_unref(tallies->list);
    map_free(&tallies->places);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tallies, tallies_clear)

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

/* Buckets of `width` start at `start`. A width of 0 makes one. */
static bool tally_all(const Trace *trace, const Selection *selection, uint32_t profile, int64_t start,
                      int64_t width, Tallies *tallies, GError **error)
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

static bool fill_load(const Trace *trace, const Selection *selection, uint32_t profile, Result *result,
                      GError **error)
{
    g_auto(Tallies) tallies = {g_array_new(false, false, sizeof(Tally))};
    int64_t start = MAX(selection->from, trace->start), width = selection->interval;
    if (width && (trace->end - start) / width >= NONE)
        return fail_usage(error, "the interval is too short: there would be more than four billion");
    if (!tally_all(trace, selection, profile, start, width, &tallies, error))
        return false;
    LoadBy by = selection->by;
    g_autofree uint32_t *ranks = rank_items(trace, by, profile);
    Weight whole = {};
    for (guint i = 0; i < tallies.list->len; i++) {
        Tally own = g_array_index(tallies.list, Tally, i);
        if (own.item == NONE) {
            whole = own.weight;
            continue;
        }
        result_add(
            result, integer_cell_if(width, start + own.bucket * width), percent_cell(own.weight, whole),
            integer_cell((int64_t)own.weight.samples), integer_cell((int64_t)own.weight.period),
            text_cell(item_name(trace, by, own.item)),
            by == BY_THREAD ? integer_cell(thread_pid(trace, own.item)) : EMPTY_CELL,
            by == BY_THREAD ? integer_cell(trace->threads.tid[own.item]) : EMPTY_CELL,
            text_cell(by == BY_FUNCTION ? binary_name(trace, trace->functions.binary[own.item]) : NULL),
            integer_cell(own.first), integer_cell(own.last), integer_cell(own.item),
            integer_cell(item_colour(trace, ranks, own.item)), EMPTY_CELL);
    }
    return true;
}

static const ResultColumn load_columns[] = {{"start_ns", UNIT_TIME}, {"share_percent", UNIT_PERCENT},
                                            {"samples", UNIT_COUNT}, {"period", UNIT_COUNT, true},
                                            {"name", UNIT_TEXT},     {"pid", UNIT_ID},
                                            {"tid", UNIT_ID},        {"binary", UNIT_TEXT},
                                            {"first_ns", UNIT_TIME}, {"last_ns", UNIT_TIME},
                                            {"item", UNIT_ID, true}, {"colour", UNIT_ID, true},
                                            {"event", UNIT_TEXT},    {}};

const Report load_report = {"load",
                            "each thread's, binary's or function's share (--by) of each --interval",
                            load_columns,
                            .is_ranking = true,
                            .fill_profile = fill_load,
                            .uses = USES_LOAD};

static void clear_band(void *band)
{
    g_free(((Band *)band)->name);
}

void load_graphs_clear(LoadGraphs *graphs)
{
    g_clear_pointer(&graphs->bands, g_array_unref);
    g_free(graphs->shares);
}

static char *band_name(const Trace *trace, LoadBy by, uint32_t item)
{
    GString *name = g_string_new(by == BY_FUNCTION ? NULL : item_name(trace, by, item));
    if (by == BY_FUNCTION)
        append_function_label(name, trace, item);
    else if (by == BY_THREAD && item != IDLE_THREAD)
        g_string_append_printf(name, " %" G_GINT64_FORMAT, trace->threads.tid[item]);
    return g_string_free(name, false);
}

static void choose_bands(const Trace *trace, LoadBy by, const GArray *tallies, const LoadRequest *request,
                         GArray *bands)
{
    g_autofree uint32_t *ranks = rank_items(trace, by, request->profile);
    Band folded = {NONE, FOLDED_COLOUR, NULL, 0, AFTER_TRACE, BEFORE_TRACE};
    for (guint i = 1; i < tallies->len; i++) {
        Tally own = g_array_index(tallies, Tally, i);
        double percent =
            100 * (double)own.weight.period / (double)MAX(g_array_index(tallies, Tally, 0).weight.period, 1);
        if (percent >= request->threshold_percent && bands->len < MAX_BANDS - 1) {
            Band band = {own.item,
                         item_colour(trace, ranks, own.item),
                         band_name(trace, by, own.item),
                         percent,
                         own.first,
                         own.last};
            /* With idle on top, the rest reads as the machine's load. */
            g_array_insert_val(bands, by == BY_THREAD && own.item == IDLE_THREAD ? 0 : bands->len, band);
            continue;
        }
        folded.percent += percent;
        folded.first = MIN(folded.first, own.first);
        folded.last = MAX(folded.last, own.last);
    }
    if (tallies->len > bands->len + 1) {
        folded.name = g_strdup_printf("other (%u)", tallies->len - 1 - bands->len);
        g_array_append_val(bands, folded);
    }
}

static void choose_buckets(const Trace *trace, const Selection *selection, uint64_t samples, uint32_t most,
                           LoadGraphs *graphs)
{
    int64_t span = MAX(selection->to - selection->from, 1);
    uint64_t wanted = samples / SAMPLES_PER_BUCKET / CLAMP(COUNT(trace->cpus), 1, 4);
    int64_t count = (int64_t)MAX(MIN(MAX(wanted, 8), most), 1);
    int64_t width = graphs->width =
        selection->interval ? selection->interval : round_step(MIN((span + count - 1) / count, MAX_TIME / 8));
    graphs->start =
        selection->interval ? selection->from : selection->from - (selection->from % width + width) % width;
    graphs->bucket_count =
        (uint32_t)MIN((selection->from - graphs->start + span - 1) / width + 1, MAX_BUCKETS + 1);
}

static void fill_shares(const Trace *trace, const Selection *selection, const LoadRequest *request,
                        LoadGraphs *graphs)
{
    uint32_t bands = graphs->bands->len, items = item_count(trace, selection->by), machine = NONE;
    g_autofree uint32_t *graph_of_cpu =
        memset(g_new(uint32_t, COUNT(trace->cpus) + 1), 0xff, (COUNT(trace->cpus) + 1) * sizeof(uint32_t));
    for (uint32_t graph = 0; graph < request->graph_count; graph++)
        *(request->cpus[graph] == WHOLE_MACHINE ? &machine : &graph_of_cpu[request->cpus[graph] + 1]) = graph;
    /* An item that only the edges of the buckets hold is drawn with the folded ones, or not at all. */
    bool has_folded = bands && g_array_index(graphs->bands, Band, bands - 1).item == NONE;
    g_autofree uint8_t *band_of = memset(g_malloc(items + 1), (int)(bands - has_folded), items + 1);
    for (uint32_t band = 0; band < bands - has_folded; band++)
        band_of[g_array_index(graphs->bands, Band, band).item] = (uint8_t)band;

    /* Each bucket has a last sum for what is not drawn. */
    size_t cells = (size_t)request->graph_count * graphs->bucket_count;
    g_autofree uint64_t *sums = g_new0(uint64_t, (bands + 1) * cells + 1);
    Selection grid = of_every_thread(selection);
    grid.from = graphs->start;
    grid.to = graphs->start + graphs->bucket_count * graphs->width;
    for (SampleWalk walk = walk_samples(trace, &grid, request->profile); next_sample(&walk);) {
        uint32_t item = item_of(&walk, selection), band = item == NONE ? bands : band_of[item];
        size_t bucket = (size_t)((trace->samples.time[walk.row] - grid.from) / graphs->width);
        const uint32_t targets[] = {machine, graph_of_cpu[(uint16_t)(trace->samples.cpu[walk.row] + 1)]};
        for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
            if (targets[i] != NONE)
                sums[((size_t)targets[i] * graphs->bucket_count + bucket) * (bands + 1) + band] +=
                    trace->samples.period[walk.row];
    }
    graphs->shares = g_new0(float, cells *bands + 1);
    for (size_t cell = 0; cell < cells; cell++) {
        double whole = 0;
        for (uint32_t band = 0; band <= bands; band++)
            whole += (double)sums[cell * (bands + 1) + band];
        for (uint32_t band = 0; whole && band < bands; band++)
            graphs->shares[cell * bands + band] = (float)((double)sums[cell * (bands + 1) + band] / whole);
    }
}

bool load_graphs_make(const Trace *trace, const Selection *selection, const LoadRequest *request,
                      LoadGraphs *graphs, GError **error)
{
    g_auto(Tallies) tallies = {g_array_new(false, false, sizeof(Tally))};
    if (!tally_all(trace, selection, request->profile, 0, 0, &tallies, error))
        return false;
    graphs->bands = g_array_new(false, false, sizeof(Band));
    g_array_set_clear_func(graphs->bands, clear_band);
    choose_bands(trace, selection->by, tallies.list, request, graphs->bands);
    choose_buckets(trace, selection,
                   tallies.list->len ? g_array_index(tallies.list, Tally, 0).weight.samples : 0,
                   request->most_buckets, graphs);
    if (graphs->bucket_count > MAX_BUCKETS)
        return fail_usage(error, "the interval is too short: a graph has at most %d", MAX_BUCKETS);
    fill_shares(trace, selection, request, graphs);
    return true;
}
