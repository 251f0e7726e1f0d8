/* Turns a planned draft into the replay program: keeps what events need, joins blocks that always
 * follow one another, and passes values between blocks in variables. */
#include "host/instrument/plan/plan.h"

#include <string.h>

struct copy {
    uint32_t block, value; /* valid while `block` is the one being assembled, counted from 1 */
};

struct assembler {
    const struct flow *flow;
    const struct cut *cut;
    const struct draft *draft;
    bool *live;
    uint32_t *block_of; /* by draft block, counted from 1 */
    uint32_t block;
    GArray *code;
    struct copy *copies;   /* by draft instruction */
    struct copy *contents; /* by variable of the draft */
    uint32_t *renamed;     /* likewise */
    uint32_t *carriers;    /* by draft instruction: the variable that takes it to other blocks */
    uint32_t variable_count;
    GHashTable *leaves;
};

/* The instruction that really computes a value. */
static uint32_t origin_of(const struct assembler *a, uint32_t node)
{
    while (flow_op(a->flow, node) == IR_COPY ||
           (flow_op(a->flow, node) == IR_POINT && !a->cut->recorded[node]))
        node = draft_at(a->draft, node)->operands[0];
    return node;
}

static bool is_probe(const struct assembler *a, uint32_t node)
{
    return flow_op(a->flow, node) == IR_POINT && flow_point(a->flow, node)->probe != IR_NONE;
}

static bool is_kept(const struct assembler *a, uint32_t node)
{
    return is_probe(a, node) || (a->live[node] && origin_of(a, node) == node &&
                                 ir_ops[flow_op(a->flow, node)].class != IR_LEAF);
}

static uint32_t number_blocks(struct assembler *a)
{
    const struct draft *draft = a->draft;
    g_autofree uint32_t *entries = g_new0(uint32_t, draft->blocks->len);
    for (uint32_t b = 0; b < draft->blocks->len; b++) {
        const struct ir_instruction *end = draft_at(draft, draft_block(draft, b)->end - 1);
        if (end->op == IR_JUMP || end->op == IR_BRANCH)
            entries[end->index]++;
        if (end->op == IR_BRANCH)
            entries[end->immediate]++;
    }
    uint32_t count = 0;
    const struct draft_block *previous = nullptr;
    for (uint32_t b = 0; b < draft->blocks->len; b++) {
        if (!a->flow->reachable[b])
            continue;
        const struct ir_instruction *end = previous ? draft_at(draft, previous->end - 1) : nullptr;
        /* A block's lines are counted for one call, so those of two are not joined. */
        bool joins = end && end->op == IR_JUMP && end->index == b && entries[b] == 1 &&
                     previous->info.call == draft_block(draft, b)->info.call;
        if (joins)
            a->live[previous->end - 1] = false;
        a->block_of[b] = count += !joins;
        previous = draft_block(draft, b);
    }
    return count;
}

static uint32_t variable_for(struct assembler *a, uint32_t *slot)
{
    if (!*slot)
        *slot = ++a->variable_count;
    return *slot - 1;
}

static void find_carriers(struct assembler *a)
{
    for (uint32_t node = 0; node < a->draft->code->len; node++) {
        const struct ir_instruction *in = draft_at(a->draft, node);
        for (unsigned i = 0; is_kept(a, node) && !is_probe(a, node) && i < ir_ops[in->op].operands;
             i++) {
            uint32_t origin = origin_of(a, in->operands[i]);
            const struct ir_instruction *source = draft_at(a->draft, origin);
            if (ir_ops[source->op].class != IR_LEAF &&
                a->block_of[source->slot] != a->block_of[in->slot])
                variable_for(a, &a->carriers[origin]);
        }
    }
}

static uint32_t append(struct assembler *a, struct ir_instruction in)
{
    in.slot = 0;
    g_array_append_val(a->code, in);
    return a->code->len - 1;
}

/* Appends an instruction with no effect, unless the block has its like already. */
static uint32_t append_once(struct assembler *a, struct ir_instruction in)
{
    in.slot = 0;
    GBytes *key = g_bytes_new(&in, sizeof in);
    void *found = g_hash_table_lookup(a->leaves, key);
    uint32_t value = found ? GPOINTER_TO_UINT(found) - 1 : append(a, in);
    g_hash_table_replace(a->leaves, key, GUINT_TO_POINTER(value + 1));
    return value;
}

static uint32_t operand_for(struct assembler *a, uint32_t node)
{
    node = origin_of(a, node);
    const struct ir_instruction *source = draft_at(a->draft, node);
    if (ir_ops[source->op].class == IR_LEAF)
        return append_once(a, *source);
    if (a->copies[node].block != a->block)
        a->copies[node] = (struct copy){
            a->block,
            append(a, (struct ir_instruction){
                          .op = IR_GET, .type = source->type, .index = a->carriers[node] - 1})};
    return a->copies[node].value;
}

static uint32_t translate_instruction(struct assembler *a, uint32_t node)
{
    const struct ir_instruction *source = draft_at(a->draft, node);
    struct ir_instruction in = {.op = source->op,
                                .type = source->type,
                                .index = source->index,
                                .immediate = source->immediate};
    if (is_probe(a, node)) {
        in.op = IR_PROBE;
        in.index = flow_point(a->flow, node)->probe;
    }
    for (unsigned i = 0; i < ir_ops[in.op].operands; i++)
        in.operands[i] = operand_for(a, source->operands[i]);
    if (in.op == IR_JUMP || in.op == IR_BRANCH)
        in.index = a->block_of[in.index] - 1;
    if (in.op == IR_BRANCH)
        in.immediate = a->block_of[in.immediate] - 1;
    if (in.op != IR_GET && in.op != IR_SET)
        return ir_ops[in.op].class == IR_ARITHMETIC ? append_once(a, in) : append(a, in);

    struct copy *contents = &a->contents[source->index];
    in.index = variable_for(a, &a->renamed[source->index]);
    if (in.op == IR_SET)
        append(a, in);
    if (in.op == IR_SET || contents->block != a->block)
        *contents = (struct copy){a->block, in.op == IR_SET ? in.operands[0] : append(a, in)};
    return contents->value;
}

static void assemble_block(struct assembler *a, const struct draft_block *block,
                           struct cltrail_block *info)
{
    for (uint32_t node = block->first; node < block->end; node++) {
        if (!is_kept(a, node))
            continue;
        uint32_t value = translate_instruction(a, node);
        a->copies[node] = (struct copy){a->block, value};
        if (a->carriers[node])
            append(a, (struct ir_instruction){
                          .op = IR_SET, .index = a->carriers[node] - 1, .operands = {value}});
    }
    struct cltrail_place *places = g_renew(struct cltrail_place, (void *)info->places,
                                           info->place_count + block->info.place_count);
    for (uint32_t i = 0; i < block->info.place_count; i++)
        places[info->place_count++] = block->info.places[i];
    info->places = places;
    info->call = block->info.call;
    info->float_operations += block->info.float_operations;
}

static void describe(struct ir_program *program, const struct draft *draft)
{
    const struct function *kernel = draft->tree.kernel;
    struct cltrail_object *objects = POOL_NEW(struct cltrail_object, draft->objects->len);
    struct ir_object *details = POOL_NEW(struct ir_object, draft->objects->len);
    for (uint32_t i = 0; i < draft->objects->len; i++) {
        objects[i] = draft_object(draft, i)->info;
        details[i] = draft_object(draft, i)->ir;
    }
    const ct_shape *shapes = draft->summary.shapes;
    *program =
        (struct ir_program){.kernel = {.name = kernel->name,
                                       .place = unit_place(kernel->unit, kernel->name_offset),
                                       .site_count = draft->sites->len,
                                       .object_count = draft->objects->len,
                                       .sites = (void *)draft->sites->data,
                                       .objects = objects,
                                       .probe_count = draft->probes->len,
                                       .unseen = draft->unseen},
                            .origin_count = draft->origins->len,
                            .bases = {shapes[0].bases, shapes[1].bases},
                            .probe_columns = shapes[0].probe_columns,
                            .has_stream = shapes[0].has_stream,
                            .probes = (void *)draft->probes->data,
                            .objects = details,
                            .origins = (void *)draft->origins->data};
}

struct ir_program *assemble(const struct flow *flow, const struct cut *cut)
{
    const struct draft *draft = flow->draft;
    g_autoptr(GHashTable) leaves =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr);
    struct assembler a = {.flow = flow,
                          .cut = cut,
                          .draft = draft,
                          .live = POOL_NEW(bool, flow->count),
                          .block_of = POOL_NEW(uint32_t, draft->blocks->len),
                          .code = g_array_new(false, false, sizeof(struct ir_instruction)),
                          .copies = POOL_NEW(struct copy, draft->code->len),
                          .contents = POOL_NEW(struct copy, draft->escaped->len),
                          .renamed = POOL_NEW(uint32_t, draft->escaped->len),
                          .carriers = POOL_NEW(uint32_t, draft->code->len),
                          .leaves = leaves};
    for (uint32_t node = 0; node < draft->code->len; node++) {
        enum ir_class class = ir_ops[flow_op(flow, node)].class;
        a.live[node] = class == IR_EFFECT || class == IR_END;
    }
    spread(flow, &flow->inputs, a.live, cut->recorded);
    uint32_t block_count = number_blocks(&a);
    find_carriers(&a);

    struct cltrail_block *blocks = POOL_NEW(struct cltrail_block, block_count);
    for (uint32_t b = 0; b < draft->blocks->len; b++) {
        if (!flow->reachable[b])
            continue;
        if (a.block != a.block_of[b])
            g_hash_table_remove_all(leaves);
        a.block = a.block_of[b];
        assemble_block(&a, draft_block(draft, b), &blocks[a.block - 1]);
    }
    struct ir_program *program = POOL_NEW(struct ir_program, 1);
    describe(program, draft);
    program->kernel.block_count = block_count;
    program->kernel.blocks = blocks;
    program->instruction_count = a.code->len;
    program->instructions = (void *)a.code->data;
    program->variable_count = a.variable_count;
    return program;
}
