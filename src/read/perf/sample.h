/* The members of a sample, and of the trailer of any other record. Their event says which are there. */
#pragma once

#include "model/kernel/live.h"
#include "read/perf/file.h"

typedef struct {
    Attribute *attribute;
    Moment at;
    uint64_t address, period;
    /* Empty if the sample has none. */
    Cursor counts;    /* PERF_SAMPLE_READ */
    Cursor chain;     /* 64-bit addresses, the innermost first, and marks of their context */
    Text raw;         /* a tracepoint's event */
    Cursor registers; /* of user space: those that the attribute names */
    Text stack;
    unsigned word_size; /* of user space, if there are registers */
} Sample;

/* Fills `attribute` and `at`, and of a sample `address` and `period`. What is left of the record's body is
 * the rest of a sample, or another record without its trailer. False if it is damaged. */
bool sample_read_head(const PerfFile *file, Record *record, Sample *sample);

bool sample_read_rest(Cursor *body, Sample *sample);

/* For a sample with `counts`: the next counter of the group. False at the end. */
bool sample_take_count(Sample *sample, uint64_t *id, uint64_t *value);
