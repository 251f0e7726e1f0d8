/* The table below the layer. Calls made through it are unseen by the app and by the timeline. */
#ifndef CLTRAIL_LAYER_DRIVER_H
#define CLTRAIL_LAYER_DRIVER_H

#include <CL/cl_icd.h>

extern cl_icd_dispatch driver;

/* Each returns a string for the caller to free, or null. */
char *driver_device_text(cl_device_id device, cl_device_info name);
char *driver_platform_text(cl_platform_id platform, cl_platform_info name);
char *driver_kernel_name(cl_kernel kernel);
char *driver_build_log(cl_program program, cl_device_id device);

/* A list that ends with null, for the caller to free; or null. */
cl_device_id *driver_program_devices(cl_program program);

/* CL_COMPLETE, a positive status while the command is pending, or an error. */
cl_int driver_event_status(cl_event event);

#endif
