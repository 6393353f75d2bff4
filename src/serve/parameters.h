/* Reading the parameters of a call. */
#pragma once

#include "analysis/view.h"
#include "serve/api.h"

/* "" if it is not given. */
const char *call_text(const Call *call, const char *name);

bool call_integer(const Call *call, const char *name, int64_t low, int64_t high, int64_t *value,
                  GError **error);

/* Leaves `*value` as it is if the parameter is not given. */
bool call_optional_integer(const Call *call, const char *name, int64_t low, int64_t high, int64_t *value,
                           GError **error);

/* "sort": a column counted from 1, which is negative for descending; or 0. */
bool call_sort(const Call *call, int64_t *sort, GError **error);

/* The values of the parameters in `names`, which has spaces between them, as one text. To be freed. */
char *call_key(const Call *call, const char *names);

/* The parameters "from" and "to", on the trace's clock. */
bool call_range(const Api *api, const Call *call, int64_t *from, int64_t *to, GError **error);

/* A parameter like "only:1,2" or "hide:1,2". `*shown` is by id, to be freed. It starts from `base`, which may
 * be NULL for all. */
bool call_choice(const Call *call, const char *name, uint32_t count, const bool *base, bool **shown,
                 GError **error);

/* NULL means all too, and is quicker. */
void drop_if_all(bool **shown, uint32_t count);

/* The trace, or with the parameter "track" an added one. */
const Trace *call_trace_of(const Api *api, const Call *call, GError **error);

/* The parameter "row"; and "rows", as RowId. */
bool call_row(const Trace *trace, const Call *call, RowId *row, GError **error);
GArray *call_rows(const Trace *trace, const Call *call, GError **error);

/* A list of numbers from -1 up to `limit`, as uint32_t. */
GArray *call_ids(const Call *call, const char *name, uint32_t limit, GError **error);

/* What narrows a report: "from" and "to", and any of these:
 *
 *   event                          a profile
 *   by                             thread, binary or function; for counters, thread or cpu
 *   threads, binaries, functions   "only:1,2" or "hide:1,2", by id
 *   rows                           of the timeline, to which it is limited
 */
bool call_selection(const Api *api, const Call *call, Selection *selection, GError **error);
#define SELECTION_PARAMETERS "from to event by threads binaries functions rows"
