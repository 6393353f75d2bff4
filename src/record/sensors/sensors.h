/* The machine's sensors: GPUs, energy, temperatures, batteries, CPU frequencies, and the memory of processes.
 */
#pragma once

#include "record/records.h"

#define GPU_UTILISATION "utilization_gpu"

/* `owner` is a CPU or pid, as the value's scope says. */
typedef void (*SensorSink)(void *context, int32_t owner, const Value *value);

typedef struct Sensors Sensors;

/* `root` holds sys and proc. With `are_new`, processes started after the first reading, and all their totals
 * count. */
Sensors *sensors_new(const char *root, bool are_new, SensorSink sink, void *context);
void sensors_free(Sensors *sensors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sensors, sensors_free)

/* Loads NVIDIA's library, if it is there. That can take a second. */
void sensors_add_nvidia(Sensors *sensors);

/* `pids` is a set of the processes that have run since the last reading. What is a difference comes from the
 * second on. */
void sensors_read(Sensors *sensors, GHashTable *pids, int64_t now);
