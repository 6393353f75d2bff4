/* The instruments, by the names of Arm's Compute Library and weft's own. */
#pragma once

#include "base/error.h"

typedef enum {
    INSTRUMENT_WALL_TIMER,
    INSTRUMENT_WALL_TIMESTAMPS,
    INSTRUMENT_CPU_TIME,
    INSTRUMENT_MEMORY,
    INSTRUMENT_SCHED,
    INSTRUMENT_PMU_CYCLES,
    INSTRUMENT_PMU_INSTRUCTIONS,
    INSTRUMENT_REGION_TIMER,
    INSTRUMENT_REGION_TIMESTAMPS,
    INSTRUMENT_MALI,
    INSTRUMENT_GPU,
    INSTRUMENT_ENERGY,
    INSTRUMENT_OPENCL_TIMER,
    INSTRUMENT_OPENCL_TIMESTAMPS,
    INSTRUMENT_OPENCL_MEMORY,
    INSTRUMENT_COUNTERS, /* those of --count */
    INSTRUMENT_COUNT
} Instrument;

typedef struct {
    const char *suffix;
    double size;      /* in nanoseconds, or in ones */
    const char *unit; /* of time; or what comes before another unit */
} Scale;

typedef struct {
    const char *name, *id;
    const Scale *scales; /* the first is the usual one */
} InstrumentInfo;

extern const InstrumentInfo instrument_info[INSTRUMENT_COUNT];

typedef struct {
    const Scale *scale;  /* NULL if it is off */
    bool is_scale_named; /* so that a second, different one is refused */
    bool is_optional;    /* nothing is said if it is unavailable */
    char *unavailable;   /* why; or NULL */
} InstrumentChoice;

typedef struct {
    InstrumentChoice of[INSTRUMENT_COUNT];
} Instruments;

/* Each list has commas between names. NULL gives the usual ones. */
bool instruments_choose(Instruments *instruments, char **lists, GError **error);
void instruments_clear(Instruments *instruments);

static inline bool is_on(const Instruments *instruments, Instrument instrument)
{
    return instruments->of[instrument].scale && !instruments->of[instrument].unavailable;
}

/* If it is on, it is off from now. */
void set_unavailable(Instruments *instruments, Instrument instrument, const char *reason);
