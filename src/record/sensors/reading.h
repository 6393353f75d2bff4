/* What the kinds of sensor share. Private to this folder. */
#pragma once

#include "record/sensors/sensors.h"
#include "record/system_files.h"

#include <math.h>

typedef struct Nvidia Nvidia;

struct Sensors {
    char *root;
    bool are_new;
    SensorSink sink;
    void *context;
    GString *buffer;
    GStringChunk *strings;
    int64_t before, now; /* the times of the last reading, or 0, and of this one */
    GArray *files;       /* sysfs.c */
    GHashTable *totals;  /* by any text: a double */
    GHashTable *clients; /* drm.c */
    GArray *figures;     /* drm.c: those of the last reading */
    Nvidia *nvidia;
};

/* It lasts as long as the sensors. */
const char *sensors_text(Sensors *sensors, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Nothing is told of NaN. */
void tell_level(Sensors *sensors, const char *device, TrackType type, const char *name, const char *unit,
                double value);
/* For the time since the last reading. */
void tell_amount(Sensors *sensors, Value value);

static inline double seconds_passed(const Sensors *sensors)
{
    return (double)(sensors->now - sensors->before) / 1e9;
}

/* Where the last value of a growing total is kept; NaN at first. */
double *kept_total(Sensors *sensors, const char *key);

/* How much a total has grown, or NaN. It starts again after `wrap`, if that is known. */
double growth(double *last, double total, double wrap);

void sysfs_find(Sensors *sensors);
void sysfs_read(Sensors *sensors);
void drm_read(Sensors *sensors, GHashTable *pids);
void nvidia_read(Sensors *sensors);
void nvidia_free(Nvidia *nvidia);
