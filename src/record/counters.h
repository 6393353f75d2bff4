/* Events that are counted, not sampled. A group is opened for each thread or CPU: that works on every kernel,
 * and its times tell exactly how long it had to give way to other groups. */
#pragma once

#include "record/access.h"
#include "record/records.h"

#define MAX_GROUP_SIZE 16

typedef struct {
    unsigned size;
    EventAttribute events[MAX_GROUP_SIZE];
    char *names[MAX_GROUP_SIZE + 1];
} CounterGroup;

/* Of CounterGroup: those of the lists or, for NULL, the usual hardware counters that exist. */
GArray *counter_groups_plan(const Access *access, char **lists, GError **error);

/* What read() gives for a group. */
typedef struct {
    uint64_t size, enabled, running, values[MAX_GROUP_SIZE];
} GroupReading;

/* What one member counted between two readings, scaled up to all of the time; NaN if it was never on a
 * counter. */
double reading_amount(const GroupReading *before, const GroupReading *after, unsigned member,
                      double *unwatched);

typedef struct Counting Counting;

/* Of a thread, or with tid -1 of a CPU. A group that cannot be opened is left out. `whose` has the time. */
Counting *counting_start(const GArray *groups, const Moment *whose, bool waits_for_exec);
void counting_free(Counting *counting);

/* All that a member of a group has counted, scaled; NaN if that is not known. */
double counting_total(const Counting *counting, const CounterGroup *group, unsigned member);

/* Puts what has been counted. Nothing can have been up to `idle_until`. */
void counting_tell(Counting *counting, int64_t idle_until, int64_t now, bool is_last, GString *out);

/* Puts a reading of the time since `told`, which is 0 up to `idle_until`. */
void tell_count(GString *out, Moment at, Value value, int64_t told, int64_t idle_until);
