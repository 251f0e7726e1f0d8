#include "host/timeline/spans.h"

enum { SPAN_LIMIT = 1 << 20 };

GArray *spans_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct span));
}

void spans_add(GArray *spans, uint64_t begin, uint64_t end)
{
    if (spans->len >= SPAN_LIMIT)
        for (uint64_t radius = 1; spans->len > SPAN_LIMIT / 2; radius *= 4)
            spans_close(spans, radius);
    struct span span = {begin, MAX(begin, end), 0};
    g_array_append_val(spans, span);
}

static int by_begin(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return (x->begin > y->begin) - (x->begin < y->begin);
}

void spans_close(GArray *spans, uint64_t radius)
{
    g_array_sort(spans, by_begin);
    struct span *all = (struct span *)spans->data;
    guint kept = 0;
    for (guint i = 0; i < spans->len; i++) {
        struct span *last = kept ? &all[kept - 1] : nullptr;
        if (last && all[i].begin <= last->end + 2 * radius) {
            last->end = MAX(last->end, all[i].end);
        } else {
            uint64_t before = last ? last->covered_before + (last->end - last->begin) : 0;
            all[kept++] = (struct span){all[i].begin, all[i].end, before};
        }
    }
    g_array_set_size(spans, kept);
}

static uint64_t covered_until(const GArray *spans, uint64_t time)
{
    const struct span *all = (const struct span *)spans->data;
    guint low = 0, high = spans->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (all[middle].begin < time)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return 0;
    const struct span *last = &all[low - 1];
    return last->covered_before + MIN(time, last->end) - last->begin;
}

uint64_t spans_overlap(const GArray *spans, uint64_t begin, uint64_t end)
{
    return begin < end ? covered_until(spans, end) - covered_until(spans, begin) : 0;
}
