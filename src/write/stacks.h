/* The selection's first profile, in the formats of other tools. */
#pragma once

#include "analysis/selection.h"

/* A line for each stack: the thread's name, the functions from the outermost, and the sum of the periods. */
bool write_folded(const Trace *trace, const Selection *selection, int fd, GError **error);

/* pprof's profile.proto, gzipped. */
bool write_pprof(const Trace *trace, const Selection *selection, int fd, GError **error);
