/* Starts and times the commands that come on its standard input. A child inherits its parent's peak memory,
 * and starts faster from a small parent; so this is a process of its own. With an argument it is being
 * recorded: it then answers nothing, marks each run that has a label, and stops at a failure. */
#include "helpers/launch.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <weft/mark.h>

static char strings[MAX_LAUNCH_SIZE], *arguments[MAX_LAUNCH_SIZE / 2];

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool read_whole(int fd, void *buffer, size_t size)
{
    for (ssize_t got; size && (got = read(fd, buffer, size)) > 0; size -= (size_t)got)
        buffer = (char *)buffer + got;
    return !size;
}

static __attribute__((noinline)) void start(const char *path, LaunchReport *report)
{
    volatile int failure = 0;
    report->start = now();
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions) */
    if (pid == 0) {
        execve(path, arguments, environ);
        failure = errno; /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(127);
    }
    report->pid = pid;
    report->failure = pid < 0 ? errno : failure;
}

static bool run(int link, const LaunchOrder *order, bool is_recorded)
{
    LaunchReport report = {};
    char *path = strings + strlen(strings) + 1, **next = arguments;
    for (char *word = path + strlen(path) + 1; word < strings + order->size; word += strlen(word) + 1)
        *next++ = word;
    *next = NULL;
    dup2(order->drops_output ? STDIN_FILENO : STDERR_FILENO, STDOUT_FILENO);
    if (*strings)
        weft_mark_begin(strings);
    start(path, &report);
    if (order->is_held)
        waitid(P_PID, (id_t)report.pid, &(siginfo_t){}, WEXITED | WNOWAIT);
    else
        wait4(report.pid, &report.status, 0, &report.usage);
    report.end = now();
    if (*strings)
        weft_mark_end();
    if (is_recorded)
        return !report.status;
    if (order->is_held && write(link, &report, sizeof report) > 0 && read_whole(link, &(char){}, 1))
        wait4(report.pid, &report.status, 0, &report.usage);
    return write(link, &report, sizeof report) > 0;
}

int main(int argc, char **argv)
{
    int link = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    bool is_recorded = argc > 1;
    prctl(PR_SET_NAME, LAUNCHER_NAME);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDWR) != STDIN_FILENO)
        return 1;
    if (!is_recorded) {
        /* A fork leaves behind the pages that starting up has touched. */
        setpgid(0, 0);
        if (fork() != 0)
            return wait(NULL) < 0;
        if (write(link, &(LaunchReport){getpid()}, sizeof(LaunchReport)) < 0)
            return 1;
    }
    for (LaunchOrder order; read_whole(link, &order, sizeof order);)
        if (order.size > MAX_LAUNCH_SIZE || !read_whole(link, strings, order.size) ||
            !run(link, &order, is_recorded))
            return 1;
    return 0;
}
