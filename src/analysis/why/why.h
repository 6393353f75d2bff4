/* `weft why`: whose time is asked about, and its causes as a table. */
#pragma once

#include "analysis/why/words.h"

typedef struct {
    GArray *stretches; /* of Stretch */
    char *title;
    bool is_whole; /* a command or process, whose time is best told by its critical path */
} Subject;

/* The selected thread or process; of several others the busiest; with none selected, the recorded command.
 * With `slice`, a glob, it is the outermost slices of that name. */
bool subject_find(const Evidence *evidence, const Selection *selection, const char *slice, Subject *subject,
                  GError **error);
void subject_clear(Subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

static inline GArray *subject_split(const Evidence *evidence, const Subject *subject, bool follows,
                                    GArray *steps)
{
    return split_time(evidence, (const Stretch *)subject->stretches->data, subject->stretches->len, follows,
                      steps);
}

/* Whether the thread is of the command that was recorded; true of all in any other trace. */
bool is_of_recorded_command(const Trace *trace, uint32_t thread);

enum { WHY_STATE, WHY_CAUSE, WHY_DURATION, WHY_PERCENT, WHY_THREAD, WHY_WAITER, WHY_COUNT, WHY_SAMPLES };

/* A row for each state, cause and thread's name, the longest first. With `merges_threads`, the thread is the
 * one with most of it. */
Result *why_table(const Wording *wording, const GArray *parts, bool merges_threads);
