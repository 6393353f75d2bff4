/* What a thread can be doing. */
#pragma once

#include "base/text.h"

/* These numbers are part of the .weft format. */
typedef enum {
    STATE_UNKNOWN,
    STATE_RUNNING,
    STATE_FOUND_RUNNING, /* it logged events, but its switch-in was not recorded */
    STATE_WOKEN,         /* by a thread */
    STATE_WOKEN_BY_INTERRUPT,
    STATE_YIELDED,   /* R: switched out while it could run */
    STATE_PREEMPTED, /* R+: the same, inside the kernel */
    STATE_NEW,       /* forked and not yet woken; it counts as waiting for a CPU */
    STATE_SLEEPING,
    STATE_IDLE, /* a kernel thread that waits for work; not load, so not blocked */
    STATE_STOPPED,
    STATE_TRACED,
    STATE_PARKED,
    STATE_BLOCKED,
    STATE_BLOCKED_KILLABLE,
    STATE_ZOMBIE,
    STATE_DEAD,
    STATE_TASK_DEAD,  /* x, which kernels before 4.14 report for both of the above */
    STATE_LOST_TRACK, /* unknown, and the end of the run before it was not seen */
    STATE_COUNT
} State;

/* What time is totalled by. A CPU's time uses three: running, sleeping (idle) and unknown. */
typedef enum {
    ACTIVITY_RUNNING,
    ACTIVITY_WOKEN,
    ACTIVITY_PREEMPTED,
    ACTIVITY_BLOCKED,
    ACTIVITY_SLEEPING,
    ACTIVITY_NONE, /* unknown, or not alive */
} Activity;

#define KNOWN_ACTIVITIES ACTIVITY_NONE

typedef struct {
    Activity activity;
    const char *letters; /* as the kernel prints it */
    const char *name;
} StateInfo;

extern const StateInfo state_info[STATE_COUNT];

static inline bool state_is_running(State state)
{
    return state == STATE_RUNNING || state == STATE_FOUND_RUNNING;
}

static inline bool state_is_woken(State state)
{
    return state == STATE_WOKEN || state == STATE_WOKEN_BY_INTERRUPT;
}

static inline bool state_is_runnable(State state)
{
    return state >= STATE_WOKEN && state <= STATE_PREEMPTED;
}

static inline bool state_is_dead(State state)
{
    return state >= STATE_ZOMBIE && state <= STATE_TASK_DEAD;
}

/* The kernel reports a state as letters, such as "D|K". A set of them, in any order: */
typedef uint16_t StateLetters;

StateLetters state_letters(Text text);
State state_of_letters(StateLetters letters);

/* The number that kernels since 4.14 report for the state. */
int64_t state_kernel_number(State state);
