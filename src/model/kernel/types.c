#include "model/kernel/types.h"

#include "base/lock.h"

typedef struct {
    char *name, *system, *buffer;
    uint32_t native_id;
    uint16_t number;
} Type;

struct TypeRegistry {
    GMutex lock;
    GPtrArray *by_number;
    GHashTable *known;
};

static void free_type(void *data)
{
    Type *type = data;
    g_free(type->name);
    g_free(type->system);
    g_free(type->buffer);
    g_free(type);
}

static guint hash_type(gconstpointer data)
{
    const Type *type = data;
    return g_str_hash(type->name) * 31 + g_str_hash(type->buffer);
}

static gboolean same_type(gconstpointer a, gconstpointer b)
{
    const Type *first = a, *second = b;
    return first->native_id == second->native_id && strcmp(first->name, second->name) == 0 &&
           strcmp(first->system, second->system) == 0 && strcmp(first->buffer, second->buffer) == 0;
}

TypeRegistry *type_registry_new(void)
{
    TypeRegistry *registry = g_new(TypeRegistry, 1);
    g_mutex_init(&registry->lock);
    registry->by_number = g_ptr_array_new_with_free_func(free_type);
    registry->known = g_hash_table_new(hash_type, same_type);
    return registry;
}

void type_registry_free(TypeRegistry *registry)
{
    g_hash_table_unref(registry->known);
    g_ptr_array_unref(registry->by_number);
    g_mutex_clear(&registry->lock);
    g_free(registry);
}

uint16_t type_registry_get(TypeRegistry *registry, Text name, Text system, Text buffer, uint32_t native_id)
{
    HOLD_LOCK(&registry->lock);
    Type *type = g_new(Type, 1);
    *type = (Type){text_copy(name), text_copy(system), text_copy(buffer), native_id,
                   (uint16_t)registry->by_number->len};
    const Type *known = g_hash_table_lookup(registry->known, type);
    if (known || type->number == MAX_EVENT_TYPES) {
        free_type(type);
        return known ? known->number : MAX_EVENT_TYPES;
    }
    g_hash_table_add(registry->known, type);
    g_ptr_array_add(registry->by_number, type);
    return type->number;
}

uint16_t type_registry_publish(TypeRegistry *registry, uint16_t number, Builder *builder)
{
    HOLD_LOCK(&registry->lock);
    if (number == MAX_EVENT_TYPES) {
        if (!builder->error)
            (void)fail(&builder->error, "too many kinds of event: more than %d", MAX_EVENT_TYPES);
        return 0;
    }
    const Type *type = registry->by_number->pdata[number];
    EventTypes *types = &builder->trace->event_types;
    uint32_t row = builder_add_row(builder, &types->table);
    types->name[row] = builder_string(builder, text_of(type->name));
    types->system[row] = builder_string(builder, text_of(type->system));
    types->buffer[row] = builder_string(builder, text_of(type->buffer));
    types->native_id[row] = type->native_id;
    return (uint16_t)row;
}
