#pragma once

#include "model/trace.h"

/* Builds every summary of a trace whose other tables are complete, and whose summaries are empty. */
bool summaries_build(Trace *trace, GError **error);
