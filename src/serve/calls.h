/* What the files that implement the API share. */
#pragma once

#include "analysis/event_order.h"
#include "analysis/slice_facts.h"
#include "serve/parameters.h"
#include "sql/connection.h"

#include <stdatomic.h>

#define MAX_CUSTOM_TRACKS 100
#define MAX_PAGE_ROWS 1000

/* The rows of a result that pass a search, in some order. */
typedef struct {
    char *key;
    GArray *rows;
} Arrangement;

void arrangement_clear(Arrangement *arrangement);

typedef struct {
    GMutex lock;
    Connection *connection; /* once a query has been run */
    unsigned run;           /* how many have */
    char *query;            /* the last, if it succeeded */
    ResultColumn *columns;
    Result *result;
    bool is_cut;
    Arrangement arrangement;
} SqlState;

/* Drops the result. */
void sql_state_clear(SqlState *sql);

/* The last list of events. */
typedef struct {
    char *key; /* the parameters that the set was made for */
    EventSet *set;
    char *note;
    EventOrder order; /* the last that was not by time */
    char *search;     /* the text that `matches` are for */
    EventSet *matches;
} EventListState;

void event_list_state_clear(EventListState *list);

typedef struct {
    char *key; /* what it was made from */
    Trace *trace;
    Result *outline;
} AddedTrack;

/* Scrolling, sorting and filtering a report ask for it again. */
typedef struct {
    char *key;
    Result *result;
    Arrangement arrangement;
} KeptReport;

void kept_report_free(KeptReport *kept);

typedef struct Explanation Explanation;

void explanation_free(Explanation *explanation);

struct Api {
    const Trace *trace;
    const Selection *selection;
    const char *title;
    Result *outline; /* once it has been asked for */

    Result *changes; /* from an earlier trace; or NULL */
    NamedTree changed_stacks;

    KeptReport *_Atomic report; /* the last, unless a call has taken it */

    GMutex why_lock;
    Explanation *explanation; /* the last; or NULL */

    SqlState sql;
    AddedTrack custom[MAX_CUSTOM_TRACKS]; /* added under the lock of `sql` */
    atomic_uint custom_count;

    GMutex events_lock; /* for the rest */
    EventReaders readers;
    EventListState events;
    char *slice_search; /* the text that slice_matches are for */
    SliceMatches slice_matches;
};

/* {"columns": [...], "rows": [[...]], "colours": {...}, "total": N, "note": ...} with the first `limit` rows.
 */
void append_table(const Api *api, GString *out, const Result *result, size_t limit);

/* The numbers of the rows that have the words in `find`, in the order of `sort`, as uint32_t. */
GArray *arrange_rows(const Result *result, const char *find, int64_t sort);

/* The same for a flame graph that is read as a tree: it sorts the children of each node. After a search it
 * keeps the `path_length` nodes that lead to the focus, the matches, and what is above and below those. */
GArray *arrange_tree(const Result *flames, uint32_t path_length, int64_t sort);

/* Some of those rows as append_table has them, with the blank columns hidden; and all of them as CSV. */
void append_rows(const Api *api, GString *out, const Result *result, const GArray *rows, Rows part);
void answer_csv(Call *call, const Result *result, const GArray *rows);

/* A page of the result, or CSV, as tables.c says. `result` is NULL if `error` is set already. */
bool answer_table(const Api *api, Call *call, const Result *result, GError **error);
bool answer_kept_table(const Api *api, Call *call, const Result *result, Arrangement *kept, GError **error);

/* Room for that many more bytes of a binary reply. */
void *reply_bytes(Call *call, size_t size);

/* Floats or integers of 32 bits: their number, and then they. */
void append_words(Call *call, const void *words, uint32_t count);

const Result *api_outline(Api *api);
bool call_outline(Api *api, Call *call, GError **error);
bool call_captions(Api *api, Call *call, GError **error);
bool call_find_rows(Api *api, Call *call, GError **error);

bool call_pixels(Api *api, Call *call, GError **error);
bool call_stack(Api *api, Call *call, GError **error);
bool call_load(Api *api, Call *call, GError **error);
bool call_details(Api *api, Call *call, GError **error);

bool call_report(Api *api, Call *call, GError **error);
bool call_durations(Api *api, Call *call, GError **error);
bool call_flame(Api *api, Call *call, GError **error);
bool call_load_graphs(Api *api, Call *call, GError **error);

bool call_why(Api *api, Call *call, GError **error);
bool call_causes(Api *api, Call *call, GError **error);
bool call_diff(Api *api, Call *call, GError **error);
/* For a flame graph whose "of" is "wall" or "off-cpu". */
bool call_wall_tree(const Api *api, const Call *call, const Selection *selection, NamedTree *tree,
                    GError **error);

bool call_events(Api *api, Call *call, GError **error);
bool call_event(Api *api, Call *call, GError **error);
bool call_fields(Api *api, Call *call, GError **error);
bool call_locate(Api *api, Call *call, GError **error);
bool call_search(Api *api, Call *call, GError **error);

bool call_slice(Api *api, Call *call, GError **error);
bool call_find_slice(Api *api, Call *call, GError **error);
bool call_sql(Api *api, Call *call, GError **error);
bool call_sql_rows(Api *api, Call *call, GError **error);
bool call_sql_stop(Api *api, Call *call, GError **error);
bool call_sql_schema(Api *api, Call *call, GError **error);
/* With the lock held. Runs the query, unless it was the last. */
const Result *sql_result_of(Api *api, const char *query, GError **error);

bool call_track(Api *api, Call *call, GError **error);
