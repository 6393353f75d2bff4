/* The calls that explain time. They take the parameters of call_selection, and the last
 * explanation is kept. */
#include "analysis/why/why.h"
#include "base/lock.h"
#include "serve/calls.h"
#include "write/escape.h"
#include "write/wait_story.h"

#define MAX_STEPS 4000

/* Where there are too many to draw, the shortest join the one before. */
static void append_steps(const Api *api, GString *out, const GArray *steps)
{
    static const ResultColumn columns[] = {{"utid", UNIT_ID}, {"from", UNIT_TIME}, {"to", UNIT_TIME}, {}};
    g_autoptr(Result) result = result_new(columns);
    const PathStep *all = (const PathStep *)steps->data;
    int64_t shortest = steps->len > MAX_STEPS ? (all[steps->len - 1].end - all->start) / MAX_STEPS : 0;
    for (guint i = 0; i < steps->len; i++) {
        Cell *last = result->row_count ? result_row(result, result->row_count - 1) : NULL;
        if (last && all[i].end - last[1].integer < shortest)
            last[2].integer = all[i].end;
        else
            result_add(result, integer_cell(all[i].thread), integer_cell(all[i].start),
                       integer_cell(all[i].end));
    }
    append_table(api, out, result, SIZE_MAX);
}

/* The whole trace is no range, so that a thread is explained over its life. */
static bool find_subject(const Evidence *evidence, Selection selection, Subject *subject, GError **error)
{
    if (selection.from <= evidence->trace->start && selection.to >= evidence->trace->end) {
        selection.from = BEFORE_TRACE;
        selection.to = AFTER_TRACE;
    }
    if (subject_find(evidence, &selection, NULL, subject, error))
        return true;
    (*error)->code = ERROR_USAGE;
    return false;
}

struct Explanation {
    char *key;
    Selection selection;
    Evidence evidence;
    Subject subject;
    GArray *steps;
    Result *causes[2]; /* of its own time, and of the critical path; each once it is asked for */
};

void explanation_free(Explanation *explanation)
{
    if (!explanation)
        return;
    result_free(explanation->causes[false]);
    result_free(explanation->causes[true]);
    g_array_unref(explanation->steps);
    subject_clear(&explanation->subject);
    evidence_clear(&explanation->evidence);
    selection_clear(&explanation->selection);
    g_free(explanation->key);
    g_free(explanation);
}

/* Called with the lock held. */
static Explanation *current_explanation(Api *api, const Call *call, GError **error)
{
    g_autofree char *key = call_key(call, "from to threads rows");
    if (api->explanation && strcmp(key, api->explanation->key) == 0)
        return api->explanation;
    g_clear_pointer(&api->explanation, explanation_free);
    Explanation *own = api->explanation = g_new(Explanation, 1);
    *own = (Explanation){g_steal_pointer(&key), SELECT_ALL,
                         .steps = g_array_new(false, false, sizeof(PathStep))};
    evidence_gather(&own->evidence, api->trace);
    if (!call_selection(api, call, &own->selection, error) ||
        !find_subject(&own->evidence, own->selection, &own->subject, error))
        g_clear_pointer(&api->explanation, explanation_free);
    return api->explanation;
}

/* Those of the path bring its steps. */
static const Result *causes_of(Explanation *own, bool of_path)
{
    if (!own->causes[of_path]) {
        g_autoptr(GArray) parts =
            subject_split(&own->evidence, &own->subject, of_path, of_path ? own->steps : NULL);
        own->causes[of_path] = why_table(&(Wording){&own->evidence}, parts, false);
    }
    return own->causes[of_path];
}

/* With "at", it tells the story of the wait at that time too. */
bool call_why(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->why_lock);
    Explanation *own = current_explanation(api, call, error);
    g_autoptr(GString) story = g_string_new(NULL);
    int64_t at;
    Stretch wait;
    if (!own)
        return false;
    if (call_integer(call, "at", 0, MAX_TIME, &at, NULL) &&
        find_wait(&own->evidence, &own->selection, api->trace->start + at, &wait, NULL))
        write_wait_story(&own->evidence, wait, story);
    append_json_string(g_string_append(call->body, "{\"title\":"), text_of(own->subject.title));
    append_json_string(g_string_append(call->body, ",\"story\":"), text_of_string(story));
    causes_of(own, true);
    append_steps(api, g_string_append(call->body, ",\"steps\":"), own->steps);
    g_string_append_c(call->body, '}');
    return true;
}

/* Of the "path", or else of its own time. */
bool call_causes(Api *api, Call *call, GError **error)
{
    HOLD_LOCK(&api->why_lock);
    Explanation *own = current_explanation(api, call, error);
    return own && answer_table(api, call, causes_of(own, *call_text(call, "path") == '1'), error);
}

bool call_wall_tree(const Api *api, const Call *call, const Selection *selection, NamedTree *tree,
                    GError **error)
{
    g_auto(Evidence) evidence;
    g_autoptr(GArray) stretches = selected_stretches(api->trace, selection);
    evidence_gather(&evidence, api->trace);
    return wall_tree(tree, &evidence, stretches, strcmp(call_text(call, "of"), "off-cpu") == 0, error);
}
