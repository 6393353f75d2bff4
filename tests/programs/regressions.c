/* `regressions KIND old|new` runs one of five small programs, without or with its planted regression. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define WORKERS 4

static bool is_new;
static volatile unsigned long sink;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static inline __attribute__((always_inline)) void spin(unsigned long rounds)
{
    unsigned long x = 1;
    while (rounds--)
        x = x * 6364136223846793005UL + (x >> 7);
    sink = x;
}

static APART void parse_input(void)
{
    spin(60000000);
}

static APART void render_page(void)
{
    spin(is_new ? 50000001 : 10000001);
}

static APART void *do_work(void *unused)
{
    parse_input();
    render_page();
    return NULL;
}

static APART void *serve_requests(void *unused)
{
    for (int request = 0; request < 10; request++) {
        pthread_mutex_lock(&lock);
        if (is_new)
            usleep(4000);
        pthread_mutex_unlock(&lock);
        if (!is_new)
            usleep(4000);
    }
    return NULL;
}

static APART void *hog(void *unused)
{
    pthread_setname_np(pthread_self(), "hog");
    for (;;)
        spin(1000);
    return NULL;
}

static APART void save_records(void)
{
    static char block[1 << 18];
    int fd = open("records", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int record = 0; record < 100; record++)
        if (fd < 0 || pwrite(fd, block, sizeof block, 0) < 0 || (is_new && fsync(fd) != 0))
            exit(1);
    unlink("records");
}

static APART void fill_buffers(void)
{
    const size_t size = (size_t)8 << 20;
    volatile char *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)buffer, size, MADV_NOHUGEPAGE);
    for (int round = 0; round < 30; round++) {
        for (size_t at = 0; at < size; at += 4096)
            buffer[at] = 1;
        if (is_new)
            madvise((void *)buffer, size, MADV_DONTNEED);
    }
}

static void in_threads(void *(*work)(void *), int count)
{
    pthread_t threads[WORKERS];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    is_new = strcmp(argv[2], "new") == 0;
    if (strcmp(argv[1], "work") == 0) {
        in_threads(do_work, 1);
    } else if (strcmp(argv[1], "lock") == 0) {
        in_threads(serve_requests, WORKERS);
    } else if (strcmp(argv[1], "cpu") == 0) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
        if (is_new)
            pthread_create(&(pthread_t){}, NULL, hog, NULL);
        parse_input();
    } else if (strcmp(argv[1], "io") == 0) {
        save_records();
    } else {
        fill_buffers();
    }
    return 0;
}
