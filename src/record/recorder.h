/* Recording a command, a process or the machine to a journal. */
#pragma once

#include "model/trace.h"
#include "record/request.h"

typedef struct {
    int status;        /* of the command, as a shell gives it; 0 if weft ended it for --duration */
    int ending_signal; /* the one that ended the recording, or 0 */
    bool was_too_long; /* weft ended the command for --duration */
    int64_t cpu_time;  /* of the command, or -1 */
    /* Each may be NULL, and is to be freed. */
    char *missing;       /* a line on what could not be recorded */
    char *stopped_early; /* why the journal could not be written on */
} Outcome;

/* `announce` gets a line for the user once the recording has begun, or is NULL. `streams` are as for
 * child_start. SIGINT, SIGTERM and, unless it is ignored, SIGHUP end it, and stay blocked. */
bool record_to_journal(const Request *request, const char *journal_path, void (*announce)(const char *line),
                       const int *streams, Outcome *outcome, GError **error);
