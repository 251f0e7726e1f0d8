/* The lockstep interpreter: a replay program, a launch and a work-group's record give its events.
 * No input is trusted. */
#ifndef CLTRAIL_REPLAY_H
#define CLTRAIL_REPLAY_H

#include "cltrail/events.h"

#define REPLAY_MAX_GROUP_ITEMS 65536
#define REPLAY_ALL_LANES UINT32_MAX

struct ir_program;

struct replay_argument {
    /* A by-value argument's bytes, or a stored buffer's contents; otherwise null. */
    const void *data;
    uint64_t size; /* of the value or the memory; an SVM pointer's is to its allocation's end */
    bool null;     /* a null pointer */
    uint64_t extent[4]; /* an image's width, height, depth and array size */
};

struct replay_allocation {
    uint64_t address, size;
};

struct replay_launch {
    uint32_t dimensions;
    uint64_t global_size[3], global_offset[3], local_size[3]; /* unused dimensions: 1, 0 and 1 */
    bool checked; /* its records come from the checked build */
    uint32_t argument_count, allocation_count;
    const struct replay_argument *arguments;
    const struct replay_allocation *allocations;
};

/* Decodes and validates. On failure returns null and sets *error to a static string. A program is
 * immutable, so threads may share it. */
struct ir_program *ir_program_read(const void *data, size_t size, const char **error);
void ir_program_free(struct ir_program *program);
const struct cltrail_kernel *ir_program_kernel(const struct ir_program *program);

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
