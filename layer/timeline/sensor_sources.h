/* Where readings come from: NVML, and files in sysfs. */
#ifndef CLTRAIL_TIMELINE_SENSOR_SOURCES_H
#define CLTRAIL_TIMELINE_SENSOR_SOURCES_H

#include "host/format/timeline/records.h"

struct sensor {
    /* Gives a value in the scale of QUANTITIES. Null if the sensor is missing. */
    bool (*read)(struct sensor *sensor, int64_t *value);
    void *state;
    uint64_t window_ns; /* a reading of power is the mean of this long; 0 if of an instant */
    char source[160];   /* its name, or why it is missing */
};

/* Each fills in those of a device's QUANTITY_COUNT sensors that it can, for the life of the
 * process. nvml_find returns whether the device is one of NVML's. */
bool nvml_find(const char *pci_address, struct sensor *sensors);
void sysfs_find_gpu(const char *pci_address, struct sensor *sensors);
void sysfs_find_cpu(struct sensor *sensors);

#endif
