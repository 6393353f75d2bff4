#pragma once

#include "model/event_reader.h"

/* An event's location is its ring-buffer record. The decoder's shared state is a Formats. */
extern const EventDecoder tracedat_decoder;
