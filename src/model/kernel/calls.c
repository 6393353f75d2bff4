/* Interrupts, system calls and traced functions, as slices. A call whose end was missed is closed at the
 * last thing seen inside it. */
#include "model/kernel/kernel.h"

#include "model/slices.h"

uint32_t kernel_slice_track(Kernel *kernel, uint32_t thread, uint16_t cpu, Text name)
{
    bool is_real = kernel->trace->threads.tid[thread] > 0;
    return builder_track(kernel->builder, TRACK_SLICES, is_real ? SCOPE_THREAD : SCOPE_CPU,
                         is_real ? thread : cpu, builder_string(kernel->builder, name));
}

static uint32_t label_of(Kernel *kernel, Text category, Text name, int32_t number)
{
    Builder *builder = kernel->builder;
    uint32_t category_id = builder_string(builder, category);
    return builder_label(builder, category_id, builder_string(builder, name), number);
}

static uint32_t interrupt_label(Kernel *kernel, const KernelEvent *event)
{
    static const char *const categories[INTERRUPT_KINDS] = {"irq", "softirq", "vector", "ipi"};
    static const char *const softirqs[KNOWN_SOFTIRQS] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                                         "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    Text category = text_of(categories[event->variant]);
    if (event->variant != INTERRUPT_SOFTIRQ)
        return label_of(kernel, category, batch_text(kernel->batch, event->value), event->subject);
    if ((uint32_t)event->subject >= KNOWN_SOFTIRQS)
        return label_of(kernel, category, category, event->subject);
    uint32_t *label = &kernel->softirq_labels[event->subject];
    if (*label == NONE)
        *label = label_of(kernel, category, text_of(softirqs[event->subject]), event->subject);
    return *label;
}

static void abandon_down_to(Kernel *kernel, LiveCpu *cpu, unsigned depth)
{
    for (; cpu->interrupt_depth > depth; cpu->interrupt_depth--)
        slice_abandon(kernel->builder, cpu->interrupt_track, BEFORE_TRACE);
}

/* Where an open interrupt of this kind is on the CPU's stack, or the stack's depth. */
static unsigned depth_of(const LiveCpu *cpu, InterruptKind kind)
{
    unsigned depth = 0;
    while (depth < cpu->interrupt_depth && cpu->interrupts[depth] != kind)
        depth++;
    return depth;
}

void interrupts_abandon(Kernel *kernel, uint16_t cpu)
{
    abandon_down_to(kernel, &kernel->cpus[cpu], 0);
}

void interrupt_enter(Kernel *kernel, const KernelEvent *event, uint32_t raw)
{
    Builder *builder = kernel->builder;
    LiveCpu *cpu = &kernel->cpus[event->cpu];
    if (cpu->interrupt_track == NONE)
        cpu->interrupt_track = builder_track(builder, TRACK_INTERRUPTS, SCOPE_CPU, event->cpu,
                                             builder_string(builder, TEXT("Interrupts")));
    /* No kind interrupts itself, and a softirq interrupts none. */
    abandon_down_to(kernel, cpu, event->variant == INTERRUPT_SOFTIRQ ? 0 : depth_of(cpu, event->variant));
    cpu->interrupts[cpu->interrupt_depth++] = event->variant;
    slice_begin(builder, cpu->interrupt_track, kernel->now, interrupt_label(kernel, event), raw);
}

void interrupt_exit(Kernel *kernel, const KernelEvent *event)
{
    LiveCpu *cpu = &kernel->cpus[event->cpu];
    unsigned depth = depth_of(cpu, event->variant);
    if (depth == cpu->interrupt_depth) {
        builder_problem(kernel->builder, PROBLEM_UNMATCHED_ENDS, 1);
        return;
    }
    abandon_down_to(kernel, cpu, depth + 1);
    cpu->interrupt_depth--;
    slice_end(kernel->builder, cpu->interrupt_track, kernel->now);
}

static uint32_t syscall_track(Kernel *kernel, uint32_t thread, uint16_t cpu)
{
    return kernel_slice_track(kernel, thread, cpu, TEXT("System calls"));
}

/* With both raw_syscalls and syscalls enabled, each call is entered and left twice. */
void syscall_enter(Kernel *kernel, uint32_t thread, const KernelEvent *event, uint32_t raw)
{
    Builder *builder = kernel->builder;
    uint32_t track = syscall_track(kernel, thread, event->cpu), open = slice_innermost(builder, track);
    uint32_t label = label_of(kernel, TEXT("syscall"), batch_text(kernel->batch, event->value), -1);
    LiveThread *live = &kernel->threads[thread];
    bool is_raw = event->variant;
    if (open != NONE && !(is_raw ? live->in_raw_syscall : live->in_named_syscall)) {
        if (!is_raw) {
            kernel->trace->slices.label[open] = label;
            kernel->trace->slices.event[open] = raw;
        }
        live->in_raw_syscall = live->in_named_syscall = true;
        return;
    }
    if (open != NONE)
        slice_abandon(builder, track, BEFORE_TRACE);
    live->in_raw_syscall = is_raw;
    live->in_named_syscall = !is_raw;
    slice_begin(builder, track, kernel->now, label, raw);
}

/* An exit without an entry is ordinary: it is the second of a pair, or a child's return from fork. */
void syscall_exit(Kernel *kernel, uint32_t thread, uint16_t cpu)
{
    LiveThread *live = &kernel->threads[thread];
    if (live->in_raw_syscall || live->in_named_syscall)
        slice_end(kernel->builder, syscall_track(kernel, thread, cpu), kernel->now);
    live->in_raw_syscall = live->in_named_syscall = false;
}

static uint32_t function_track(Kernel *kernel, uint32_t thread, uint16_t cpu)
{
    return kernel_slice_track(kernel, thread, cpu, TEXT("Functions"));
}

static int32_t *outermost_depth(Kernel *kernel, uint32_t track)
{
    return builder_element(kernel->builder, &kernel->function_depths, track, sizeof(int32_t));
}

/* The kernel's depths keep the nesting right where events are missing. Gives how many stay open. */
static uint32_t abandon_deeper_than(Kernel *kernel, uint32_t track, int64_t depth)
{
    uint32_t open = slice_depth(kernel->builder, track);
    for (; open && (int64_t)*outermost_depth(kernel, track) + open - 1 > depth; open--)
        slice_abandon(kernel->builder, track, BEFORE_TRACE);
    return open;
}

void function_enter(Kernel *kernel, uint32_t thread, const KernelEvent *event, uint32_t raw)
{
    uint32_t track = function_track(kernel, thread, event->cpu);
    if (!abandon_deeper_than(kernel, track, (int64_t)event->subject - 1))
        *outermost_depth(kernel, track) = event->subject;
    slice_begin(kernel->builder, track, kernel->now,
                label_of(kernel, TEXT("function"), batch_text(kernel->batch, event->value), -1), raw);
}

void function_exit(Kernel *kernel, uint32_t thread, const KernelEvent *event)
{
    uint32_t track = function_track(kernel, thread, event->cpu);
    uint32_t open = abandon_deeper_than(kernel, track, event->subject);
    if (open && (int64_t)*outermost_depth(kernel, track) + open - 1 == event->subject)
        slice_end(kernel->builder, track, kernel->now);
    else
        builder_problem(kernel->builder, PROBLEM_UNMATCHED_ENDS, 1);
}

void function_end_leaf(Kernel *kernel, uint32_t thread, uint16_t cpu, int64_t duration)
{
    uint32_t track = function_track(kernel, thread, cpu), row = slice_innermost(kernel->builder, track);
    int64_t start = row == NONE ? kernel->now : kernel->trace->slices.time[row];
    slice_end(kernel->builder, track, MIN(start + duration, MAX_TIME - 1));
}
