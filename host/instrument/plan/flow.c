/* Builds the graph of which values feed which, following variables through the blocks. */
#include "host/instrument/plan/plan.h"

#define MAX_FLOW_NODES 16000000

struct edge {
    uint32_t from, to;
};

struct entry {
    uint32_t variable, block;
};

struct builder {
    struct draft *draft;
    GArray *edges;
    GArray *entries;      /* of the nodes after the instructions */
    GHashTable *at_end;   /* by variable and block: the last SET, plus 1 */
    GHashTable *at_start; /* likewise, the entry's node */
};

static struct adjacency adjacency_of(const GArray *edges, uint32_t nodes, bool forward)
{
    struct adjacency result = {POOL_NEW(uint32_t, nodes + 2), POOL_NEW(uint32_t, edges->len)};
    const struct edge *edge = (const struct edge *)(void *)edges->data;
    for (uint32_t i = 0; i < edges->len; i++)
        result.starts[(forward ? edge[i].from : edge[i].to) + 2]++;
    for (uint32_t node = 0; node < nodes; node++)
        result.starts[node + 2] += result.starts[node + 1];
    for (uint32_t i = 0; i < edges->len; i++)
        result.nodes[result.starts[(forward ? edge[i].from : edge[i].to) + 1]++] =
            forward ? edge[i].to : edge[i].from;
    return result;
}

static void add_edge(GArray *edges, uint32_t from, uint32_t to)
{
    g_array_append_val(edges, ((struct edge){from, to}));
}

/* Marks the reachable blocks, and returns each block's reachable predecessors. */
static struct adjacency walk_blocks(const struct draft *draft, bool *reachable)
{
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    add_edge(edges, 0, 0);
    for (uint32_t i = 0; i < edges->len; i++) {
        uint32_t block = g_array_index(edges, struct edge, i).to;
        if (reachable[block])
            continue;
        reachable[block] = true;
        const struct ir_instruction *end = draft_at(draft, draft_block(draft, block)->end - 1);
        if (end->op != IR_EXIT)
            add_edge(edges, block, end->index);
        if (end->op == IR_BRANCH)
            add_edge(edges, block, (uint32_t)end->immediate);
    }
    g_array_remove_index_fast(edges, 0);
    return adjacency_of(edges, draft->blocks->len, false);
}

static void *key_of(uint32_t variable, uint32_t block)
{
    return (void *)(uintptr_t)((uint64_t)variable << 32 | block);
}

static guint hash_key(const void *key)
{
    return (guint)((uint64_t)(uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* The node that holds a variable's value after the instructions seen so far of a block. */
static uint32_t current_value(struct builder *b, uint32_t variable, uint32_t block)
{
    void *key = key_of(variable, block), *found = g_hash_table_lookup(b->at_end, key);
    if (!found)
        found = g_hash_table_lookup(b->at_start, key);
    if (!found) {
        if (b->entries->len > MAX_FLOW_NODES)
            refuse("the kernel has too many variables and branches to analyse");
        g_array_append_val(b->entries, ((struct entry){variable, block}));
        found = GUINT_TO_POINTER(b->draft->code->len + b->entries->len);
        g_hash_table_insert(b->at_start, key, found);
    }
    return GPOINTER_TO_UINT(found) - 1;
}

static void link_instruction(struct builder *b, uint32_t node)
{
    struct ir_instruction *in = draft_at(b->draft, node);
    if (in->op == IR_GET && g_array_index(b->draft->escaped, bool, in->index))
        in->op = IR_UNKNOWN;
    for (unsigned i = 0; i < ir_ops[in->op].operands; i++)
        add_edge(b->edges, in->operands[i], node);
    if (in->op == IR_GET)
        add_edge(b->edges, current_value(b, in->index, in->slot), node);
    else if (in->op == IR_SET)
        g_hash_table_insert(b->at_end, key_of(in->index, in->slot), GUINT_TO_POINTER(node + 1));
}

struct flow build_flow(struct draft *draft)
{
    struct flow flow = {.draft = draft, .reachable = POOL_NEW(bool, draft->blocks->len)};
    struct adjacency predecessors = walk_blocks(draft, flow.reachable);
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    g_autoptr(GHashTable) at_end = g_hash_table_new(hash_key, nullptr);
    g_autoptr(GHashTable) at_start = g_hash_table_new(hash_key, nullptr);
    struct builder b = {draft, edges, entries, at_end, at_start};

    for (uint32_t node = 0; node < draft->code->len; node++) {
        struct ir_instruction *in = draft_at(draft, node);
        if (flow.reachable[in->slot])
            link_instruction(&b, node);
        else if (ir_ops[in->op].class != IR_LEAF)
            in->op = IR_UNKNOWN; /* a jump past a declaration leaves its variable in scope */
    }
    for (uint32_t i = 0; i < entries->len; i++) {
        struct entry entry = g_array_index(entries, struct entry, i);
        FOR_EACH (block, predecessors, entry.block)
            add_edge(edges, current_value(&b, entry.variable, *block), draft->code->len + i);
    }
    flow.count = draft->code->len + entries->len;
    flow.inputs = adjacency_of(edges, flow.count, false);
    flow.users = adjacency_of(edges, flow.count, true);
    return flow;
}

void spread(const struct flow *flow, const struct adjacency *edges, bool *marked,
            const bool *blocked)
{
    g_autofree uint32_t *stack = g_new(uint32_t, flow->count);
    uint32_t depth = 0;
    for (uint32_t node = 0; node < flow->count; node++)
        if (marked[node])
            stack[depth++] = node;
    while (depth) {
        uint32_t node = stack[--depth];
        FOR_EACH (next, *edges, node) {
            if (marked[*next] || (blocked && blocked[*next]))
                continue;
            marked[*next] = true;
            stack[depth++] = *next;
        }
    }
}

void drop_instruction(struct flow *flow, uint32_t node)
{
    draft_at(flow->draft, node)->op = IR_UNKNOWN;
}
