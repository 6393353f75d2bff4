/* Which kernel events mean something, and which of their fields say what. Readers of binary and of text
 * events both work from this, and differ only in how they fetch a field. */
#pragma once

#include "model/kernel/batch.h"

#define MEANING_FIELDS 7

/* The fields of OP_SWITCH. */
enum { PREV_COMM, PREV_PID, PREV_PRIO, PREV_STATE, NEXT_COMM, NEXT_PID, NEXT_PRIO };
/* The fields of OP_WAKE. */
enum { WOKEN_COMM, WOKEN_PID };

typedef struct {
    Op op;
    uint8_t variant;
    /* By letter: n a number, s a string, f a function's address or name; a capital may be absent. */
    const char *kinds;
    const char *fields[MEANING_FIELDS];
} Meaning;

/* NULL for an event that is only listed. `system` is empty for text, which does not give it. */
const Meaning *kernel_meaning(Text system, Text name);

typedef struct {
    int64_t number;
    Text text; /* 16 bytes must be readable from its start */
} Argument;

/* What an event's meaning needs to know of the recording. */
typedef struct {
    uint32_t architecture; /* from kernel_architecture, or 0 */
    GHashTable *syscall_names;
} SyscallNames;

uint32_t kernel_architecture(Text machine);
void syscall_names_clear(SyscallNames *names);

/* Completes the batch's last record, an event called `name`, from the values of meaning->fields. It may add
 * records. False if the values make no sense. PREV_STATE is given as a State. */
bool kernel_interpret(Batch *batch, const Meaning *meaning, Text name, const Argument *arguments,
                      SyscallNames *syscalls);

/* The two commonest events, for readers that have a quicker way to their fields. */
static inline void kernel_switch(Batch *batch, Text prev_name, int32_t prev, int64_t prev_priority,
                                 State state, Text next_name, int32_t next, int64_t next_priority)
{
    KernelEvent *event = &batch->events[batch->count - 1];
    event->op = OP_SWITCH;
    event->variant = state;
    event->tid = prev;
    event->subject = next;
    event->value = pack_priorities(prev_priority, next_priority);
    batch_name(batch, prev, NAME_OWN, prev_name);
    batch_name(batch, next, NAME_OWN, next_name);
}

static inline void kernel_wake(Batch *batch, WakeKind kind, Text name, int32_t tid)
{
    KernelEvent *event = &batch->events[batch->count - 1];
    event->op = OP_WAKE;
    event->variant = kind;
    event->subject = tid;
    batch_name(batch, tid, NAME_FROM_WAKER, name);
}
