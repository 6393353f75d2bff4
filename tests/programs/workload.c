/* `workload deep|clock|faults SECONDS` does that, and then prints the CPU time and page faults that getrusage
 * gives. With `exec`, a second thread turns it into `workload clock`. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define PAGES 5000

static volatile long sink;

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* 60 frames of 200 bytes are more than perf copies. */
static __attribute__((noinline)) void descend(int depth)
{
    volatile char padding[200] = {};
    if (depth)
        descend(depth - 1);
    for (int i = 0; !depth && i < 1000000; i++)
        sink += i;
    sink += padding[0];
}

static __attribute__((noinline)) void touch_pages(void)
{
    size_t size = PAGES * (size_t)getpagesize();
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += (size_t)getpagesize())
        memory[at] = 1;
    munmap(memory, size);
}

static void *start_again(void *arguments)
{
    char **argv = arguments;
    usleep(50000);
    execl(argv[0], argv[0], "clock", argv[2], NULL);
    exit(1);
}

int main(int argc, char **argv)
{
    struct rusage usage;
    if (strcmp(argv[1], "exec") == 0 && pthread_create(&(pthread_t){}, NULL, start_again, argv) == 0)
        pause();
    for (double end = seconds() + strtod(argv[2], NULL); seconds() < end;) {
        if (strcmp(argv[1], "deep") == 0)
            descend(60);
        else if (strcmp(argv[1], "faults") == 0)
            touch_pages();
    }
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld %ld\n",
           ((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
            usage.ru_stime.tv_usec) *
               1000,
           usage.ru_minflt + usage.ru_majflt);
    return 0;
}
