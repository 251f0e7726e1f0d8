/* Finds the files of a trace. */
#ifndef CLTRAIL_TRACE_FILES_H
#define CLTRAIL_TRACE_FILES_H

#include <stdint.h>

#define RANK_PREFIX_FORMAT "rank-%d-"

/* The paths of a directory's trace files in order, or else the path itself, and then a null. Only
 * those of one rank, unless that is negative. Null with errno set on failure. */
char **trace_files_find(const char *path, int32_t rank);
void trace_files_free(char **paths);

#endif
