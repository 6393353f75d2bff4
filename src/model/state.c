#include "model/state.h"

const StateInfo state_info[STATE_COUNT] = {
    [STATE_UNKNOWN] = {ACTIVITY_NONE, "?", "unknown"},
    [STATE_RUNNING] = {ACTIVITY_RUNNING, "Running", "running"},
    [STATE_FOUND_RUNNING] = {ACTIVITY_RUNNING, "Running", "running"},
    [STATE_WOKEN] = {ACTIVITY_WOKEN, "R", "runnable"},
    [STATE_WOKEN_BY_INTERRUPT] = {ACTIVITY_WOKEN, "R", "runnable"},
    [STATE_YIELDED] = {ACTIVITY_PREEMPTED, "R", "preempted"},
    [STATE_PREEMPTED] = {ACTIVITY_PREEMPTED, "R+", "preempted"},
    [STATE_NEW] = {ACTIVITY_WOKEN, "R", "being created"},
    [STATE_SLEEPING] = {ACTIVITY_SLEEPING, "S", "sleeping"},
    [STATE_IDLE] = {ACTIVITY_SLEEPING, "I", "idle"},
    [STATE_STOPPED] = {ACTIVITY_SLEEPING, "T", "stopped"},
    [STATE_TRACED] = {ACTIVITY_SLEEPING, "t", "stopped by a debugger"},
    [STATE_PARKED] = {ACTIVITY_SLEEPING, "P", "parked"},
    [STATE_BLOCKED] = {ACTIVITY_BLOCKED, "D", "blocked"},
    [STATE_BLOCKED_KILLABLE] = {ACTIVITY_BLOCKED, "DK", "blocked"},
    [STATE_ZOMBIE] = {ACTIVITY_NONE, "Z", "exited"},
    [STATE_DEAD] = {ACTIVITY_NONE, "X", "exited"},
    [STATE_TASK_DEAD] = {ACTIVITY_NONE, "x", "exited"},
    [STATE_LOST_TRACK] = {ACTIVITY_NONE, "?", "unknown"},
};

enum {
    LETTER_S = 1 << 0,
    LETTER_D = 1 << 1,
    LETTER_T = 1 << 2,
    LETTER_SMALL_T = 1 << 3,
    LETTER_X = 1 << 4,
    LETTER_Z = 1 << 5,
    LETTER_P = 1 << 6,
    LETTER_I = 1 << 7,
    LETTER_PLUS = 1 << 8,
    LETTER_SMALL_X = 1 << 9,
    LETTER_K = 1 << 10,
    LETTER_N = 1 << 11,
};

StateLetters state_letters(Text text)
{
    static const StateLetters letter_of[256] = {
        ['S'] = LETTER_S,    ['D'] = LETTER_D,       ['T'] = LETTER_T, ['t'] = LETTER_SMALL_T,
        ['X'] = LETTER_X,    ['Z'] = LETTER_Z,       ['P'] = LETTER_P, ['I'] = LETTER_I,
        ['+'] = LETTER_PLUS, ['x'] = LETTER_SMALL_X, ['K'] = LETTER_K, ['N'] = LETTER_N,
    };
    StateLetters letters = 0;
    for (const char *at = text.start; at < text.end; at++)
        letters |= letter_of[(uint8_t)*at];
    return letters;
}

State state_of_letters(StateLetters letters)
{
    static const State by_lowest_letter[] = {
        STATE_SLEEPING, STATE_BLOCKED, STATE_STOPPED, STATE_TRACED,    STATE_DEAD,
        STATE_ZOMBIE,   STATE_PARKED,  STATE_IDLE,    STATE_PREEMPTED, STATE_TASK_DEAD,
        STATE_SLEEPING, STATE_IDLE,    STATE_YIELDED,
    };
    if (letters & LETTER_PLUS)
        return STATE_PREEMPTED;
    if ((letters & LETTER_D) && (letters & (LETTER_N | LETTER_K)))
        return letters & LETTER_N ? STATE_IDLE : STATE_BLOCKED_KILLABLE;
    return by_lowest_letter[__builtin_ctz(letters | LETTER_N << 1)];
}

int64_t state_kernel_number(State state)
{
    /* The first nine letters are numbered as the kernel's bits are. */
    StateLetters letters = state_letters(text_of(state_info[state].letters));
    return letters & LETTER_SMALL_X ? LETTER_X : letters & (2 * LETTER_PLUS - 1);
}
