/* Writes perf.data, from perf_event_open(2) and perf's perf.data-file-format.txt. */
#pragma once

#include "support/support.h"

#include <linux/perf_event.h>

typedef enum { PACKING_NONE, PACKING_FIRST = 81, PACKING_SECOND = 83 } Packing;

typedef struct {
    bool big_endian, is_pipe;
    Packing packing;
} PerfStyle;

/* Two events: cycles, with id 10, and instructions, with id 20. */
typedef struct {
    PerfStyle style;
    uint64_t members; /* beyond the id, address, task, time, period and call chain; such as PERF_SAMPLE_CPU */
    GString *records;
    uint8_t feature; /* the one that the file has, or 0 */
    GString *feature_data;
} PerfWriter;

typedef struct {
    uint64_t time;
    int32_t pid, tid;
    uint32_t cpu;
} Stamp;

PerfWriter perf_writer(PerfStyle style, uint64_t members);

void put_number(const PerfWriter *writer, GString *out, uint64_t value, size_t size);

/* `layout` has a letter for each argument: 4 and 8 for a uint64_t that is written in that size, s for a
 * string. */
void perf_put_record(PerfWriter *writer, uint32_t type, uint16_t misc, Stamp stamp, const char *layout, ...);

void perf_put_name(PerfWriter *writer, Stamp stamp, const char *name, bool is_exec);
void perf_put_mapping(PerfWriter *writer, Stamp stamp, uint64_t start, uint64_t size, uint64_t offset,
                      const char *path);
void perf_put_fork(PerfWriter *writer, Stamp child, int32_t parent);
void perf_put_round(PerfWriter *writer);

/* The addresses are of user space, the innermost first, up to a 0. With PERF_SAMPLE_READ, `period` holds the
 * two counters, the first in its high half. */
void perf_put_sample(PerfWriter *writer, Stamp stamp, uint64_t id, uint64_t period,
                     const uint64_t *addresses);

/* Frees the writer. */
GString *perf_writer_finish(PerfWriter *writer);
