/* weft's side of src/helpers/launcher.c. */
#pragma once

#include "base/text.h"
#include "helpers/launch.h"
#include "record/child.h"

typedef struct {
    Child group; /* its parent, which leads the group that all commands are in */
    int32_t pid;
    int link, output, signals;
    GString *printed; /* the end of what the last command has */
    bool has_much_output, drops_output, reads_eagerly;
    int64_t timeout;  /* or 0 */
    int interruption; /* a signal that asked to end, or 0 */
} Launcher;

bool launcher_start(Launcher *launcher, char **environment, GError **error);
void launcher_stop(Launcher *launcher);

/* Appends the bytes that have the launcher run a command. */
bool put_order(GString *out, LaunchOrder order, const char *label, char **words, GError **error);

typedef struct {
    /* Called every 10 ms while the command runs, when marks are to be drained, and once when it has ended. */
    void (*look)(void *context);
    void *context;
} Watch;

/* Fails, with the end of its output, unless the command succeeds in time. `watch` may be NULL. */
bool launcher_run(Launcher *launcher, const char *name, char **words, const Watch *watch,
                  LaunchReport *report, GError **error);

/* For when each command has run once. If any printed much, the standard output of all goes nowhere from now
 * on. */
void launcher_settle_output(Launcher *launcher);
