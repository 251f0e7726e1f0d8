/* The one rule: every path from a value that the replay cannot compute to an address or a branch
 * must cross a recorded point. The cheapest such set of points is a minimum cut, where a point
 * costs its bits times a guess at how often it runs. Dinic's algorithm finds it. */
#include "host/instrument/plan/plan.h"

#include <string.h>

#define UNCUTTABLE (INT64_C(1) << 60)
#define TRIPS_SHIFT 4 /* a loop is taken to run 16 times */
#define DEEPEST_LOOP 6
#define POINTER_PENALTY 4

/* Arcs come in pairs, so arc ^ 1 is the reverse. */
struct arc {
    uint32_t to, next;
    int64_t room;
};

struct network {
    GArray *arcs;
    uint32_t source, sink;
    uint32_t *first, *current, *level; /* by node; level 0 is unreached */
};

bool is_event(enum ir_op op)
{
    return op == IR_ACCESS || op == IR_IMAGE || op == IR_OUTCOME || op == IR_TIMED ||
           op == IR_BRANCH;
}

static struct arc *arc_at(const struct network *n, uint32_t index)
{
    return &g_array_index(n->arcs, struct arc, index);
}

static void add_arc(struct network *n, uint32_t from, uint32_t to, int64_t room)
{
    struct arc pair[] = {{to, n->first[from], room}, {from, n->first[to], 0}};
    n->first[from] = n->arcs->len;
    n->first[to] = n->arcs->len + 1;
    g_array_append_vals(n->arcs, pair, 2);
}

static bool find_levels(struct network *n)
{
    uint32_t *queue = n->current, length = 0;
    memset(n->level, 0, (n->sink + 1) * sizeof *n->level);
    n->level[n->source] = 1;
    queue[length++] = n->source;
    for (uint32_t i = 0; i < length; i++) {
        for (uint32_t a = n->first[queue[i]]; a != IR_NONE; a = arc_at(n, a)->next) {
            const struct arc *arc = arc_at(n, a);
            if (arc->room && !n->level[arc->to]) {
                n->level[arc->to] = n->level[queue[i]] + 1;
                queue[length++] = arc->to;
            }
        }
    }
    memcpy(n->current, n->first, (n->sink + 1) * sizeof *n->first);
    return n->level[n->sink];
}

static int64_t push(struct network *n, uint32_t node, int64_t amount)
{
    if (node == n->sink)
        return amount;
    for (uint32_t *a = &n->current[node]; *a != IR_NONE; *a = arc_at(n, *a)->next) {
        struct arc *arc = arc_at(n, *a);
        bool leads_on = arc->room && n->level[arc->to] == n->level[node] + 1;
        int64_t pushed = leads_on ? push(n, arc->to, MIN(amount, arc->room)) : 0;
        if (pushed) {
            arc->room -= pushed;
            arc_at(n, *a ^ 1)->room += pushed;
            return pushed;
        }
    }
    return 0;
}

static int64_t cost_of(const struct flow *flow, uint32_t node)
{
    if (flow_op(flow, node) != IR_POINT)
        return UNCUTTABLE;
    const struct point *point = flow_point(flow, node);
    /* A condition is a little cheaper than the same bit as a value: it may become a trip count. */
    int64_t cost = COST_PER_BIT * (int64_t)point->likely_bits - point->is_truth;
    if (point->type->kind == TYPE_POINTER) {
        /* An address cannot tell aliases apart, so it is recorded only if nothing else will do. */
        if (!(flow->targets[node] & TARGET_ANY))
            return UNCUTTABLE;
        cost *= POINTER_PENALTY;
    }
    uint32_t depth = draft_block(flow->draft, draft_at(flow->draft, node)->slot)->depth;
    return cost << TRIPS_SHIFT * MIN(depth, DEEPEST_LOOP);
}

static bool is_root(const struct flow *flow, uint32_t node, uint64_t stored)
{
    enum ir_op op = flow_op(flow, node);
    return op == IR_UNKNOWN || (op == IR_LOAD && !can_load(flow, node, stored));
}

static void mark_unknown(const struct flow *flow, struct cut *cut, uint64_t stored)
{
    for (uint32_t node = 0; node < flow->count; node++)
        cut->unknown[node] = is_root(flow, node, stored);
    spread(flow, &flow->users, cut->unknown, cut->recorded);
}

/* The nodes that events depend on, up to the recorded points and not including them. */
bool *needed_nodes(const struct flow *flow, const struct cut *cut)
{
    bool *needed = g_new(bool, flow->count);
    for (uint32_t node = 0; node < flow->count; node++)
        needed[node] = is_event(flow_op(flow, node));
    spread(flow, &flow->inputs, needed, cut->recorded);
    return needed;
}

static bool is_forced(const struct flow *flow, uint32_t node)
{
    return flow_op(flow, node) == IR_POINT && flow_point(flow, node)->steers &&
           flow_op(flow, draft_at(flow->draft, node)->operands[0]) != IR_CONST;
}

static void connect(struct network *n, const struct flow *flow, const struct cut *cut,
                    uint64_t stored)
{
    g_autofree bool *needed = needed_nodes(flow, cut);
    memset(n->first, 0xff, (n->sink + 1) * sizeof *n->first);
    for (uint32_t node = 0; node < flow->count; node++) {
        if (!needed[node] || !cut->unknown[node])
            continue;
        if (is_root(flow, node, stored)) {
            add_arc(n, n->source, node, UNCUTTABLE);
            continue;
        }
        FOR_EACH (input, flow->inputs, node)
            if (cut->unknown[*input])
                add_arc(n, *input, node, cost_of(flow, node));
        if (is_event(flow_op(flow, node)))
            add_arc(n, node, n->sink, UNCUTTABLE);
    }
}

struct cut find_cut(const struct flow *flow, uint64_t stored, bool record_all)
{
    struct cut cut = {.recorded = g_new0(bool, flow->count), .unknown = g_new(bool, flow->count)};
    for (uint32_t node = 0; record_all && node < flow->count; node++)
        cut.recorded[node] = is_forced(flow, node);
    mark_unknown(flow, &cut, stored);

    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(struct arc));
    size_t nodes = flow->count + 2;
    g_autofree uint32_t *tables = g_new(uint32_t, 3 * nodes);
    struct network n = {arcs,   flow->count,    flow->count + 1,
                        tables, tables + nodes, tables + 2 * nodes};
    connect(&n, flow, &cut, stored);
    while (find_levels(&n)) {
        for (int64_t pushed; (pushed = push(&n, n.source, UNCUTTABLE));) {
            cut.cost += pushed;
            if (cut.cost > UNCUTTABLE / 2)
                refuse("an address or branch depends on a value that cannot be recorded");
        }
    }
    /* Of equal cuts this is the one nearest the loads, where values differ least. */
    for (uint32_t a = 0; a < arcs->len; a += 2)
        if (n.level[arc_at(&n, a + 1)->to] && !n.level[arc_at(&n, a)->to])
            cut.recorded[arc_at(&n, a)->to] = true;
    mark_unknown(flow, &cut, stored);
    return cut;
}

void free_cut(struct cut *cut)
{
    g_free(cut->recorded);
    g_free(cut->unknown);
}
