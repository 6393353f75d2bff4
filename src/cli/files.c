/* The files that a command reads and writes. */
#include "analysis/samples.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "read/open.h"
#include "record/saving.h"

#include <signal.h>
#include <sys/stat.h>

void warn_of_problems(const Trace *trace, const char *path)
{
    const Problems *problems = &trace->problems;
    for (uint32_t row = 0; row < COUNT(*problems); row++)
        if (problems->severity[row] == SEVERITY_WARNING)
            say("warning: %s%s%s", path ? path : "", path ? ": " : "",
                trace_string(trace, problems->message[row]));
}

void say_which_event(const Input *input)
{
    g_autoptr(GArray) profiles = selected_profiles(input->trace, &input->selection);
    g_autoptr(GString) others = g_string_new(NULL);
    for (guint i = 1; i < profiles->len; i++)
        g_string_append_printf(others, "%s%s", i > 1 ? ", " : "",
                               profile_name(input->trace, g_array_index(profiles, uint32_t, i)));
    if (others->len)
        say("this is %s; --event chooses another: %s",
            profile_name(input->trace, g_array_index(profiles, uint32_t, 0)), others->str);
}

bool has_selection(const Invocation *invocation)
{
    const SelectionText *text = &invocation->selection;
    return text->from || text->to || text->cpus || text->pids || text->tids || text->names;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* FILE=TIME, where FILE is one of the files, or the last part of its path. */
static bool parse_offset(const char *text, char **files, Offset *offsets, GError **error)
{
    const char *time = strrchr(text, '=');
    g_autofree char *name = g_strndup(text, time ? (size_t)(time++ - text) : 0);
    Offset offset = {time && *time == '@' ? OFFSET_SETS_START : OFFSET_MOVES};
    if (!time || !(*time == '@' ? parse_time(time, 0, &offset.time, NULL)
                                : parse_duration(time + (*time == '-' || *time == '+'), &offset.time)))
        return fail_usage(error,
                          "--offset takes FILE=TIME, like b.json=1.5s or b.json=-250ms, or b.json=@6.2 for "
                          "where it starts; not \"%s\"",
                          text);
    offset.time *= *time == '-' ? -1 : 1;
    for (int is_exact = 1; is_exact >= 0; is_exact--) {
        unsigned found = 0;
        for (size_t i = 0; files[i]; i++) {
            g_autofree char *base = g_path_get_basename(files[i]);
            if (is_exact ? strcmp(name, files[i]) == 0 || is_same_file(name, files[i])
                         : strcmp(name, base) == 0) {
                offsets[i] = offset;
                found++;
            }
        }
        if (found)
            return found == 1 ||
                   fail_usage(error, "--offset names %s, and several of the files have that name", name);
    }
    return fail_usage(error, "--offset names %s, which is not one of the files", name);
}

static char *title_of(char **files)
{
    GString *title = g_string_new(NULL);
    for (char **file = files; *file; file++) {
        g_autofree char *base = g_path_get_basename(path_for_people(*file));
        g_string_append_printf(title, "%s%s", file == files ? "" : " + ", base);
    }
    return g_string_free(title, false);
}

const Input *open_input(const Invocation *invocation, GError **error)
{
    static Input input;
    input = (Input){.paths = invocation->arguments};
    char **files = input.paths;
    static char *last[2];
    if (!files[0] && (last[0] = find_last_recording()))
        files = input.paths = last;
    if (!files[0]) {
        (void)fail_usage(error, "the trace file is missing");
        return NULL;
    }
    g_autofree Offset *offsets = g_new0(Offset, g_strv_length(files));
    for (char **offset = invocation->offsets; offset && *offset; offset++)
        if (!parse_offset(*offset, files, offsets, error))
            return NULL;
    Progress *progress = progress_start(true, input.title = title_of(files));
    input.trace =
        trace_open_all((const char *const *)files, offsets, invocation->jobs, &invocation->search, error);
    progress_stop(progress);
    if (!input.trace || !selection_parse(input.trace, &invocation->selection, &input.selection, error))
        return NULL;
    warn_of_problems(input.trace, files[1] ? NULL : path_for_people(*files));
    if (input.selection.warning)
        say("warning: %s", input.selection.warning);
    return &input;
}

bool open_alone(const Invocation *invocation, char *path, Input *input, GError **error)
{
    Invocation own = *invocation;
    own.arguments = (char *[]){path, NULL};
    if (invocation->offsets)
        return fail_usage(error, "--offset is for files on one timeline");
    const Input *opened = open_input(&own, error);
    if (opened) {
        *input = *opened;
        input->paths = invocation->arguments;
    }
    return opened;
}

bool write_file(const char *path, const Input *input, bool may_replace_input,
                bool (*write)(const void *context, int fd, GError **error), const void *context,
                GError **error)
{
    g_auto(Output) output = OUTPUT_INIT;
    for (char **file = input->paths; *file; file++)
        if (!may_replace_input && is_same_file(path, *file))
            return fail_usage(error, "%s is the input; choose another name for the output", path);
    /* A reader that leaves, or a limit on the size, is then an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    Progress *progress = progress_start(false, path);
    bool ok = output_open(&output, path, error) && write(context, output.fd, error) &&
              output_commit(&output, error);
    progress_stop(progress);
    if (!ok)
        g_prefix_error(error, "%s: ", path);
    return ok;
}

bool check_picture_path(const char *path, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return strcmp(path, "-") == 0 || g_str_has_suffix(lower, ".svg") || g_str_has_prefix(path, "/dev/") ||
           fail_usage(error, "a plot is SVG, so its name must end in .svg");
}

static bool write_text(const void *text, int fd, GError **error)
{
    return file_write(fd, text_of_string(text), error);
}

bool write_picture(const char *path, const Input *input, const GString *picture, GError **error)
{
    return strcmp(path, "-") == 0 ? print(picture, error)
                                  : write_file(path, input, false, write_text, picture, error);
}
