/* The call that adds a track. Besides its "name", it takes one of these:
 *
 *   query                            SQL
 *   events, field, by                a counter
 *   events, field, ends, endField    delays
 *
 * Asking again, as a page does that is reloaded, gives the same track. */
#include "analysis/custom_track.h"
#include "analysis/event_tracks.h"
#include "analysis/outline.h"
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

/* Gives the track's number. */
bool call_track(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->sql.lock);
    g_autofree char *key = call_key(call, "name query events field by ends endField");
    unsigned index = 0;
    while (index < api->custom_count && strcmp(api->custom[index].key, key) != 0)
        index++;
    if (index == MAX_CUSTOM_TRACKS)
        return fail_usage(error, "%d tracks have been added already; start weft again", MAX_CUSTOM_TRACKS);
    if (index == api->custom_count) {
        Trace *trace = make_track(api, call, error);
        if (!trace)
            return false;
        api->custom[index] =
            (AddedTrack){g_steal_pointer(&key), trace,
                         outline_of_added(trace, call_text(call, "name"), call_text(call, "by"))};
        api->custom_count = index + 1;
    }
    g_string_append_printf(call->body, "%u", index);
    return true;
}
