#include "record/tasks.h"

static void free_task(Task *task)
{
    g_clear_pointer(&task->counting, counting_free);
    task->has_ended = true;
    if (!task->is_active)
        g_free(task);
}

void tasks_init(Tasks *tasks, GString *out, const GArray *groups)
{
    *tasks = (Tasks){out,
                     groups,
                     true,
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)free_task),
                     g_hash_table_new(NULL, NULL),
                     g_ptr_array_new()};
}

void tasks_clear(Tasks *tasks)
{
    if (!tasks->by_tid)
        return;
    g_clear_pointer(&tasks->by_tid, g_hash_table_unref);
    g_hash_table_unref(tasks->thread_counts);
    g_ptr_array_set_free_func(tasks->active, g_free);
    g_ptr_array_unref(tasks->active);
}

static void count_threads(Tasks *tasks, int32_t pid, int change)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(tasks->thread_counts, GINT_TO_POINTER(pid))) + change;
    if (count)
        g_hash_table_insert(tasks->thread_counts, GINT_TO_POINTER(pid), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(tasks->thread_counts, GINT_TO_POINTER(pid));
}

static gboolean is_of_process(void *tid, void *task, void *pid)
{
    return ((const Task *)task)->pid == GPOINTER_TO_INT(pid);
}

Task *task_of_process(const Tasks *tasks, int32_t pid)
{
    return process_is_alive(tasks, pid)
               ? g_hash_table_find(tasks->by_tid, is_of_process, GINT_TO_POINTER(pid))
               : NULL;
}

void task_activate(Tasks *tasks, Task *task)
{
    if (!task->is_active)
        g_ptr_array_add(tasks->active, task);
    task->is_active = true;
}

Task *task_add(Tasks *tasks, const Moment *at, const char *name, bool waits_for_exec)
{
    Task *task = g_memdup2(&(Task){at->pid, at->tid, .faults_told = at->time}, sizeof(Task)),
         *earlier = task_find(tasks, at->tid);
    g_strlcpy(task->name, name, sizeof task->name);
    if (earlier)
        task_remove(tasks, earlier, at->time);
    if (tasks->groups && tasks->groups->len) {
        Moment opened = moment_of(waits_for_exec ? at->time : monotonic_now(), at->pid, at->tid);
        task->counting = counting_start(tasks->groups, &opened, waits_for_exec);
    }
    g_hash_table_insert(tasks->by_tid, GINT_TO_POINTER(at->tid), task);
    count_threads(tasks, at->pid, 1);
    task_activate(tasks, task);
    return task;
}

static void tell_counts(Tasks *tasks, Task *task, int64_t now, bool is_last)
{
    if (tasks->tells_faults && (task->faults || is_last) && now > task->faults_told) {
        tell_count(tasks->out, moment_of(now, task->pid, task->tid),
                   (Value){.name = "page_faults", .value = (double)task->faults}, task->faults_told,
                   tasks->last_tick);
        task->faults = 0;
        task->faults_told = now;
    }
    if (task->counting)
        counting_tell(task->counting, tasks->last_tick, now, is_last, tasks->out);
}

void task_remove(Tasks *tasks, Task *task, int64_t time)
{
    tell_counts(tasks, task, time, true);
    count_threads(tasks, task->pid, -1);
    g_hash_table_remove(tasks->by_tid, GINT_TO_POINTER(task->tid));
}

void tasks_tick(Tasks *tasks, int64_t now, bool is_last)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, tasks->by_tid);
    for (void *task; is_last && g_hash_table_iter_next(&each, NULL, &task);)
        task_activate(tasks, task);
    for (guint i = tasks->active->len; i-- > 0;) {
        Task *task = tasks->active->pdata[i];
        if (!task->has_ended)
            tell_counts(tasks, task, now, is_last);
        if ((task->is_active = !task->has_ended && task->state == STATE_RUNNING))
            continue;
        g_ptr_array_remove_index_fast(tasks->active, i);
        if (task->has_ended)
            g_free(task);
    }
    tasks->last_tick = now;
}

void tasks_describe(const Tasks *tasks, int64_t now, GString *out)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, tasks->by_tid);
    for (Task *task; g_hash_table_iter_next(&each, NULL, (void **)&task);) {
        Moment untimed = moment_of(UNTIMED, task->pid, task->tid), at = moment_of(now, task->pid, task->tid);
        put_name(out, &untimed, text_of(task->name), false);
        if (task->state != STATE_UNKNOWN)
            put_record(out, RECORD_STATE, task->state == STATE_RUNNING ? STATE_FOUND_RUNNING : task->state,
                       TEXT(""), &at);
    }
}
