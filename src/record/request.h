/* What to record. */
#pragma once

#include <stdint.h>

typedef enum { STACKS_DWARF, STACKS_FRAME_POINTERS, STACKS_NONE } StackKind;

#define DEFAULT_FREQUENCY 999

/* Lists end with a NULL, and may be NULL. */
typedef struct {
    char **command;
    int32_t pid; /* of a running process, or 0 */
    bool is_whole_machine, is_user_only;
    int64_t duration, last; /* or 0 */
    unsigned frequency;
    StackKind stacks;
    char **events;         /* to sample or, for tracepoints, to list; each may be several, with commas */
    char **counter_groups; /* each has commas between events that are counted together */
} Request;
