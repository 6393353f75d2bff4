/* An event's text, as its print format gives it. libtraceevent takes a microsecond for each, so what it has
 * printed in the middle of an event (see print_plan.h) is remembered, by the fields that went into it. */
#pragma once

#include "read/tracedat/formats.h"

/* libtraceevent trusts the offsets in an event. The caller checks that those of its format stay below this.
 */
#define MAX_PRINTED_EVENT ((size_t)64 << 10)

/* For one thread, and that thread's handle. */
typedef struct EventPrinter EventPrinter;

EventPrinter *event_printer_new(Formats *formats, struct tep_handle *handle);
void event_printer_free(EventPrinter *printer);

/* `type` is the trace's number for `format`. The text lasts until the next call. */
Text event_printer_print(EventPrinter *printer, uint32_t type, struct tep_event *format, Text event);
