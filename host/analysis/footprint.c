#include "host/analysis/footprint.h"

#include "host/analysis/lanes.h"

#include <glib.h>
#include <math.h>
#include <string.h>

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

/* Accesses that are not yet in the lines: a count for each element of an object. That is the least
 * work for an access, and pays once a site has made one for every few lines. */
struct footprint_counters {
    uint64_t start, elements;
    uint32_t shift; /* from elements to bytes */
    uint8_t counts[];
};

enum { LINES_PER_ACCESS = 16, WORD_BYTES = 4, KEPT_LOGS = 512 };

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
    return footprint->slots ? find_slot(footprint->slots, footprint->slot_bits, page)->lines
                            : nullptr;
}

static inline void add_line(struct line *into, struct line from)
{
    into->touched |= from.touched;
    into->requested += from.requested;
}

G_GNUC_NO_INLINE static struct line *new_page(struct footprint *footprint, uint64_t page)
{
    if (atomic_load_explicit(footprint->allowance, memory_order_relaxed) < page_cost)
        return nullptr;
    *footprint->allowance -= page_cost;
    struct line *lines = g_new0(struct line, PAGE_LINES);
    insert_page(footprint, (struct footprint_slot){page, lines});
    return lines;
}

/* Null if there is none and the allowance is spent. */
static inline struct line *obtain_page(struct footprint *footprint, uint64_t page)
{
    struct line *lines = find_page(footprint, page);
    return lines ? lines : new_page(footprint, page);
}

G_GNUC_NO_INLINE void footprint_add(struct footprint *footprint, uint64_t address, uint64_t bytes,
                                    uint64_t times)
{
    footprint->summarised = false;
    while (bytes > 0) {
        uint64_t page = address >> PAGE_SHIFT, at = address & ((1 << PAGE_SHIFT) - 1);
        uint64_t end = MIN(at + bytes, 1 << PAGE_SHIFT);
        address += end - at;
        bytes -= end - at;
        struct line *lines = obtain_page(footprint, page);
        if (!lines)
            continue;
        while (at < end) {
            uint64_t first = at % LINE_BYTES, length = MIN(end - at, LINE_BYTES - first);
            lines[at >> LINE_SHIFT].touched |= UINT64_MAX >> (LINE_BYTES - length) << first;
            lines[at >> LINE_SHIFT].requested += length * times;
            at += length;
        }
    }
}

static void add_to_lines(struct footprint *footprint, uint64_t start, const int64_t *offsets,
                         uint32_t count, uint32_t bytes)
{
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

/* Where an element's count lies. Padding spreads strides of a power of two over the cache's sets.
 */
static inline uint64_t padded(uint64_t element)
{
    return element + (element >> 12) * LINE_BYTES;
}

static void start_counters(struct footprint *footprint, uint64_t start, uint64_t size,
                           uint32_t bytes)
{
    uint32_t shift = (uint32_t)__builtin_ctz(bytes);
    uint64_t line_elements = LINE_BYTES >> MIN(shift, LINE_SHIFT);
    uint64_t elements = (size / LINE_BYTES + 1) * line_elements;
    /* The lines that they end up in have the first claim on the allowance. */
    if (bytes != 1u << shift || bytes > LINE_BYTES || start % LINE_BYTES ||
        elements > (uint64_t)MAX(*footprint->allowance, 0) / 8)
        return;
    *footprint->allowance -= (long long)elements;
    footprint->counters = g_malloc0(sizeof *footprint->counters + padded(elements));
    *footprint->counters = (struct footprint_counters){start, elements, shift};
}

static void free_counters(struct footprint *footprint)
{
    if (footprint->counters)
        *footprint->allowance += (long long)footprint->counters->elements;
    g_free(footprint->counters);
    footprint->counters = nullptr;
}

/* False, with nothing counted, if some access is not one of the elements. */
VECTORISED static bool add_to_counters(struct footprint *footprint, const int64_t *offsets,
                                       size_t count)
{
    struct footprint_counters *counters = footprint->counters;
    uint32_t shift = counters->shift;
    uint64_t last = (counters->elements << shift) - 1, bits = 0, outside = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= (uint64_t)offsets[i];
        outside |= last - (uint64_t)offsets[i];
    }
    if ((bits | outside) >> 63 || bits & ((1u << shift) - 1))
        return false;
    uint8_t *counts = counters->counts;
    for (size_t i = 0; i < count; i++)
        if (G_UNLIKELY(++counts[padded((uint64_t)offsets[i] >> shift)] == 0))
            footprint_add(footprint, counters->start + (uint64_t)offsets[i], 1u << shift,
                          UINT8_MAX + 1);
    return true;
}

static inline struct line counted_line(const uint8_t *counts, uint32_t shift)
{
    uint64_t element = UINT64_MAX >> (LINE_BYTES - (1u << shift));
    struct line line = {};
    for (int i = 0; i < LINE_BYTES >> shift; i++) {
        line.touched |= (counts[i] ? element : 0) << (i << shift);
        line.requested += (uint64_t)counts[i] << shift;
    }
    return line;
}

/* The same for the commonest size, on eight counts at a time. */
static inline struct line counted_line_of_words(const uint8_t *counts)
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f), even = UINT64_C(0x00ff00ff00ff00ff);
    struct line line = {};
    for (size_t half = 0; half < 2; half++) {
        uint64_t eight;
        memcpy(&eight, counts + 8 * half, sizeof eight);
        uint64_t used = ((((eight & low_bits) + low_bits) | eight) & ~low_bits) >> 7;
        used = (used | used >> 4) & even;
        used = (used | used >> 8) & UINT64_C(0x0000ffff0000ffff);
        line.touched |= (uint64_t)(uint32_t)(used | used >> 16) * 0xf << 32 * half;
        line.requested +=
            WORD_BYTES *
            (((eight & even) + (eight >> 8 & even)) * UINT64_C(0x0001000100010001) >> 48);
    }
    return line;
}

VECTORISED static void settle_counters(struct footprint *footprint)
{
    const struct footprint_counters *counters = footprint->counters;
    if (!counters)
        return;
    uint32_t shift = counters->shift;
    for (uint64_t first = 0; first < counters->elements; first += LINE_BYTES >> shift) {
        const uint8_t *counts = counters->counts + padded(first);
        struct line counted =
            1 << shift == WORD_BYTES ? counted_line_of_words(counts) : counted_line(counts, shift);
        if (!counted.requested)
            continue;
        uint64_t address = counters->start + (first << shift);
        struct line *lines = obtain_page(footprint, address >> PAGE_SHIFT);
        if (lines)
            add_line(&lines[(address >> LINE_SHIFT) % PAGE_LINES], counted);
    }
    free_counters(footprint);
}

void footprint_add_each(struct footprint *footprint, uint64_t start, uint64_t size,
                        const int64_t *offsets, uint32_t count, uint32_t bytes)
{
    footprint->summarised = false;
    footprint->scattered += count;
    if (!footprint->counters && size && footprint->scattered > size / LINE_BYTES / LINES_PER_ACCESS)
        start_counters(footprint, start, size, bytes);
    const struct footprint_counters *counters = footprint->counters;
    if (!counters || counters->start != start || 1u << counters->shift != bytes ||
        !add_to_counters(footprint, offsets, count))
        add_to_lines(footprint, start, offsets, count, bytes);
}

void footprint_move(struct footprint *into, struct footprint *from)
{
    if (into->page_count < from->page_count || (!into->counters && from->counters)) {
        struct footprint smaller = *into;
        *into = *from;
        *from = smaller;
    }
    settle_counters(from);
    for (size_t i = 0; i < slot_count(from); i++) {
        struct footprint_slot *slot = &from->slots[i];
        if (!slot->lines)
            continue;
        into->summarised = false;
        struct line *lines = find_page(into, slot->page);
        if (!lines) {
            insert_page(into, *slot);
            slot->lines = nullptr;
            from->page_count--;
            continue;
        }
        for (size_t line = 0; line < PAGE_LINES; line++)
            add_line(&lines[line], slot->lines[line]);
    }
    footprint_clear(from);
}

void footprint_clear(struct footprint *footprint)
{
    free_counters(footprint);
    for (size_t i = 0; i < slot_count(footprint); i++)
        g_free(footprint->slots[i].lines);
    g_free(footprint->slots);
    if (footprint->page_count)
        *footprint->allowance += footprint->page_count * page_cost;
    *footprint = (struct footprint){.allowance = footprint->allowance};
}

VECTORISED struct footprint_summary footprint_summary(struct footprint *footprint)
{
    if (footprint->summarised)
        return footprint->summary;
    settle_counters(footprint);
    double unique = 0, requested = 0, weighted_logs = 0, logs[KEPT_LOGS] = {};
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
            double none = 0, *known = line.requested < KEPT_LOGS ? &logs[line.requested] : &none;
            if (!*known)
                *known = log2(bytes);
            weighted_logs += run * bytes * *known;
        }
    }
    footprint->summarised = true;
    footprint->summary = (struct footprint_summary){
        unique, requested, requested ? fmax(log2(requested) - weighted_logs / requested, 0) : 0};
    return footprint->summary;
}
