/* The kernel events that Perfetto has messages for, as far as weft knows them. */
#pragma once

#include <stdint.h>
#include <string.h>

#define MAX_SCHEMA_FIELDS 8

typedef struct {
    uint32_t number; /* in FtraceEvent */
    const char *name;
    /* From field 1 on: s a string, i and u numbers, f a function, t a task's state, - none. */
    const char *kinds;
    const char *fields[MAX_SCHEMA_FIELDS];
} FtraceSchema;

/* NULL if it is not known. */
const FtraceSchema *ftrace_schema(uint32_t number);
const FtraceSchema *ftrace_schema_named(const char *name);

/* `schema` may be NULL. */
static inline char ftrace_field_kind(const FtraceSchema *schema, uint32_t number)
{
    return schema && number && number <= strlen(schema->kinds) ? schema->kinds[number - 1] : '-';
}
