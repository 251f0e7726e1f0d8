#include "host/timeline/ranges.h"

/* With this many open, the app has forgotten to end them, and further ones are not shown. */
enum { OPEN_LIMIT = 1 << 14 };

struct stack {
    GArray *open;
    uint64_t unshown;
};

struct ranges {
    range_visitor *ended;
    void *context;
    GHashTable *stacks; /* by thread; none is empty */
    size_t open;
    uint64_t now;
};

struct ranges *ranges_new(range_visitor *ended, void *context)
{
    struct ranges ranges = {ended, context, g_hash_table_new(nullptr, nullptr), 0, 0};
    return g_memdup2(&ranges, sizeof ranges);
}

/* Returns whether that was the last, and the stack is freed. */
static bool end_innermost(struct ranges *ranges, struct stack *stack)
{
    struct range *range = &g_array_index(stack->open, struct range, stack->open->len - 1);
    range->end = MAX(ranges->now, range->begin);
    ranges->ended(ranges->context, range);
    g_free(range->name);
    ranges->open--;
    if (g_array_set_size(stack->open, stack->open->len - 1)->len)
        return false;
    g_array_unref(stack->open);
    g_free(stack);
    return true;
}

static void begin(struct ranges *ranges, struct stack *stack, const struct record *record)
{
    if (!stack) {
        stack = g_new0(struct stack, 1);
        stack->open = g_array_new(FALSE, FALSE, sizeof(struct range));
        g_hash_table_insert(ranges->stacks, GUINT_TO_POINTER(record->thread), stack);
    }
    struct range range = {g_strdup(record_text(record, FIELD_RANGE_NAME)),
                          record->thread,
                          stack->open->len,
                          record->begin,
                          0,
                          record->weight};
    g_array_append_val(stack->open, range);
    ranges->open++;
}

void ranges_add(struct ranges *ranges, const struct record *record)
{
    ranges->now = record->end;
    bool begins = record->schema->role == ROLE_RANGE_BEGIN;
    if (!begins && record->schema->role != ROLE_RANGE_END)
        return;
    struct stack *stack = g_hash_table_lookup(ranges->stacks, GUINT_TO_POINTER(record->thread));
    if (stack && (stack->unshown || (begins && ranges->open >= OPEN_LIMIT)))
        stack->unshown += begins ? 1 : -1;
    else if (begins && ranges->open < OPEN_LIMIT)
        begin(ranges, stack, record);
    else if (stack && end_innermost(ranges, stack))
        g_hash_table_remove(ranges->stacks, GUINT_TO_POINTER(record->thread));
}

void ranges_finish(struct ranges *ranges)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ranges->stacks);
    for (void *stack; g_hash_table_iter_next(&iterator, nullptr, &stack);)
        while (!end_innermost(ranges, stack))
            ;
    g_hash_table_unref(ranges->stacks);
    g_free(ranges);
}
