/* A kernel on its way from tree to replay program. Lowering writes all that can be modelled, with
 * helpers inlined; planning then decides what the device records, and drops what is not needed. */
#ifndef CLTRAIL_INSTRUMENT_DRAFT_H
#define CLTRAIL_INSTRUMENT_DRAFT_H

#include "host/format/instrument_protocol.h"
#include "host/instrument/parse/tree.h"

#define UNKNOWN_VALUE 0 /* the first instruction stands for all that is not modelled */
#define NO_EXIT (-1)

/* A scalar that the shadow source could record or add to the checksum, by wrapping an rvalue. Text
 * is shared by all calls of a helper, so a point can have several instances in the draft. */
struct point {
    uint32_t id;
    const struct type *type; /* of the scalar */
    uint32_t bits;           /* enough to hold any of its values */
    uint32_t likely_bits;    /* a guess, for choosing between points */
    int exit_outcome;        /* a condition's outcome after which it is never met again */
    bool is_truth;
    bool steers;  /* an index or a condition, which --record-all records */
    bool repeats; /* a work-item may pass it more than once */
    uint32_t instances, checks;

    /* Set by planning. */
    uint32_t probe; /* or IR_NONE */
    bool checked;
};

struct draft_block {
    uint32_t first, end; /* instructions */
    uint32_t depth;      /* of loops */
    struct cltrail_block info;
};

struct draft_object {
    struct cltrail_object info;
    struct ir_object ir;
    struct variable *variable;
};

struct draft {
    struct tree tree;
    GArray *code;   /* struct ir_instruction, whose `slot` is its block */
    GArray *blocks; /* struct draft_block */
    GArray *sites, *objects, *origins, *probes;
    GPtrArray *points;
    GArray *escaped;    /* a bool per variable: it may change through a pointer that we lost */
    GPtrArray *layouts; /* records whose size an address depends on */
    const char *unseen;
    bool sees_groups;

    /* Under --device-clock, by whether they mark the start or the end. */
    const char *clock, *compute_unit;
    struct point *edge_clocks[2], *edge_units[2];

    /* Set by planning. */
    struct shadow_summary summary;
    uint32_t held_columns, counters;
};

static inline struct ir_instruction *draft_at(const struct draft *draft, uint32_t index)
{
    return &g_array_index(draft->code, struct ir_instruction, index);
}

static inline struct draft_block *draft_block(const struct draft *draft, uint32_t index)
{
    return &g_array_index(draft->blocks, struct draft_block, index);
}

static inline struct draft_object *draft_object(const struct draft *draft, uint32_t index)
{
    return &g_array_index(draft->objects, struct draft_object, index);
}

static inline struct cltrail_site *draft_site(const struct draft *draft, uint32_t index)
{
    return &g_array_index(draft->sites, struct cltrail_site, index);
}

static inline struct ir_probe *draft_probe(const struct draft *draft, uint32_t index)
{
    return &g_array_index(draft->probes, struct ir_probe, index);
}

/* The stages, in order. `clock` and `compute_unit` are expressions, or null. */
struct draft *lower_kernel(struct tree tree, const char *clock, const char *compute_unit);
struct ir_program *plan_recording(struct draft *draft, bool record_all, uint64_t storable);
GString *shadow_source(const struct draft *draft, const struct unit *unit);

#endif
