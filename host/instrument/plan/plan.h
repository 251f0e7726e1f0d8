/* Planning: which of a draft's values the device must record, and the program that results. */
#ifndef CLTRAIL_INSTRUMENT_PLAN_H
#define CLTRAIL_INSTRUMENT_PLAN_H

#include "host/instrument/draft.h"

/* What a pointer may point to: a bit for each of the first objects, and these. */
typedef unsigned __int128 targets_t;
#define TARGET_OBJECTS 125
#define TARGET_NULL ((targets_t)1 << 125)
#define TARGET_PRIVATE ((targets_t)1 << 126)
#define TARGET_ANY ((targets_t)1 << 127)

struct adjacency {
    uint32_t *starts, *nodes;
};

#define FOR_EACH(name, adjacency, node)                                                            \
    for (const uint32_t *name = (adjacency).nodes + (adjacency).starts[node],                      \
                        *name##_end = (adjacency).nodes + (adjacency).starts[(node) + 1];          \
         name < name##_end; name++)

/* How values flow. The nodes are the draft's instructions, followed by one for each variable at the
 * start of each block that it is live in. */
struct flow {
    struct draft *draft;
    bool *reachable; /* by block */
    uint32_t count;
    struct adjacency inputs, users;
    targets_t *targets;
};

static inline enum ir_op flow_op(const struct flow *flow, uint32_t node)
{
    return node < flow->draft->code->len ? draft_at(flow->draft, node)->op : IR_COPY;
}

static inline struct point *flow_point(const struct flow *flow, uint32_t node)
{
    return flow->draft->points->pdata[draft_at(flow->draft, node)->index];
}

/* flow.c */
struct flow build_flow(struct draft *draft);

/* Extends `marked` along the edges, but not into nodes that are `blocked`, which may be null. */
void spread(const struct flow *flow, const struct adjacency *edges, bool *marked,
            const bool *blocked);

/* Makes an instruction one that does nothing and yields nothing known. */
void drop_instruction(struct flow *flow, uint32_t node);

/* pointers.c. Also settles the instructions that wait on that, and summary.written. */
void trace_pointers(struct flow *flow);
uint64_t parameters_of(const struct flow *flow, targets_t targets);
bool can_load(const struct flow *flow, uint32_t node, uint64_t stored);

/* cut.c */
struct cut {
    bool *recorded; /* the points whose recorded value the replay uses */
    bool *unknown;  /* the nodes that the replay cannot compute even so */
    int64_t cost;   /* in COST_PER_BIT, for one work-item */
};

#define COST_PER_BIT 4

bool is_event(enum ir_op op);
struct cut find_cut(const struct flow *flow, uint64_t stored, bool record_all);
bool *needed_nodes(const struct flow *flow, const struct cut *cut);
void free_cut(struct cut *cut);

/* probes.c */
void place_probes(struct flow *flow, const struct cut *cut);
void place_checks(struct flow *flow, const struct cut *cut);

/* assemble.c */
struct ir_program *assemble(const struct flow *flow, const struct cut *cut);

#endif
