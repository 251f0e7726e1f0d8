/* NVML for a card at 0000:3b:02.1 that draws 250 W, with the names, units and layouts of NVIDIA's
 * nvml.h. FAKE_NVML lists what the card lacks: instant, energy, temperature. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { SUCCESS, UNINITIALIZED, INVALID_ARGUMENT, NOT_SUPPORTED, NOT_FOUND = 6 };

static int card, started;

static int status(const void *device, const char *feature)
{
    const char *lacking = getenv("FAKE_NVML");
    return device != &card                       ? INVALID_ARGUMENT
           : lacking && strstr(lacking, feature) ? NOT_SUPPORTED
                                                 : SUCCESS;
}

int nvmlInit_v2(void)
{
    started = 1;
    return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, void **device)
{
    *device = &card;
    return !started ? UNINITIALIZED : strcasecmp(address, "0000:3b:02.1") ? NOT_FOUND : SUCCESS;
}

/* An nvmlFieldValue_t is 40 bytes: the id at 0, the type at 24, the status at 28, the value at 32.
 */
int nvmlDeviceGetFieldValues(void *device, int count, uint32_t *field)
{
    for (; count--; field += 10) {
        field[6] = 1;
        field[7] = field[0] == 186 ? status(device, "instant") : NOT_SUPPORTED;
        field[8] = 250000;
        field[9] = 0xdeadbeef;
    }
    return SUCCESS;
}

int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
    *milliwatts = 249000;
    return status(device, "mean");
}

int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *millijoules = now.tv_sec * 250000ull + now.tv_nsec / 4000;
    return status(device, "energy");
}

int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius)
{
    *celsius = 61;
    return sensor == 0 ? status(device, "temperature") : INVALID_ARGUMENT;
}

int nvmlDeviceGetClockInfo(void *device, int clock, unsigned *megahertz)
{
    *megahertz = clock == 1 ? 1980 : clock == 2 ? 2619 : 1;
    return status(device, "clock");
}

/* Clocks set by the user, and the software power cap. */
int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons)
{
    *reasons = 0x2 | 0x4;
    return status(device, "reasons");
}
