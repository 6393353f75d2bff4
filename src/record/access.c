#include "record/access.h"

#include "read/perf/file.h"
#include "record/pfm.h"
#include "record/system_files.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_PID_NAMESPACE "pid:[4026531836]"
#define GENERIC_EVENTS 10

int event_open(const EventAttribute *attribute, int32_t tid, int cpu, int group)
{
    return (int)syscall(SYS_perf_event_open, attribute, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

EventAttribute event_attribute(const Access *access, uint32_t type, uint64_t config)
{
    return (EventAttribute){.type = type,
                            .size = sizeof(EventAttribute),
                            .config = config,
                            .disabled = true,
                            .exclude_kernel = !access->sees_kernel,
                            .exclude_hv = !access->sees_kernel};
}

/* The errno, or 0. */
static int try_event(EventAttribute attribute, int32_t tid, int cpu)
{
    int fd = event_open(&attribute, tid, cpu, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static int try_dummy(bool with_kernel, int32_t tid, int cpu)
{
    return try_event(
        event_attribute(&(Access){.sees_kernel = with_kernel}, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY), tid,
        cpu);
}

Access access_probe_counting(bool is_user_only)
{
    Access found = {try_dummy(false, 0, -1)};
    found.sees_kernel = !found.refusal && !is_user_only && !try_dummy(true, 0, -1);
    found.has_hardware =
        !found.refusal &&
        !try_event(event_attribute(&found, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES), 0, -1);
    return found;
}

Access access_probe(bool is_user_only)
{
    static const char *const mounts[][2] = {
        {"/sys/kernel/tracing", "/sys/kernel/tracing/events/header_page"},
        {"/sys/kernel/debug/tracing", "/sys/kernel/debug/tracing/events/header_page"}};
    Access found = access_probe_counting(is_user_only);
    found.sees_machine = found.sees_kernel && !try_dummy(true, -1, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(mounts) && found.sees_machine && !found.tracefs; i++)
        found.tracefs = access(mounts[i][1], R_OK) == 0 ? mounts[i][0] : NULL;
    g_autofree char *pids = g_file_read_link("/proc/self/ns/pid", NULL);
    found.shares_pids = !pids || strcmp(pids, FIRST_PID_NAMESPACE) == 0;
    return found;
}

char *access_describe_missing(const Access *access)
{
    double paranoia = read_system_number("/proc/sys/kernel/perf_event_paranoid");
    if (access->refusal == EACCES && paranoia > 2)
        return g_strdup("no stack samples, counters or exact switches: this kernel refuses them to ordinary "
                        "users until `sudo sysctl kernel.perf_event_paranoid=2`");
    if (access->refusal)
        return g_strdup_printf("no stack samples, counters or exact switches: perf_event_open fails here "
                               "(%s); a container needs `--cap-add PERFMON`",
                               g_strerror(access->refusal));
    const char *lack =
        !access->sees_kernel    ? "no kernel stacks, wake-ups or interrupts: `sudo weft record` has them"
        : !access->sees_machine ? "no wake-ups or interrupts: `sudo weft record` has them"
        : !access->shares_pids
            ? "no wake-ups or interrupts: they need the host's pids, as with `--pid host` for a container"
        : !access->tracefs
            ? "no wake-ups or interrupts: they need root, and `mount -t tracefs none /sys/kernel/tracing`"
            : NULL;
    return access->has_hardware ? g_strdup(lack)
                                : g_strconcat(lack ? lack : "", lack ? "; " : "",
                                              "this machine has no hardware counters", NULL);
}

static bool find_generic(const Access *access, const char *name, EventAttribute *attribute)
{
    for (uint32_t type = PERF_TYPE_HARDWARE; type <= PERF_TYPE_SOFTWARE; type++) {
        for (uint64_t config = 0; config < GENERIC_EVENTS; config++) {
            g_autofree char *usual = usual_event_name(type, config);
            *attribute = event_attribute(access, type, config);
            if (g_ascii_strcasecmp(name, usual) == 0)
                return true;
        }
    }
    guint64 raw;
    *attribute = event_attribute(access, PERF_TYPE_RAW, 0);
    if (*name != 'r' || !g_ascii_string_to_unsigned(name + 1, 16, 0, UINT64_MAX, &raw, NULL))
        return false;
    attribute->config = raw;
    return true;
}

bool event_find(const Access *access, const char *name, EventAttribute *attribute, GError **error)
{
    if (access->refusal) {
        g_autofree char *missing = access_describe_missing(access);
        return fail(error, "%s", missing);
    }
    g_autofree char *dashed = g_strdelimit(g_strdup(name), "_", '-');
    if (!find_generic(access, dashed, attribute)) {
        EventAttribute encoded = {};
        if (!pfm_encode(name, &encoded, sizeof encoded, error))
            return false;
        *attribute = event_attribute(access, encoded.type, encoded.config);
        attribute->config1 = encoded.config1;
        attribute->exclude_user = encoded.exclude_user;
        attribute->exclude_kernel |= encoded.exclude_kernel;
    }
    if (attribute->type == PERF_TYPE_SOFTWARE && attribute->exclude_kernel &&
        (attribute->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
         attribute->config == PERF_COUNT_SW_CPU_MIGRATIONS))
        return fail(
            error,
            "%s happen in the kernel, and without root would read 0; `weft report threads` has them anyway",
            name);
    int cause = try_event(*attribute, 0, -1);
    return !cause || fail(error, "cannot count %s: %s", name,
                          cause == ENOENT || cause == EOPNOTSUPP ? "this machine has no such counter"
                                                                 : g_strerror(cause));
}

GStrv list_generic_events(const Access *access)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (uint32_t type = PERF_TYPE_HARDWARE; type <= PERF_TYPE_SOFTWARE; type++) {
        for (uint64_t config = 0; config < GENERIC_EVENTS; config++) {
            g_autofree char *name = usual_event_name(type, config);
            if (strcmp(name, "dummy") != 0 && event_find(access, name, &(EventAttribute){}, NULL))
                g_strv_builder_add(names, name);
        }
    }
    return g_strv_builder_end(names);
}
