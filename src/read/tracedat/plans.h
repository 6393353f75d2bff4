/* For each kind of event that occurs, where the fields that give it meaning lie. Any thread may ask. */
#pragma once

#include "model/kernel/catalog.h"
#include "read/tracedat/formats.h"
#include "read/tracedat/record.h"

#define PLAIN_NAME_SIZE 16

typedef struct {
    uint32_t min_size; /* of an event that holds all the fields below */
    uint32_t pid_offset, flags_offset;
    uint8_t op, variant; /* of `meaning` */
    bool is_plain; /* every number has at least 32 bits, and every string is an array of PLAIN_NAME_SIZE */
    bool has_format;
    bool lacks_fields; /* it should mean something, but its format is not as expected */
    FieldPlace fields[MEANING_FIELDS];
    uint8_t *prev_states;
    const Meaning *meaning; /* NULL if it is only listed */
    Text system, name;
} Plan;

typedef struct Plans Plans;

Plans *plans_new(Formats *formats);
void plans_free(Plans *plans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plans, plans_free)

/* Takes a lock. The plan lasts as long as `plans`. */
const Plan *plans_get(Plans *plans, uint16_t id);
