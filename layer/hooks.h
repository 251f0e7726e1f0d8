/* The tracing stage: each function puts one module's wrappers into a dispatch table. */
#ifndef CLTRAIL_LAYER_HOOKS_H
#define CLTRAIL_LAYER_HOOKS_H

#include <CL/cl_icd.h>

void queue_hooks(cl_icd_dispatch *table);
void kernel_hooks(cl_icd_dispatch *table);
void launch_hooks(cl_icd_dispatch *table);
void extension_hooks(cl_icd_dispatch *table);

/* These are needed only if kernels are traced. */
void argument_hooks(cl_icd_dispatch *table);
void device_hooks(cl_icd_dispatch *table);
void event_hooks(cl_icd_dispatch *table);
void memory_hooks(cl_icd_dispatch *table);
void program_hooks(cl_icd_dispatch *table);
void shared_memory_hooks(cl_icd_dispatch *table);
void transfer_hooks(cl_icd_dispatch *table);

#endif
