/* The kernel's rings, filled with the records of this thread's changes of name. */
#include "record/rings.h"
#include "support/support.h"

#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

/* A header, two ids, a name of seven digits, and a trailer. */
#define RECORD_SIZE 56

typedef struct {
    Rings *rings;
    int fd;
    unsigned capacity; /* in records */
    unsigned written, read, lost;
    unsigned while_reading; /* how many more are written when the next one is handed over */
} Traffic;

static void write_records(Traffic *traffic, unsigned count)
{
    for (char name[16]; count--; prctl(PR_SET_NAME, name))
        snprintf(name, sizeof name, "%07u", traffic->written++);
}

static void take_record(void *context, RingSet set, Text record)
{
    Traffic *traffic = context;
    int64_t number;
    if (load_unsigned(record.start, 4, false) == PERF_RECORD_LOST) {
        traffic->lost += (unsigned)load_unsigned(record.start + 16, 8, false);
    } else if (!traffic->lost) {
        assert_int_equal(text_length(record), RECORD_SIZE);
        assert_true(text_to_integer(text_of(record.start + 16), &number));
        assert_int_equal(number, traffic->read++);
    }
    write_records(traffic, traffic->while_reading);
    traffic->while_reading = 0;
}

static void drain(Traffic *traffic, int64_t limit)
{
    assert_true(rings_drain(traffic->rings, limit, take_record, traffic, NULL));
}

static Traffic start_traffic(void)
{
    const Access access = access_probe_counting(true);
    int cpu = sched_getcpu();
    cpu_set_t one = {};
    if (access.refusal)
        skip();
    CPU_SET(cpu, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    Rings *rings = rings_new();
    size_t size = rings_open(rings, &access, 1 << RINGS_SAMPLES, NULL);
    Traffic traffic = {rings, ring_descriptor(rings, RINGS_SAMPLES, cpu), (unsigned)(size / RECORD_SIZE)};
    assert_int_equal(ioctl(traffic.fd, PERF_EVENT_IOC_ENABLE, 0), 0);
    return traffic;
}

static void records_come_whole_and_in_order_across_the_end(void **state)
{
    Traffic traffic = start_traffic();
    for (int round = 0; round < 5; round++) {
        write_records(&traffic, traffic.capacity / 2);
        int64_t limit = monotonic_now();
        g_usleep(100);
        write_records(&traffic, 3);
        drain(&traffic, limit + 1);
        assert_int_equal(traffic.read, traffic.written - 3);
    }
    assert_int_equal(traffic.lost, 0);
    rings_free(traffic.rings);
}

static void a_loss_while_the_ring_is_read_is_told_at_the_end(void **state)
{
    Traffic traffic = start_traffic();
    write_records(&traffic, traffic.capacity * 3 / 4);
    traffic.while_reading = traffic.capacity / 2;
    drain(&traffic, monotonic_now());
    ioctl(traffic.fd, PERF_EVENT_IOC_DISABLE, 0);
    drain(&traffic, INT64_MAX);
    rings_flush_losses(traffic.rings);
    drain(&traffic, INT64_MAX);
    assert_true(traffic.read < traffic.written);
    assert_int_equal(traffic.read + traffic.lost, traffic.written);
    rings_free(traffic.rings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_whole_and_in_order_across_the_end),
        cmocka_unit_test(a_loss_while_the_ring_is_read_is_told_at_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
