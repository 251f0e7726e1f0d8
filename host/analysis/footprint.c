#include "host/analysis/footprint.h"

#include <glib.h>
#include <math.h>

enum { LINE_SHIFT = 6, LINE_BYTES = FOOTPRINT_LINE_BYTES, PAGE_SHIFT = 14 };
enum { PAGE_LINES = 1 << (PAGE_SHIFT - LINE_SHIFT), FIRST_SLOT_BITS = 3 };

/* At this load, Fibonacci hashing gives consecutive pages slots of their own. */
enum { SLOTS_PER_PAGE = 4 };

struct line {
    uint64_t touched; /* a bit per byte */
    uint64_t requested;
};

struct footprint_slot {
    uint64_t page;
    struct line *lines; /* null in an empty slot */
};

static const long long page_cost =
    PAGE_LINES * sizeof(struct line) + sizeof(struct footprint_slot) * 2 * SLOTS_PER_PAGE;

static size_t slot_count(const struct footprint *footprint)
{
    return footprint->slots ? (size_t)1 << footprint->slot_bits : 0;
}

static inline struct footprint_slot *find_slot(struct footprint_slot *slots, uint32_t bits,
                                               uint64_t page)
{
    size_t at = page * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
    while (G_UNLIKELY(slots[at].page != page) && slots[at].lines)
        at = (at + 1) & (((size_t)1 << bits) - 1);
    return &slots[at];
}

static void insert_page(struct footprint *footprint, struct footprint_slot page)
{
    size_t old_count = slot_count(footprint);
    if ((size_t)++footprint->page_count * SLOTS_PER_PAGE > old_count) {
        struct footprint_slot *old = footprint->slots;
        footprint->slot_bits = old ? footprint->slot_bits + 1 : FIRST_SLOT_BITS;
        footprint->slots = g_new0(struct footprint_slot, (size_t)1 << footprint->slot_bits);
        for (size_t i = 0; i < old_count; i++)
            if (old[i].lines)
                *find_slot(footprint->slots, footprint->slot_bits, old[i].page) = old[i];
        g_free(old);
    }
    *find_slot(footprint->slots, footprint->slot_bits, page.page) = page;
}

static inline struct line *find_page(const struct footprint *footprint, uint64_t page)
{
    return footprint->slots ? find_slot(footprint->slots, footprint->slot_bits, page)->lines : NULL;
}

static struct line *new_page(struct footprint *footprint, uint64_t page)
{
    if (atomic_load_explicit(footprint->allowance, memory_order_relaxed) < page_cost)
        return NULL;
    *footprint->allowance -= page_cost;
    struct line *lines = g_new0(struct line, PAGE_LINES);
    insert_page(footprint, (struct footprint_slot){page, lines});
    return lines;
}

void footprint_add(struct footprint *footprint, uint64_t address, uint64_t bytes, uint64_t times)
{
    footprint->summarised = false;
    while (bytes > 0) {
        uint64_t page = address >> PAGE_SHIFT, at = address & ((1 << PAGE_SHIFT) - 1);
        uint64_t end = MIN(at + bytes, 1 << PAGE_SHIFT);
        address += end - at;
        bytes -= end - at;
        struct line *lines = find_page(footprint, page);
        if (!lines && !(lines = new_page(footprint, page)))
            continue;
        while (at < end) {
            uint64_t first = at % LINE_BYTES, length = MIN(end - at, LINE_BYTES - first);
            lines[at >> LINE_SHIFT].touched |= UINT64_MAX >> (LINE_BYTES - length) << first;
            lines[at >> LINE_SHIFT].requested += length * times;
            at += length;
        }
    }
}

void footprint_add_each(struct footprint *footprint, uint64_t start, const int64_t *offsets,
                        uint32_t count, uint32_t bytes)
{
    footprint->summarised = false;
    uint64_t mask = UINT64_MAX >> (LINE_BYTES - MIN(bytes, LINE_BYTES));
    for (uint32_t i = 0; i < count; i++) {
        /* The inner loop calls nothing, so the table's address and size stay in registers. */
        struct footprint_slot *slots = footprint->slots;
        uint32_t bits = footprint->slot_bits;
        for (; slots && i < count; i++) {
            uint64_t address = start + (uint64_t)offsets[i], first = address % LINE_BYTES;
            struct line *lines = find_slot(slots, bits, address >> PAGE_SHIFT)->lines;
            if (G_UNLIKELY(!lines || first + bytes > LINE_BYTES))
                break;
            struct line *line = &lines[(address >> LINE_SHIFT) % PAGE_LINES];
            line->touched |= mask << first;
            line->requested += bytes;
        }
        if (i < count)
            footprint_add(footprint, start + (uint64_t)offsets[i], bytes, 1);
    }
}

void footprint_move(struct footprint *into, struct footprint *from)
{
    if (into->page_count < from->page_count) {
        struct footprint smaller = *into;
        *into = *from;
        *from = smaller;
    }
    for (size_t i = 0; i < slot_count(from); i++) {
        struct footprint_slot *slot = &from->slots[i];
        if (!slot->lines)
            continue;
        into->summarised = false;
        struct line *lines = find_page(into, slot->page);
        if (!lines) {
            insert_page(into, *slot);
            slot->lines = NULL;
            from->page_count--;
            continue;
        }
        for (size_t line = 0; line < PAGE_LINES; line++) {
            lines[line].touched |= slot->lines[line].touched;
            lines[line].requested += slot->lines[line].requested;
        }
    }
    footprint_clear(from);
}

void footprint_clear(struct footprint *footprint)
{
    for (size_t i = 0; i < slot_count(footprint); i++)
        g_free(footprint->slots[i].lines);
    g_free(footprint->slots);
    if (footprint->page_count)
        *footprint->allowance += footprint->page_count * page_cost;
    *footprint = (struct footprint){.allowance = footprint->allowance};
}

struct footprint_summary footprint_summary(struct footprint *footprint)
{
    if (footprint->summarised)
        return footprint->summary;
    double unique = 0, requested = 0, weighted_logs = 0;
    for (size_t i = 0; i < slot_count(footprint); i++) {
        const struct line *lines = footprint->slots[i].lines;
        /* Regular kernels leave long runs of equal lines. */
        for (size_t first = 0, end; lines && first < PAGE_LINES; first = end) {
            struct line line = lines[first];
            for (end = first + 1; end < PAGE_LINES && lines[end].requested == line.requested &&
                                  lines[end].touched == line.touched;
                 end++)
                ;
            if (!line.requested)
                continue;
            double run = (double)(end - first), bytes = (double)line.requested;
            unique += run * __builtin_popcountll(line.touched);
            requested += run * bytes;
            weighted_logs += run * bytes * log2(bytes);
        }
    }
    footprint->summarised = true;
    footprint->summary = (struct footprint_summary){
        unique, requested, requested ? fmax(log2(requested) - weighted_logs / requested, 0) : 0};
    return footprint->summary;
}
