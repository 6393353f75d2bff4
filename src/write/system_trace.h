/* The kernel's story as ftrace text, which Chrome's JSON holds in one string. */
#pragma once

#include "model/event_reader.h"
#include "write/sink.h"

/* Writes a comma and the member "systemTraceEvents", unless there is nothing to tell. */
void write_system_trace(const Trace *trace, EventReaders *readers, Sink *sink);
