/* Uses a trace in every way, for the sanitizers to watch. Refusals are fine. */
#pragma once

#include "model/trace.h"

#define EXERCISES 9

void exercise(const Trace *trace, unsigned which);

/* Lines like those of tests/fuzz/calls.txt. TO stands for the trace's end. Gives how many were answered. */
unsigned make_calls(const Trace *trace, Text lines);

/* An empty trace is no success, unless it is whole and a warning says that it is empty. */
bool is_honest_result(const Trace *trace, const GError *error);
