/* The call that adds a track. Besides its "name", it takes one of these:
 *
 *   query                            SQL
 *   events, field, by                a counter
 *   events, field, ends, endField    delays
 *
 * Asking again, as a page does that is reloaded, gives the same track. */
#include "analysis/custom_track.h"
#include "analysis/event_tracks.h"
#include "analysis/timeline.h"
#include "base/lock.h"
#include "serve/calls.h"

static Trace *make_track(Api *api, const Call *call, GError **error)
{
    const char *query = call_text(call, "query");
    EventField start = {call_text(call, "events"), call_text(call, "field")},
               end = {call_text(call, "ends"), call_text(call, "endField")};
    g_autoptr(Result) own = *query        ? NULL
                            : *end.events ? field_delays(api->trace, start, end, error)
                                          : field_values(api->trace, start, call_text(call, "by"), error);
    const Result *result = *query ? sql_result_of(api, query, error) : own;
    return result ? custom_track_new(api->trace, result, call_text(call, "name"), error) : NULL;
}

/* Gives the track's number, and its rows of the timeline. */
bool call_track(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->sql.lock);
    g_autofree char *key = call_key(call, "name query events field by ends endField");
    unsigned index = 0;
    while (index < api->custom_count && strcmp(api->custom_keys[index], key) != 0)
        index++;
    if (index == MAX_CUSTOM_TRACKS)
        return fail_usage(error, "%d tracks have been added already; start weft again", MAX_CUSTOM_TRACKS);
    if (index == api->custom_count) {
        if (!(api->custom[index] = make_track(api, call, error)))
            return false;
        api->custom_keys[index] = g_steal_pointer(&key);
        api->custom_count = index + 1;
    }
    g_autoptr(Result) rows = timeline_rows(api->custom[index], &SELECT_ALL, TOPIC_ALL);
    g_string_append_printf(call->body, "{\"track\":%u,\"rows\":", index);
    append_table(api, call->body, rows, SIZE_MAX);
    g_string_append_c(call->body, '}');
    return true;
}
