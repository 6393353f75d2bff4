/* What a trace holds. */
#pragma once

#include "analysis/result.h"
#include "analysis/selection.h"

/* One row. The counts of CPUs, threads, events, switches, samples and slices are of the selection. */
Result *overview_facts(const Trace *trace, const Selection *selection);

Result *overview_problems(const Trace *trace, Severity severity);

/* The commonest first. */
Result *overview_event_types(const Trace *trace, const Selection *selection);

/* The events that have samples, with the sum of their periods. */
Result *overview_profiles(const Trace *trace, const Selection *selection);

Result *overview_gaps(const Trace *trace);
