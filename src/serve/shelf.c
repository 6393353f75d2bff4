#include "serve/shelf.h"

#include "base/lock.h"

typedef struct {
    Shelf *shelf;
    Upload *dropped;
    Api *api;
    GError *failure;
} Place;

struct Shelf {
    Importer import;
    void *context;
    GMutex lock;
    GCond has_changed;
    unsigned count;
    Place places[SHELF_PLACES];
};

Shelf *shelf_new(Importer import, void *context)
{
    Shelf *shelf = g_memdup2(&(Shelf){import, context}, sizeof(Shelf));
    g_mutex_init(&shelf->lock);
    g_cond_init(&shelf->has_changed);
    return shelf;
}

static void *fill_place(void *data)
{
    Place *place = data;
    Shelf *shelf = place->shelf;
    GError *failure = NULL;
    Api *api = shelf->import(shelf->context, place->dropped, &failure);
    g_clear_pointer(&place->dropped, upload_free);
    HOLD_LOCK(&shelf->lock);
    place->api = api;
    place->failure = failure;
    g_cond_broadcast(&shelf->has_changed);
    return NULL;
}

int shelf_add(Shelf *shelf, Upload *dropped, GError **error)
{
    HOLD_LOCK(&shelf->lock);
    if (shelf->count == SHELF_PLACES) {
        upload_free(dropped);
        (void)fail_usage(error, "%d traces are open already; start weft again", SHELF_PLACES);
        return -1;
    }
    Place *place = &shelf->places[shelf->count];
    *place = (Place){shelf, dropped};
    g_autoptr(GThread) thread = g_thread_try_new("import", fill_place, place, error);
    return thread ? (int)shelf->count++ : -1;
}

Api *shelf_wait(Shelf *shelf, uint64_t index, int64_t patience, GError **error)
{
    HOLD_LOCK(&shelf->lock);
    int64_t deadline = patience < 0 ? INT64_MAX : g_get_monotonic_time() + patience;
    if (index >= shelf->count) {
        (void)fail_usage(error, "there is no such trace");
        return NULL;
    }
    const Place *place = &shelf->places[index];
    while (!place->api && !place->failure && g_cond_wait_until(&shelf->has_changed, &shelf->lock, deadline))
        continue;
    if (place->failure)
        g_propagate_error(error, g_error_copy(place->failure));
    return place->api;
}
