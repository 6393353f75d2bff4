#include "analysis/load_graphs.h"

#include "analysis/load_tallies.h"
#include "analysis/view.h"

/* With fewer on each CPU, a bucket's shares are mostly chance. */
#define SAMPLES_PER_BUCKET 6
#define FOLDED_COLOUR 0xa9b1bc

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
