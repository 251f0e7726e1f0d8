/* A launch in words, for `dump` and `info`. */
#ifndef CLTRAIL_DESCRIBE_H
#define CLTRAIL_DESCRIBE_H

#include "host/cli/cli.h"

/* A line for the launch, then one for each argument, all after `indent`. */
void describe_launch(FILE *out, const char *indent, const struct cltrail_launch *launch);

json_t *describe_launch_json(const struct cltrail_launch *launch);

#endif
