/* Samples each device's power, energy, temperature, clocks and throttling on a thread of its own,
 * since a reading can take milliseconds. */
#ifndef CLTRAIL_TIMELINE_SENSORS_H
#define CLTRAIL_TIMELINE_SENSORS_H

#include "layer/timeline/objects.h"

#include <stdio.h>

void sensors_watch(const struct device *device);

/* Waits briefly for a last sample. */
void sensors_stop(void);

/* Appends the latest readings to a line of the live view. */
void sensors_print(FILE *line);

void sensors_reset(void);

#endif
