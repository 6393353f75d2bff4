/* The kinds of event that a reader's workers meet. Their numbers depend on which worker comes first, so they
 * last only for the import: the trace numbers its types by their first events. Any thread may call. */
#pragma once

#include "model/builder.h"

typedef struct TypeRegistry TypeRegistry;

TypeRegistry *type_registry_new(void);
void type_registry_free(TypeRegistry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TypeRegistry, type_registry_free)

/* Finds the type or adds it, under a lock. Past MAX_EVENT_TYPES it gives one more number for all, at which
 * the import fails. */
uint16_t type_registry_get(TypeRegistry *registry, Text name, Text system, Text buffer, uint32_t native_id);

/* Adds the type to the trace. */
uint16_t type_registry_publish(TypeRegistry *registry, uint16_t number, Builder *builder);

#define MAX_EVENT_TYPES 60000
