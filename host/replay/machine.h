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

/* A slot's arrays have an entry per active lane; a variable's have one per lane of the group. */
struct value {
    bool is_affine;
    bool has_lanes;
    bool has_faults;
    uint32_t fault; /* of every lane, unless has_faults; see fault_code */
    struct affine affine;
    uint64_t owner; /* for a variable: the set of lanes that alone has written it, or 0 if none */
    int64_t *lanes;
    uint32_t *faults;
};

struct lane_stream {
    const uint32_t *at, *end;
    uint64_t bits;
    uint32_t fill;
    uint32_t rest; /* the last bits, below a leading 1; just 1 once it has been taken */
    uint32_t history[CT_HISTORY];
};

/* Lanes that wait at a block. */
struct waiting {
    uint32_t block, count;
    uint8_t *map; /* 1 for each of them, in whole rows */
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
    uint16_t *local_id[3], *all_lanes;
    uint32_t numbered[3]; /* the size that those describe; they outlive the arena */

    uint32_t count; /* active lanes */
    uint16_t *active;
    uint64_t lane_set;       /* changes whenever `active` does */
    struct waiting *waiting; /* by descending block */
    uint32_t waiting_count;

    struct value *slots, *variables;
    int64_t *scratch;
    uint16_t *scratch_lanes;
    uint32_t *scratch_tags;

    bool has_record, checking;
    uint32_t checksum; /* the device's, less the terms replayed so far */
    uint32_t base_count;
    const uint32_t *bases;
    uint32_t *columns; /* entries are cleared as they are consumed */
    struct lane_stream *streams;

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
    value->has_lanes = value->has_faults = false;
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

/* lanes.c. Each returns the block that the active lanes are to run. */
void lanes_start(struct replay *replay, uint32_t lane);
uint32_t lanes_branch(struct replay *replay, const struct ir_instruction *in);
uint32_t lanes_go_to(struct replay *replay, uint32_t block); /* or to a lower one that waits */
uint32_t lanes_resume(struct replay *replay);                /* those that were active are done */

/* values.c */
int64_t *value_start_lanes(struct replay *replay, struct value *value); /* to be filled in */
const int64_t *value_lanes(struct replay *replay, struct value *value);
void value_set_fault(struct replay *replay, struct value *value, uint32_t i, uint32_t fault);
bool value_set_affine(const struct replay *replay, struct value *value, enum ir_type type,
                      __int128 base, const int64_t step[3]);
void variable_get(struct replay *replay, struct value *result, const struct value *variable);
void variable_set(struct replay *replay, struct value *variable, struct value *value);

/* arithmetic.c */
void run_arithmetic(struct replay *replay, const struct ir_instruction *in);

/* memory.c */
const struct replay_argument *argument_of(struct replay *replay, uint32_t index);
int64_t object_pointer(struct replay *replay, uint32_t object);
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
