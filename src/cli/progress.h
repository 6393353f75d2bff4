/* A line on stderr that shows that work goes on: only on a terminal, and only after half a second. */
#pragma once

typedef struct Progress Progress;

Progress *progress_start(bool is_reading, const char *path);

/* Erases the line. */
void progress_stop(Progress *progress);

/* On a terminal, replaces the last such line; NULL takes it away. */
void progress_show(const char *line);
