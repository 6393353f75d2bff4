/* A line on stderr that shows that work goes on: only on a terminal, and only after half a second. */
#pragma once

typedef struct Progress Progress;

Progress *progress_start(const char *activity, const char *path);

/* Erases the line. */
void progress_stop(Progress *progress);
