#include "base/parts.h"

#include "base/prefetch.h"

typedef struct {
    PartMaker make;
    void *context;
} Making;

static bool make_part(void *context, uint32_t sequence, uint32_t part, void *slot, unsigned worker,
                      GError **error)
{
    const Making *making = context;
    GString **out = slot;
    *out = *out ? g_string_truncate(*out, 0) : g_string_new(NULL);
    return making->make(making->context, part, worker, *out, error);
}

static void clear_part(void *slot)
{
    if (*(GString **)slot)
        g_string_free(*(GString **)slot, true);
}

bool make_in_parts(unsigned jobs, uint32_t count, PartMaker make, PartTaker take, void *context,
                   GError **error)
{
    Making making = {make, context};
    PrefetchPlan plan = {1, &count, sizeof(GString *), make_part, clear_part, &making};
    g_autoptr(Prefetch) prefetch = prefetch_start(&plan, jobs);
    for (uint32_t part = 0; part < count; part++) {
        GString *const *made = prefetch_next(prefetch, 0, error);
        if (!made || !take(context, part, text_of_string(*made), error))
            return false;
    }
    return true;
}
