#include "record/child.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND, STATUS_OF_SIGNALS };

int catch_signals(sigset_t *usual, GError **error)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD, SIGURG, SIGXFSZ, SIGPIPE};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigaddset(&set, caught[i]);
    /* A blocked signal is queued even if it is ignored, as nohup has this one. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&set, SIGHUP);
    /* If it is ignored, a child's status is thrown away. */
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &set, usual);
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigdelset(usual, caught[i]);
    int fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0)
        (void)fail(error, "%s", g_strerror(errno));
    return fd;
}

bool child_start(Child *child, char **command, char **environment, const sigset_t *blocked,
                 const int *streams, GError **error)
{
    int link[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0)
        return fail(error, "cannot start %s: %s", *command, g_strerror(errno));
    *child = (Child){fork(), link[0]};
    if (child->pid == 0) {
        close(link[0]);
        for (int fd = 0; streams && fd <= STDERR_FILENO; fd++)
            dup2(streams[fd], fd);
        if (read(link[1], &(char){}, 1) != 1)
            _exit(STATUS_NOT_RUNNABLE);
        sigprocmask(SIG_SETMASK, blocked, NULL);
        execvpe(*command, command, environment);
        int cause = errno;
        send(link[1], &cause, sizeof cause, MSG_NOSIGNAL);
        _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
    }
    close(link[1]);
    if (child->pid > 0)
        return true;
    close(link[0]);
    *child = (Child){};
    return fail(error, "cannot start %s: %s", *command, g_strerror(errno));
}

bool child_release(Child *child, const char *name, GError **error)
{
    int cause = 0;
    send(child->link, "", 1, MSG_NOSIGNAL);
    bool has_failed = TEMP_FAILURE_RETRY(read(child->link, &cause, sizeof cause)) > 0;
    close(child->link);
    child->link = -1;
    if (has_failed)
        child_wait(child);
    /* A folder on the PATH that cannot be searched gives this too. */
    g_autofree char *found =
        cause == EACCES && !strchr(name, '/') ? g_find_program_in_path(name) : g_strdup(name);
    if (!found) {
        cause = ENOENT;
        child->status = STATUS_NOT_FOUND;
    }
    return !has_failed ||
           fail(error, "cannot run %s: %s", name, cause == ENOENT ? "command not found" : g_strerror(cause));
}

bool child_has_ended(const Child *child)
{
    siginfo_t found = {};
    return waitid(P_PID, (id_t)child->pid, &found, WEXITED | WNOHANG | WNOWAIT) != 0 || found.si_pid;
}

void child_wait(Child *child)
{
    int status = 0;
    if (child->link >= 0)
        close(child->link);
    struct rusage usage = {};
    TEMP_FAILURE_RETRY(wait4(child->pid, &status, 0, &usage));
    child->cpu_time = cpu_nanoseconds(usage.ru_utime) + cpu_nanoseconds(usage.ru_stime);
    child->status = WIFSIGNALED(status) ? STATUS_OF_SIGNALS + WTERMSIG(status) : WEXITSTATUS(status);
    child->pid = 0;
}
