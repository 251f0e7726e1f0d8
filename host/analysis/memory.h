/* The memory behind a batch's object in one launch, and the byte offsets of image accesses. */
#ifndef CLTRAIL_ANALYSIS_MEMORY_H
#define CLTRAIL_ANALYSIS_MEMORY_H

#include "cltrail/reader.h"
#include "host/analysis/lanes.h"

struct memory {
    enum cltrail_space space;
    bool sized;
    uint64_t size;
    uint64_t identity; /* equal for aliases, and for sub-buffers of one parent */
    uint64_t start;    /* of the object, in the memory of that identity */
    const struct cltrail_argument *image;
};

struct memory memory_of(const struct cltrail_launch *launch, uint32_t object);

static inline bool memory_holds(const struct memory *memory, int64_t offset, uint64_t bytes)
{
    return !memory->sized || (bytes <= memory->size && (uint64_t)offset <= memory->size - bytes);
}

/* Analyses by object treat all that is reached through loaded pointers as one, the last. */
static inline uint32_t folded_object(const struct cltrail_kernel *kernel, uint32_t object)
{
    return object < kernel->object_count ? object : kernel->object_count;
}

const char *object_name(const struct cltrail_kernel *kernel, uint32_t object);

static inline bool site_is_access(const struct cltrail_site *site)
{
    return site->kind == CLTRAIL_KIND_LOAD || site->kind == CLTRAIL_KIND_STORE ||
           site->kind == CLTRAIL_KIND_ATOMIC;
}

static inline bool site_is_loop(const struct cltrail_site *site)
{
    return site->form == CLTRAIL_FORM_LOOP || site->form == CLTRAIL_FORM_DO_LOOP;
}

static inline uint32_t access_bytes(const struct cltrail_site *site, const struct memory *memory)
{
    uint32_t bytes = memory->image ? memory->image->pixel_bytes : site->size;
    return bytes ? bytes : 1;
}

/* A batch's byte offsets: its own values, or for an image the nearest pixels' offsets as if rows
 * lay end to end, which are written to `scratch`. */
const int64_t *access_offsets(const struct cltrail_site *site, const struct memory *memory,
                              const struct cltrail_batch *batch, int64_t *scratch);

/* The size of an image along x, y and z; an array's layers are its last axis. */
void image_extent(const struct cltrail_argument *image, int64_t extent[3]);

#endif
