#include "record/sources.h"

#include "model/profiles.h"
#include "record/system_files.h"
#include "record/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* A record holds at most 64 KiB. The kernel sets this much aside, but copies only what the stack has. */
#define LARGEST_STACK_COPY 63488
#define SMALLEST_STACK_COPY 8192
#define SAMPLES_IN_RING 64

static const char *const usual_tracepoints[] = {"sched:sched_switch",
                                                "sched:sched_waking",
                                                "sched:sched_wakeup_new",
                                                "sched:sched_migrate_task",
                                                "sched:sched_process_exit",
                                                "task:task_newtask",
                                                "irq:irq_handler_entry",
                                                "irq:irq_handler_exit",
                                                "irq:softirq_entry",
                                                "irq:softirq_exit",
                                                "irq_vectors:local_timer_entry",
                                                "irq_vectors:local_timer_exit",
                                                "power:cpu_idle",
                                                "power:cpu_frequency",
                                                "devfreq:devfreq_frequency",
                                                NULL};

static void clear_source(void *data)
{
    EventSource *source = data;
    g_free(source->name);
    g_array_unref(source->ids);
}

/* It may be changed until the next is added. */
static EventSource *add(EventSources *sources, Role role, const char *name, EventAttribute attribute)
{
    attribute.sample_type = COMMON_MEMBERS;
    attribute.sample_period = 1;
    attribute.sample_id_all = attribute.use_clockid = true;
    attribute.clockid = CLOCK_MONOTONIC;
    g_array_append_vals(
        sources->list,
        &(EventSource){role, g_strdup(name), attribute, .ids = g_array_new(false, false, sizeof(uint64_t))},
        1);
    return source_at(sources, sources->list->len - 1);
}

static void add_stacks(EventAttribute *attribute, StackKind kind)
{
    if (kind == STACKS_NONE)
        return;
    attribute->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attribute->exclude_callchain_kernel = attribute->exclude_kernel;
    if (kind == STACKS_DWARF && USER_REGISTERS != 0) {
        attribute->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attribute->sample_regs_user = USER_REGISTERS;
        attribute->sample_stack_user = SMALLEST_STACK_COPY;
        attribute->exclude_callchain_user = true;
    }
}

static void add_sampled(EventSources *sources, const Request *request, const char *name, EventAttribute event)
{
    EventAttribute *attribute = &add(sources, ROLE_SAMPLES, name, event)->attribute;
    attribute->freq = true;
    attribute->sample_freq = request->frequency;
    add_stacks(attribute, request->stacks);
}

/* False if none matches. */
static bool add_tracepoints(EventSources *sources, const Access *access, const char *pattern, bool is_usual)
{
    g_auto(GStrv) names = tracepoints_matching(access->tracefs, pattern);
    for (char **name = names; *name; name++) {
        bool is_new = true;
        for (guint i = 0; i < sources->list->len; i++)
            is_new &= strcmp(source_at(sources, i)->name, *name) != 0;
        if (!is_new)
            continue;
        EventSource *source =
            add(sources, ROLE_TRACEPOINT, *name,
                event_attribute(access, PERF_TYPE_TRACEPOINT, tracepoint_id(access->tracefs, *name)));
        source->attribute.sample_type |= PERF_SAMPLE_RAW;
        source->is_wide = is_usual;
        source->is_optional =
            strcmp(pattern, *name) != 0 || (is_usual && strcmp(*name, *usual_tracepoints) != 0);
    }
    return *names;
}

/* A cycle counter may count and yet be unable to interrupt, or exist on only some of the CPUs. */
static bool can_sample_cycles(const Access *access, int cpu_count)
{
    EventAttribute cycles = event_attribute(access, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    cycles.sample_period = UINT32_MAX;
    for (int cpu = 0; cpu < cpu_count && access->has_hardware; cpu++) {
        int fd = event_open(&cycles, 0, cpu, -1);
        if (fd < 0 && errno != ENODEV)
            return false;
        if (fd >= 0)
            close(fd);
    }
    return access->has_hardware;
}

static bool add_named(EventSources *sources, const Request *request, const Access *access, const char *name,
                      GError **error)
{
    EventAttribute event;
    g_autoptr(GError) cause = NULL;
    if (strchr(name, ':') && access->tracefs && add_tracepoints(sources, access, name, false))
        return true;
    if (event_find(access, name, &event, &cause)) {
        add_sampled(sources, request, name, event);
        return true;
    }
    if (strchr(name, ':') && !access->tracefs && cause->code == ERROR_USAGE)
        return fail(error, "if %s is a tracepoint, it needs root and tracefs: `sudo weft record`", name);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool add_asked(EventSources *sources, const Request *request, const Access *access, GError **error)
{
    for (char **list = request->events; list && *list; list++) {
        g_auto(GStrv) names = g_strsplit(*list, ",", 0);
        for (char **name = names; *name; name++)
            if (!add_named(sources, request, access, g_strstrip(*name), error))
                return false;
    }
    for (guint i = 0; i < sources->list->len; i++)
        if (source_at(sources, i)->role == ROLE_SAMPLES)
            return true;
    if (can_sample_cycles(access, rings_cpu_count(sources->rings)))
        add_sampled(sources, request, "cycles",
                    event_attribute(access, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES));
    else if (!access->refusal)
        add_sampled(sources, request, "cpu-clock",
                    event_attribute(access, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
    return true;
}

bool sources_plan(EventSources *sources, const Request *request, const Access *access, bool wants_doorbell,
                  GError **error)
{
    *sources = (EventSources){g_array_new(false, false, sizeof(EventSource)), .rings = rings_new(),
                              g_array_new(false, false, sizeof(int)), g_array_new(false, false, sizeof(int))};
    g_array_set_clear_func(sources->list, clear_source);
    double fastest = read_system_number("/proc/sys/kernel/perf_event_max_sample_rate");
    if (request->frequency > fastest && !access->refusal)
        return fail_usage(error, "-F is above the %.0f that kernel.perf_event_max_sample_rate allows",
                          fastest);
    const EventAttribute dummy = event_attribute(access, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    /* Not `build_id`: on some kernels, that garbles the mappings of other profilers. */
    EventAttribute *tasks = &add(sources, ROLE_TASKS, "tasks", dummy)->attribute;
    tasks->mmap = tasks->mmap2 = tasks->comm = tasks->comm_exec = tasks->task = tasks->context_switch = true;
    uint64_t switch_id =
        access->tracefs && access->shares_pids ? tracepoint_id(access->tracefs, *usual_tracepoints) : 0;
    for (const char *const *name = usual_tracepoints; switch_id && *name; name++)
        add_tracepoints(sources, access, *name, true);
    if (!add_asked(sources, request, access, error))
        return false;
    sources->traces_switches = switch_id;
    sources->waits = sources->list->len;
    add_stacks(
        &add(sources, ROLE_WAITS, WAITS_PROFILE, event_attribute(access, PERF_TYPE_TRACEPOINT, switch_id))
             ->attribute,
        request->stacks);
    add(sources, ROLE_FAULTS, "faults",
        event_attribute(access, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS));
    if (wants_doorbell)
        add(sources, ROLE_DOORBELL, "doorbell", dummy)->attribute.task = true;
    return true;
}

static RingSet rings_of(Role role)
{
    return role == ROLE_SAMPLES    ? RINGS_SAMPLES
           : role == ROLE_WAITS    ? RINGS_WAITS
           : role == ROLE_DOORBELL ? RINGS_DOORBELL
                                   : RINGS_MAIN;
}

/* A thread that has gone, or a CPU that is off, is no failure. */
static bool open_one(EventSources *sources, EventSource *source, int32_t tid, int cpu)
{
    int ring = ring_descriptor(sources->rings, rings_of(source->role), cpu),
        fd = ring < 0 ? -1 : event_open(&source->attribute, tid, cpu, -1);
    uint64_t id;
    if (fd < 0)
        return ring < 0 || errno == ESRCH || errno == ENODEV;
    g_array_append_val(sources->descriptors, fd);
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring) != 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
        (source->role == ROLE_WAITS && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "prev_state & 3") != 0))
        return false;
    g_array_append_val(source->ids, id);
    return true;
}

static bool open_source(EventSources *sources, EventSource *source, const Request *request,
                        const GArray *threads, GError **error)
{
    bool is_wide = source->is_wide || request->is_whole_machine, ok = true;
    source->attribute.inherit = !is_wide;
    source->attribute.enable_on_exec = !is_wide && request->command;
    source->is_wide = is_wide;
    guint first = sources->descriptors->len;
    for (int cpu = 0; ok && cpu < rings_cpu_count(sources->rings); cpu++)
        for (guint i = 0; ok && i < (is_wide ? 1 : threads->len); i++)
            ok = open_one(sources, source, is_wide ? -1 : g_array_index(threads, int32_t, i), cpu);
    for (guint i = first; !source->attribute.enable_on_exec && i < sources->descriptors->len; i++)
        g_array_append_val(sources->to_start, g_array_index(sources->descriptors, int, i));
    return ok || source->is_optional ||
           (request->pid && errno == EACCES
                ? fail(error, "process %d is not yours to record: `sudo weft record`", request->pid)
                : fail(error, "cannot record %s: %s", source->name, g_strerror(errno)));
}

bool sources_open(EventSources *sources, const Request *request, const Access *access, const GArray *threads,
                  GError **error)
{
    unsigned sets = 0;
    for (guint i = 0; i < sources->list->len; i++)
        sets |= 1U << rings_of(source_at(sources, i)->role);
    if (!sources->traces_switches || request->stacks == STACKS_NONE)
        sets &= ~(1U << RINGS_WAITS);
    size_t size = rings_open(sources->rings, access, sets, error);
    for (guint i = 0; size && i < sources->list->len; i++) {
        EventSource *source = source_at(sources, i);
        if (source->role == ROLE_SAMPLES && source->attribute.sample_stack_user)
            source->attribute.sample_stack_user =
                (uint32_t)CLAMP(size / SAMPLES_IN_RING, 2 * (size_t)SMALLEST_STACK_COPY, LARGEST_STACK_COPY);
        if (!open_source(sources, source, request, threads, error))
            return false;
    }
    return size;
}

void sources_start(const EventSources *sources)
{
    for (guint i = 0; i < sources->to_start->len; i++)
        ioctl(g_array_index(sources->to_start, int, i), PERF_EVENT_IOC_ENABLE, 0);
}

void sources_stop(const EventSources *sources)
{
    for (guint i = 0; i < sources->descriptors->len; i++)
        ioctl(g_array_index(sources->descriptors, int, i), PERF_EVENT_IOC_DISABLE, 0);
}

/* Letting go of a tracepoint takes the kernel some 40 ms. So a process with nothing else open is the last to
 * hold them. */
static int start_holder(const GArray *descriptors)
{
    int link[2], highest = 0;
    if (pipe2(link, O_CLOEXEC) != 0)
        return -1;
    for (guint i = 0; i < descriptors->len; i++)
        highest = MAX(highest, g_array_index(descriptors, int, i));
    g_autofree bool *is_kept = g_new0(bool, (highest = MAX(highest, link[1])) + 1);
    for (guint i = 0; i < descriptors->len; i++)
        is_kept[g_array_index(descriptors, int, i)] = true;
    if (fork() == 0) {
        for (int fd = 0; fd <= highest; fd++)
            if (!is_kept[fd] && fd != link[0])
                close(fd);
        closefrom(highest + 1);
        _exit(read(link[0], &(char){}, 1) < 0);
    }
    close(link[0]);
    return link[1];
}

void sources_clear(EventSources *sources)
{
    if (!sources->list)
        return;
    bool has_tracepoints = false;
    for (guint i = 0; i < sources->list->len; i++)
        has_tracepoints |= source_at(sources, i)->role == ROLE_TRACEPOINT && source_at(sources, i)->ids->len;
    rings_free(sources->rings);
    int holder = has_tracepoints ? start_holder(sources->descriptors) : -1;
    for (guint i = 0; i < sources->descriptors->len; i++)
        close(g_array_index(sources->descriptors, int, i));
    if (holder >= 0)
        close(holder);
    g_array_unref(sources->descriptors);
    g_array_unref(sources->to_start);
    g_clear_pointer(&sources->list, g_array_unref);
}

void sources_describe(const EventSources *sources, const Access *access, GString *out)
{
    g_autoptr(GPtrArray) tracepoints = g_ptr_array_new();
    for (guint i = 0; i < sources->list->len; i++) {
        const EventSource *source = source_at(sources, i);
        EventAttribute attribute = source->attribute;
        attribute.sample_type = COMMON_MEMBERS | (source->role == ROLE_TRACEPOINT ? PERF_SAMPLE_RAW
                                                  : source->role == ROLE_SAMPLES || source->role == ROLE_WAITS
                                                      ? PERF_SAMPLE_CALLCHAIN
                                                      : 0);
        put_attribute(out, &attribute, &(uint64_t){i + 1}, 1);
        put_event_name(out, i + 1, source->name);
        if (source->role == ROLE_TRACEPOINT)
            g_ptr_array_add(tracepoints, source->name);
    }
    if (tracepoints->len)
        put_tracing_data(out, access->tracefs, tracepoints);
}
