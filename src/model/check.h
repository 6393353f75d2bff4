/* Checks on a trace that was read from a file, after which no id in it leads outside a table. */
#pragma once

#include "model/trace.h"

bool trace_check(const Trace *trace, GError **error);

/* For a trace that has passed trace_check. */
bool trace_summaries_are_sound(const Trace *trace);
