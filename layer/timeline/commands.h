/* Follows each command from its enqueue until its times have been collected.
 *
 * We add no reference to an event. Instead the app's last release waits until we are done with it,
 * so the app sees the counts that it would see without us. */
#ifndef CLTRAIL_TIMELINE_COMMANDS_H
#define CLTRAIL_TIMELINE_COMMANDS_H

#include "host/format/timeline/records.h"
#include "layer/timeline/objects.h"

/* A successful enqueue. What its function lacks is zero. */
struct enqueue {
    enum command_kind kind;
    const char *function;
    uint64_t begin, end;
    cl_command_queue queue;
    cl_event event;
    bool app_holds_event; /* otherwise it is ours to release */
    bool blocking;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *global_size, *local_size;
    size_t bytes;
    const size_t *region; /* in bytes, or in the pixels of `image` */
    cl_mem image;
    const void *mapped;
};

/* In the order of CL_PROFILING_COMMAND_QUEUED to _END. */
enum { TIME_QUEUED, TIME_SUBMITTED, TIME_START, TIME_END, TIME_COUNT };

/* A user event is one too, with no queue and no id. Guarded by objects_lock until it is collected;
 * then all but the counts and `hh` belong to the placing thread. */
struct command {
    uint64_t id; /* from 1, in the process */
    struct queue *queue;
    const char *name;
    enum command_kind kind;
    uint32_t flags;
    cl_int status;
    uint32_t group_items;
    uint64_t launch, amount;
    uint64_t call_begin, call_end;
    uint64_t seen_done; /* when the host first knew that it had ended; 0 until then */
    uint64_t times[TIME_COUNT];
    cl_event event;
    unsigned app_references; /* to the event */
    unsigned references;
    bool collected, placed;
    struct command *prev, *next;
    UT_hash_handle hh;
    cl_uint after_count, after_room;
    struct command *after[]; /* what it waited for */
};

/* Returns the command's id, or 0 if it cannot be followed. */
uint64_t command_add(const struct enqueue *enqueue);

/* Once it has been logged, with objects_lock. */
void command_retire(struct command *command);

/* Reads the times of the commands that have ended, lets go of their events and passes them to
 * placement.c. It calls the driver. */
void commands_collect(void);

/* The same for those that the app has waited for, which is safe on any thread of the app. */
void commands_collect_awaited(void);

/* Passes on the rest as unfinished, without calling the driver. */
void commands_abandon(void);

/* Replaces the calls that release events and kernels, or that show a command to have ended. */
void commands_install(cl_icd_dispatch *table);

void commands_reset(void);

#endif
