/* What the layer keeps on one device in one of the app's contexts. */
#ifndef CLTRAIL_LAYER_WORKSPACE_H
#define CLTRAIL_LAYER_WORKSPACE_H

#include "layer/gather/buffer.h"
#include "layer/objects/object.h"

#include <pthread.h>

#define TOOLS(X)                                                                                   \
    X(PACK, "ct_pack")                                                                             \
    X(RESET, "ct_reset")                                                                           \
    X(LOCAL_SIZE, "ct_local_size")                                                                 \
    X(EMPTY, "ct_empty")

#define TOOL_ENUM(id, name) TOOL_##id,
enum tool { TOOLS(TOOL_ENUM) TOOL_COUNT };

struct workspace {
    struct object object;
    struct workspace *next;
    cl_context context;
    struct device *device;

    pthread_mutex_t open_lock;
    bool opened;
    char *failure;
    cl_command_queue queue; /* the layer's own: in order, with profiling */
    cl_kernel tools[TOOL_COUNT];
    pthread_mutex_t tool_lock; /* held from setting a tool's arguments until it is enqueued */
    atomic_uint passes;

    struct local_sizes *local_sizes;

    /* Only the gathering thread uses these. */
    struct buffer work, packed[2];
    struct window directory_window, record_window, batch_window;
    uint64_t batch_window_round;
    const struct buffer *batch_in_window;
};

/* It takes nothing from the driver until it is opened. Null if out of memory. */
struct workspace *workspace_new(cl_context context, struct device *device);

/* Makes the queue and the tools, once. Returns null, or the reason why that failed. */
const char *workspace_open(struct workspace *workspace);

/* Waits for its queue. */
cl_int workspace_finish(const struct workspace *workspace);

/* A value for ct_piece.pass that is followed by at least a million more. */
uint32_t workspace_first_pass(struct workspace *workspace);

#endif
