/* Puts collected commands on the host's clock, so that no effect precedes its cause, and logs them
 * in the order of their starts. */
#ifndef CLTRAIL_TIMELINE_PLACEMENT_H
#define CLTRAIL_TIMELINE_PLACEMENT_H

#include "layer/timeline/commands.h"

/* Takes commands that have the device's times. Call without objects_lock. */
void placement_add(struct command *const *commands, size_t count);

/* Logs the commands that started before this time. Later ones wait, since one that started earlier
 * may not have been collected yet. */
void placement_log(uint64_t before);

void placement_reset(void);

#endif
