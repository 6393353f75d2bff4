/* Copies the kernel's records to the journal. Stacks are unwound on the way, and page faults only counted. */
#include "record/observer.h"

static void take_sample(Observer *observer, Record *record, const Head *head)
{
    Role role = source_at(observer->sources, head->attribute)->role;
    Task *task = role == ROLE_FAULTS ? task_find(observer->tasks, head->at.tid) : NULL;
    Sample sample;
    if (task) {
        task->faults++;
        task_activate(observer->tasks, task);
    } else if (role == ROLE_TRACEPOINT) {
        size_t start = sample_begin(observer->out, head, record->misc);
        append_text(observer->out, record->body.rest);
        record_end(observer->out, start, NULL);
    } else if (role != ROLE_FAULTS && sample_read_rest(&observer->code->file, &record->body, head, &sample)) {
        /* It may be timed just after its switch, and must not pass for a sign of life on the CPU. */
        sample.head.at.cpu = role == ROLE_WAITS ? NO_CPU : head->at.cpu;
        code_put_sample(observer->code, &sample, record->misc, observer->out);
    }
}

static void take_mapping(Observer *observer, Cursor body, const Moment *at)
{
    Mapped mapped = {};
    cursor_u64(&body);
    mapped.start = cursor_u64(&body);
    mapped.size = cursor_u64(&body);
    mapped.offset = cursor_u64(&body);
    cursor_bytes(&body, 4 + BUILD_ID_BYTES + 8);
    mapped.path = cursor_string(&body);
    code_map(observer->code, at, mapped, observer->out);
}

/* A thread that execs takes over the tid of its process's first thread, which has exited by then. */
static Task *take_over_process(Observer *observer, const Moment *at)
{
    Task *old = task_of_process(observer->tasks, at->pid);
    if (!old)
        return task_add(observer->tasks, at, "", false);
    if (!observer->sources->traces_switches) {
        Moment leaving = {at->time, at->pid, old->tid, NO_CPU};
        put_life(observer->out, PERF_RECORD_FORK, at, at->pid, old->tid);
        put_life(observer->out, PERF_RECORD_EXIT, &leaving, at->pid, old->tid);
        put_record(observer->out, PERF_RECORD_SWITCH, 0, TEXT(""), at);
    }
    task_remove(observer->tasks, old, at->time);
    Task *task = task_add(observer->tasks, at, "", false);
    task->state = STATE_RUNNING;
    return task;
}

static void take_name(Observer *observer, Record record, const Moment *at)
{
    Moment named = *at;
    named.pid = (int32_t)cursor_u32(&record.body);
    named.tid = (int32_t)cursor_u32(&record.body);
    Task *task = task_find(observer->tasks, named.tid);
    bool is_exec = record.misc & PERF_RECORD_MISC_COMM_EXEC;
    if (!task && is_exec)
        task = take_over_process(observer, &named);
    if (!task)
        return;
    g_strlcpy(task->name, record.body.rest.start, sizeof task->name);
    put_name(observer->out, &named, text_of(task->name), is_exec);
    if (is_exec)
        spaces_exec(&observer->code->spaces, named.pid);
    /* The command's events start in the middle of its first run. */
    if (is_exec && named.pid == observer->command && !observer->request->is_whole_machine) {
        put_record(observer->out, PERF_RECORD_SWITCH, 0, TEXT(""), at);
        task->state = STATE_RUNNING;
        task_activate(observer->tasks, task);
        observer->command = 0;
    }
}

static void take_life(Observer *observer, Record record, Moment at)
{
    at.pid = (int32_t)cursor_u32(&record.body);
    int32_t parent_pid = (int32_t)cursor_u32(&record.body);
    at.tid = (int32_t)cursor_u32(&record.body);
    int32_t parent_tid = (int32_t)cursor_u32(&record.body);
    Task *task = task_find(observer->tasks, record.type == PERF_RECORD_FORK ? parent_tid : at.tid);
    if (record.type == PERF_RECORD_EXIT && task)
        task_remove(observer->tasks, task, at.time);
    put_life(observer->out, record.type, &at, parent_pid, parent_tid);
    if (record.type == PERF_RECORD_FORK && at.tid > 0)
        task_add(observer->tasks, &at, task ? task->name : "", false);
    if (record.type == PERF_RECORD_FORK && at.pid != parent_pid)
        spaces_fork(&observer->code->spaces, parent_pid, at.pid);
    else if (!process_is_alive(observer->tasks, at.pid))
        spaces_exec(&observer->code->spaces, at.pid);
}

static void take_switch(Observer *observer, Record record, const Moment *at)
{
    Task *task = task_find(observer->tasks, at->tid);
    if (!observer->sources->traces_switches)
        put_record(observer->out, record.type, record.misc, record.body.rest, at);
    if (!task)
        return;
    task->state = !(record.misc & PERF_RECORD_MISC_SWITCH_OUT)        ? STATE_RUNNING
                  : record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? STATE_YIELDED
                                                                      : STATE_SLEEPING;
    task->is_wait_known = false;
    task_activate(observer->tasks, task);
}

/* Lost samples leave no gap in what threads did, so they are only counted, for their CPU and time. */
static void take_loss(Observer *observer, RingSet set, Cursor body, const Moment *at)
{
    if (set == RINGS_MAIN) {
        put_record(observer->out, PERF_RECORD_LOST, 0, body.rest, at);
        return;
    }
    cursor_u64(&body);
    put_record(observer->out, PERF_RECORD_LOST_SAMPLES, 0, body.rest, at);
    int64_t since = observer->last_samples[set == RINGS_WAITS][at->cpu % MAX_CPUS];
    put_value(observer->out, at,
              &(Value){TRACK_COUNT, set == RINGS_WAITS ? LOST_WAITS : LOST_SAMPLES, "",
                       (double)cursor_u64(&body), since ? since : at->time - 1, SCOPE_CPU});
}

void observe_record(void *context, RingSet set, Text bytes)
{
    Observer *observer = context;
    Record record;
    Head head;
    record_read(&observer->code->file, bytes, &record);
    if (!record_read_head(&observer->code->file, &record, &head))
        return;
    switch (record.type) {
    case PERF_RECORD_SAMPLE:
        if (set != RINGS_MAIN)
            observer->last_samples[set == RINGS_WAITS][head.at.cpu % MAX_CPUS] = head.at.time;
        take_sample(observer, &record, &head);
        break;
    case PERF_RECORD_MMAP2:
        take_mapping(observer, record.body, &head.at);
        break;
    case PERF_RECORD_COMM:
        take_name(observer, record, &head.at);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        take_life(observer, record, head.at);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        take_switch(observer, record, &head.at);
        break;
    case PERF_RECORD_LOST:
        take_loss(observer, set, record.body, &head.at);
        break;
    case PERF_RECORD_THROTTLE:
        put_record(observer->out, record.type, 0, record.body.rest, &head.at);
        break;
    default:
        break;
    }
}
