/* What a kernel may read under --device-clock. The choice rests on what the device says of itself,
 * never on a trial build: a compiler that lacks a built-in may end the process (Rusticl). */
#ifndef CLTRAIL_TIMELINE_DEVICE_CLOCK_H
#define CLTRAIL_TIMELINE_DEVICE_CLOCK_H

#include <CL/cl_icd.h>

/* Static expressions in OpenCL C; null where the device has none that is safe. */
struct device_clock {
    const char *clock, *compute_unit;
};

struct device_clock device_clock_choose(const cl_icd_dispatch *driver, cl_device_id device);

#endif
