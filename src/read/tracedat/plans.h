/* For each kind of event that occurs, where the fields that give it meaning lie. Any thread may ask. */
#pragma once

#include "model/kernel/catalog.h"
#include "read/tracedat/formats.h"
#include "read/tracedat/record.h"

typedef struct {
    Text system, name;
    bool has_format;
    bool lacks_fields;      /* it should mean something, but its format is not as expected */
    const Meaning *meaning; /* NULL if it is only listed */
    uint32_t min_size;      /* of an event that holds all the fields below */
    FieldPlace pid, flags, fields[MEANING_FIELDS];
    uint8_t *prev_states;
} Plan;

typedef struct Plans Plans;

Plans *plans_new(Formats *formats);
void plans_free(Plans *plans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plans, plans_free)

/* Takes a lock. The plan lasts as long as `plans`. */
const Plan *plans_get(Plans *plans, uint16_t id);
