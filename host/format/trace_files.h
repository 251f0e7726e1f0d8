/* Finds the files of a trace. */
#ifndef CLTRAIL_TRACE_FILES_H
#define CLTRAIL_TRACE_FILES_H

/* The paths of a directory's trace files in order, or else the path itself, and then a null. Null
 * with errno set on failure. */
char **trace_files_find(const char *path);
void trace_files_free(char **paths);

#endif
