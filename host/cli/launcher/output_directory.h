/* Gets a directory ready for a recording, without destroying or joining an earlier one. */
#ifndef CLTRAIL_OUTPUT_DIRECTORY_H
#define CLTRAIL_OUTPUT_DIRECTORY_H

#include "host/cli/cli.h"

/* Makes it, claims it until this process ends, and moves an earlier run's files to DIRECTORY.1 or
 * the like. All ranks of one job may do so at once. Returns its absolute path, for g_free, or fails
 * if it cannot be written. */
char *output_directory_prepare(const char *directory, uint64_t run);

#endif
