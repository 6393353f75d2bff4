#include "base/bulk.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define HEAP_LIMIT ((size_t)256 << 10)
#define HUGE_PAGE ((size_t)2 << 20)
#define DEFAULT_BUDGET ((size_t)768 << 20)

static atomic_size_t mapped_bytes, budget_bytes;

static size_t round_to_huge_pages(size_t size)
{
    return (size + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1);
}

/* The tightest memory.max of our cgroup and those above it. */
static size_t cgroup_limit(void)
{
    size_t limit = SIZE_MAX;
    g_autofree char *membership = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL) ||
        !g_str_has_prefix(membership, "0::"))
        return limit;
    char *group = g_strchomp(membership + strlen("0::"));
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat("/sys/fs/cgroup", group, "/memory.max", NULL);
        g_autofree char *contents = NULL;
        int64_t bytes;
        if (g_file_get_contents(path, &contents, NULL, NULL) &&
            text_to_integer(text_trim(text_of(contents)), &bytes))
            limit = MIN(limit, (size_t)bytes);
    }
    return limit;
}

static size_t budget(void)
{
    if (!budget_bytes) {
        struct rlimit data = {RLIM_INFINITY, RLIM_INFINITY};
        getrlimit(RLIMIT_DATA, &data);
        size_t cgroup = cgroup_limit();
        budget_bytes = MIN(DEFAULT_BUDGET, MIN(data.rlim_cur, cgroup) / 2);
    }
    return budget_bytes;
}

void bulk_set_budget(size_t bytes)
{
    budget_bytes = bytes;
}

/* Huge pages need an aligned address, and keep together in a move only between two such. */
static void *map_aligned(size_t size, int protection)
{
    char *start = mmap(NULL, size + HUGE_PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return MAP_FAILED;
    size_t before = round_to_huge_pages((uintptr_t)start) - (uintptr_t)start;
    if (before)
        munmap(start, before);
    munmap(start + before + size, HUGE_PAGE - before);
    return start + before;
}

static void replace(Bulk *bulk, Bulk larger)
{
    if (bulk->size)
        memcpy(larger.data, bulk->data, bulk->size);
    bulk_free(bulk);
    *bulk = larger;
}

static bool grow_mapped(Bulk *bulk, size_t size)
{
    bool is_move = bulk->place == BULK_MAPPED;
    void *data = map_aligned(size, is_move ? PROT_NONE : PROT_READ | PROT_WRITE);
    if (data == MAP_FAILED)
        return false;
    if (!is_move) {
        madvise(data, size, MADV_HUGEPAGE);
        replace(bulk, (Bulk){data, size, BULK_MAPPED, -1});
        mapped_bytes += size;
        return true;
    }
    if (mremap(bulk->data, bulk->size, size, MREMAP_MAYMOVE | MREMAP_FIXED, data) == MAP_FAILED) {
        munmap(data, size);
        return false;
    }
    mapped_bytes += size - bulk->size;
    *bulk = (Bulk){data, size, BULK_MAPPED, -1};
    return true;
}

static bool grow_spilled(Bulk *bulk, size_t size, GError **error)
{
    bool is_move = bulk->place == BULK_SPILLED;
    int fd = is_move ? bulk->fd : file_open_scratch(error);
    if (fd < 0)
        return false;
    /* With the space claimed now, a full disk is an error here and not a SIGBUS later. */
    void *data = MAP_FAILED;
    if ((errno = posix_fallocate(fd, 0, (off_t)size)) == 0)
        data = is_move ? mremap(bulk->data, bulk->size, size, MREMAP_MAYMOVE)
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (data == MAP_FAILED) {
        const char *cause = g_strerror(errno);
        if (!is_move)
            close(fd);
        return fail(error, "out of memory, and cannot spill to %s: %s", g_get_user_cache_dir(), cause);
    }
    /* Where the file system has large folios, this saves two thirds of an import's time. */
    madvise(data, size, MADV_HUGEPAGE);
    if (is_move)
        *bulk = (Bulk){data, size, BULK_SPILLED, fd};
    else
        replace(bulk, (Bulk){data, size, BULK_SPILLED, fd});
    return true;
}

bool bulk_reserve(Bulk *bulk, size_t size, GError **error)
{
    if (size <= bulk->size)
        return true;
    if (bulk->place == BULK_HEAP && size <= HEAP_LIMIT) {
        size = MAX(size, MIN(bulk->size * 2, HEAP_LIMIT));
        char *data = realloc(bulk->data, size);
        if (!data)
            return fail(error, "out of memory");
        memset(data + bulk->size, 0, size - bulk->size);
        *bulk = (Bulk){data, size, BULK_HEAP, -1};
        return true;
    }
    size = round_to_huge_pages(MAX(size, bulk->size + bulk->size / 2));
    size_t added = size - (bulk->place == BULK_MAPPED ? bulk->size : 0);
    if (bulk->place != BULK_SPILLED && mapped_bytes + added <= budget() && grow_mapped(bulk, size))
        return true;
    return grow_spilled(bulk, size, error);
}

void bulk_trim(Bulk *bulk, size_t size)
{
    size_t page = (size_t)getpagesize();
    size = (MAX(size, 1) + page - 1) / page * page;
    if (bulk->place != BULK_MAPPED || size >= bulk->size)
        return;
    munmap((char *)bulk->data + size, bulk->size - size);
    mapped_bytes -= bulk->size - size;
    bulk->size = size;
}

void bulk_free(Bulk *bulk)
{
    if (bulk->place == BULK_HEAP)
        free(bulk->data);
    else
        munmap(bulk->data, bulk->size);
    if (bulk->place == BULK_MAPPED)
        mapped_bytes -= bulk->size;
    if (bulk->place == BULK_SPILLED)
        close(bulk->fd);
    *bulk = (Bulk){};
}
