/* Adds a binary kernel event to a batch, as its plan says. trace.dat and perf.data hold the same ones. */
#pragma once

#include "read/tracedat/plans.h"

/* For one thread. */
typedef struct {
    Formats *formats;
    SyscallNames syscalls;
} Interpreter;

bool interpret_by_fields(Interpreter *interpreter, Batch *batch, const KernelEvent *event, const Plan *plan,
                         Text data, bool big_endian);

ALWAYS_INLINE int32_t plain_number(Text data, const Plan *plan, unsigned field)
{
    return (int32_t)load_unsigned(data.start + plan->fields[field].offset, 4, false);
}

ALWAYS_INLINE Text plain_name(Text data, const Plan *plan, unsigned field)
{
    return text_sized(data.start + plan->fields[field].offset, PLAIN_NAME_SIZE);
}

/* False if the event is not as its meaning needs it. It is added all the same. */
ALWAYS_INLINE bool add_interpreted(Interpreter *interpreter, Batch *batch, KernelEvent event,
                                   const Plan *plan, Text data, bool big_endian)
{
    Op plain_op = plan->is_plain && !big_endian ? plan->op : OP_NONE;
    if (plain_op == OP_SWITCH) {
        kernel_add_switch(
            batch, event, plain_name(data, plan, PREV_COMM), plain_number(data, plan, PREV_PID),
            plain_number(data, plan, PREV_PRIO),
            plan->prev_states[(uint32_t)plain_number(data, plan, PREV_STATE) % PREV_STATE_VALUES],
            plain_name(data, plan, NEXT_COMM), plain_number(data, plan, NEXT_PID),
            plain_number(data, plan, NEXT_PRIO));
        return true;
    }
    if (plain_op == OP_WAKE) {
        kernel_add_wake(batch, event, plan->variant, plain_name(data, plan, WOKEN_COMM),
                        plain_number(data, plan, WOKEN_PID));
        return true;
    }
    if (plain_op == OP_CPU_IDLE)
        return kernel_add_cpu_state(batch, event, plain_op, plain_number(data, plan, POWER_STATE),
                                    plain_number(data, plan, POWER_CPU));
    if (plan->meaning) {
        KernelEvent copy = event; /* so that `event` can stay in registers */
        return interpret_by_fields(interpreter, batch, &copy, plan, data, big_endian);
    }
    batch_add(batch, event);
    return plan->has_format && !plan->lacks_fields;
}

/* `event` has its time, type, CPU and location. 16 bytes must be readable after `data`. False for a problem,
 * which plan_problem names. */
ALWAYS_INLINE bool interpret_event(Interpreter *interpreter, Batch *batch, KernelEvent event,
                                   const Plan *plan, Text data, bool big_endian)
{
    if (G_UNLIKELY(text_length(data) < plan->min_size)) {
        batch_add(batch, event);
        return false;
    }
    event.tid = MAX((int32_t)load_unsigned(data.start + plan->pid_offset, 4, big_endian), -1);
    event.context = data.start[plan->flags_offset] & FLAGS_IN_INTERRUPT ? CONTEXT_INTERRUPT : CONTEXT_TASK;
    return add_interpreted(interpreter, batch, event, plan, data, big_endian);
}

static inline Problem plan_problem(const Plan *plan)
{
    return plan->has_format ? PROBLEM_MALFORMED_EVENTS : PROBLEM_UNKNOWN_FORMATS;
}
