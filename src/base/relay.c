#include "base/relay.h"

#include "base/lock.h"

struct Relay {
    const RelayPlan *plan;
    bool has_thread, has_ended, has_failed;
    size_t passed, consumed;
    GMutex lock;
    GCond changed;
    GError *producer_error, *consumer_error;
};

static void *item_at(const Relay *relay, size_t number)
{
    return (char *)relay->plan->items + number % relay->plan->item_count * relay->plan->item_size;
}

static bool wait_for_room(Relay *relay, size_t most_in_use)
{
    HOLD_LOCK(&relay->lock);
    while (relay->passed - relay->consumed > most_in_use && !relay->has_failed)
        g_cond_wait(&relay->changed, &relay->lock);
    return !relay->has_failed;
}

void *relay_take(Relay *relay)
{
    return wait_for_room(relay, relay->plan->item_count - 1) ? item_at(relay, relay->passed) : NULL;
}

bool relay_wait(Relay *relay)
{
    return wait_for_room(relay, 0);
}

static bool consume_next(Relay *relay)
{
    bool ok =
        relay->plan->consume(relay->plan->consumer, item_at(relay, relay->consumed), &relay->consumer_error);
    HOLD_LOCK(&relay->lock);
    relay->consumed++;
    relay->has_failed = !ok;
    g_cond_broadcast(&relay->changed);
    return ok;
}

void relay_pass(Relay *relay)
{
    g_mutex_lock(&relay->lock);
    relay->passed++;
    g_cond_broadcast(&relay->changed);
    g_mutex_unlock(&relay->lock);
    if (!relay->has_thread)
        consume_next(relay);
}

static void *produce(void *context)
{
    Relay *relay = context;
    relay->plan->produce(relay->plan->producer, relay, &relay->producer_error);
    HOLD_LOCK(&relay->lock);
    relay->has_ended = true;
    g_cond_broadcast(&relay->changed);
    return NULL;
}

static bool wait_for_item(Relay *relay)
{
    HOLD_LOCK(&relay->lock);
    while (relay->consumed == relay->passed && !relay->has_ended)
        g_cond_wait(&relay->changed, &relay->lock);
    return relay->consumed < relay->passed;
}

bool relay_run(const RelayPlan *plan, bool with_thread, GError **error)
{
    Relay relay = {plan, with_thread};
    g_mutex_init(&relay.lock);
    g_cond_init(&relay.changed);
    GThread *thread = with_thread ? g_thread_try_new("weft-relay", produce, &relay, NULL) : NULL;
    if (thread) {
        while (wait_for_item(&relay) && consume_next(&relay))
            continue;
        g_thread_join(thread);
    } else {
        relay.has_thread = false;
        produce(&relay);
    }
    g_cond_clear(&relay.changed);
    g_mutex_clear(&relay.lock);
    GError *failure = relay.consumer_error ? relay.consumer_error : g_steal_pointer(&relay.producer_error);
    g_clear_error(&relay.producer_error);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
