/* maze SECONDS: a workload to profile. Two threads walk through 256 functions, which call each other about 16
 * deep, mostly along a few paths and now and then along any. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

typedef uint64_t Room(uint64_t random, unsigned depth);

static Room *const rooms[256];
static volatile uint64_t sink;

static inline uint64_t stir(uint64_t x)
{
    return x * 6364136223846793005U + 1442695040888963407U;
}

static inline __attribute__((always_inline)) uint64_t pass(unsigned room, uint64_t random, unsigned depth)
{
    for (unsigned i = 0; i < 20 + room; i++)
        random = stir(random);
    unsigned door = random >> 58 == 0 ? (random >> 40) % 4 : 0;
    return depth ? stir(rooms[(room * 7 + 1 + door * 31) % 256](random, depth - 1)) : random;
}

// clang-format off
#define SIXTEEN(each, high) \
    each(high##0) each(high##1) each(high##2) each(high##3) each(high##4) each(high##5) each(high##6) each(high##7) \
    each(high##8) each(high##9) each(high##a) each(high##b) each(high##c) each(high##d) each(high##e) each(high##f)
#define ALL(each) \
    SIXTEEN(each, 0) SIXTEEN(each, 1) SIXTEEN(each, 2) SIXTEEN(each, 3) SIXTEEN(each, 4) SIXTEEN(each, 5) \
    SIXTEEN(each, 6) SIXTEEN(each, 7) SIXTEEN(each, 8) SIXTEEN(each, 9) SIXTEEN(each, a) SIXTEEN(each, b) \
    SIXTEEN(each, c) SIXTEEN(each, d) SIXTEEN(each, e) SIXTEEN(each, f)
#define DEFINE(n) static uint64_t room_##n(uint64_t random, unsigned depth) { return pass(0x##n, random, depth); }
#define LIST(n) room_##n,

ALL(DEFINE)
static Room *const rooms[256] = {ALL(LIST)};

static void *walk(void *seconds)
// clang-format on
{
    uint64_t random = 1;
    for (time_t end = time(NULL) + *(const long *)seconds; time(NULL) < end;)
        for (int i = 0; i < 1000; i++)
            random = rooms[random >> 60](random, 24 + (random >> 50) % 8);
    sink = random;
    return NULL;
}

int main(int argc, char **argv)
{
    long seconds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_t other;
    pthread_create(&other, NULL, walk, &seconds);
    walk(&seconds);
    return pthread_join(other, NULL);
}
