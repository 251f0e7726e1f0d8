/* Counts a trace's launches by kernel and by what became of them, for `info` and `record`. */
#ifndef CLTRAIL_TALLY_H
#define CLTRAIL_TALLY_H

#include "host/cli/cli.h"

/* The traced launches of one kernel. It has a replay program for each way in which it was built and
 * each choice of stored buffers. */
struct kernel_tally {
    const struct cltrail_kernel *kernel; /* the program with the most probes */
    uint64_t launches, recorded_bytes;
    double weight, work_items, groups, groups_available;
};

/* Launches of one kernel that lack events for one reason. */
struct gap_tally {
    char *kernel, *reason, *remedy;
    bool skipped; /* at the user's wish */
    uint64_t launches, first_launch;
};

struct tally {
    uint64_t launches; /* the traced ones, and those in `untraced` */
    uint64_t traced, truncated, unfinished, failed;
    uint64_t first_unfinished;
    double weight; /* launches of the whole run that the trace stands for */
    uint64_t api_calls, file_bytes;
    bool closed_cleanly;
    GPtrArray *kernels;                /* of struct kernel_tally */
    GPtrArray *programs;               /* of struct cltrail_kernel */
    GPtrArray *untraced, *truncations; /* of struct gap_tally */
    GArray *checked;                   /* of uint64_t: launches with checksums */
    uint64_t groups_checksummed;
};

/* Kernels' tallies point into the trace. */
struct tally tally_trace(struct cltrail_trace *trace);
void tally_release(struct tally *tally);

/* "kernel (3 launches): reason; remedy", for g_free. Not yet safe to print. */
char *gap_describe(const struct gap_tally *gap);

/* "5 launches, 4 traced, 1 truncated", for g_free. */
char *tally_describe_launches(const struct tally *tally);

#endif
