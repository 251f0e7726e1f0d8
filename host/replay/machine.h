/* The replay's state, shared by its parts. Work-items run in lockstep: each instruction is applied
 * to all the active lanes before the next. */
#ifndef CLTRAIL_REPLAY_MACHINE_H
#define CLTRAIL_REPLAY_MACHINE_H

#include "host/ir/evaluate.h"
#include "host/replay/replay.h"
#include "kernels/coding.h"
#include "kernels/layout.h"

#include <setjmp.h>

/* Loops over lanes are also compiled for wider vectors, chosen when the library loads. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define LANE_LOOPS __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define LANE_LOOPS
#endif

/* Most values are affine in the local id, and cost the same for any number of lanes. */
struct affine {
    int64_t base, step[3];
    int64_t low, high; /* over the whole group */
};

/* A value is affine, or has its lanes, or is a condition that has only its truth; it gets the other
 * forms on demand. A slot's arrays have an entry per active lane; a variable's have one per lane of
 * the group. */
struct value {
    bool is_affine, has_lanes, has_truth, has_faults;
    uint32_t fault; /* of every lane, unless has_faults; see fault_code */
    struct affine affine;
    uint64_t owner; /* for a variable: the set of lanes that alone has written it, or 0 if none */
    const int64_t *lanes; /* in `storage`, or borrowed */
    int64_t *storage;
    uint32_t *faults;
    uint64_t *truth; /* a mask of the active lanes where it is not 0 */
    uint32_t true_count;
};

/* Each has an entry per lane. Bits that wait to be taken lie below a leading 1. */
struct streams {
    const uint32_t *words;
    uint32_t *at, *end;
    uint64_t *bits;
    uint32_t *rest; /* the last bits, likewise, less 1 */
    uint32_t (*history)[CT_HISTORY];
};

/* Lanes that wait at a block. */
struct waiting {
    uint32_t block, count;
    uint64_t *mask;
};

struct arena_chunk;

struct replay {
    const struct ir_program *program;
    const struct replay_launch *launch;
    const struct cltrail_visitor *visitor;
    enum cltrail_replay_result result;
    jmp_buf stop;

    uint64_t group_id[3];
    uint32_t size[3], items; /* of this group */
    uint32_t mask_words;     /* a mask has a bit for each lane */
    uint32_t dimensions;     /* after these, the group's size is 1 */
    uint16_t *local_id[3], *all_lanes;
    int64_t *zeros, *ones; /* one for each lane; `zeros` holds the memory of all these */
    uint32_t numbered[3];  /* the size that they describe; they outlive the arena */

    uint32_t count; /* active lanes */
    uint64_t *mask;
    const uint16_t *active;  /* the same as a list, or null until lanes_list */
    uint16_t *list;          /* room for it */
    uint64_t lane_set;       /* changes whenever `mask` does */
    struct waiting *waiting; /* by descending block */
    uint32_t waiting_count;

    struct value *slots, *variables;
    int64_t *scratch;
    uint16_t *scratch_lanes;
    uint32_t *scratch_tags;
    uint64_t *scratch_mask;

    bool has_record, checking;
    uint32_t checksum; /* the device's, less the terms replayed so far */
    uint32_t base_count;
    const uint32_t *bases;
    uint32_t *columns; /* each as long as a mask; entries are cleared as they are consumed */
    struct streams streams;

    struct arena_chunk *arena;
    size_t arena_total;
};

static inline uint32_t fault_code(enum cltrail_fault fault, uint32_t origin)
{
    return 1 + origin * CLTRAIL_FAULT_COUNT + fault;
}

static inline bool is_uniform(const struct value *value)
{
    return value->is_affine && value->affine.low == value->affine.high;
}

static inline bool is_faulty(const struct value *value)
{
    return value->fault || value->has_faults;
}

static inline uint32_t fault_at(const struct value *value, uint32_t i)
{
    return value->has_faults ? value->faults[i] : value->fault;
}

static inline void set_uniform(struct value *value, int64_t constant)
{
    value->is_affine = true;
    value->has_lanes = value->has_truth = value->has_faults = false;
    value->fault = 0;
    value->affine = (struct affine){.base = constant, .low = constant, .high = constant};
}

/* arena.c. Memory that lasts until the next group. Running out leaves the replay by longjmp, as
 * replay_stop does. */
void *arena_take(struct replay *replay, size_t bytes);
void *arena_take_zeroed(struct replay *replay, size_t bytes);
void arena_reset(struct replay *replay);
void arena_free(struct replay *replay);

/* replay.c */
[[noreturn]] void replay_stop(struct replay *replay, enum cltrail_replay_result result);

/* lanes.c. Those that return a number give the block that the active lanes are to run. */
void lanes_start(struct replay *replay, uint32_t lane);
void lanes_list(struct replay *replay);
uint32_t lanes_branch(struct replay *replay, const struct ir_instruction *in);
uint32_t lanes_go_to(struct replay *replay, uint32_t block); /* or to a lower one that waits */
uint32_t lanes_resume(struct replay *replay);                /* those that were active are done */

/* values.c */
int64_t *value_start_lanes(struct replay *replay, struct value *value); /* to be filled in */
const int64_t *value_lanes(struct replay *replay, struct value *value);
uint64_t *value_start_truth(struct replay *replay, struct value *value); /* likewise */
void value_end_truth(const struct replay *replay, struct value *value);
const uint64_t *value_truth(struct replay *replay, struct value *value);
void value_set_fault(struct replay *replay, struct value *value, uint32_t i, uint32_t fault);
bool value_set_affine(const struct replay *replay, struct value *value, enum ir_type type,
                      __int128 base, const int64_t step[3]);
void run_get(struct replay *replay, const struct ir_instruction *in);
void run_set(struct replay *replay, const struct ir_instruction *in);

/* arithmetic.c */
void run_arithmetic(struct replay *replay, const struct ir_instruction *in);

/* memory.c */
const struct replay_argument *argument_of(struct replay *replay, uint32_t index);
int64_t object_pointer(struct replay *replay, uint32_t object);
bool have_one_tag(const int64_t *pointers, size_t count);
uint64_t pointer_address(const struct replay *replay, int64_t pointer);
int64_t resolve_address(struct replay *replay, enum cltrail_space space, uint64_t address);
void run_argument(struct replay *replay, const struct ir_instruction *in);
void run_load(struct replay *replay, const struct ir_instruction *in);
void run_extent(struct replay *replay, const struct ir_instruction *in);

/* record.c */
void record_open(struct replay *replay, const uint32_t *record, size_t words);
bool record_consumed(const struct replay *replay, uint32_t first_lane, uint32_t end_lane);
void run_probe(struct replay *replay, const struct ir_instruction *in);
void run_check(struct replay *replay, const struct ir_instruction *in);

/* events.c */
void run_event(struct replay *replay, const struct ir_instruction *in);

#endif
