#pragma once

#include "model/event_reader.h"

/* An event's location is the start of its line. */
extern const EventDecoder ftrace_text_decoder;
