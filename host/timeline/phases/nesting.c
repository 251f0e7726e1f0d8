/* Loops inside an iteration. */
#include "host/timeline/phases/divide.h"

#include <math.h>

#define LEVEL_GAP 0.25f /* between classes of a measure, as the logarithm of a ratio */

enum { INNER_LIMIT = 16, TEMPLATE_ITERATIONS = 64 };

static void add_inner(struct correlator *correlator, const uint32_t *symbols, uint32_t first,
                      uint32_t end, uint32_t depth, GArray *inner)
{
    g_autoptr(GArray) loops = find_all_repeats(correlator, symbols, first, end);
    for (guint i = 0; i < loops->len && inner->len < INNER_LIMIT; i++) {
        const struct loop *loop = loop_at(loops, i);
        uint32_t length = loop->end - loop->first;
        /* Neither a small part of the iteration, nor just the whole of it looking the same. */
        if (length < MAX(LEAST_ITERATIONS, (end - first) / INNER_LIMIT) ||
            (loop->period == 1 && length == end - first))
            continue;
        struct inner_loop found = {depth, loop->first - first, loop->period, loop->starts->len};
        g_array_append_val(inner, found);
        add_inner(correlator, symbols, loop->first, loop->first + loop->period, depth + 1, inner);
    }
}

static bool is_typical(const struct loop *loop, uint32_t iteration)
{
    return loop_start(loop, iteration + 1) - loop_start(loop, iteration) == loop->period;
}

struct level {
    float value;
    uint32_t place;
};

static int by_value(const void *a, const void *b)
{
    const struct level *x = a, *y = b;
    return (x->value > y->value) - (x->value < y->value);
}

/* The median iteration of a measure, with a symbol for each class of near values. */
static uint32_t *classify(const struct loop *loop, uint32_t from)
{
    uint32_t starts[TEMPLATE_ITERATIONS], count = 0;
    float column[TEMPLATE_ITERATIONS];
    for (uint32_t i = from; i < loop->starts->len && count < TEMPLATE_ITERATIONS; i++)
        if (is_typical(loop, i))
            starts[count++] = loop_start(loop, i);
    g_autofree struct level *levels = g_new(struct level, loop->period);
    for (uint32_t place = 0; place < loop->period; place++) {
        for (uint32_t i = 0; i < count; i++)
            column[i] = loop->signal[starts[i] + place];
        levels[place] = (struct level){fmaxf(quantile(column, count, 0.5), 0), place};
    }
    qsort(levels, loop->period, sizeof *levels, by_value);
    uint32_t *symbols = g_new(uint32_t, loop->period), class = 0;
    for (uint32_t i = 0; i < loop->period; i++) {
        class += i && levels[i].value - levels[i - 1].value > LEVEL_GAP;
        symbols[levels[i].place] = symbol_of(0, class);
    }
    return symbols;
}

GArray *find_inner_loops(struct correlator *correlator, const struct series *series,
                         const struct loop *loop)
{
    GArray *inner = g_array_new(FALSE, FALSE, sizeof(struct inner_loop));
    uint32_t iteration = 1;
    while (iteration < loop->starts->len && !is_typical(loop, iteration))
        iteration++;
    if (loop->period < LEAST_ITERATIONS || iteration >= loop->starts->len)
        return inner;
    uint32_t first = loop_start(loop, iteration);
    for (enum identity identity = 0; identity <= IDENTITY_SCALARS && !inner->len; identity++)
        add_inner(correlator, series->identities[identity], first, first + loop->period, 1, inner);
    if (loop->signal && !inner->len) {
        g_autofree uint32_t *symbols = classify(loop, iteration);
        add_inner(correlator, symbols, 0, loop->period, 1, inner);
    }
    return inner;
}
