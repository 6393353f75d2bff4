#include "record/journal.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* The recorder shares the CPUs with what it records. */
#define COMPRESSION_LEVEL (-1)

typedef struct {
    int64_t time;
    off_t offset;
} Checkpoint;

struct Journal {
    char *path;
    int fd;
    off_t size, description_size;
    GArray *checkpoints;
    ZSTD_CCtx *packer;
    GString *segment;
};

static bool exists(const char *path)
{
    return lstat(path, &(struct stat){}) == 0;
}

bool keep_as_old(const char *path, GError **error)
{
    g_autofree char *old = g_strconcat(path, ".old", NULL), *older = NULL;
    if (!exists(path))
        return true;
    for (unsigned number = 1; exists(older ? older : old); number++) {
        g_free(older);
        older = g_strdup_printf("%s.%u", old, number);
    }
    return ((!older || rename(old, older) == 0) && rename(path, old) == 0) ||
           fail(error, "cannot keep the earlier %s as %s: %s", path, old, g_strerror(errno));
}

static bool is_in_use(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return is_locked;
}

Journal *journal_create(const char *path, GError **error)
{
    if (is_in_use(path) ? !fail(error, "another weft is recording to %s; -o chooses another file", path)
                        : !keep_as_old(path, error))
        return NULL;
    int fd = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        (void)fail(error, "cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    flock(fd, LOCK_EX | LOCK_NB);
    Journal journal = {g_strdup(path), fd, .checkpoints = g_array_new(false, false, sizeof(Checkpoint)),
                       ZSTD_createCCtx(), g_string_new(JOURNAL_MAGIC)};
    ZSTD_CCtx_setParameter(journal.packer, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(journal.packer, ZSTD_c_checksumFlag, 1);
    return g_memdup2(&journal, sizeof journal);
}

void journal_close(Journal *journal)
{
    close(journal->fd);
    g_free(journal->path);
    g_array_unref(journal->checkpoints);
    ZSTD_freeCCtx(journal->packer);
    g_string_free(journal->segment, true);
    g_free(journal);
}

bool journal_append(Journal *journal, SegmentKind kind, GString *records, int64_t time, GError **error)
{
    GString *segment = journal->segment;
    size_t start = segment->len + sizeof(SegmentHeader), room = ZSTD_compressBound(records->len);
    size_t size = ZSTD_compress2(journal->packer, g_string_set_size(segment, start + room)->str + start, room,
                                 records->str, records->len);
    if (ZSTD_isError(size))
        return fail(error, "%s", ZSTD_getErrorName(size));
    memcpy(segment->str + start - sizeof(SegmentHeader), &(SegmentHeader){(uint32_t)size, kind},
           sizeof(SegmentHeader));
    if (kind == SEGMENT_CHECKPOINT)
        g_array_append_vals(journal->checkpoints, &(Checkpoint){time, journal->size}, 1);
    bool ok = file_write(journal->fd, text_sized(segment->str, start + size), error);
    journal->size += (off_t)(start + size);
    journal->description_size = journal->description_size ? journal->description_size : journal->size;
    g_string_truncate(segment, 0);
    g_string_truncate(records, 0);
    return ok;
}

static bool copy_range(int from, off_t start, off_t end, int to, GError **error)
{
    while (start < end)
        if (sendfile(to, from, &start, (size_t)(end - start)) <= 0)
            return fail(error, "cannot write: %s", g_strerror(errno));
    return true;
}

bool journal_forget(Journal *journal, int64_t time, GError **error)
{
    Checkpoint *checkpoints = (Checkpoint *)journal->checkpoints->data;
    guint kept = 0;
    while (kept + 1 < journal->checkpoints->len && checkpoints[kept + 1].time <= time)
        kept++;
    if (!kept)
        return true;
    g_auto(Output) output = OUTPUT_INIT;
    off_t dropped = checkpoints[kept].offset - journal->description_size;
    if (!output_open(&output, journal->path, error) ||
        !copy_range(journal->fd, 0, journal->description_size, output.fd, error) ||
        !copy_range(journal->fd, checkpoints[kept].offset, journal->size, output.fd, error))
        return false;
    flock(output.fd, LOCK_EX | LOCK_NB);
    dup3(output.fd, journal->fd, O_CLOEXEC);
    journal->size -= dropped;
    for (guint i = kept; i < journal->checkpoints->len; i++)
        checkpoints[i].offset -= dropped;
    g_array_remove_range(journal->checkpoints, 0, kept);
    return output_commit(&output, error);
}
