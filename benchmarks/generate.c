/* Writes a trace of any size and shape to standard output. The same options give the same bytes. */
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PAGE 4096
#define FIRST_TID 1000
#define THREADS_OF_PROCESS 16
#define START 1000000000000

static gint64 events = 1000000;
static int threads = 1000, cpus = 8, depth = 8, names = 1000;

static const GOptionEntry options[] = {
    {"events", 0, 0, G_OPTION_ARG_INT64, &events, "Events, slices or samples", "1000000"},
    {"threads", 0, 0, G_OPTION_ARG_INT, &threads, "Threads", "1000"},
    {"cpus", 0, 0, G_OPTION_ARG_INT, &cpus, "CPUs", "8"},
    {"depth", 0, 0, G_OPTION_ARG_INT, &depth, "Of slices and stacks", "8"},
    {"names", 0, 0, G_OPTION_ARG_INT, &names, "Of slices and functions", "1000"},
    {},
};

static uint32_t random_below(uint32_t bound)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 32) * bound >> 32);
}

/* Each once, and then at random. */
static unsigned next_name(void)
{
    static int used;
    return used < names ? (unsigned)used++ : random_below((uint32_t)names);
}

static void put(const void *bytes, size_t size)
{
    fwrite_unlocked(bytes, 1, size, stdout);
}

static uint64_t put_sized(const char *text, size_t size_of_size)
{
    put(&(uint64_t){strlen(text)}, size_of_size);
    put(text, strlen(text));
    return size_of_size + strlen(text);
}

typedef struct {
    uint16_t type;
    uint8_t flags, preempt_count;
    int32_t pid;
    char comm[16];
    int32_t subject, prio;
    int64_t state; /* of a wake-up: the target CPU */
    char next_comm[16];
    int32_t next, next_prio;
} Event;

enum { WAKING = 1, SWITCH };

#define FIELD(declaration, offset, size)                                                                     \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:1;\n"
#define FORMAT(name, id)                                                                                     \
    "name: " name "\nID: " #id "\nformat:\n" FIELD("unsigned short common_type", 0, 2)                       \
        FIELD("unsigned char common_flags", 2, 1) FIELD("unsigned char common_preempt_count", 3, 1)          \
            FIELD("int common_pid", 4, 4) "\n"

static uint64_t put_description(void)
{
    static const char start[] = "\027\010\104tracing6\0\0\010\0\020\0\0header_page", zeros[16];
    put(start, sizeof start);
    uint64_t size =
        sizeof start +
        put_sized(FIELD("u64 timestamp", 0, 8) FIELD("local_t commit", 8, 8) FIELD("char data", 16, 4080), 8);
    static const char middle[] = "header_event\0"
                                 "\0\0\0\0\0\0\0\0"
                                 "\0\0\0\0"
                                 "\1\0\0\0"
                                 "sched\0"
                                 "\2\0\0";
    put(middle, sizeof middle);
    size += put_sized(
        FORMAT("sched_waking", 1) FIELD("char comm[16]", 8, 16) FIELD("pid_t pid", 24, 4)
            FIELD("int prio", 28, 4)
                FIELD("int target_cpu", 32, 4) "\nprint fmt: \"comm=%s pid=%d prio=%d target_cpu=%03d\", "
                                               "REC->comm, REC->pid, REC->prio, REC->target_cpu\n",
        8);
    size += put_sized(
        FORMAT("sched_switch", 2) FIELD("char prev_comm[16]", 8, 16) FIELD("pid_t prev_pid", 24, 4)
            FIELD("int prev_prio", 28, 4) FIELD("long prev_state", 32, 8) FIELD("char next_comm[16]", 40, 16)
                FIELD("pid_t next_pid", 56, 4) FIELD(
                    "int next_prio", 60,
                    4) "\nprint fmt: \"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s "
                       "next_pid=%d next_prio=%d\", "
                       "REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state ? "
                       "__print_flags(REC->prev_state, \"|\", "
                       "{ 1, \"S\" }, { 2, \"D\" }) : \"R\", REC->next_comm, REC->next_pid, REC->next_prio\n",
        8);
    put(zeros, sizeof zeros);
    put(&cpus, sizeof cpus);
    put("flyrecord", sizeof "flyrecord");
    return size + sizeof middle + sizeof zeros + sizeof cpus + sizeof "flyrecord";
}

#define WAKING_SIZE 36
#define PAIRS_IN_PAGE ((PAGE - 16) / (8 + WAKING_SIZE + (int)sizeof(Event)))

static char *add_event(char *at, const Event *event, size_t size, uint64_t *time)
{
    uint32_t delta = 500 + random_below(random_below(8) ? 8000 : 200000),
             header = delta << 5 | (uint32_t)size / 4;
    *time += delta;
    return mempcpy(mempcpy(at, &header, sizeof header), event, size);
}

/* The running thread wakes another of the CPU's own, and sleeps. */
static void put_cpu(int cpu, int64_t pairs, char (*comms)[16])
{
    uint32_t own = (uint32_t)((threads - cpu + cpus - 1) / cpus);
    uint64_t time = START;
    for (int running = 0; pairs > 0;) {
        char page[PAGE] = {}, *at = (char *)mempcpy(page, &time, sizeof time) + 8;
        for (int i = 0; i < PAIRS_IN_PAGE && pairs > 0; i++, pairs--) {
            int next = 1 + cpu + cpus * (int)random_below(own);
            next = next == running || (running && !random_below(4)) ? 0 : next;
            Event event = {WAKING, .pid = running ? FIRST_TID + running : 0, .prio = 120, .state = cpu,
                           .next_prio = 120};
            event.subject = event.next = next ? FIRST_TID + next : 0;
            memcpy(event.comm, comms[next], 16);
            at = add_event(at, &event, WAKING_SIZE, &time);
            event.type = SWITCH;
            event.subject = event.pid;
            event.state = !running ? 0 : random_below(10) ? 1 : 2;
            memcpy(event.comm, comms[running], 16);
            memcpy(event.next_comm, comms[running = next], 16);
            at = add_event(at, &event, sizeof event, &time);
        }
        memcpy(page + 8, &(uint64_t){(uint64_t)(at - page - 16)}, 8);
        put(page, PAGE);
    }
}

static void put_trace_dat(void)
{
    static const char zeros[PAGE];
    char (*comms)[16] = g_malloc0_n((size_t)threads + 1, 16);
    int64_t pairs = (events / 2 + cpus - 1) / cpus;
    uint64_t size = (uint64_t)(pairs + PAIRS_IN_PAGE - 1) / PAIRS_IN_PAGE * PAGE,
             header = put_description() + 16 * (uint64_t)cpus, first = (header + PAGE - 1) / PAGE * PAGE;
    for (int thread = 0; thread <= threads; thread++)
        g_snprintf(comms[thread], 16, thread ? "job-%d" : "swapper", thread % names);
    for (int cpu = 0; cpu < cpus; cpu++)
        put((uint64_t[]){first + (uint64_t)cpu * size, size}, 16);
    put(zeros, first - header);
    for (int cpu = 0; cpu < cpus; cpu++)
        put_cpu(cpu, pairs, comms);
    g_free(comms);
}

/* Towers of slices, each on some thread. As in Chrome's files, a slice is written when it ends. */
static void put_json(void)
{
    g_autofree uint64_t *times = g_new0(uint64_t, threads);
    fputs("{\"traceEvents\":[", stdout);
    for (int64_t done = 0, tower = 0; done < events; tower++) {
        int thread = tower < threads ? (int)tower : (int)random_below((uint32_t)threads);
        uint64_t height = tower ? 1 + random_below((uint32_t)depth) : (uint64_t)depth,
                 step = 1 + random_below(20);
        for (uint64_t level = height; level-- > 0 && done < events;)
            printf("%s{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRIu64 ",\"dur\":%" PRIu64
                   ",\"name\":\"step_%u\"}",
                   done++ ? ",\n" : "", FIRST_TID + thread / THREADS_OF_PROCESS * THREADS_OF_PROCESS,
                   FIRST_TID + thread, times[thread] + level * step, 2 * (height - level) * step,
                   next_name());
        times[thread] += 2 * height * step + random_below(100);
    }
    puts("]}");
}

/* As perf script prints them. A stack shares its outer frames with the one before. */
static void put_samples(void)
{
    g_autofree unsigned *stack = g_new0(unsigned, depth);
    for (int64_t sample = 0; sample < events; sample++) {
        int thread = (int)random_below((uint32_t)threads);
        for (int level = sample ? depth - 1 - (int)random_below((uint32_t)MIN(depth, 8)) : 0; level < depth;
             level++)
            stack[level] = next_name();
        printf("job-%d %d [%03d] %.6f: 1000000 cpu-clock:\n", thread, FIRST_TID + thread, thread % cpus,
               1000 + (double)sample / cpus / 1000);
        for (int level = depth; level-- > 0;)
            printf("\t%x function_%u+0x10 (/usr/bin/job)\n", 0x400000 + 64 * stack[level], stack[level]);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("dat|json|samples >FILE");
    g_option_context_add_main_entries(context, options, NULL);
    bool is_sound = g_option_context_parse(context, &argc, &argv, NULL) && argc == 2 && events > 0 &&
                    cpus > 0 && threads >= cpus && depth > 0 && names > 0;
    void (*write)(void) = !is_sound                         ? NULL
                          : strcmp(argv[1], "dat") == 0     ? put_trace_dat
                          : strcmp(argv[1], "json") == 0    ? put_json
                          : strcmp(argv[1], "samples") == 0 ? put_samples
                                                            : NULL;
    if (!write) {
        g_autofree char *help = g_option_context_get_help(context, true, NULL);
        fputs(help, stderr);
        return 2;
    }
    write();
    return fclose(stdout) != 0;
}
