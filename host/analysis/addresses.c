#include "host/analysis/addresses.h"

#include <glib.h>

enum { PAGE_BYTES = 4096, FIRST_ADDRESS = 1 << 20 };

/* The size of a sub-buffer's parent is not in a launch; one that outgrows its place gets this. */
static const uint64_t parent_bytes = UINT64_C(1) << 40;

struct placement {
    uint64_t process, identity;
    uint64_t base, size;
};

struct addresses {
    GHashTable *placements;
    uint64_t next;
    int64_t scratch[MAX_GROUP_ITEMS];
};

static guint placement_hash(const void *pointer)
{
    return g_int64_hash(&((const struct placement *)pointer)->identity);
}

static gboolean placement_equal(const void *left, const void *right)
{
    const struct placement *a = left, *b = right;
    return a->process == b->process && a->identity == b->identity;
}

struct addresses *addresses_new(void)
{
    struct addresses *addresses = g_new(struct addresses, 1);
    addresses->placements = g_hash_table_new_full(placement_hash, placement_equal, g_free, nullptr);
    addresses->next = FIRST_ADDRESS;
    return addresses;
}

void addresses_free(struct addresses *addresses)
{
    g_hash_table_unref(addresses->placements);
    g_free(addresses);
}

/* The end of the last of the launch's arguments that lie in this memory. */
static uint64_t size_in_use(const struct cltrail_launch *launch, const struct memory *memory)
{
    uint64_t size = memory->start + memory->size;
    for (uint32_t i = 0; i < launch->argument_count; i++)
        if (launch->arguments[i].memory == memory->identity)
            size = MAX(size, launch->arguments[i].offset + launch->arguments[i].size);
    return size;
}

static uint64_t base_of(struct addresses *addresses, const struct cltrail_launch *launch,
                        const struct memory *memory)
{
    struct placement key = {launch->process, memory->identity, 0, 0};
    struct placement *placement = g_hash_table_lookup(addresses->placements, &key);
    if (placement && memory->start + memory->size <= placement->size)
        return placement->base;

    key.size =
        placement ? MAX(parent_bytes, size_in_use(launch, memory)) : size_in_use(launch, memory);
    key.base = addresses->next;
    addresses->next += (key.size / PAGE_BYTES + 1) * PAGE_BYTES;
    g_hash_table_add(addresses->placements, g_memdup2(&key, sizeof key));
    return key.base;
}

struct located addresses_locate(struct addresses *addresses, const struct cltrail_launch *launch,
                                const struct cltrail_batch *batch)
{
    const struct cltrail_site *site = &launch->kernel->sites[batch->site];
    if (!site_is_access(site))
        return (struct located){};
    struct memory memory = memory_of(launch, batch->object);
    if (memory.space == CLTRAIL_SPACE_LOCAL)
        return (struct located){};
    uint64_t base = batch->object == CLTRAIL_NO_OBJECT ? 0 : base_of(addresses, launch, &memory);
    return (struct located){access_offsets(site, &memory, batch, addresses->scratch),
                            base + memory.start, access_bytes(site, &memory)};
}
