#include "host/analysis/races.h"

#include <glib.h>

enum { PAGE_SHIFT = 12, PAGE_BYTES = 1 << PAGE_SHIFT, MAX_CELL_SHIFT = 6 };

/* A trace does not hold the size of a sub-group, so its barrier is given the widest reach. */
enum { WIDEST_SUB_GROUP = 64 };

/* Stores of one value have their own plane, so that they cannot hide another store. */
enum plane { STORES, SAME_STORES, LOADS, ATOMICS, ATOMIC_LOADS, PLANE_COUNT };
enum { ALL_STORES = 1 << STORES | 1 << SAME_STORES, ALL_PLANES = (1 << PLANE_COUNT) - 1 };

static const unsigned conflicts[PLANE_COUNT] = {
    [STORES] = ALL_PLANES,
    [SAME_STORES] = ALL_PLANES,
    [LOADS] = ALL_STORES | 1 << ATOMICS,
    [ATOMICS] = ALL_STORES | 1 << LOADS,
    [ATOMIC_LOADS] = ALL_STORES,
};

/* Its cells are as large as its accesses allow. A plane is null until it is used. */
struct page {
    uint32_t cell_shift, in_use; /* a bit for each plane */
    struct witness *planes[PLANE_COUNT];
};

struct region {
    GHashTable *pages;
    bool local, written, loads_skipped;
    uint64_t salt;
};

struct races {
    const struct cltrail_launch *launch;
    race_found *found;
    void *context;
    GHashTable *regions; /* by identity */
    uint64_t bytes, limit;
    /* This pass watches the pages whose rank lies from `lowest` to `highest`. */
    uint32_t lowest, highest;

    uint32_t group, phase;
    uint32_t local_phase, global_phase, copy_phase; /* the first after the last such barrier */
    uint32_t sub_group_phase;
};

static uint32_t witnesses_per_cell(enum plane plane)
{
    return plane == STORES ? 1 : 2;
}

static size_t plane_length(const struct page *page, enum plane plane)
{
    return (size_t)(PAGE_BYTES >> page->cell_shift) * witnesses_per_cell(plane);
}

static uint64_t page_bytes(const struct page *page)
{
    uint64_t bytes = 2 * sizeof *page;
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        bytes += page->planes[plane] ? plane_length(page, plane) * sizeof(struct witness) : 0;
    return bytes;
}

static void page_free(void *pointer)
{
    struct page *page = pointer;
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        g_free(page->planes[plane]);
    g_free(page);
}

static void region_free(void *pointer)
{
    struct region *region = pointer;
    g_hash_table_unref(region->pages);
    g_free(region);
}

struct races *races_new(const struct cltrail_launch *launch, uint64_t memory_limit,
                        race_found *found, void *context)
{
    struct races *races = g_new(struct races, 1);
    *races = (struct races){launch,
                            found,
                            context,
                            g_hash_table_new_full(NULL, NULL, NULL, region_free),
                            .limit = memory_limit,
                            .highest = UINT32_MAX};
    return races;
}

void races_free(struct races *races)
{
    g_hash_table_unref(races->regions);
    g_free(races);
}

static uint32_t page_rank(const struct region *region, uint64_t page)
{
    return (uint32_t)((page + region->salt) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static bool watched(const struct races *races, const struct region *region, uint64_t page)
{
    uint32_t rank = page_rank(region, page);
    return rank >= races->lowest && rank <= races->highest;
}

static void drop_pages(struct races *races, bool all)
{
    GHashTableIter regions, pages;
    void *value, *number, *page;
    for (g_hash_table_iter_init(&regions, races->regions);
         g_hash_table_iter_next(&regions, NULL, &value);) {
        struct region *region = value;
        for (g_hash_table_iter_init(&pages, region->pages);
             g_hash_table_iter_next(&pages, &number, &page);)
            if (all || !watched(races, region, GPOINTER_TO_SIZE(number))) {
                races->bytes -= page_bytes(page);
                g_hash_table_iter_remove(&pages);
            }
    }
}

bool races_next_pass(struct races *races)
{
    if (races->highest == UINT32_MAX)
        return false;
    uint64_t width = (uint64_t)races->highest - races->lowest + 1;
    races->lowest = races->highest + 1;
    races->highest = (uint32_t)MIN(races->highest + width, UINT32_MAX);
    drop_pages(races, true);
    return true;
}

void races_begin_group(struct races *races, uint64_t group)
{
    races->group = (uint32_t)group;
    races->phase = races->local_phase = races->global_phase = 1;
    races->copy_phase = races->sub_group_phase = 1;
}

void races_barrier(struct races *races, const struct cltrail_site *site)
{
    uint32_t phase = ++races->phase;
    if (site->form == CLTRAIL_FORM_ASYNC_WAIT) {
        races->copy_phase = phase;
    } else if (site->form == CLTRAIL_FORM_SUB_GROUP) {
        races->sub_group_phase = phase;
    } else {
        if (site->size & CLTRAIL_FENCE_LOCAL)
            races->local_phase = phase;
        if (site->size & CLTRAIL_FENCE_GLOBAL)
            races->global_phase = phase;
    }
}

static void split_cells(struct races *races, struct page *page, uint32_t cell_shift)
{
    uint32_t split = page->cell_shift - cell_shift;
    races->bytes -= page_bytes(page);
    page->cell_shift = cell_shift;
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
        struct witness *old = page->planes[plane];
        if (!old)
            continue;
        size_t length = plane_length(page, plane), width = witnesses_per_cell(plane);
        page->planes[plane] = g_new(struct witness, length);
        for (size_t i = 0; i < length; i++)
            page->planes[plane][i] = old[(i / width >> split) * width + i % width];
        g_free(old);
    }
    races->bytes += page_bytes(page);
}

static struct page *find_page(struct races *races, struct region *region, uint64_t number)
{
    if (!watched(races, region, number))
        return NULL;
    struct page *page = g_hash_table_lookup(region->pages, GSIZE_TO_POINTER(number));
    if (!page) {
        page = g_new0(struct page, 1);
        page->cell_shift = MAX_CELL_SHIFT;
        races->bytes += page_bytes(page);
        g_hash_table_insert(region->pages, GSIZE_TO_POINTER(number), page);
    }
    return page;
}

/* One batch, on its way through the cells that it touches. */
struct visit {
    struct races *races;
    const struct cltrail_batch *batch;
    const struct cltrail_site *sites;
    enum plane plane;
    bool local, copies;
    uint32_t first_open_phase;
    uint32_t index;
    struct witness now;
};

/* Whether something in this group would still race with an access by another lane. */
static inline bool is_open(const struct visit *visit, struct witness earlier)
{
    bool copied = visit->sites[earlier.site].form == CLTRAIL_FORM_ASYNC_COPY;
    return earlier.phase >= (copied ? visit->races->copy_phase : visit->first_open_phase);
}

static inline bool races_with(const struct visit *visit, struct witness earlier)
{
    if (!earlier.phase)
        return false;
    if (earlier.group != visit->now.group)
        return !visit->local;
    if (!is_open(visit, earlier))
        return false;
    /* A copy belongs to the whole group, whichever lane it is listed under. */
    if (visit->copies != (visit->sites[earlier.site].form == CLTRAIL_FORM_ASYNC_COPY))
        return true;
    if (earlier.phase < visit->races->sub_group_phase &&
        earlier.lane / WIDEST_SUB_GROUP == visit->now.lane / WIDEST_SUB_GROUP)
        return false;
    return earlier.lane != visit->now.lane;
}

/* The first of a pair stays while it can race with more than the new access could. */
static inline void remember(const struct visit *visit, struct witness *pair)
{
    struct witness first = pair[0];
    if (visit->plane == STORES || !first.phase ||
        (first.group == visit->now.group ? !is_open(visit, first) : visit->local))
        pair[0] = visit->now;
    else if (first.group != visit->now.group || first.lane != visit->now.lane)
        pair[1] = visit->now;
}

static inline void visit_cells(const struct visit *visit, struct page *page, uint32_t first,
                               uint32_t end)
{
    struct races *races = visit->races;
    uint32_t alignment = (uint32_t)__builtin_ctz(first | end);
    if (alignment < page->cell_shift)
        split_cells(races, page, alignment);
    if (!page->planes[visit->plane]) {
        page->planes[visit->plane] = g_new0(struct witness, plane_length(page, visit->plane));
        page->in_use |= 1u << visit->plane;
        races->bytes += plane_length(page, visit->plane) * sizeof(struct witness);
    }
    first >>= page->cell_shift;
    end >>= page->cell_shift;
    for (unsigned left = conflicts[visit->plane] & page->in_use; left; left &= left - 1) {
        enum plane plane = (enum plane)__builtin_ctz(left);
        const struct witness *witnesses = page->planes[plane];
        for (uint32_t i = first * witnesses_per_cell(plane); i < end * witnesses_per_cell(plane);
             i++)
            if (G_UNLIKELY(races_with(visit, witnesses[i])))
                races->found(races->context, visit->batch, visit->index, witnesses[i]);
    }
    for (uint32_t cell = first; cell < end; cell++)
        remember(visit, &page->planes[visit->plane][cell * witnesses_per_cell(visit->plane)]);
}

static struct region *find_region(struct races *races, const struct memory *memory)
{
    void *key = GSIZE_TO_POINTER(memory->identity);
    struct region *region = g_hash_table_lookup(races->regions, key);
    if (!region) {
        region = g_new0(struct region, 1);
        region->pages = g_hash_table_new_full(NULL, NULL, NULL, page_free);
        region->local = region->written = memory->space == CLTRAIL_SPACE_LOCAL;
        region->salt = (uint64_t)g_hash_table_size(races->regions) << 40;
        g_hash_table_insert(races->regions, key, region);
    }
    return region;
}

static enum plane plane_of(const struct cltrail_site *site)
{
    if (site->kind == CLTRAIL_KIND_ATOMIC)
        return site->form == CLTRAIL_FORM_ATOMIC_LOAD ? ATOMIC_LOADS : ATOMICS;
    if (site->kind == CLTRAIL_KIND_STORE)
        return site->same_value ? SAME_STORES : STORES;
    return LOADS;
}

bool races_access(struct races *races, const struct cltrail_batch *batch,
                  const struct memory *memory)
{
    const struct cltrail_site *sites = races->launch->kernel->sites, *site = &sites[batch->site];
    struct region *region = find_region(races, memory);
    enum plane plane = plane_of(site);
    if (!region->written) {
        if (plane == LOADS || plane == ATOMIC_LOADS) {
            region->loads_skipped = true;
            return true;
        }
        region->written = true;
        if (region->loads_skipped) {
            drop_pages(races, true);
            return false;
        }
    }

    struct visit visit = {
        races,
        batch,
        sites,
        plane,
        .local = region->local,
        .copies = site->form == CLTRAIL_FORM_ASYNC_COPY,
        .first_open_phase = region->local ? races->local_phase : races->global_phase,
        .now = {races->group, races->phase, 0, (uint16_t)batch->site},
    };
    uint64_t last_number = UINT64_MAX;
    struct page *page = NULL;
    for (; visit.index < batch->count; visit.index++) {
        if (!memory_holds(memory, batch->values[visit.index], site->size))
            continue;
        visit.now.lane = batch->lanes[visit.index];
        uint64_t address = memory->start + (uint64_t)batch->values[visit.index];
        for (uint64_t left = site->size, length; left > 0; left -= length, address += length) {
            uint32_t first = address % PAGE_BYTES;
            length = MIN(left, PAGE_BYTES - first);
            if (address >> PAGE_SHIFT != last_number) {
                last_number = address >> PAGE_SHIFT;
                while (races->bytes > races->limit && races->highest > races->lowest) {
                    races->highest -= (races->highest - races->lowest) / 3 + 1;
                    drop_pages(races, false);
                }
                page = find_page(races, region, last_number);
            }
            if (page)
                visit_cells(&visit, page, first, first + (uint32_t)length);
        }
    }
    return true;
}
