/* Listing, filtering and searching raw events. */
#pragma once

#include "analysis/filter.h"
#include "analysis/result.h"
#include "analysis/selection.h"

typedef struct {
    const Trace *trace;
    const Selection *selection;
    const bool *types;      /* by id; NULL for all */
    Filter *const *filters; /* up to a NULL; an event must pass one. May be NULL. */
} EventQuery;

/* The events that the selection's times allow. */
Rows event_query_rows(const EventQuery *query);

/* Sets bit i of `bits`, which are zeros, if event rows.first + i matches. */
bool event_query_match(const EventQuery *query, EventReader *reader, Rows rows, uint64_t *bits,
                       GError **error);

extern const ResultColumn event_columns[];

/* Adds the event to a result with event_columns. */
bool event_list_add(const Trace *trace, EventReader *reader, uint32_t event, Result *result, GError **error);

/* Rows as wide as any event's, but for its text: enough to lay out a table before its rows are known. */
Result *event_list_widest(const Trace *trace, EventReader *reader, GError **error);

/* Its fields, as names and values. */
Result *event_list_fields(EventReader *reader, uint32_t event, GError **error);
