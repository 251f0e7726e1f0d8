#include "host/analysis/races.h"

#include "host/analysis/shadow.h"

#include <string.h>

enum { LINE_SHIFT = 6, LINE_BYTES = 1 << LINE_SHIFT, PAGE_LINES = 64 };

/* The second pass looks at this many lines, and then at a few more for each site. */
enum { MOST_SUSPECTS = 1 << 15, SUSPECTS_PER_SITE = 8 };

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

/* What earlier groups did in some lines: a bit for each byte. A plane is null until it is used. */
struct page {
    uint64_t *planes[PLANE_COUNT];
};

/* Its cells are as large as its accesses allow. */
struct line {
    uint32_t cell_shift, in_use; /* a bit for each plane */
    struct witness *planes[PLANE_COUNT];
    uint64_t touched[PLANE_COUNT];
    struct page *page; /* null if there is no need to compare with earlier groups */
    uint32_t index;    /* in the page */
    struct line *next; /* that has a page */
};

struct region {
    uint32_t number;
    bool local;
    unsigned watched; /* a bit for each plane */
    uint64_t epoch;
    unsigned seen, skipped; /* likewise, in that epoch */
};

struct races {
    const struct cltrail_launch *launch;
    race_found *found;
    void *context;
    GHashTable *regions; /* by identity */
    uint64_t limit;
    /* The pages whose rank lies from `lowest` to `highest` are watched. */
    uint64_t lowest, highest;

    struct shadow lines, pages, suspects;
    struct line *paged_lines;
    uint8_t *site_suspects;
    bool second_pass, saturated;

    uint64_t local_epoch; /* counts groups, and barriers that order local memory */
    uint32_t group, phase;
    uint32_t local_phase, global_phase, copy_phase; /* the first after the last such barrier */
    uint32_t sub_group_phase;
};

static uint32_t witnesses_per_cell(enum plane plane)
{
    return plane == STORES ? 1 : 2;
}

struct races *races_new(const struct cltrail_launch *launch, uint64_t memory_limit,
                        race_found *found, void *context)
{
    struct races *races = g_new(struct races, 1);
    *races = (struct races){launch,
                            found,
                            context,
                            g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                            .limit = memory_limit,
                            .highest = UINT32_MAX,
                            .site_suspects = g_new0(uint8_t, launch->kernel->site_count)};
    shadow_init(&races->lines);
    shadow_init(&races->pages);
    shadow_init(&races->suspects);
    return races;
}

void races_free(struct races *races)
{
    shadow_clear(&races->lines);
    shadow_clear(&races->pages);
    shadow_clear(&races->suspects);
    g_hash_table_unref(races->regions);
    g_free(races->site_suspects);
    g_free(races);
}

G_GNUC_NO_INLINE static void start_pass(struct races *races, bool second)
{
    shadow_clear(&races->lines);
    shadow_init(&races->lines);
    shadow_clear(&races->pages);
    shadow_init(&races->pages);
    races->paged_lines = nullptr;
    races->second_pass = second;
    if (!second) {
        shadow_empty(&races->suspects);
        memset(races->site_suspects, 0, races->launch->kernel->site_count);
    }
}

bool races_next_pass(struct races *races)
{
    if (!races->second_pass && races->suspects.count) {
        start_pass(races, true);
        return true;
    }
    if (races->highest == UINT32_MAX)
        return false;
    uint64_t width = races->highest - races->lowest + 1;
    races->lowest = races->highest + 1;
    races->highest = MIN(races->highest + width, UINT32_MAX);
    start_pass(races, false);
    return true;
}

bool races_saturated(const struct races *races)
{
    return races->saturated;
}

static void end_group(struct races *races)
{
    for (const struct line *line = races->paged_lines; line; line = line->next)
        for (unsigned left = line->in_use; left; left &= left - 1) {
            enum plane plane = (enum plane)__builtin_ctz(left);
            uint64_t **bits = &line->page->planes[plane];
            if (!*bits)
                *bits = shadow_allocate(&races->pages, PAGE_LINES * sizeof **bits);
            (*bits)[line->index] |= line->touched[plane];
        }
    races->paged_lines = nullptr;
    shadow_empty(&races->lines);
}

void races_begin_group(struct races *races, uint64_t group)
{
    if (!races->second_pass)
        end_group(races);
    races->local_epoch++;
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
        if (site->size & CLTRAIL_FENCE_LOCAL) {
            races->local_phase = phase;
            races->local_epoch++;
        }
        if (site->size & CLTRAIL_FENCE_GLOBAL)
            races->global_phase = phase;
    }
}

G_GNUC_NO_INLINE static struct witness *new_plane(struct races *races, const struct line *line,
                                                  enum plane plane)
{
    size_t length = (size_t)(LINE_BYTES >> line->cell_shift) * witnesses_per_cell(plane);
    return shadow_allocate(&races->lines, length * sizeof(struct witness));
}

G_GNUC_NO_INLINE static void split_cells(struct races *races, struct line *line,
                                         uint32_t cell_shift)
{
    uint32_t split = line->cell_shift - cell_shift;
    line->cell_shift = cell_shift;
    for (unsigned left = line->in_use; left; left &= left - 1) {
        enum plane plane = (enum plane)__builtin_ctz(left);
        const struct witness *old = line->planes[plane];
        size_t width = witnesses_per_cell(plane);
        line->planes[plane] = new_plane(races, line, plane);
        for (size_t i = 0; i < (LINE_BYTES >> cell_shift) * width; i++)
            line->planes[plane][i] = old[(i / width >> split) * width + i % width];
    }
}

static bool is_full(const struct races *races)
{
    return shadow_bytes(&races->lines) + shadow_bytes(&races->pages) > races->limit;
}

static bool is_watched(const struct races *races, const struct region *region, uint64_t number)
{
    if (races->second_pass)
        return shadow_find(&races->suspects, region->number, number) && !is_full(races);
    uint64_t page = number / PAGE_LINES + ((uint64_t)region->number << 40);
    uint64_t rank = page * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return rank >= races->lowest && rank <= races->highest;
}

/* Null if the line is not watched. */
G_GNUC_NO_INLINE static struct line *new_line(struct races *races, const struct region *region,
                                              uint64_t number)
{
    if (!is_watched(races, region, number))
        return nullptr;
    struct line *line = shadow_add(&races->lines, region->number, number, sizeof *line);
    line->cell_shift = LINE_SHIFT;
    if (region->local || races->second_pass)
        return line;
    line->index = number % PAGE_LINES;
    line->page = shadow_find(&races->pages, region->number, number / PAGE_LINES);
    if (!line->page)
        line->page =
            shadow_add(&races->pages, region->number, number / PAGE_LINES, sizeof *line->page);
    line->next = races->paged_lines;
    races->paged_lines = line;
    return line;
}

G_GNUC_NO_INLINE static void suspect(struct races *races, const struct region *region,
                                     uint64_t number, uint32_t site)
{
    if (shadow_find(&races->suspects, region->number, number))
        return;
    if (races->suspects.count >= MOST_SUSPECTS &&
        races->site_suspects[site]++ >= SUSPECTS_PER_SITE) {
        races->site_suspects[site] = SUSPECTS_PER_SITE;
        races->saturated = true;
        return;
    }
    shadow_add(&races->suspects, region->number, number, 1);
}

/* One batch, on its way through the cells that it touches. */
struct visit {
    struct races *races;
    const struct cltrail_batch *batch;
    const struct cltrail_site *sites;
    const struct region *region;
    enum plane plane;
    bool copies;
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
        return true;
    if (visit->races->second_pass || !is_open(visit, earlier))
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
        (first.group == visit->now.group && !is_open(visit, first)))
        pair[0] = visit->now;
    else if (first.group != visit->now.group || first.lane != visit->now.lane)
        pair[1] = visit->now;
}

static inline void compare_with_page(const struct visit *visit, struct line *line, uint64_t number,
                                     uint64_t bytes)
{
    uint64_t earlier = 0;
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        if (line->page->planes[plane] && conflicts[visit->plane] >> plane & 1)
            earlier |= line->page->planes[plane][line->index];
    if (G_UNLIKELY(earlier & bytes))
        suspect(visit->races, visit->region, number, visit->now.site);
    line->touched[visit->plane] |= bytes;
}

static inline void visit_cells(const struct visit *visit, struct line *line, uint32_t first,
                               uint32_t end)
{
    struct races *races = visit->races;
    uint32_t alignment = (uint32_t)__builtin_ctz(first | end);
    if (alignment < line->cell_shift)
        split_cells(races, line, alignment);
    if (!line->planes[visit->plane]) {
        line->planes[visit->plane] = new_plane(races, line, visit->plane);
        line->in_use |= 1u << visit->plane;
    }
    first >>= line->cell_shift;
    end >>= line->cell_shift;
    for (unsigned left = conflicts[visit->plane] & line->in_use; left; left &= left - 1) {
        enum plane plane = (enum plane)__builtin_ctz(left);
        const struct witness *witnesses = line->planes[plane];
        for (uint32_t i = first * witnesses_per_cell(plane); i < end * witnesses_per_cell(plane);
             i++)
            if (G_UNLIKELY(races_with(visit, witnesses[i])))
                races->found(races->context, visit->batch, visit->index, witnesses[i]);
    }
    for (uint32_t cell = first; cell < end; cell++)
        remember(visit, &line->planes[visit->plane][cell * witnesses_per_cell(visit->plane)]);
}

static struct region *find_region(struct races *races, const struct memory *memory)
{
    void *key = GSIZE_TO_POINTER(memory->identity);
    struct region *region = g_hash_table_lookup(races->regions, key);
    if (!region) {
        region = g_new0(struct region, 1);
        region->local = memory->space == CLTRAIL_SPACE_LOCAL;
        region->watched = ALL_STORES;
        region->number = g_hash_table_size(races->regions);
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

G_GNUC_NO_INLINE static bool narrow_if_full(struct races *races)
{
    if (races->second_pass || races->highest == races->lowest || !is_full(races))
        return false;
    races->highest = (races->lowest + races->highest) / 2;
    start_pass(races, false);
    return true;
}

/* Loads and atomics matter only where something that they conflict with falls in the same epoch:
 * for global memory, the launch. False if accesses that were skipped now turn out to matter. */
static bool update_watch(const struct races *races, struct region *region,
                         const struct cltrail_site *site, enum plane plane)
{
    uint64_t epoch = region->local ? races->local_epoch : 0;
    if (region->epoch != epoch)
        region->seen = region->skipped = 0;
    region->epoch = epoch;
    unsigned own = 1u << plane, missed = region->skipped & conflicts[plane];
    if (region->seen & conflicts[plane])
        region->watched |= own | missed;
    if (region->local && site->form == CLTRAIL_FORM_ASYNC_COPY) /* it can outlast its epoch */
        region->watched = ALL_PLANES;
    region->seen |= own;
    region->skipped = missed ? 0 : region->skipped | (own & ~region->watched);
    return !missed;
}

VECTORISED bool races_access(struct races *races, const struct cltrail_batch *batch,
                             const struct memory *memory)
{
    const struct cltrail_site *sites = races->launch->kernel->sites, *site = &sites[batch->site];
    struct region *region = find_region(races, memory);
    enum plane plane = plane_of(site);
    if (!update_watch(races, region, site, plane)) {
        start_pass(races, false);
        return false;
    }
    if (!(region->watched >> plane & 1) || (races->second_pass && region->local))
        return true;

    struct visit visit = {
        races,
        batch,
        sites,
        region,
        plane,
        .copies = site->form == CLTRAIL_FORM_ASYNC_COPY,
        .first_open_phase = region->local ? races->local_phase : races->global_phase,
        .now = {races->group, races->phase, 0, (uint16_t)batch->site},
    };
    uint64_t number = UINT64_MAX;
    struct line *line = nullptr;
    for (; visit.index < batch->count; visit.index++) {
        if (!memory_holds(memory, batch->values[visit.index], site->size))
            continue;
        visit.now.lane = batch->lanes[visit.index];
        uint64_t address = memory->start + (uint64_t)batch->values[visit.index];
        for (uint64_t left = site->size, length; left > 0; left -= length, address += length) {
            uint32_t first = address % LINE_BYTES;
            length = MIN(left, LINE_BYTES - first);
            if (address >> LINE_SHIFT != number) {
                number = address >> LINE_SHIFT;
                line = shadow_find(&races->lines, region->number, number);
                if (!line && narrow_if_full(races))
                    return false;
                line = line ? line : new_line(races, region, number);
            }
            if (!line)
                continue;
            if (line->page)
                compare_with_page(&visit, line, number,
                                  UINT64_MAX >> (LINE_BYTES - length) << first);
            visit_cells(&visit, line, first, first + (uint32_t)length);
        }
    }
    return true;
}
