#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read_at(int fd, void *buffer, size_t size, uint64_t offset, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done)));
        if (got <= 0)
            return fail(error, "cannot read at offset %" PRIu64 ": %s", offset + done,
                        got ? g_strerror(errno) : "the file has shrunk since it was opened");
        done += (size_t)got;
    }
    return true;
}

bool file_write(int fd, Text bytes, GError **error)
{
    while (!text_is_empty(bytes)) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.start, text_length(bytes)));
        if (written < 0)
            return fail(error, "cannot write: %s", g_strerror(errno));
        bytes.start += written;
    }
    return true;
}

bool file_write_at(int fd, Text bytes, uint64_t offset, GError **error)
{
    return (lseek(fd, (off_t)offset, SEEK_SET) >= 0 || fail(error, "cannot write: %s", g_strerror(errno))) &&
           file_write(fd, bytes, error);
}

int file_open_scratch(GError **error)
{
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "weft", NULL);
    g_autofree char *path = g_build_filename(folder, "scratch-XXXXXX", NULL);
    int fd = g_mkdir_with_parents(folder, 0700) == 0 ? mkostemp(path, O_CLOEXEC) : -1;
    if (fd < 0)
        (void)fail(error, "cannot make a scratch file in %s: %s (XDG_CACHE_HOME chooses the place)", folder,
                   g_strerror(errno));
    else
        unlink(path);
    return fd;
}

static char *temporary_name(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_strdup_printf("%s/.weft-%08x%08x.part", folder, g_random_int(), g_random_int());
}

/* Such as /dev/stdout. If the shell has opened a file for it, that file is not ours to replace. */
static int own_stream(const char *path, const struct stat *status)
{
    struct stat stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if ((g_str_has_prefix(path, "/dev/") || g_str_has_prefix(path, "/proc/")) &&
            fstat(fd, &stream) == 0 && stream.st_dev == status->st_dev && stream.st_ino == status->st_ino)
            return fd;
    return -1;
}

bool output_open(Output *output, const char *path, GError **error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    int stream = exists ? own_stream(path, &status) : -1;
    if (stream >= 0) {
        output->fd = fcntl(stream, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(status.st_mode)) {
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        /* Replace what a link points at, and not the link. */
        g_autofree char *target = exists ? realpath(path, NULL) : NULL;
        output->path = g_strdup(target ? target : path);
        g_autofree char *folder = g_path_get_dirname(output->path);
        mode_t mode = exists ? status.st_mode & 0777 : 0666;
        output->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
        if (output->fd < 0 && errno == EOPNOTSUPP) {
            output->temporary = temporary_name(output->path);
            output->fd = open(output->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        }
    }
    return output->fd >= 0 || fail(error, "cannot write: %s", g_strerror(errno));
}

bool output_commit(Output *output, GError **error)
{
    if (!output->path)
        return true;
    if (!output->temporary) {
        /* A link cannot replace a file, so it goes by way of a rename. */
        g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", output->fd);
        output->temporary = temporary_name(output->path);
        if (linkat(AT_FDCWD, unnamed, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) != 0)
            return fail(error, "cannot write: %s", g_strerror(errno));
    }
    int fd = output->fd;
    output->fd = -1;
    if (close(fd) != 0 || rename(output->temporary, output->path) != 0)
        return fail(error, "cannot write: %s", g_strerror(errno));
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

void output_close(Output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    if (output->temporary)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
    *output = OUTPUT_INIT;
}
