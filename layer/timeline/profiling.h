/* Turns profiling on for the app's queues, and answers the app as if it were still off. */
#ifndef CLTRAIL_TIMELINE_PROFILING_H
#define CLTRAIL_TIMELINE_PROFILING_H

#include <CL/cl_icd.h>

void profiling_install(cl_icd_dispatch *table);

/* For clCreateCommandQueueWithProperties, and the extension function that it came from. */
// NOLINTNEXTLINE(readability-redundant-parentheses): typeof needs them
typedef typeof(clCreateCommandQueueWithProperties) queue_creator;
cl_command_queue create_profiled_queue(queue_creator *create, cl_context context,
                                       cl_device_id device, const cl_queue_properties *properties,
                                       cl_int *error);

#endif
