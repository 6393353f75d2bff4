/* Without tracepoints, /proc still tells of a sleeping thread the kernel's function and, to whoever may trace
 * it, two registers to unwind from. A sleep that outlasts a tick is seen; a shorter one by chance. */
#include "record/observer.h"
#include "record/system_files.h"

#include <sys/uio.h>

#define WAITS_IN_TICK 64
#define STACK_COPY 16384

/* The last two words of "number arguments... stack-pointer program-counter". */
static bool read_registers(GString *buffer, const Task *task, uint64_t *registers)
{
    Text text = text_trim(read_system_file(buffer, "/proc/%d/task/%d/syscall", task->pid, task->tid));
    for (int i = 0; i < 2; i++) {
        const char *space = text_find_last_char(text, ' ');
        if (!space || !text_take_hex(&(Text){space + 1, text.end},
                                     &registers[i ? PLACE_OF_STACK_POINTER : PLACE_OF_PROGRAM_COUNTER]))
            return false;
        text.end = space;
    }
    return registers[PLACE_OF_PROGRAM_COUNTER];
}

static void put_stack(Observer *observer, const Task *task, const Moment *at)
{
    uint64_t registers[USER_REGISTER_COUNT] = {}, again[USER_REGISTER_COUNT] = {};
    char stack[STACK_COPY];
    if (!read_registers(observer->buffer, task, registers))
        return;
    ssize_t size = process_vm_readv(
        task->tid, &(struct iovec){stack, sizeof stack}, 1,
        &(struct iovec){GSIZE_TO_POINTER(registers[PLACE_OF_STACK_POINTER]), sizeof stack}, 1, 0);
    if (!read_registers(observer->buffer, task, again) || memcmp(registers, again, sizeof again) != 0)
        return;
    /* Nothing tells of new mappings where /proc is all there is. */
    if (observer->polled &&
        !space_find(space_of(&observer->code->spaces, task->pid), registers[PLACE_OF_PROGRAM_COUNTER]))
        code_map_existing(observer->code, task->pid, at->time, observer->out);
    Sample sample = {{*at, registers[PLACE_OF_PROGRAM_COUNTER], 1, observer->sources->waits},
                     &(Attribute){.user_registers = USER_REGISTERS},
                     .chain = {TEXT("")},
                     .registers = {text_sized(registers, sizeof registers)},
                     .stack = text_sized(stack, (size_t)MAX(size, 0)),
                     .word_size = registers[PLACE_OF_STACK_POINTER] > UINT32_MAX ? 8 : 4};
    code_put_sample(observer->code, &sample, PERF_RECORD_MISC_USER, observer->out);
}

static void look_at(Observer *observer, Task *task)
{
    TaskStatus status;
    if (!read_task_status(observer->buffer, task->pid, task->tid, &status) ||
        (status.state != 'S' && status.state != 'D'))
        return;
    Moment at = moment_of(monotonic_now(), task->pid, task->tid);
    Text function = read_system_file(observer->buffer, "/proc/%d/task/%d/wchan", task->pid, task->tid);
    size_t start = record_begin(observer->out, RECORD_WAIT, status.state == 'D');
    put_string(observer->out, text_equals(function, TEXT("0")) ? TEXT("") : function);
    record_end(observer->out, start, &at);
    if (observer->request->stacks != STACKS_NONE && USER_REGISTERS != 0)
        put_stack(observer, task, &at);
    task->is_wait_known = true;
}

void observe_waits(Observer *observer)
{
    const GPtrArray *active = observer->tasks->active;
    guint first = active->len ? (guint)g_random_int_range(0, (gint32)active->len) : 0;
    for (guint i = 0, looked = 0; i < active->len && looked < WAITS_IN_TICK; i++) {
        Task *task = active->pdata[(first + i) % active->len];
        if (task->has_ended || task->is_wait_known ||
            (task->state != STATE_SLEEPING && task->state != STATE_BLOCKED))
            continue;
        look_at(observer, task);
        looked++;
    }
}
