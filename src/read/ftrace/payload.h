/* The fields in the text of an event. Those that weft interprets are parsed by their own layout, as the
 * kernel, trace-cmd's plugins and trace-cmd -R each print it; the rest are split at " key=". */
#pragma once

#include "model/event_reader.h"
#include "model/kernel/catalog.h"

/* Room for a task's name that had to be decoded, and to read whole words from it. */
#define NAME_STORAGE 32

typedef struct {
    Text prev_name, next_name;
    int64_t prev, prev_priority, next, next_priority;
    State state;
    char storage[2][NAME_STORAGE];
} SwitchText;

bool ftrace_parse_switch(Text payload, SwitchText *parsed);

typedef struct {
    Text name;
    int64_t tid, priority, cpu;
    char storage[NAME_STORAGE];
} WakeupText;

bool ftrace_parse_wakeup(Text text, WakeupText *parsed);

bool ftrace_parse_cpu_state(Text payload, int64_t *state, int64_t *cpu);

/* Fields get the names that they have in the kernel's formats. `meaning` may be NULL. A leaf call of
 * function_graph also has "duration", in nanoseconds. */
void ftrace_parse_fields(const Meaning *meaning, Text payload, Fields *fields);
