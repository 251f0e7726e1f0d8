#include "host/timeline/phases/loops.h"

#include <math.h>

static void clear_loop(void *loop)
{
    g_clear_pointer(&((struct loop *)loop)->starts, g_array_unref);
}

GArray *loops_new(void)
{
    GArray *loops = g_array_new(FALSE, FALSE, sizeof(struct loop));
    g_array_set_clear_func(loops, clear_loop);
    return loops;
}

static struct loop *add(GArray *loops, struct loop loop)
{
    loop.starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(loops, loop);
    return loop_at(loops, loops->len - 1);
}

struct loop *loops_add_regular(GArray *loops, uint32_t first, uint32_t end, uint32_t period)
{
    end -= period ? (end - first) % period : 0;
    struct loop *loop =
        add(loops, (struct loop){.first = first, .end = end, .period = period, .fit = 1});
    g_array_set_size(loop->starts, period ? (end - first) / period : 0);
    for (uint32_t i = 0; i < loop->starts->len; i++)
        g_array_index(loop->starts, uint32_t, i) = first + i * period;
    return loop;
}

/* The first iteration that starts at or after a position; the loop's end counts as one more. */
static uint32_t iteration_from(const struct loop *loop, uint32_t position)
{
    uint32_t low = 0, high = loop->starts->len + 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (loop_start(loop, middle) < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void loops_add_part(GArray *loops, const struct loop *loop, uint32_t first, uint32_t end)
{
    uint32_t from = iteration_from(loop, first), past = iteration_from(loop, end + 1);
    if (from + 1 >= past)
        return;
    struct loop part = *loop;
    part.first = loop_start(loop, from);
    part.end = loop_start(loop, past - 1);
    const GArray *starts = loop->starts;
    g_array_append_vals(add(loops, part)->starts, &g_array_index(starts, uint32_t, from),
                        past - 1 - from);
}

static int by_first(const void *a, const void *b)
{
    const struct loop *x = a, *y = b;
    return (x->first > y->first) - (x->first < y->first);
}

void loops_sort(GArray *loops)
{
    g_array_sort(loops, by_first);
}

static int against_loop(const void *key, const void *member)
{
    const struct loop *loop = member;
    return (*(const uint32_t *)key >= loop->end) - (*(const uint32_t *)key < loop->first);
}

const struct loop *loop_around(const GArray *loops, uint32_t position)
{
    return loops->len
               ? bsearch(&position, loops->data, loops->len, sizeof(struct loop), against_loop)
               : nullptr;
}

GArray *loops_overlay(GArray *loops, GArray *over)
{
    guint count = over->len, next = 0;
    for (guint i = 0; i < loops->len; i++) {
        const struct loop *loop = loop_at(loops, i);
        while (next < count && loop_at(over, next)->end <= loop->first)
            next++;
        uint32_t done = loop->first;
        for (guint j = next; j < count && loop_at(over, j)->first < loop->end; j++) {
            loops_add_part(over, loop, done, loop_at(over, j)->first);
            done = loop_at(over, j)->end;
        }
        loops_add_part(over, loop, done, loop->end);
    }
    g_array_unref(loops);
    loops_sort(over);
    return over;
}

double evidence_needed(size_t places)
{
    return log((double)places) + 8; /* chance then succeeds in about one search of 3,000 */
}

struct search search_begin(struct correlator *correlator, uint32_t first, uint32_t end)
{
    return (struct search){correlator, first, end, g_malloc0(end - first + 1), loops_new()};
}

void search_claim(struct search *search, uint32_t first, uint32_t end)
{
    memset(search->claimed + (first - search->first), 1, end - first);
}

void search_trim(const struct search *search, uint32_t *first, uint32_t *end)
{
    while (*first < *end && search_is_claimed(search, *first))
        ++*first;
    while (*first < *end && search_is_claimed(search, *end - 1))
        --*end;
}

GArray *search_end(struct search *search)
{
    g_free(search->claimed);
    loops_sort(search->loops);
    return search->loops;
}
