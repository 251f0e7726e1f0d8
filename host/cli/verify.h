/* Replays checksummed work-groups, on every core, only to compare them with the device. The trace's
 * health has the result. */
#ifndef CLTRAIL_VERIFY_H
#define CLTRAIL_VERIFY_H

#include "host/cli/tally.h"

/* Takes all the groups of processes recorded with --verify, or of all if `everything` is set, and
 * of the others as many as fit in about a second. */
void verify_trace(struct cltrail_trace *trace, const struct tally *tally, bool everything);

#endif
