/* The lockstep interpreter: a replay program, a launch and a work-group's record give its events.
 * No input is trusted. */
#ifndef CLTRAIL_REPLAY_H
#define CLTRAIL_REPLAY_H

#include "cltrail/launch.h"
#include "host/ir/program.h"

#define REPLAY_MAX_GROUP_ITEMS 65536
#define REPLAY_PAGE_SHIFT 18
#define REPLAY_STEP_LIMIT (UINT64_C(1) << 36) /* instructions for one work-group */
#define REPLAY_ALL_LANES UINT32_MAX

struct replay_argument {
    /* A by-value argument's bytes, or a stored buffer's contents; otherwise null. */
    const void *data;
    uint64_t size; /* of the value or the memory; an SVM pointer's is to its allocation's end */
    bool null;     /* a null pointer */
    uint64_t extent[4]; /* an image's width, height, depth and array size */
    /* If not null, a page of `data` may be read only once it is present, or has been fetched. */
    const _Atomic uint8_t *present;
    bool (*fetch)(void *context, uint64_t page);
    void *context;
};

struct replay_launch {
    uint32_t dimensions;
    uint64_t global_size[3], global_offset[3], local_size[3]; /* unused dimensions: 1, 0 and 1 */
    bool checked;        /* its records come from the checked build */
    uint64_t step_limit; /* 0 for REPLAY_STEP_LIMIT */
    uint32_t argument_count, allocation_count;
    const struct replay_argument *arguments;
    const struct cltrail_allocation *allocations;
};

/* Scratch memory for one thread, for any programs. Null if out of memory. */
struct replay *replay_new(void);
void replay_free(struct replay *replay);

/* Replays work-group `group` (linear, x fastest), or only one lane of it, which cannot be compared
 * with a checksum. `record` is what ct_pack wrote for the group, or null if there is none: that
 * loses nothing if the kernel has no probes, and gives CLTRAIL_REPLAY_INCOMPLETE otherwise. */
enum cltrail_replay_result replay_group(struct replay *replay, const struct ir_program *program,
                                        const struct replay_launch *launch, uint64_t group,
                                        uint32_t lane, const uint32_t *record, size_t record_words,
                                        const struct cltrail_visitor *visitor);

#endif
