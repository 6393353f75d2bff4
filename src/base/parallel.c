#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct {
    Task task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_uint next_worker;
    atomic_bool failed;
    GError *error;
} Loop;

unsigned default_jobs(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MAX_JOBS; /* more CPUs than the set can hold */
    return (unsigned)MIN(CPU_COUNT(&allowed), MAX_JOBS);
}

static void *work(void *data)
{
    Loop *loop = data;
    unsigned worker = loop->next_worker++;
    for (size_t index; !loop->failed && (index = loop->next_index++) < loop->count;) {
        g_autoptr(GError) error = NULL;
        if (!loop->task(loop->context, index, worker, &error) && !atomic_exchange(&loop->failed, true))
            loop->error = g_steal_pointer(&error);
    }
    return NULL;
}

bool parallel_for(unsigned jobs, size_t count, Task task, void *context, GError **error)
{
    Loop loop = {.task = task, .context = context, .count = count};
    GThread *helpers[MAX_JOBS];
    unsigned started = 0;
    /* A thread that cannot be had only makes the loop slower. */
    while (started + 1 < MIN(jobs, count) && (helpers[started] = g_thread_try_new("weft", work, &loop, NULL)))
        started++;
    work(&loop);
    while (started)
        g_thread_join(helpers[--started]);
    if (loop.error)
        g_propagate_error(error, loop.error);
    return !loop.failed;
}
