/* The viewer's HTTP API, apart from HTTP. docs/architecture.md lists its calls. Times in both directions are
 * nanoseconds from the trace's start, which a double holds exactly for 104 days. Any thread may call. */
#pragma once

#include "analysis/diff.h"

typedef struct Api Api;

/* `selection` is what the viewer opens on. Both are borrowed. */
Api *api_new(const Trace *trace, const Selection *selection, const char *title);
void api_free(Api *api);

/* Has it show how its trace differs from an earlier one, which is borrowed. */
bool api_compare(Api *api, Side before, GError **error);

typedef struct {
    /* The value of a parameter, or NULL. */
    const char *(*parameter)(void *context, const char *name);
    void *context;
    GString *body;
    const char *content_type;
} Call;

/* Any error but ERROR_FAILED is the caller's fault. */
bool api_call(Api *api, const char *name, Call *call, GError **error);

/* The same, with parameters as an address has them, like "from=0&to=9". */
bool api_call_with_query(Api *api, const char *name, const char *query, GString *body, GError **error);
