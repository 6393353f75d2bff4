#include "record/marks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#include <weft/mark.h>

#define LARGEST_BATCH 60000

struct Marks {
    int fd;
    struct weft_mark_area_ *area;
};

Marks *marks_new(void)
{
    Marks marks = {memfd_create("weft-marks", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    if (marks.fd < 0)
        return NULL;
    if (ftruncate(marks.fd, sizeof *marks.area) != 0 || fcntl(marks.fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0 ||
        (marks.area = mmap(NULL, sizeof *marks.area, PROT_READ | PROT_WRITE, MAP_SHARED, marks.fd, 0)) ==
            MAP_FAILED) {
        close(marks.fd);
        return NULL;
    }
    marks.area->magic = WEFT_MARK_MAGIC_;
    marks.area->recorder = (uint32_t)getpid();
    return g_memdup2(&marks, sizeof marks);
}

void marks_free(Marks *marks)
{
    __atomic_store_n(&marks->area->is_over, 1, __ATOMIC_RELAXED);
    munmap(marks->area, sizeof *marks->area);
    close(marks->fd);
    g_free(marks);
}

GStrv marks_environment(const Marks *marks)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), marks->fd);
    return g_environ_setenv(g_get_environ(), WEFT_MARK_VARIABLE_, path, true);
}

/* A process's counters come from any thread, so each is a record of its own, which the reader orders. */
static void put_counter(const RecordedMark *mark, const Moment *at, GString *out)
{
    char name[UINT8_MAX + 1] = "";
    memcpy(name, mark->name.start, text_length(mark->name));
    put_value(out, &(Moment){mark->time, at->pid, at->tid, NO_CPU},
              &(Value){TRACK_COUNTER, name, strcmp(name, WEFT_MARK_OPENCL_MEMORY_) == 0 ? "B" : "",
                       mark->value, .scope = SCOPE_PROCESS});
}

/* Takes entries that start before `end`, as many as one record holds. False if the program has written over
 * them. */
static bool take_batch(Cursor *entries, const char *end, Moment at, void *out)
{
    Text batch = {entries->rest.start, entries->rest.start};
    RecordedMark mark = {};
    while (batch.end < end && text_length(batch) < LARGEST_BATCH && mark.kind != WEFT_MARK_COUNTER_) {
        if (!take_mark(entries, &mark))
            return false;
        at.time = text_is_empty(batch) ? mark.time : at.time;
        batch.end = mark.kind == WEFT_MARK_COUNTER_ ? batch.end : entries->rest.start;
    }
    if (!text_is_empty(batch))
        put_record(out, RECORD_MARKS, 0, batch, &at);
    if (mark.kind == WEFT_MARK_COUNTER_)
        put_counter(&mark, &at, out);
    return true;
}

typedef bool (*EntryTaker)(Cursor *entries, const char *end, Moment at, void *context);

static void drain_ring(struct weft_mark_ring_ *ring, Moment at, EntryTaker take, void *context)
{
    uint64_t written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE), read = ring->read;

    while (written - read - 1 < WEFT_MARK_RING_) {
        const char *start = ring->bytes + read % WEFT_MARK_RING_;
        size_t size = MIN(written - read, (size_t)(ring->bytes + sizeof ring->bytes - start));
        Cursor entries = {text_sized(start, size)};
        if (!take(&entries, MIN(start + size, ring->bytes + WEFT_MARK_RING_), at, context))
            break;
        __atomic_store_n(&ring->read, read += (uint64_t)(entries.rest.start - start), __ATOMIC_RELEASE);
    }
    __atomic_store_n(&ring->read, written, __ATOMIC_RELEASE);
}

/* Gives the number that were lost. */
static uint64_t drain_all(Marks *marks, EntryTaker take, void *context)
{
    struct weft_mark_area_ *area = marks->area;
    for (unsigned i = 0, used = 0; i < WEFT_MARK_THREADS_; i++) {
        uint64_t owner = __atomic_load_n(&area->owners[i], __ATOMIC_ACQUIRE);
        if (!owner)
            continue;
        Moment at = moment_of(0, (int32_t)(owner >> 32), (int32_t)owner);
        bool has_gone = ++used > WEFT_MARK_THREADS_ / 16 && tgkill(at.pid, at.tid, 0) != 0 && errno == ESRCH;
        drain_ring(&area->rings[i], at, take, context);
        if (has_gone)
            __atomic_store_n(&area->owners[i], 0, __ATOMIC_RELEASE);
    }
    return __atomic_exchange_n(&area->lost, 0, __ATOMIC_RELAXED);
}

typedef struct {
    MarkVisitor visit;
    void *context;
} Visit;

static bool visit_one(Cursor *entries, const char *end, Moment at, void *context)
{
    const Visit *visit = context;
    RecordedMark mark;
    if (!take_mark(entries, &mark))
        return false;
    visit->visit(visit->context, &at, &mark);
    return true;
}

uint64_t marks_visit(Marks *marks, MarkVisitor visit, void *context)
{
    return drain_all(marks, visit_one, &(Visit){visit, context});
}

void marks_drain(Marks *marks, int64_t now, GString *out)
{
    uint64_t lost = drain_all(marks, take_batch, out);
    if (lost)
        put_record(out, RECORD_LOST_MARKS, 0, text_sized(&lost, sizeof lost), &(Moment){now, .cpu = NO_CPU});
}
