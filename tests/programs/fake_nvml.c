/* Stands in for NVIDIA's library: one GPU at 1,410 MHz, 250 W, 75% load and 61 °C. With OLD_DRIVER set, it
 * refuses the newer calls. It lacks the other functions. */
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

enum { SUCCESS, NOT_SUPPORTED = 3, WRONG_VERSION = 25 };
enum { TOTAL_MEMORY = 16000000, RESERVED_MEMORY = 500000, ALLOCATED_MEMORY = 3000000 };

int nvmlInit_v2(void)
{
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = 1;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    *device = device;
    return SUCCESS;
}

int nvmlDeviceGetClockInfo(void *device, int clock, unsigned *megahertz)
{
    *megahertz = 1410;
    return clock ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
    *milliwatts = 90000;
    return SUCCESS;
}

/* An nvmlFieldValue_t is ten words: the field's id is the first, and the seventh to ninth are the type of its
 * value, its status and the value. */
int nvmlDeviceGetFieldValues(void *device, int count, unsigned *words)
{
    words[6] = 1;
    words[7] = words[0] == 186 && !getenv("OLD_DRIVER") ? SUCCESS : NOT_SUPPORTED;
    words[8] = 250000;
    return SUCCESS;
}

int nvmlDeviceGetUtilizationRates(void *device, unsigned *percentages)
{
    percentages[0] = 75;
    percentages[1] = 10;
    return SUCCESS;
}

int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius)
{
    *celsius = 61;
    return sensor ? NOT_SUPPORTED : SUCCESS;
}

/* An nvmlMemory_t is the total, what is free, and what is reserved or allocated. */
int nvmlDeviceGetMemoryInfo(void *device, unsigned long long *bytes)
{
    bytes[0] = TOTAL_MEMORY;
    bytes[2] = RESERVED_MEMORY + ALLOCATED_MEMORY;
    bytes[1] = bytes[0] - bytes[2];
    return SUCCESS;
}

/* An nvmlMemory_v2_t is its version, which holds its size; the total; and what is reserved, free and
 * allocated. */
int nvmlDeviceGetMemoryInfo_v2(void *device, unsigned long long *bytes)
{
    if (getenv("OLD_DRIVER") || (unsigned)bytes[0] != 0x02000028)
        return WRONG_VERSION;
    bytes[1] = TOTAL_MEMORY;
    bytes[2] = RESERVED_MEMORY;
    bytes[3] = TOTAL_MEMORY - RESERVED_MEMORY - ALLOCATED_MEMORY;
    bytes[4] = ALLOCATED_MEMORY;
    return SUCCESS;
}
