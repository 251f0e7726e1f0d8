/* The small OpenCL program that `doctor` traces, and what its trace must hold. */
#ifndef CLTRAIL_SELF_TEST_H
#define CLTRAIL_SELF_TEST_H

#include "host/cli/cli.h"

#define SELF_TEST_DEVICE_LINE "device: " /* drivers print lines of their own */

/* These two load the drivers, so `doctor` calls them in a process of their own. They fail with a
 * message. The list has a line for each device. */
void self_test_list_devices(void);
void self_test_run(unsigned device);

/* Compares the trace of self_test_run with the accesses worked out on the host. Returns what is
 * wrong, for g_free, or null. */
char *self_test_check(struct cltrail_trace *trace, uint64_t *accesses);

#endif
