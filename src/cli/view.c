#include "base/file.h"
#include "cli/progress.h"
#include "cli/viewing.h"
#include "read/open.h"
#include "serve/server.h"

#include <glib-unix.h>
#include <unistd.h>

/* An import that takes longer shows its progress on the page. */
#define QUIET_START (G_USEC_PER_SEC / 10)
#define LAST_WORDS (G_USEC_PER_SEC / 4)

static gboolean no_browser, shows_diff;
static int port;

static const GOptionEntry options[] = {
    {"no-browser", 0, 0, G_OPTION_ARG_NONE, &no_browser, "Only print the address", NULL},
    {"diff", 0, 0, G_OPTION_ARG_NONE, &shows_diff,
     "Show the second of two traces, and how it differs from the first", NULL},
    {"port", 0, 0, G_OPTION_ARG_INT, &port, "Listen on this port (default: any that is free)", "PORT"},
    {},
};

/* A page that leads to the viewer. A command line is open to every user of the machine, so the token goes to
 * the browser in a file that only we can read. Browsers packaged as snaps cannot open /tmp, but
 * can the home folder. */
static char *write_redirect(const char *url)
{
    g_autofree char *snaps = g_build_filename(g_get_home_dir(), "snap", NULL);
    const char *folder = g_file_test(snaps, G_FILE_TEST_IS_DIR) ? g_get_home_dir() : g_get_tmp_dir();
    g_autofree char *path = g_build_filename(folder, "weft-XXXXXX.html", NULL);
    g_autofree char *page =
        g_strdup_printf("<!doctype html><title>weft</title><meta http-equiv=\"refresh\" content=\"0;url=%s\">"
                        "<a href=\"%s\">Open weft</a>\n",
                        url, url);
    int fd = g_mkstemp(path);
    if (fd < 0)
        return NULL;
    file_write(fd, text_of(page), NULL);
    close(fd);
    return g_steal_pointer(&path);
}

static void detach_child(void *unused)
{
    /* Ctrl-C must not close the browser too. */
    setsid();
}

static bool is_remote(void)
{
    return g_getenv("SSH_CONNECTION") || (!g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"));
}

static void say_how_to_forward(uint16_t own_port)
{
    /* The client's address and port, and then ours. */
    const char *connection = g_getenv("SSH_CONNECTION");
    g_auto(GStrv) words = g_strsplit(connection ? connection : "", " ", -1);
    bool is_known = g_strv_length(words) == 4, is_usual = !is_known || strcmp(words[3], "22") == 0;
    say("from another machine, first run there: ssh -N -L %u:127.0.0.1:%u %s%s%s%s@%s", own_port, own_port,
        is_usual ? "" : "-p ", is_usual ? "" : words[3], is_usual ? "" : " ", g_get_user_name(),
        is_known ? words[2] : g_get_host_name());
}

/* Gives the file to remove at the end, or NULL. */
static char *open_browser(const char *url)
{
    const char *browser = g_getenv("BROWSER");
    if (!browser && is_remote())
        return NULL;
    char *page = write_redirect(url);
    g_autofree char *program = browser ? g_strndup(browser, strcspn(browser, ":")) : g_strdup("xdg-open");
    char *arguments[] = {program, page, NULL};
    g_autoptr(GError) error = NULL;
    if (page && !g_spawn_async(NULL, arguments, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                               detach_child, NULL, NULL, &error)) {
        say("cannot start a browser: %s", error->message);
        unlink(page);
        g_clear_pointer(&page, g_free);
    }
    return page;
}

static gboolean interrupt(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

typedef struct {
    const Invocation *invocation;
    GMainLoop *loop;
} Viewing;

static Api *import(void *context, Upload *dropped, GError **error)
{
    static const Selection all = {.from = BEFORE_TRACE, .to = AFTER_TRACE};
    const Viewing *viewing = context;
    if (dropped) {
        Trace *trace = trace_open_sources(dropped->sources, dropped->names, viewing->invocation->jobs,
                                          &viewing->invocation->search, error);
        return trace ? api_new(trace, &all, g_strjoinv(" + ", dropped->names)) : NULL;
    }
    Api *api = open_for_viewing(viewing->invocation, shows_diff, &(const Input *){NULL}, error);
    if (!api)
        g_timeout_add(LAST_WORDS / 1000, interrupt, viewing->loop);
    return api;
}

static bool run(Invocation *invocation, GError **error)
{
    static Viewing viewing;
    if (port < 0 || port > UINT16_MAX)
        return fail_usage(error, "--port takes a number up to %d", UINT16_MAX);
    viewing = (Viewing){invocation, g_main_loop_new(NULL, false)};
    uint16_t own_port = (uint16_t)port;
    Shelf *shelf = shelf_new(import, &viewing);
    g_autofree char *url = server_start(shelf, &own_port, error);
    if (!url || shelf_add(shelf, NULL, error) < 0 || (!shelf_wait(shelf, 0, QUIET_START, error) && *error))
        return false;
    g_unix_signal_add(SIGINT, interrupt, viewing.loop);
    g_unix_signal_add(SIGTERM, interrupt, viewing.loop);
    g_unix_signal_add(SIGHUP, interrupt, viewing.loop);
    g_autoptr(GString) line = g_string_append_c(g_string_new(url), '\n');
    progress_show(NULL);
    if (!print(line, error))
        _exit(STATUS_FAILED);
    g_autofree char *page = no_browser ? NULL : open_browser(url);
    say("%s; Ctrl-C stops the viewer",
        page ? "opening that address in your browser" : "open that address in a browser");
    if (is_remote())
        say_how_to_forward(own_port);
    g_main_loop_run(viewing.loop);
    if (page)
        unlink(page);
    if (!shelf_wait(shelf, 0, 0, error) && *error)
        return false;
    /* Imports and queries may be under way, and nothing is left to save. */
    _exit(STATUS_DONE);
}

const Command view_command = {
    "view", "FILE...", "explore a trace in the browser", options, NULL, run, .prints_no_rows = true};
