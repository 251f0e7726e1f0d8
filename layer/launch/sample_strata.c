#include "layer/launch/sample_strata.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    MOST_ARGUMENTS = 32,
    FACETS = 2 * MOST_ARGUMENTS + 1,
    REMEMBERED_VALUES = 64,
    MOST_STRATA = 4096, /* and as many again by shape alone */
    CLUSTERS = 16,
    ALIKE_STRATA = 8, /* so many new ones in one cluster show that arguments do not matter */
};

/* One thing that can differ between launches: the offset, an argument, or a buffer's contents. */
struct facet {
    uint32_t values[REMEMBERED_VALUES], count;
};

struct cluster {
    struct vector *centre;
    uint32_t gap; /* that its last stratum has reached */
};

struct strata {
    stand_in_writer *write;
    struct stratum *table;
    struct facet *facets; /* made when first needed */
    struct cluster clusters[CLUSTERS], *last_cluster;
    unsigned cluster_count, alike;
};

struct strata *strata_new(stand_in_writer *write)
{
    struct strata *strata = calloc(1, sizeof *strata);
    if (strata)
        strata->write = write;
    return strata;
}

void strata_free(struct strata *strata)
{
    struct stratum *stratum = strata->table;
    HASH_CLEAR(hh, strata->table);
    for (struct stratum *next; stratum; stratum = next) {
        next = stratum->hh.next;
        schedule_clear(&stratum->schedule);
        free(stratum);
    }
    for (unsigned i = 0; i < CLUSTERS; i++)
        free(strata->clusters[i].centre);
    free(strata->facets);
    free(strata);
}

void strata_settle(struct strata *strata)
{
    for (struct stratum *stratum = strata->table; stratum; stratum = stratum->hh.next)
        schedule_settle(&stratum->schedule);
}

static struct stratum *find_or_add(struct strata *strata, uint64_t hash, bool is_by_shape)
{
    void *key = (void *)(uintptr_t)hash;
    struct stratum *stratum;
    HASH_FIND_PTR(strata->table, &key, stratum);
    if (stratum || HASH_COUNT(strata->table) >= (1u + is_by_shape) * MOST_STRATA ||
        !(stratum = malloc(sizeof *stratum)))
        return stratum;
    *stratum = (struct stratum){key, is_by_shape, .schedule.write = strata->write};
    HASH_ADD_PTR(strata->table, key, stratum);
    if (stratum->hh.tbl)
        return stratum;
    free(stratum);
    return nullptr;
}

static uint64_t shape_key(const struct launch *launch)
{
    const struct cltrail_geometry *geometry = &launch->grid.geometry;
    return XXH3_64bits_withSeed(geometry->global_size, sizeof geometry->global_size,
                                XXH3_64bits(geometry->local_size, sizeof geometry->local_size));
}

struct stratum *strata_find_by_shape(struct strata *strata, const struct launch *launch)
{
    return find_or_add(strata, shape_key(launch), true);
}

/* Adds a value to a key if it has been seen before. So the values of a pass or of a read-only
 * buffer part launches, while a time step or a seed does not. */
static uint64_t add_facet(uint64_t key, struct facet *facet, const void *bytes, size_t size)
{
    uint32_t value = (uint32_t)XXH3_64bits(bytes, size) | 1;
    bool recurs = false;
    for (unsigned i = 0; i < REMEMBERED_VALUES && !recurs; i++)
        recurs = facet->values[i] == value;
    if (!recurs) {
        facet->values[facet->count++ % REMEMBERED_VALUES] = value;
        value = 0;
    }
    return XXH3_64bits_withSeed(&value, sizeof value, key);
}

struct stratum *strata_find(struct strata *strata, const struct launch *launch)
{
    if (strata->alike >= ALIKE_STRATA ||
        (!strata->facets && !(strata->facets = calloc(FACETS, sizeof *strata->facets))))
        return strata_find_by_shape(strata, launch);
    struct facet *facet = strata->facets;
    const uint64_t *offset = launch->grid.geometry.global_offset;
    uint64_t key = add_facet(shape_key(launch), facet++, offset, 3 * sizeof *offset);
    for (uint32_t i = 0; i < launch->record.argument_count && i < MOST_ARGUMENTS; i++, facet += 2) {
        const struct cltrail_argument *argument = &launch->arguments[i];
        const struct memory *memory = launch->kernel->arguments.list[i].memory;
        uint64_t place[] = {argument->size, argument->memory, argument->offset};
        uint64_t contents[] = {argument->memory, memory ? stored_version(memory) : 0};
        key = argument->kind == CLTRAIL_ARGUMENT_VALUE
                  ? add_facet(key, facet, argument->value, argument->size)
                  : add_facet(key, facet, place, sizeof place);
        if (memory)
            key = add_facet(key, facet + 1, contents, sizeof contents);
    }
    struct stratum *stratum = find_or_add(strata, key, false);
    return stratum ? stratum : strata_find_by_shape(strata, launch);
}

/* Each vector joins the first cluster that it is near, or takes the place of the oldest. */
static struct cluster *cluster_of(struct strata *strata, const struct vector *vector)
{
    for (struct cluster *cluster = strata->clusters; cluster < strata->clusters + CLUSTERS;
         cluster++)
        if (cluster->centre && vector_distance(vector, cluster->centre) < SAME_BEHAVIOUR)
            return cluster;
    struct cluster *cluster = &strata->clusters[strata->cluster_count++ % CLUSTERS];
    free(cluster->centre);
    *cluster = (struct cluster){vector_copy(vector), 0};
    return cluster;
}

void strata_end_traced(struct strata *strata, struct stratum *stratum, uint64_t launch,
                       struct vector *vector, uint64_t run)
{
    struct schedule *schedule = &stratum->schedule;
    struct cluster *cluster = vector ? cluster_of(strata, vector) : nullptr;
    bool is_new = !schedule->newer.position;
    if (schedule_end_traced(schedule, launch, vector, run) && stratum->is_by_shape)
        strata->alike = 0;
    if (!cluster)
        return;
    if (!is_new) {
        cluster->gap = schedule->gap;
        return;
    }
    /* What the cluster's other strata have shown need not be learnt again. */
    if (cluster->gap > schedule->gap)
        schedule->gap = schedule->due = cluster->gap;
    if (!stratum->is_by_shape) {
        strata->alike = cluster == strata->last_cluster ? strata->alike + 1 : 0;
        strata->last_cluster = cluster;
    }
}
