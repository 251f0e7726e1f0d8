/* A process's sensors: their rows in the summary, and the power that kernels drew. */
#ifndef CLTRAIL_TIMELINE_READINGS_H
#define CLTRAIL_TIMELINE_READINGS_H

#include "host/timeline/tally.h"

/* What was drawn in the samples that one kernel filled. */
struct draw {
    double joules, seconds;
    uint64_t samples;
};

/* NAN if the kernel filled too few samples: it is shorter than the sensor can resolve. */
double draw_watts(const struct draw *draw);

struct readings *readings_read(const struct source *source, const struct notes *notes);

/* A kernel ran on a device. Call in the order of starts. */
void readings_charge(struct readings *readings, uint32_t number, uint64_t begin, uint64_t end,
                     struct draw *draw);

/* Completes the draws, appends a row for each sensor, and frees. */
void readings_finish(struct readings *readings, json_t *rows);

/* The quantity of a sensor or sample record; QUANTITY_COUNT if this version does not know it. */
static inline enum quantity record_quantity(const struct record *record)
{
    return (enum quantity)MIN(record_number(record, FIELD_SAMPLE_QUANTITY), QUANTITY_COUNT);
}

/* In its quantity's unit; NAN if the reading failed. */
double sample_value(const struct record *sample);

#endif
