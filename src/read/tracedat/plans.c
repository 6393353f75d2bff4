#include "read/tracedat/plans.h"

#include "base/lock.h"

struct Plans {
    Formats *formats;
    GMutex lock;
    struct tep_handle *handle;
    GHashTable *by_id;
};

static void free_plan(void *data)
{
    Plan *plan = data;
    g_free(plan->prev_states);
    g_free(plan);
}

Plans *plans_new(Formats *formats)
{
    Plans *plans = g_new0(Plans, 1);
    plans->formats = formats;
    plans->handle = formats_new_handle(formats);
    plans->by_id = g_hash_table_new_full(NULL, NULL, NULL, free_plan);
    g_mutex_init(&plans->lock);
    return plans;
}

void plans_free(Plans *plans)
{
    g_mutex_clear(&plans->lock);
    g_hash_table_unref(plans->by_id);
    tep_free(plans->handle);
    g_free(plans);
}

static bool place_field(Plan *plan, const struct tep_format_field *field, FieldPlace *place)
{
    if (!field)
        return false;
    *place = field_place(field);
    plan->min_size = MAX(plan->min_size, place->offset + place->size);
    return true;
}

static void place_common_field(Plan *plan, struct tep_event *event, const char *name, uint32_t size,
                               uint32_t *offset)
{
    FieldPlace place;
    if (place_field(plan, tep_find_common_field(event, name), &place) && place.size == size)
        *offset = place.offset;
}

static void place_fields(Plan *plan, struct tep_event *event)
{
    const Meaning *meaning = kernel_meaning(plan->system, plan->name);
    place_common_field(plan, event, "common_pid", 4, &plan->pid_offset);
    place_common_field(plan, event, "common_flags", 1, &plan->flags_offset);
    plan->is_plain = true;
    for (size_t i = 0; meaning && meaning->kinds[i]; i++) {
        FieldPlace *place = &plan->fields[i];
        plan->lacks_fields |=
            !place_field(plan, tep_find_field(event, meaning->fields[i]), place) && meaning->kinds[i] != 'N';
        plan->is_plain &= meaning->kinds[i] == 's' ? !place->is_dynamic && place->size == PLAIN_NAME_SIZE
                                                   : place->size >= 4;
    }
    if (!meaning || plan->lacks_fields)
        return;
    plan->meaning = meaning;
    plan->op = meaning->op;
    plan->variant = meaning->variant;
    if (meaning->op == OP_SWITCH)
        formats_map_states(event, plan->prev_states = g_malloc(PREV_STATE_VALUES));
}

static Plan *make_plan(Plans *plans, uint16_t id)
{
    EventFormat format = formats_find(plans->formats, id);
    struct tep_event *event = formats_parse(plans->formats, plans->handle, id);
    Plan *plan = g_new(Plan, 1);
    /* Without a format, the common fields are where every kernel has had them. */
    *plan = (Plan){
        .system = format.system,
        .name = text_is_empty(format.name) ? TEXT("unknown") : format.name,
        .has_format = event != NULL,
        .min_size = 8,
        .pid_offset = 4,
        .flags_offset = 2,
    };
    if (event)
        place_fields(plan, event);
    return plan;
}

const Plan *plans_get(Plans *plans, uint16_t id)
{
    HOLD_LOCK(&plans->lock);
    Plan *plan = g_hash_table_lookup(plans->by_id, GUINT_TO_POINTER(id));
    if (!plan)
        g_hash_table_insert(plans->by_id, GUINT_TO_POINTER(id), plan = make_plan(plans, id));
    return plan;
}
