/* What the timeline knows of the app's devices, queues and kernels. One lock guards these tables
 * and the commands; it is never held across a call to the driver. */
#ifndef CLTRAIL_TIMELINE_OBJECTS_H
#define CLTRAIL_TIMELINE_OBJECTS_H

#include "layer/stage.h"

#include <pthread.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* The stage below the timeline's. */
extern const cl_icd_dispatch *below;

extern pthread_mutex_t objects_lock;

/* No real clock reads less when a command ends. Rusticl 22 says 0, 1, 2 and 3 of each. */
enum { FAKE_CLOCK_NS = 1000 };

/* A whole device; its sub-devices share its clock and sensors. Never freed. */
struct device {
    cl_device_id handle;
    uint32_t number;
    bool is_cpu;
    char name[128];
    char pci_address[16]; /* as sysfs spells it, or "" */
    struct device *next;

    /* For the thread that collects commands. */
    bool aligned, fake_clock;
    uint64_t clock_offset; /* added to the device's times, modulo 2^64, to give the host's */
};

struct queue {
    cl_command_queue handle;
    uint32_t number;
    struct device *device;
    bool out_of_order;
    bool profiling_hidden; /* we turned it on, and the app must not notice */
    bool has_app_properties;
    size_t app_property_words;
    cl_queue_properties *app_properties; /* as the app gave them, if we changed them */

    unsigned references;
    struct command *pending; /* enqueued and not yet collected, oldest first */
    bool is_active;
    struct queue *prev, *next; /* among the active ones: those that may have pending commands */
    uint64_t last_finish;      /* when the latest clFinish began */
    uint64_t last_end;         /* of the commands that have been logged */
    UT_hash_handle hh;
};

/* These need objects_lock, and may drop it for a while. They return null if memory runs out. */

/* A queue stays known until the driver uses its handle again, since its events may outlive it. */
struct queue *queue_find(cl_command_queue handle);
struct queue *queue_find_or_add(cl_command_queue handle);
struct queue *queue_add(cl_command_queue handle);
void queue_unreference(struct queue *queue);

/* The name is never freed. */
const char *kernel_name(cl_kernel handle);
void kernel_forget(cl_kernel handle);

void objects_reset(void);

#endif
