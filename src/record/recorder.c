#include "record/recorder.h"

#include "record/child.h"
#include "record/helpers.h"
#include "record/journal.h"
#include "record/marks.h"
#include "record/observer.h"
#include "record/sensors/watcher.h"
#include "record/system_files.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define TICK (10 * MILLISECONDS)
#define FLUSH_INTERVAL (250 * MILLISECONDS)
#define FLUSH_SIZE ((size_t)256 << 10)
/* A signal to the whole group has reached the command too, so it is passed on only if that goes on. */
#define PASS_ON_AFTER (200 * MILLISECONDS)
#define GRACE (2000 * MILLISECONDS)

typedef struct {
    const Request *request;
    Access access;
    const char *missing;
    GArray *groups;
    GPtrArray *of_cpus; /* of Counting */
    EventSources sources;
    Tasks tasks;
    Observer observer;
    Marks *marks;
    SensorWatcher *sensors;
    Journal *journal;
    GString *out;
    Child child;
    int32_t target;
    int priority, signals, ending_signal;
    bool passes_signal_on;
    int64_t start, deadline, flushed, checkpointed;
} Recorder;

static bool check_target(Recorder *recorder, GError **error)
{
    const Request *request = recorder->request;
    if (request->is_whole_machine && !recorder->access.sees_machine)
        return fail(error, "recording the whole machine takes root: `sudo weft record -a`");
    return !request->pid || kill(request->pid, 0) == 0 || errno != ESRCH ||
           fail(error, "there is no process %d", request->pid);
}

/* There is a descriptor for each event, thread and CPU. The command keeps its own limit. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool prepare(Recorder *recorder, const int *streams, GError **error)
{
    const Request *request = recorder->request;
    const Access *access = &recorder->access;
    sigset_t usual;
    if (!check_target(recorder, error) ||
        !(recorder->groups = counter_groups_plan(access, request->counter_groups, error)) ||
        !sources_plan(&recorder->sources, request, access,
                      recorder->groups->len && !request->is_whole_machine, error) ||
        (recorder->signals = catch_signals(&usual, error)) < 0)
        return false;
    recorder->marks = request->command ? marks_new() : NULL;
    g_auto(GStrv) environment =
        recorder->marks ? with_opencl_layer(marks_environment(recorder->marks)) : g_get_environ();
    if (request->command &&
        !child_start(&recorder->child, request->command, environment, &usual, streams, error))
        return false;
    allow_many_descriptors();
    recorder->target = request->command ? recorder->child.pid : request->pid;
    g_autoptr(GArray) threads = list_tasks(recorder->target);
    return access->refusal || sources_open(&recorder->sources, request, access, threads, error);
}

static void describe(Recorder *recorder)
{
    GString *out = recorder->out;
    Moment untimed = moment_of(UNTIMED, recorder->target, recorder->target);
    put_header(out);
    sources_describe(&recorder->sources, &recorder->access, out);
    size_t start = record_begin(out, RECORD_ABOUT, 0);
    put_string(out, text_of(recorder->missing ? recorder->missing : ""));
    record_end(out, start, &untimed);
    if (recorder->access.refusal)
        put_record(out, RECORD_POLLED, 0, TEXT(""), &untimed);
    if (recorder->access.sees_kernel)
        put_kernel_mapping(out);
}

static bool counts_faults_itself(const GArray *groups)
{
    for (guint i = 0; i < groups->len; i++)
        if (g_strv_contains((const char *const *)g_array_index(groups, CounterGroup, i).names, "page_faults"))
            return true;
    return false;
}

static void find_all_processes(Recorder *recorder)
{
    g_autoptr(GArray) all = list_tasks(0);
    for (guint i = 0; i < all->len; i++)
        if (!process_is_alive(&recorder->tasks, g_array_index(all, int32_t, i)))
            observe_existing(&recorder->observer, g_array_index(all, int32_t, i), monotonic_now());
}

/* Looking at what is there takes time, in which the rings would fill. So it comes first, and for the machine
 * again. */
static bool start_following(Recorder *recorder, GError **error)
{
    const Request *request = recorder->request;
    if (request->is_whole_machine)
        find_all_processes(recorder);
    else if (request->pid && !observe_existing(&recorder->observer, request->pid, monotonic_now()))
        return fail(error, "process %d has ended, or is a thread", request->pid);
    recorder->tasks.last_tick = recorder->flushed = recorder->checkpointed = recorder->start =
        monotonic_now();
    recorder->deadline = request->duration ? recorder->start + request->duration : INT64_MAX;
    put_record(recorder->out, RECORD_ALIVE, 0, TEXT(""), &(Moment){recorder->start, .cpu = NO_CPU});
    sources_start(&recorder->sources);
    if (request->is_whole_machine) {
        find_all_processes(recorder);
        for (int cpu = 0; cpu < rings_cpu_count(recorder->sources.rings); cpu++)
            g_ptr_array_add(
                recorder->of_cpus,
                counting_start(recorder->groups, &(Moment){monotonic_now(), -1, -1, (uint16_t)cpu}, false));
    } else if (request->command) {
        task_add(&recorder->tasks, &(Moment){recorder->start, recorder->target, recorder->target, NO_CPU}, "",
                 true);
    }
    tasks_describe(&recorder->tasks, recorder->start, recorder->out);
    return true;
}

static bool begin(Recorder *recorder, const char *path, GError **error)
{
    const Request *request = recorder->request;
    if (!(recorder->journal = journal_create(path, error)))
        return false;
    describe(recorder);
    if (!journal_append(recorder->journal, SEGMENT_RECORDS, recorder->out, 0, error))
        return false;
    recorder->observer =
        (Observer){request,
                   &recorder->sources,
                   &recorder->tasks,
                   code_new(&recorder->sources),
                   recorder->out,
                   g_string_new(NULL),
                   recorder->child.pid,
                   recorder->access.refusal ? g_hash_table_new_full(NULL, NULL, NULL, g_free) : NULL};
    tasks_init(&recorder->tasks, recorder->out, request->is_whole_machine ? NULL : recorder->groups);
    recorder->tasks.tells_faults = !counts_faults_itself(recorder->groups);
    if (!start_following(recorder, error))
        return false;
    recorder->sensors = sensor_watcher_start(request->command && !request->is_whole_machine);
    /* Where it is allowed, this keeps the rings drained on a busy machine. */
    setpriority(PRIO_PROCESS, 0, -10);
    return !request->command || child_release(&recorder->child, *request->command, error);
}

static bool checkpoint(Recorder *recorder, int64_t now, GError **error)
{
    g_autoptr(GList) pids = g_hash_table_get_keys(recorder->tasks.thread_counts);
    tasks_describe(&recorder->tasks, now, recorder->out);
    for (const GList *pid = pids; pid; pid = pid->next)
        code_describe(recorder->observer.code, GPOINTER_TO_INT(pid->data), recorder->out);
    recorder->checkpointed = now;
    return journal_append(recorder->journal, SEGMENT_CHECKPOINT, recorder->out, now, error) &&
           journal_forget(recorder->journal, now - recorder->request->last, error);
}

static bool drain(Recorder *recorder, int64_t now, GError **error)
{
    if (!rings_drain(recorder->sources.rings, now, observe_record, &recorder->observer, error))
        return false;
    if (recorder->marks)
        marks_drain(recorder->marks, now, recorder->out);
    return recorder->out->len < FLUSH_SIZE ||
           journal_append(recorder->journal, SEGMENT_RECORDS, recorder->out, now, error);
}

static bool tick(Recorder *recorder, int64_t now, bool is_last, GError **error)
{
    GString *out = recorder->out;
    if (recorder->access.refusal)
        observe_by_polling(&recorder->observer, recorder->target, now);
    if (!recorder->sources.traces_switches && !is_last)
        observe_waits(&recorder->observer);
    for (guint i = 0; i < recorder->tasks.active->len; i++)
        sensor_watcher_follow(recorder->sensors, ((const Task *)recorder->tasks.active->pdata[i])->pid);
    for (guint i = 0; i < recorder->of_cpus->len; i++)
        counting_tell(recorder->of_cpus->pdata[i], 0, now, is_last, out);
    tasks_tick(&recorder->tasks, now, is_last);
    sensor_watcher_take(recorder->sensors, is_last, out);
    put_record(out, RECORD_FINISHED_ROUND, 0, TEXT(""), NULL);
    if (now - recorder->flushed < FLUSH_INTERVAL && !is_last)
        return true;
    put_record(out, RECORD_ALIVE, 0, TEXT(""), &(Moment){recorder->flushed = now, .cpu = NO_CPU});
    int64_t last = recorder->request->last;
    return journal_append(recorder->journal, is_last ? SEGMENT_END : SEGMENT_RECORDS, out, now, error) &&
           (is_last || !last || now - recorder->checkpointed < last / 2 || checkpoint(recorder, now, error));
}

static void take_signals(Recorder *recorder, int64_t now)
{
    for (struct signalfd_siginfo got; read(recorder->signals, &got, sizeof got) == sizeof got;) {
        int number = (int)got.ssi_signo;
        if (!asks_to_end(number))
            continue;
        bool waits = recorder->child.pid && !recorder->ending_signal;
        recorder->deadline = MIN(recorder->deadline, waits ? now + GRACE : now);
        recorder->ending_signal = number;
        recorder->passes_signal_on = got.ssi_code != SI_KERNEL;
    }
    if (recorder->passes_signal_on && recorder->child.pid &&
        now > recorder->deadline - GRACE + PASS_ON_AFTER) {
        kill(recorder->child.pid, recorder->ending_signal);
        recorder->passes_signal_on = false;
    }
}

static bool target_has_ended(const Recorder *recorder)
{
    int32_t pid = recorder->request->pid;
    return recorder->child.pid
               ? child_has_ended(&recorder->child)
               : pid && (!process_is_alive(&recorder->tasks, pid) || (kill(pid, 0) != 0 && errno == ESRCH));
}

static bool run(Recorder *recorder, GError **error)
{
    g_autoptr(GArray) watched = g_array_new(false, false, sizeof(struct pollfd));
    g_array_append_vals(watched, &(struct pollfd){recorder->signals, POLLIN}, 1);
    rings_list(recorder->sources.rings, watched);
    for (int64_t now = monotonic_now(), next_tick = now + TICK;
         now < recorder->deadline && !target_has_ended(recorder);) {
        ppoll((struct pollfd *)watched->data, watched->len,
              &(struct timespec){0, MAX(MIN(next_tick, recorder->deadline) - monotonic_now(), 0)}, NULL);
        now = monotonic_now();
        if (((struct pollfd *)watched->data)->revents || recorder->ending_signal)
            take_signals(recorder, now);
        if (!drain(recorder, now, error) || (now >= next_tick && !tick(recorder, now, false, error)))
            return false;
        next_tick = now >= next_tick ? now + TICK : next_tick;
    }
    sources_stop(&recorder->sources);
    if (!drain(recorder, monotonic_now(), error))
        return false;
    rings_flush_losses(recorder->sources.rings);
    int64_t now = monotonic_now();
    return drain(recorder, now, error) && tick(recorder, now, true, error);
}

static void stop_observing(Recorder *recorder)
{
    setpriority(PRIO_PROCESS, 0, recorder->priority);
    g_clear_pointer(&recorder->sensors, sensor_watcher_free);
    g_clear_pointer(&recorder->marks, marks_free);
    g_clear_pointer(&recorder->journal, journal_close);
    tasks_clear(&recorder->tasks);
    g_ptr_array_unref(recorder->of_cpus);
    g_clear_pointer(&recorder->groups, g_array_unref);
    if (recorder->observer.code) {
        code_free(recorder->observer.code);
        g_string_free(recorder->observer.buffer, true);
        g_clear_pointer(&recorder->observer.polled, g_hash_table_unref);
    }
    sources_clear(&recorder->sources);
    g_string_free(recorder->out, true);
}

/* A command outlives a recording that failed, but not one that was told to end. One that will not end is
 * left. */
static void finish_command(Recorder *recorder, Outcome *outcome)
{
    Child *child = &recorder->child;
    bool is_ended_here = false;
    for (int64_t now, limit = INT64_MAX;
         child->pid && child->link < 0 && !child_has_ended(child) && (now = monotonic_now()) < limit;) {
        take_signals(recorder, now);
        if (now >= recorder->deadline && !is_ended_here) {
            is_ended_here = true;
            kill(child->pid, SIGTERM);
            limit = now + GRACE / 2;
        }
        poll(&(struct pollfd){recorder->signals, POLLIN}, 1, TICK / MILLISECONDS);
    }
    if (child->pid && (child->link >= 0 || child_has_ended(child))) {
        child_wait(child);
        outcome->cpu_time = child->cpu_time;
    }
    outcome->ending_signal = recorder->ending_signal;
    outcome->was_too_long = is_ended_here && !recorder->ending_signal;
    outcome->status = !is_ended_here            ? child->status
                      : recorder->ending_signal ? 128 + recorder->ending_signal
                                                : 0;
}

bool record_to_journal(const Request *request, const char *journal_path, void (*announce)(const char *line),
                       const int *streams, Outcome *outcome, GError **error)
{
    Recorder recorder = {request,
                         access_probe(request->is_user_only),
                         .of_cpus = g_ptr_array_new_with_free_func((GDestroyNotify)counting_free),
                         .out = g_string_new(NULL),
                         .priority = getpriority(PRIO_PROCESS, 0),
                         .signals = -1};
    g_autoptr(GError) cause = NULL;
    *outcome = (Outcome){.cpu_time = -1};
    recorder.missing = outcome->missing = access_describe_missing(&recorder.access);
    bool is_prepared = prepare(&recorder, streams, error),
         has_begun = is_prepared && begin(&recorder, journal_path, error);
    if (has_begun && announce && !request->command)
        announce(request->duration ? "recording" : "recording; Ctrl-C stops");
    if (has_begun && !run(&recorder, &cause)) {
        outcome->stopped_early = g_strdup_printf("%s: %s", journal_path, cause->message);
        if (announce && recorder.child.pid)
            announce("the recording has stopped, and the command goes on");
    }
    if (!has_begun && recorder.journal)
        unlink(journal_path);
    bool was_refused = !has_begun && recorder.child.pid;
    stop_observing(&recorder);
    finish_command(&recorder, outcome);
    outcome->status = was_refused ? 0 : outcome->status;
    if (recorder.signals >= 0)
        close(recorder.signals);
    return has_begun;
}
