/* What weft and its launcher tell each other. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

#define LAUNCHER_NAME "weft-launcher"
#define MAX_LAUNCH_SIZE (1 << 21)

/* `size` bytes of strings follow: a label, the program's path, and its arguments. */
typedef struct {
    uint32_t size;
    uint8_t drops_output;
    uint8_t is_held; /* the launcher tells when it has ended, and waits for a byte before it lets it go */
} LaunchOrder;

/* The first has only `pid`, which is the launcher's. */
typedef struct {
    int32_t pid, status; /* as wait() gives it */
    int32_t failure;     /* the errno of its exec, or 0 */
    int64_t start, end;
    struct rusage usage;
} LaunchReport;
