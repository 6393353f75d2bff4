#include "analysis/why/batches.h"

#include "base/parts.h"
#include "model/spans.h"

/* So few that a batch's ledger stays in the cache. A thread counts for a few too. */
#define STATES_PER_BATCH 8192
#define STATES_PER_THREAD 32

typedef struct {
    const Evidence *evidence;
    const Stretch *stretches;
    GArray *starts; /* of guint: each batch's first stretch, and then their number */
    BatchTaker take;
    void *context;
} Batches;

static gint compare_names(gconstpointer a, gconstpointer b, gpointer names)
{
    uint32_t first = ((const uint32_t *)names)[((const Stretch *)a)->thread],
             second = ((const uint32_t *)names)[((const Stretch *)b)->thread];
    return (first > second) - (first < second);
}

static bool split_batch(void *context, uint32_t batch, unsigned worker, GString *out, GError **error)
{
    const Batches *batches = context;
    const guint *start = &g_array_index(batches->starts, guint, batch);
    g_autoptr(GArray) parts =
        split_time(batches->evidence, batches->stretches + start[0], start[1] - start[0], false, NULL);
    if (parts->len)
        append_text(out, text_sized(parts->data, parts->len * sizeof(TimePart)));
    return true;
}

static bool take_batch(void *context, uint32_t batch, Text parts, GError **error)
{
    const Batches *batches = context;
    batches->take(batches->context, (const TimePart *)parts.start, text_length(parts) / sizeof(TimePart));
    return true;
}

/* Samples speak for all threads of a name, and nothing else passes between threads. */
bool split_in_batches(const Evidence *evidence, const GArray *stretches, BatchTaker take, void *context,
                      GError **error)
{
    const Trace *trace = evidence->trace;
    g_autoptr(GArray) sorted = g_array_copy((GArray *)stretches),
                      starts = g_array_new(false, false, sizeof(guint));
    g_array_sort_with_data(sorted, compare_names, trace->threads.name);
    const Stretch *all = (const Stretch *)sorted->data;
    size_t states = 0;
    bool has_samples = evidence->profile != NONE || evidence->waits != NONE;
    for (guint i = 0; i < sorted->len; i++) {
        if (!i || (states >= STATES_PER_BATCH &&
                   (!has_samples || compare_names(&all[i - 1], &all[i], trace->threads.name)))) {
            g_array_append_val(starts, i);
            states = 0;
        }
        Rows rows = span_rows(trace, SPANS_STATES, all[i].thread);
        states += STATES_PER_THREAD + rows.end - rows.first;
    }
    g_array_append_val(starts, sorted->len);
    return make_in_parts(trace->jobs, starts->len - 1, split_batch, take_batch,
                         &(Batches){evidence, all, starts, take, context}, error);
}
