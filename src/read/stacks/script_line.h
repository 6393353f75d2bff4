/* The lines of `perf script`:
 *
 *   name [pid/]tid [[cpu]] [seconds:] [period] [event:] [rest]
 *       address symbol[+offset] [(binary)] [(inlined)]
 *
 * A name or a symbol may hold any character, so the numbers are found first. */
#pragma once

#include "model/kernel/live.h"

typedef struct {
    Moment at;
    uint64_t period;
    Text name, event;
    Text rest; /* a tracepoint's fields, or the only frame */
} SampleLine;

bool parse_sample_line(Text text, SampleLine *line);

/* Of "system:name", the name. Empty for any other event. */
Text tracepoint_name(Text event);

typedef struct {
    uint64_t address;
    Text symbol, binary; /* empty if not known */
} FrameLine;

bool parse_frame_line(Text text, FrameLine *line);
