/* `--live`: a line a second on standard error, with kernels, transfers and sensors. Without the
 * option these do nothing. */
#ifndef CLTRAIL_TIMELINE_LIVE_H
#define CLTRAIL_TIMELINE_LIVE_H

#include "layer/timeline/commands.h"

void live_count(const struct command *command);

/* Prints if a second has passed, or for the last time. */
void live_show(bool last);

void live_reset(void);

#endif
