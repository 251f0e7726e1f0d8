#include "host/analysis/likeness.h"

#include "cltrail/events.h"

#include <string.h>

guint kernel_hash(const void *pointer)
{
    const struct cltrail_kernel *kernel = pointer;
    guint hash = g_str_hash(kernel->name) ^ g_str_hash(kernel->place.file);
    for (uint32_t site = 0; site < kernel->site_count; site++)
        hash = hash * 31 + g_str_hash(kernel->sites[site].text) + kernel->sites[site].place.line;
    for (uint32_t object = 0; object < kernel->object_count; object++)
        hash = hash * 31 + (guint)kernel->objects[object].size;
    return hash;
}

static bool same_place(struct cltrail_place a, struct cltrail_place b)
{
    return a.line == b.line && strcmp(a.file, b.file) == 0;
}

static bool same_site(const struct cltrail_site *a, const struct cltrail_site *b)
{
    bool same = same_place(a->place, b->place) && a->kind == b->kind && a->form == b->form &&
                a->space == b->space && a->size == b->size && a->same_value == b->same_value &&
                a->case_count == b->case_count && strcmp(a->text, b->text) == 0;
    for (uint32_t label = 0; same && label < a->case_count; label++)
        same = a->cases[label] == b->cases[label];
    return same;
}

static bool same_object(const struct cltrail_object *a, const struct cltrail_object *b)
{
    return a->space == b->space && a->parameter == b->parameter && a->size == b->size &&
           strcmp(a->name, b->name) == 0;
}

static bool same_block(const struct cltrail_block *a, const struct cltrail_block *b)
{
    bool same = a->call == b->call && a->float_operations == b->float_operations &&
                a->place_count == b->place_count;
    for (uint32_t i = 0; same && i < a->place_count; i++)
        same = same_place(a->places[i], b->places[i]);
    return same;
}

gboolean kernels_alike(const void *left, const void *right)
{
    const struct cltrail_kernel *a = left, *b = right;
    bool same = strcmp(a->name, b->name) == 0 && same_place(a->place, b->place) &&
                a->site_count == b->site_count && a->object_count == b->object_count &&
                a->block_count == b->block_count;
    for (uint32_t site = 0; same && site < a->site_count; site++)
        same = same_site(&a->sites[site], &b->sites[site]);
    for (uint32_t object = 0; same && object < a->object_count; object++)
        same = same_object(&a->objects[object], &b->objects[object]);
    for (uint32_t block = 0; same && block < a->block_count; block++)
        same = same_block(&a->blocks[block], &b->blocks[block]);
    return same;
}
