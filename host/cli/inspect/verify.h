/* Replays checksummed work-groups, on every core, only to compare them with the device. The trace's
 * health has the result. */
#ifndef CLTRAIL_VERIFY_H
#define CLTRAIL_VERIFY_H

#include "host/cli/inspect/tally.h"

enum verify_extent {
    VERIFY_SOME,        /* as many as fit in about a second */
    VERIFY_AS_RECORDED, /* those, and all of any process that was recorded with --verify */
    VERIFY_ALL,
};

void verify_trace(struct cltrail_trace *trace, const struct tally *tally,
                  enum verify_extent extent);

/* "5 of 8 work-groups with checksums; 0 mismatches", for g_free. */
char *verify_describe(struct cltrail_trace *trace, const struct tally *tally);

#endif
