#include "model/kernel/catalog.h"

#include <inttypes.h>
#include <seccomp.h>

#define CLONE_THREAD_FLAG 0x10000

typedef struct {
    const char *name;
    Meaning meaning;
} Entry;

static const Entry catalog[] = {
    {"sched_switch",
     {OP_SWITCH,
      0,
      "snnnsnn",
      {"prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm", "next_pid", "next_prio"}}},
    {"sched_waking", {OP_WAKE, WAKE_BEGUN, "sn", {"comm", "pid"}}},
    {"sched_wakeup", {OP_WAKE, WAKE_DONE, "sn", {"comm", "pid"}}},
    {"sched_wakeup_new", {OP_WAKE, WAKE_NEW, "sn", {"comm", "pid"}}},
    {"sched_migrate_task", {OP_MIGRATE, 0, "nnn", {"pid", "orig_cpu", "dest_cpu"}}},
    {"sched_blocked_reason", {OP_BLOCKED_REASON, 0, "nnf", {"pid", "io_wait", "caller"}}},
    {"sched_process_fork", {OP_FORK, FORK_UNKNOWN, "sn", {"child_comm", "child_pid"}}},
    {"task_newtask", {OP_FORK, FORK_PROCESS, "snn", {"comm", "pid", "clone_flags"}}},
    {"task_rename", {OP_NAME, 0, "sN", {"newcomm", "pid"}}},
    {"sched_process_exec", {OP_EXEC, 0, "nn", {"pid", "old_pid"}}},
    {"sched_process_exit", {OP_EXIT, 0, "sn", {"comm", "pid"}}},
    {"sched_process_free", {OP_FREE, 0, "n", {"pid"}}},
    {"cpu_idle", {OP_CPU_IDLE, 0, "nn", {"state", "cpu_id"}}},
    {"cpu_frequency", {OP_CPU_FREQUENCY, 0, "nn", {"state", "cpu_id"}}},
    {"gpu_frequency", {OP_DEVICE_FREQUENCY, FREQUENCY_OF_GPU, "nN", {"state", "gpu_id"}}},
    {"devfreq_frequency", {OP_DEVICE_FREQUENCY, FREQUENCY_OF_DEVICE, "ns", {"freq", "dev_name"}}},
    {"clock_set_rate", {OP_DEVICE_FREQUENCY, FREQUENCY_OF_CLOCK, "ns", {"state", "name"}}},
    {"irq_handler_entry", {OP_INTERRUPT_ENTER, INTERRUPT_IRQ, "ns", {"irq", "name"}}},
    {"irq_handler_exit", {OP_INTERRUPT_EXIT, INTERRUPT_IRQ, "", {NULL}}},
    {"softirq_entry", {OP_INTERRUPT_ENTER, INTERRUPT_SOFTIRQ, "n", {"vec"}}},
    {"softirq_exit", {OP_INTERRUPT_EXIT, INTERRUPT_SOFTIRQ, "", {NULL}}},
    {"ipi_entry", {OP_INTERRUPT_ENTER, INTERRUPT_IPI, "", {NULL}}},
    {"ipi_exit", {OP_INTERRUPT_EXIT, INTERRUPT_IPI, "", {NULL}}},
    {"sys_enter", {OP_SYSCALL_ENTER, true, "n", {"id"}}},
    {"sys_exit", {OP_SYSCALL_EXIT, 0, "", {NULL}}},
    {"funcgraph_entry", {OP_FUNCTION_ENTER, 0, "fn", {"func", "depth"}}},
    {"funcgraph_exit", {OP_FUNCTION_EXIT, 0, "n", {"depth"}}},
    {"print", {OP_MARKER, 0, "s", {"buf"}}},
};

/* x86's irq_vectors events come in pairs NAME_entry and NAME_exit. */
static bool is_vector(Text name)
{
    return text_is_among(name,
                         "local_timer reschedule call_function call_function_single irq_work spurious_apic "
                         "deferred_error_apic error_apic thermal_apic threshold_apic x86_platform_ipi");
}

const Meaning *kernel_meaning(Text system, Text name)
{
    static const Meaning syscall_enter = {OP_SYSCALL_ENTER, false, "", {NULL}};
    static const Meaning syscall_exit = {OP_SYSCALL_EXIT, 0, "", {NULL}};
    static const Meaning vector_enter = {OP_INTERRUPT_ENTER, INTERRUPT_VECTOR, "n", {"vector"}};
    static const Meaning vector_exit = {OP_INTERRUPT_EXIT, INTERRUPT_VECTOR, "", {NULL}};
    /* Probes are named by the user, and may borrow any name. */
    if (text_ends_with(system, TEXT("probes")) || text_starts_with(system, TEXT("probe")))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(catalog); i++)
        if (text_equals(name, text_of(catalog[i].name)))
            return &catalog[i].meaning;
    if (text_starts_with(name, TEXT("sys_enter_")))
        return &syscall_enter;
    if (text_starts_with(name, TEXT("sys_exit_")))
        return &syscall_exit;
    if (text_drop_suffix(&name, TEXT("_entry")))
        return is_vector(name) ? &vector_enter : NULL;
    return text_drop_suffix(&name, TEXT("_exit")) && is_vector(name) ? &vector_exit : NULL;
}

uint32_t kernel_architecture(Text machine)
{
    g_autofree char *name = text_copy(machine);
    if (g_pattern_match_simple("i?86", name))
        return SCMP_ARCH_X86;
    return g_str_has_prefix(name, "armv") ? SCMP_ARCH_ARM : seccomp_arch_resolve_name(name);
}

void syscall_names_clear(SyscallNames *names)
{
    g_clear_pointer(&names->syscall_names, g_hash_table_unref);
}

static Text syscall_name(SyscallNames *names, int32_t number)
{
    if (!names->syscall_names)
        names->syscall_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    char *name = g_hash_table_lookup(names->syscall_names, GINT_TO_POINTER(number));
    if (!name) {
        name = names->architecture && number >= 0
                   ? seccomp_syscall_resolve_num_arch(names->architecture, number)
                   : NULL;
        name = name ? name : g_strdup_printf("syscall %" PRId32, number);
        g_hash_table_insert(names->syscall_names, GINT_TO_POINTER(number), name);
    }
    return text_of(name);
}

static bool is_cpu(int64_t number)
{
    return number >= 0 && number < MAX_CPUS;
}

static uint32_t interrupt_name(Batch *batch, InterruptKind kind, Text event_name, const Argument *arguments)
{
    if (kind == INTERRUPT_SOFTIRQ)
        return 0;
    text_drop_suffix(&event_name, TEXT("_entry"));
    return batch_add_text(batch, kind == INTERRUPT_IRQ ? arguments[1].text : event_name);
}

/* An event about a thread that gives its name. The name is always passed on: the tid may be a new
 * thread's, of the same name as the last. */
static void add_task_event(Batch *batch, KernelEvent event, int32_t tid, Text name)
{
    event.subject = tid;
    batch_add(batch, event);
    batch_learns(batch, tid, NAME_NONE, UINT64_MAX, UINT64_MAX);
    batch_learns_name(batch, tid, NAME_OWN, name);
    batch_add_name(batch, tid, NAME_OWN, name);
}

static uint32_t add_device_frequency(Batch *batch, FrequencyKind kind, const Argument *arguments)
{
    g_autofree char *text =
        kind == FREQUENCY_OF_GPU
            ? g_strdup_printf("%" PRId64 " GPU %" PRId64, 1000 * arguments[0].number, arguments[1].number)
            : g_strdup_printf("%" PRId64 " %.*s", arguments[0].number, TEXT_ARGS(arguments[1].text));
    return batch_add_text(batch, text_of(text));
}

bool kernel_fetch_arguments(Fields *fields, const Meaning *meaning, Argument *arguments)
{
    arguments[0].number = arguments[1].number = 0;
    for (size_t i = 0; meaning->kinds[i]; i++) {
        const Field *field = fields_find(fields, text_of(meaning->fields[i]));
        char digits[FIELD_DIGITS], kind = meaning->kinds[i];
        if (field && field->type != FIELD_TEXT && (kind == 's' || kind == 'f'))
            arguments[i] = (Argument){0, fields_keep(fields, field_spelling(field, digits))};
        else if (field && (kind != 'n' || field->type != FIELD_TEXT))
            arguments[i] = (Argument){field->number, field->text};
        else if (kind != 'N')
            return false;
    }
    return true;
}

bool kernel_add_event(Batch *batch, KernelEvent event, const Meaning *meaning, Text name,
                      const Argument *arguments, SyscallNames *syscalls)
{
    int32_t first = (int32_t)arguments[0].number, second = (int32_t)arguments[1].number;
    event.op = meaning->op;
    event.variant = meaning->variant;
    event.subject = first;
    switch (meaning->op) {
    case OP_SWITCH:
        kernel_add_switch(batch, event, arguments[PREV_COMM].text, (int32_t)arguments[PREV_PID].number,
                          arguments[PREV_PRIO].number, (State)arguments[PREV_STATE].number,
                          arguments[NEXT_COMM].text, (int32_t)arguments[NEXT_PID].number,
                          arguments[NEXT_PRIO].number);
        return true;
    case OP_WAKE:
        kernel_add_wake(batch, event, meaning->variant, arguments[WOKEN_COMM].text, second);
        return true;
    case OP_CPU_IDLE:
    case OP_CPU_FREQUENCY:
        return kernel_add_cpu_state(batch, event, meaning->op, arguments[POWER_STATE].number,
                                    arguments[POWER_CPU].number);
    case OP_NAME:
        /* Some kernels leave out the pid. It is the logging thread's, but for renames through /proc. */
        event.op = OP_NONE;
        add_task_event(batch, event, second ? second : event.tid, arguments[0].text);
        return true;
    case OP_FORK:
    case OP_EXIT:
        if (meaning->variant == FORK_PROCESS && arguments[2].number & CLONE_THREAD_FLAG)
            event.variant = FORK_THREAD;
        add_task_event(batch, event, second, arguments[0].text);
        return true;
    case OP_MIGRATE:
        event.op = is_cpu(second) && is_cpu(arguments[2].number) ? OP_MIGRATE : OP_NONE;
        event.value = (uint32_t)second << 16 | (uint16_t)arguments[2].number;
        break;
    case OP_BLOCKED_REASON:
        event.variant = second != 0;
        event.value = batch_add_text(batch, arguments[2].text);
        break;
    case OP_EXEC:
        event.value = (uint32_t)second;
        break;
    case OP_INTERRUPT_ENTER:
        event.subject = meaning->variant == INTERRUPT_IPI ? -1 : first;
        event.value = interrupt_name(batch, meaning->variant, name, arguments);
        break;
    case OP_SYSCALL_ENTER:
        text_take(&name, TEXT("sys_enter_"));
        event.value = batch_add_text(batch, meaning->variant ? syscall_name(syscalls, first) : name);
        break;
    case OP_FUNCTION_ENTER:
        event.subject = second;
        event.value = batch_add_text(batch, arguments[0].text);
        break;
    case OP_DEVICE_FREQUENCY:
        event.value = add_device_frequency(batch, meaning->variant, arguments);
        break;
    case OP_MARKER:
        event.value = batch_add_text(batch, arguments[0].text);
        break;
    default:
        break;
    }
    batch_add(batch, event);
    return event.op != OP_NONE;
}
