#include "base/prefetch.h"

#include "base/lock.h"
#include "base/parallel.h"

typedef struct {
    uint32_t sequence, index;
    bool ready;
    GError *error;
    void *item;
} Slot;

struct Prefetch {
    PrefetchPlan plan;
    uint32_t depth;  /* slots for each sequence; item i uses slot i % depth */
    uint32_t *taken; /* by sequence */
    Slot *slots;
    GMutex lock;
    GCond work_added, item_ready;
    GQueue work;
    bool stopping;
    unsigned helper_count, next_worker;
    GThread *helpers[MAX_JOBS];
};

static Slot *slot_of(Prefetch *prefetch, uint32_t sequence, uint32_t index)
{
    return &prefetch->slots[(size_t)sequence * prefetch->depth + index % prefetch->depth];
}

static void request(Prefetch *prefetch, uint32_t sequence, uint32_t index)
{
    if (index >= prefetch->plan.lengths[sequence])
        return;
    Slot *slot = slot_of(prefetch, sequence, index);
    *slot = (Slot){sequence, index, .item = slot->item ? slot->item : g_malloc0(prefetch->plan.slot_size)};
    g_queue_push_tail(&prefetch->work, slot);
    /* Waking a thread costs as much as a small item, so let work gather first. */
    if (prefetch->work.length >= prefetch->depth / 2)
        g_cond_signal(&prefetch->work_added);
}

/* Called with the lock held. False if there is nothing to make. */
static bool make_one(Prefetch *prefetch, unsigned worker)
{
    Slot *slot = g_queue_pop_head(&prefetch->work);
    if (!slot)
        return false;
    g_mutex_unlock(&prefetch->lock);
    prefetch->plan.make(prefetch->plan.context, slot->sequence, slot->index, slot->item, worker,
                        &slot->error);
    g_mutex_lock(&prefetch->lock);
    slot->ready = true;
    g_cond_signal(&prefetch->item_ready);
    return true;
}

static void *help(void *data)
{
    Prefetch *prefetch = data;
    g_mutex_lock(&prefetch->lock);
    unsigned worker = ++prefetch->next_worker;
    while (!prefetch->stopping)
        if (!make_one(prefetch, worker))
            g_cond_wait(&prefetch->work_added, &prefetch->lock);
    g_mutex_unlock(&prefetch->lock);
    return NULL;
}

Prefetch *prefetch_start(const PrefetchPlan *plan, unsigned jobs)
{
    Prefetch *prefetch = g_new0(Prefetch, 1);
    prefetch->plan = *plan;
    prefetch->depth = 3 + 3 * jobs / MAX(plan->sequence_count, 1);
    prefetch->taken = g_new0(uint32_t, plan->sequence_count);
    prefetch->slots = g_new0(Slot, (size_t)plan->sequence_count * prefetch->depth);
    g_mutex_init(&prefetch->lock);
    g_cond_init(&prefetch->work_added);
    g_cond_init(&prefetch->item_ready);
    for (uint32_t index = 0; index < prefetch->depth; index++)
        for (uint32_t sequence = 0; sequence < plan->sequence_count; sequence++)
            request(prefetch, sequence, index);
    unsigned wanted = MIN(jobs, prefetch->work.length);
    while (prefetch->helper_count + 1 < wanted &&
           (prefetch->helpers[prefetch->helper_count] = g_thread_try_new("weft", help, prefetch, NULL)))
        prefetch->helper_count++;
    return prefetch;
}

void *prefetch_next(Prefetch *prefetch, uint32_t sequence, GError **error)
{
    uint32_t index = prefetch->taken[sequence];
    if (index == prefetch->plan.lengths[sequence])
        return NULL;
    prefetch->taken[sequence]++;
    Slot *slot = slot_of(prefetch, sequence, index);
    g_mutex_lock(&prefetch->lock);
    if (index)
        request(prefetch, sequence, index - 1 + prefetch->depth);
    while (!slot->ready)
        if (!make_one(prefetch, 0))
            g_cond_wait(&prefetch->item_ready, &prefetch->lock);
    g_mutex_unlock(&prefetch->lock);
    if (!slot->error)
        return slot->item;
    g_propagate_error(error, g_steal_pointer(&slot->error));
    return NULL;
}

bool prefetch_help(Prefetch *prefetch, unsigned worker)
{
    HOLD_LOCK(&prefetch->lock);
    return make_one(prefetch, worker);
}

void prefetch_free(Prefetch *prefetch)
{
    g_mutex_lock(&prefetch->lock);
    prefetch->stopping = true;
    g_cond_broadcast(&prefetch->work_added);
    g_mutex_unlock(&prefetch->lock);
    for (unsigned i = 0; i < prefetch->helper_count; i++)
        g_thread_join(prefetch->helpers[i]);
    for (size_t i = 0; i < (size_t)prefetch->plan.sequence_count * prefetch->depth; i++) {
        Slot *slot = &prefetch->slots[i];
        if (slot->item)
            prefetch->plan.clear_slot(slot->item);
        g_free(slot->item);
        g_clear_error(&slot->error);
    }
    g_queue_clear(&prefetch->work);
    g_cond_clear(&prefetch->item_ready);
    g_cond_clear(&prefetch->work_added);
    g_mutex_clear(&prefetch->lock);
    g_free(prefetch->slots);
    g_free(prefetch->taken);
    g_free(prefetch);
}
