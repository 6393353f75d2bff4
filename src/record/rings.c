#include "record/rings.h"

#include "base/sort.h"
#include "record/system_files.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#define LARGEST_RING ((size_t)4 << 20)
#define SMALLEST_RING ((size_t)128 << 10)
#define LARGEST_SET ((size_t)128 << 20)
/* From the start of a sample, and from the end of another record; see COMMON_MEMBERS. */
#define TIME_IN_SAMPLE 32
#define TIME_IN_TRAILER 24

typedef struct {
    int fd;
    struct perf_event_mmap_page *control;
    size_t size;
    uint64_t taken;
    GString *wrapped; /* the record that lies across the end */
    bool was_full;    /* at some time, so the kernel may have a loss to tell */
} Ring;

struct Rings {
    int cpu_count;
    Ring *all; /* by set and CPU */
    Bulk queue, scratch;
};

Rings *rings_new(void)
{
    int count = MIN(get_nprocs_conf(), MAX_CPUS);
    return g_memdup2(&(Rings){count, g_new0(Ring, (size_t)count * RING_SETS)}, sizeof(Rings));
}

static void close_all(Rings *rings)
{
    for (Ring *ring = rings->all; ring < rings->all + (ptrdiff_t)RING_SETS * rings->cpu_count; ring++) {
        if (!ring->control)
            continue;
        munmap(ring->control, ring->size + (size_t)getpagesize());
        close(ring->fd);
        g_string_free(ring->wrapped, true);
        *ring = (Ring){};
    }
}

void rings_free(Rings *rings)
{
    close_all(rings);
    bulk_free(&rings->queue);
    bulk_free(&rings->scratch);
    g_free(rings->all);
    g_free(rings);
}

/* A ring belongs to an event of the recorder's own, so it outlives any thread that writes to it. */
static bool open_ring(Ring *ring, const Access *access, int cpu, size_t size, size_t watermark)
{
    EventAttribute owner = event_attribute(access, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    owner.sample_type = COMMON_MEMBERS;
    owner.sample_id_all = owner.use_clockid = owner.watermark = owner.comm = true;
    owner.clockid = CLOCK_MONOTONIC;
    owner.wakeup_watermark = (uint32_t)watermark;
    int fd = event_open(&owner, 0, cpu, -1);
    void *memory = fd < 0
                       ? MAP_FAILED
                       : mmap(NULL, size + (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory != MAP_FAILED)
        *ring = (Ring){fd, memory, size, .wrapped = g_string_new(NULL)};
    else if (fd >= 0)
        close(fd);
    return memory != MAP_FAILED || errno == ENODEV;
}

static bool open_all(Rings *rings, const Access *access, unsigned sets, size_t size)
{
    for (int i = 0; i < RING_SETS * rings->cpu_count; i++) {
        RingSet set = (RingSet)(i / rings->cpu_count);
        size_t own = set == RINGS_DOORBELL                        ? (size_t)getpagesize()
                     : set == RINGS_MAIN && !access->sees_machine ? size / 2
                                                                  : size;
        if (sets >> set & 1 && !open_ring(&rings->all[i], access, i % rings->cpu_count, own,
                                          set == RINGS_DOORBELL ? 1 : own / 4))
            return false;
    }
    return true;
}

/* What may be locked without privilege: an allowance for each CPU, and the process's own limit. */
static double lockable_size(const Access *access, int cpu_count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return access->sees_machine
               ? LARGEST_SET * 3
               : read_system_number("/proc/sys/kernel/perf_event_mlock_kb") * 1024 * cpu_count +
                     (double)MIN(limit.rlim_cur, LARGEST_SET);
}

size_t rings_open(Rings *rings, const Access *access, unsigned sets, GError **error)
{
    size_t size = LARGEST_RING;
    double share =
        lockable_size(access, rings->cpu_count) / rings->cpu_count / (access->sees_machine ? 3 : 1.5);
    while ((double)size > share && size > SMALLEST_RING)
        size /= 2;
    for (; size >= SMALLEST_RING; size /= 2) {
        if (open_all(rings, access, sets, size))
            return size;
        int cause = errno;
        close_all(rings);
        errno = cause;
    }
    return fail(error,
                "cannot get buffers from the kernel: %s; `ulimit -l` sets how much memory may be locked",
                g_strerror(errno));
}

int ring_descriptor(const Rings *rings, RingSet set, int cpu)
{
    const Ring *ring = &rings->all[(int)set * rings->cpu_count + cpu];
    return ring->control ? ring->fd : -1;
}

int rings_cpu_count(const Rings *rings)
{
    return rings->cpu_count;
}

void rings_list(const Rings *rings, GArray *descriptors)
{
    for (int i = 0; i < RING_SETS * rings->cpu_count; i++)
        if (rings->all[i].control)
            g_array_append_vals(descriptors, &(struct pollfd){rings->all[i].fd, POLLIN}, 1);
}

static Text record_at(Ring *ring, size_t offset)
{
    const char *data = (const char *)ring->control + ring->control->data_offset;
    size_t size = ((const struct perf_event_header *)(data + offset))->size,
           first = MIN(size, ring->size - offset);
    if (first == size)
        return text_sized(data + offset, size);
    g_string_append_len(
        g_string_append_len(g_string_truncate(ring->wrapped, 0), data + offset, (gssize)first), data,
        (gssize)(size - first));
    return text_of_string(ring->wrapped);
}

static uint64_t time_of(Text record)
{
    bool is_sample = load_unsigned(record.start, 4, false) == PERF_RECORD_SAMPLE;
    return load_unsigned(is_sample ? record.start + TIME_IN_SAMPLE : record.end - TIME_IN_TRAILER, 8, false);
}

/* A value of the queue is the ring's number and the record's offset. */
static bool queue_ring(Rings *rings, uint32_t number, uint64_t limit, size_t *count, GError **error)
{
    Ring *ring = &rings->all[number];
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    while (ring->taken < head) {
        Text record = record_at(ring, ring->taken % ring->size);
        uint64_t time = time_of(record), next = ring->taken + text_length(record);
        /* A loss may be stamped later than the record that ends it. */
        if (load_unsigned(record.start, 4, false) == PERF_RECORD_LOST && next < head)
            time = time_of(record_at(ring, next % ring->size));
        if (time >= limit)
            break;
        if (!bulk_reserve(&rings->queue, (*count + 1) * sizeof(Keyed), error))
            return false;
        ((Keyed *)rings->queue.data)[(*count)++] =
            (Keyed){time, key_of(number, (uint32_t)(ring->taken % ring->size))};
        ring->taken = next;
    }
    return true;
}

/* The kernel's room ends at the tail, so a ring is fullest just before that moves. */
static void release_taken(Ring *ring)
{
    uint64_t tail = __atomic_exchange_n(&ring->control->data_tail, ring->taken, __ATOMIC_SEQ_CST);
    ring->was_full |=
        __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST) - tail + UINT16_MAX > ring->size;
}

bool rings_drain(Rings *rings, int64_t limit, RecordHandler handle, void *context, GError **error)
{
    size_t count = 0;
    for (int i = 0; i < RING_SETS * rings->cpu_count; i++)
        if (rings->all[i].control && !queue_ring(rings, (uint32_t)i, (uint64_t)limit, &count, error))
            return false;
    if (!sort_keyed(&rings->queue, count, &rings->scratch, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t place = ((const Keyed *)rings->queue.data)[i].value;
        RingSet set = (RingSet)((int)(place >> 32) / rings->cpu_count);
        if (set != RINGS_DOORBELL)
            handle(context, set, record_at(&rings->all[place >> 32], (uint32_t)place));
    }
    for (Ring *ring = rings->all; ring < rings->all + (ptrdiff_t)RING_SETS * rings->cpu_count; ring++)
        if (ring->control && ring->control->data_tail != ring->taken)
            release_taken(ring);
    return true;
}

void rings_flush_losses(const Rings *rings)
{
    cpu_set_t usual, one;
    char name[16];
    sched_getaffinity(0, sizeof usual, &usual);
    prctl(PR_GET_NAME, name);
    for (int i = rings->cpu_count; i < RING_SETS * rings->cpu_count; i++) {
        CPU_ZERO(&one);
        CPU_SET(i % rings->cpu_count, &one);
        if (!rings->all[i].was_full || sched_setaffinity(0, sizeof one, &one) != 0)
            continue;
        ioctl(rings->all[i].fd, PERF_EVENT_IOC_ENABLE, 0);
        prctl(PR_SET_NAME, name);
        ioctl(rings->all[i].fd, PERF_EVENT_IOC_DISABLE, 0);
        sched_setaffinity(0, sizeof usual, &usual);
    }
}
