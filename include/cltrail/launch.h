/* What a trace says of devices and launches, in the terms shared by its writer and its readers. */
#ifndef CLTRAIL_LAUNCH_H
#define CLTRAIL_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

#define CLTRAIL_NO_LAUNCH UINT64_MAX

/* Read from a trace, no string is null; an unknown string is "" and an unknown number is 0. */
struct cltrail_device {
    const char *name, *vendor, *version, *driver, *platform;
    uint64_t type; /* a cl_device_type */
    uint64_t compute_units, address_bits;
    uint64_t local_memory_bytes, cache_bytes, cache_line_bytes;
};

#define CLTRAIL_ARGUMENT_KINDS(X)                                                                  \
    X(UNKNOWN, "unknown") /* never set, or a sampler, pipe or queue */                             \
    X(VALUE, "value")                                                                              \
    X(NULL, "null")                                                                                \
    X(LOCAL, "local")                                                                              \
    X(BUFFER, "buffer")                                                                            \
    X(SHARED, "shared") /* an SVM or USM pointer */                                                \
    X(IMAGE, "image")

#define CLTRAIL_STATUSES(X)                                                                        \
    X(UNFINISHED, "unfinished") /* enqueued, but the trace does not hold its end */                \
    X(FINISHED, "finished")                                                                        \
    X(TRUNCATED, "truncated") /* it ran, but some work-groups' records were lost */                \
    X(FAILED, "failed")       /* the runtime ended it with an error, or it never ran */            \
    X(LOST, "lost")           /* its record is in a damaged part of the trace */

#define CLTRAIL_ARGUMENT_ENUM(id, name) CLTRAIL_ARGUMENT_##id,
#define CLTRAIL_STATUS_ENUM(id, name) CLTRAIL_STATUS_##id,
enum cltrail_argument_kind { CLTRAIL_ARGUMENT_KINDS(CLTRAIL_ARGUMENT_ENUM) CLTRAIL_ARGUMENT_COUNT };
enum cltrail_status { CLTRAIL_STATUSES(CLTRAIL_STATUS_ENUM) CLTRAIL_STATUS_COUNT };

struct cltrail_argument {
    enum cltrail_argument_kind kind;
    uint64_t size;     /* bytes of the value or memory; for SHARED, to the allocation's end */
    const void *value; /* of a VALUE */
    /* BUFFER, SHARED and IMAGE: the allocation behind it, and its offset in that. Arguments alias
     * if `memory` is equal. It is unique in the process and not 0 (unless unknown); a sub-buffer
     * has its parent's, and for SHARED it is the allocation's address. */
    uint64_t memory, offset;
    uint64_t stored;    /* if not 0, names the trace's copy of the contents */
    uint64_t extent[4]; /* an IMAGE's width, height, depth and array size */
    uint32_t pixel_bytes;
};

/* A shared-memory allocation that a kernel could reach through a pointer loaded from memory. */
struct cltrail_allocation {
    uint64_t address, size;
};

/* Unused dimensions have sizes of 1 and an offset of 0. */
struct cltrail_geometry {
    uint32_t dimensions;
    uint64_t global_size[3], global_offset[3];
    uint64_t local_size[3]; /* the one really used; 0 if that is unknown, in an untraced launch */
};

enum cltrail_launch_flag {
    CLTRAIL_LAUNCH_CHECKED = 1,        /* its work-groups' records carry checksums */
    CLTRAIL_LAUNCH_SHADOW = 2,         /* the instrumented kernel ran, not the app's own */
    CLTRAIL_LAUNCH_SKIPPED = 4,        /* untraced at the user's wish: a filter, pause or sample */
    CLTRAIL_LAUNCH_SAMPLED_GROUPS = 8, /* only a share of its work-groups was recorded */
    CLTRAIL_LAUNCH_NO_LOCAL_SIZE = 16, /* the app passed none */
};

#endif
