#include "analysis/why/words.h"

const char *worded_thread(const Wording *wording, uint32_t thread)
{
    const char *name = thread_name(wording->evidence->trace, thread);
    return g_strcmp0(name, wording->name) == 0 ? wording->alias : name;
}

static const char *binary_of(const Trace *trace, uint32_t function)
{
    return binary_name(trace, trace->functions.binary[function]);
}

void append_function(GString *out, const Trace *trace, uint32_t function)
{
    const char *name = function_name(trace, function), *binary = binary_of(trace, function);
    if (!trace->functions.name[function] && (strstr(binary, ".so") || *binary == '['))
        append_function_label(out, trace, function);
    else
        g_string_append_len(
            out, name,
            (gssize)(strstr(name, "@plt") ? strlen(name) : strcspn(name + !!*name, "@") + !!*name));
}

static bool is_of_kernel(const Trace *trace, uint32_t stack)
{
    return trace->binaries.is_kernel[trace->functions.binary[stack_function(trace, stack)]];
}

static bool is_of_runtime(const Trace *trace, uint32_t stack)
{
    static const char *const starts[] = {"libc.so", "libc-",  "libpthread", "libm.so", "libstdc++",
                                         "libc++",  "libgcc", "ld-",        "[vdso"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(binary_of(trace, stack_function(trace, stack)), starts[i]))
            return true;
    return false;
}

/* Of a stack: its innermost frame in user space, its innermost that is the program's own, and the one that
 * that called. Each may be NONE. */
typedef struct {
    uint32_t user, own, called;
    bool is_fault;
} Site;

static Site site_of(const Trace *trace, uint32_t stack)
{
    Site site = {stack, NONE, NONE};
    for (; site.user != NONE && is_of_kernel(trace, site.user); site.user = trace->stacks.caller[site.user]) {
        const char *name = function_name(trace, stack_function(trace, site.user));
        site.is_fault |= strstr(name, "page_fault") || strstr(name, "do_mem_abort");
    }
    for (site.own = site.user; site.own != NONE && is_of_runtime(trace, site.own);
         site.own = trace->stacks.caller[site.own])
        site.called = site.own;
    return site;
}

static void append_frame(GString *out, const Trace *trace, uint32_t stack)
{
    append_function(out, trace, stack_function(trace, stack));
}

void append_site(GString *out, const Trace *trace, uint32_t stack)
{
    Site site = site_of(trace, stack);
    while (site.user == NONE && trace->stacks.caller[stack] != NONE &&
           strstr(function_name(trace, stack_function(trace, stack)), "schedule"))
        stack = trace->stacks.caller[stack];
    if (site.own == NONE) {
        append_frame(out, trace, site.user == NONE ? stack : site.user);
        return;
    }
    if (site.called != NONE) {
        /* The C library's own names for what programs call. */
        size_t start = out->len;
        append_frame(out, trace, site.called);
        Text name = {out->str + start, out->str + out->len};
        while (text_take(&name, TEXT("_")) || text_take(&name, TEXT("GI_")) ||
               text_take(&name, TEXT("libc_")))
            continue;
        g_string_erase(out, (gssize)start, name.start - (out->str + start));
        if (!trace->functions.name[stack_function(trace, site.own)])
            return;
        g_string_append(out, " in ");
    }
    append_frame(out, trace, site.own);
}

static void append_sampled(GString *out, const Trace *trace, uint32_t stack)
{
    Site site = site_of(trace, stack);
    if (site.user != stack && site.user != NONE)
        g_string_append(out, site.is_fault ? "page faults of " : "the kernel, for ");
    if (site.user == NONE)
        append_frame(out, trace, stack);
    else
        append_site(out, trace, stack);
}

void append_ending(GString *out, const Wording *wording, Ending ending, uint32_t ender)
{
    static const char *const plain[] = {
        [ENDED_BY_TIMER] = "a timer", [ENDED_BY_IO] = "I/O", [ENDED_BY_INTERRUPT] = "an interrupt"};
    if (ending == ENDED_BY_THREAD)
        g_string_append_printf(out, "%s%s", worded_thread(wording, ender),
                               wording->evidence->has_wake_ups ? "" : " (inferred)");
    else if (ending == ENDED_BY_TIMER || ender == NONE)
        g_string_append(out, plain[ending]);
    else
        g_string_append_printf(out, "%s (%s)", plain[ending], label_name(wording->evidence->trace, ender));
}

static void append_sleep(GString *out, const Wording *wording, const Cause *cause)
{
    const Trace *trace = wording->evidence->trace;
    bool is_placed = cause->stack != NONE || cause->place;
    if (cause->stack != NONE)
        append_site(out, trace, cause->stack);
    else
        g_string_append(out, trace_string(trace, cause->place));
    if (cause->ending == NOT_ENDED)
        g_string_append(out, is_placed ? ", to the end" : "to the end");
    else if (cause->ending != ENDED_BY_UNKNOWN)
        append_ending(g_string_append(out, is_placed ? ", ended by " : "ended by "), wording, cause->ending,
                      cause->subject);
    else if (!is_placed)
        g_string_append(out, "where is not known");
}

void append_cause(GString *out, const Wording *wording, const Cause *cause)
{
    const Trace *trace = wording->evidence->trace;
    switch ((CauseKind)cause->kind) {
    case CAUSE_SAMPLED:
        append_sampled(out, trace, cause->stack);
        break;
    case CAUSE_UNSAMPLED:
    case CAUSE_FAULTS:
        g_string_append(out, cause->kind == CAUSE_FAULTS ? "unsampled, with page faults" : "unsampled");
        if (cause->stack != NONE)
            append_site(g_string_append(out, cause->kind == CAUSE_FAULTS ? " near " : ", near "), trace,
                        cause->stack);
        break;
    case CAUSE_SLICE:
        g_string_append(out, label_name(trace, cause->subject));
        break;
    case CAUSE_INTERRUPT:
        g_string_append_printf(out, "interrupt %s", label_name(trace, cause->subject));
        break;
    case CAUSE_BEHIND:
        g_string_append_printf(out, "behind %s",
                               cause->subject == NONE ? "a thread that was not recorded"
                                                      : worded_thread(wording, cause->subject));
        break;
    case CAUSE_IDLE_CPU:
        g_string_append_printf(out, "on idle CPU %u, which was slow to wake", cause->subject);
        break;
    case CAUSE_MIGRATING:
        g_string_append(out, "migrating");
        break;
    case CAUSE_SLEEP:
        append_sleep(out, wording, cause);
        break;
    case CAUSE_NOT_ALIVE:
        g_string_append(out, "not alive");
        break;
    case CAUSE_EXITING:
        g_string_append(out, "exiting");
        break;
    case CAUSE_NOT_KNOWN:
        g_string_append(out, cause->state == WHY_RUNNABLE ? "waiting for a CPU" : "not recorded");
    }
}
