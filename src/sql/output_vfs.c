#include "sql/output_vfs.h"

#include "sql/sqlite.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define VFS_NAME "weft-output"

/* Its name is the number of its descriptor. Nobody else has it, so it needs no locks. */
typedef struct {
    sqlite3_file base;
    int fd;
} OutputFile;

static sqlite3_vfs *ordinary;

static int read_bytes(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    ssize_t got = TEMP_FAILURE_RETRY(pread(((OutputFile *)file)->fd, bytes, (size_t)size, offset));
    if (got < 0)
        return SQLITE_IOERR_READ;
    memset((char *)bytes + got, 0, (size_t)(size - got));
    return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_bytes(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    for (ssize_t done = 0, put; done < size; done += put)
        if ((put = TEMP_FAILURE_RETRY(pwrite(((OutputFile *)file)->fd, (const char *)bytes + done,
                                             (size_t)(size - done), offset + done))) < 0)
            return errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    return SQLITE_OK;
}

static int set_size(sqlite3_file *file, sqlite3_int64 size)
{
    return ftruncate(((OutputFile *)file)->fd, size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int get_size(sqlite3_file *file, sqlite3_int64 *size)
{
    struct stat status;
    if (fstat(((OutputFile *)file)->fd, &status) != 0)
        return SQLITE_IOERR_FSTAT;
    *size = status.st_size;
    return SQLITE_OK;
}

static int give_zero(sqlite3_file *file)
{
    return 0;
}

static int do_nothing(sqlite3_file *file, int how)
{
    return SQLITE_OK;
}

static int is_reserved(sqlite3_file *file, int *answer)
{
    *answer = false;
    return SQLITE_OK;
}

static int control(sqlite3_file *file, int operation, void *argument)
{
    return SQLITE_NOTFOUND;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *flags_used)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = give_zero,
        .xRead = read_bytes,
        .xWrite = write_bytes,
        .xTruncate = set_size,
        .xSync = do_nothing,
        .xFileSize = get_size,
        .xLock = do_nothing,
        .xUnlock = do_nothing,
        .xCheckReservedLock = is_reserved,
        .xFileControl = control,
        .xSectorSize = give_zero,
        .xDeviceCharacteristics = give_zero,
    };
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return ordinary->xOpen(ordinary, name, file, flags, flags_used);
    *(OutputFile *)file = (OutputFile){{&methods}, (int)g_ascii_strtoll(name, NULL, 10)};
    if (flags_used)
        *flags_used = flags;
    return SQLITE_OK;
}

/* SQLite looks for journals beside a database. */
static int find_nothing(sqlite3_vfs *vfs, const char *name, int flags, int *found)
{
    *found = false;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs, const char *name, int size, char *full)
{
    g_strlcpy(full, name, (gsize)size);
    return SQLITE_OK;
}

static void *register_vfs(void *unused)
{
    static sqlite3_vfs vfs;
    vfs = *(ordinary = sqlite3_vfs_find(NULL));
    vfs.zName = VFS_NAME;
    vfs.xOpen = open_file;
    vfs.xAccess = find_nothing;
    vfs.xFullPathname = keep_name;
    sqlite3_vfs_register(&vfs, false);
    return NULL;
}

char *output_database_uri(int fd)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, register_vfs, NULL);
    return g_strdup_printf("file:%d?vfs=" VFS_NAME, fd);
}
