#include "cli/fatal.h"

#include "base/file.h"
#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static void end_with(Text message)
{
    static atomic_flag is_said = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_said))
        pause();
    file_write(STDERR_FILENO, message, NULL);
    _exit(STATUS_FAILED);
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, void *unused)
{
    if (strstr(message, "allocat") || strstr(message, "out of memory"))
        end_with(TEXT("weft: out of memory\n"));
    g_log_default_handler(domain, level, message, unused);
}

/* GLib's threads, and C++, abort without the log. */
static void on_abort(int number)
{
    if (errno == ENOMEM)
        end_with(TEXT("weft: out of memory\n"));
    raise(number);
}

static void on_bus_error(int number)
{
    end_with(TEXT("weft: a file has shrunk, or can no longer be read, since it was opened\n"));
}

void explain_fatal_failures(void)
{
    for (int is_ours = 0; is_ours < 2; is_ours++)
        g_log_set_handler(is_ours ? NULL : "GLib",
                          G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION, on_glib_error, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND | SA_NODEFER},
              NULL);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_bus_error}, NULL);
}
