#include "host/analysis/memory.h"

#include <glib.h>
#include <string.h>

/* No access is taken to be larger: an image's pixel size comes from the trace. */
enum { MAX_PIXEL_BYTES = 64, MAX_IMAGE_EXTENT = 1 << 28 };

struct memory memory_of(const struct cltrail_launch *launch, uint32_t object)
{
    const struct cltrail_kernel *kernel = launch->kernel;
    struct memory memory = {.space = CLTRAIL_SPACE_GLOBAL, .identity = ~(uint64_t)object};
    if (object >= kernel->object_count) {
        uint32_t index = object - kernel->object_count;
        if (index < launch->allocation_count) {
            memory.sized = true;
            memory.size = launch->allocations[index].size;
            memory.identity = launch->allocations[index].address;
        }
        return memory;
    }

    const struct cltrail_object *declared = &kernel->objects[object];
    memory.space = declared->space;
    if (declared->parameter < 0 || (uint32_t)declared->parameter >= launch->argument_count) {
        memory.size = declared->size;
        memory.sized = declared->size > 0;
        return memory;
    }

    const struct cltrail_argument *argument = &launch->arguments[declared->parameter];
    memory.size = argument->kind == CLTRAIL_ARGUMENT_NULL ? 0 : argument->size;
    memory.sized = memory.size > 0 || argument->kind == CLTRAIL_ARGUMENT_NULL;
    if (argument->memory && memory.space != CLTRAIL_SPACE_LOCAL) {
        memory.identity = argument->memory;
        memory.start = argument->offset;
    }
    if (memory.space == CLTRAIL_SPACE_IMAGE && argument->pixel_bytes <= MAX_PIXEL_BYTES) {
        int64_t extent[3];
        image_extent(argument, extent);
        memory.image = argument;
        memory.size = (uint64_t)extent[0] * extent[1] * extent[2] * MAX(argument->pixel_bytes, 1);
        memory.sized = argument->extent[0] > 0;
    }
    return memory;
}

const char *object_name(const struct cltrail_kernel *kernel, uint32_t object)
{
    return object < kernel->object_count ? kernel->objects[object].name : "(pointer from memory)";
}

void image_extent(const struct cltrail_argument *image, int64_t extent[3])
{
    for (int axis = 0; axis < 3; axis++)
        extent[axis] = (int64_t)CLAMP(image->extent[axis], 1, MAX_IMAGE_EXTENT);
    if (image->extent[3] > 1)
        extent[image->extent[1] > 1 ? 2 : 1] = (int64_t)MIN(image->extent[3], MAX_IMAGE_EXTENT);
}

static float float_of(int64_t bits)
{
    uint32_t word = (uint32_t)bits;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

/* A trace does not hold the sampler. Coordinates count as normalised if no lane is past 1.25: in
 * pixels, only the centre of the first one is that small. */
static bool looks_normalised(const struct cltrail_batch *batch)
{
    for (uint32_t i = 0; i < batch->count; i++)
        if (float_of(batch->values[i]) > 1.25f || (batch->y && float_of(batch->y[i]) > 1.25f))
            return false;
    return true;
}

const int64_t *access_offsets(const struct cltrail_site *site, const struct memory *memory,
                              const struct cltrail_batch *batch, int64_t *scratch)
{
    if (!memory->image)
        return batch->values;
    int64_t extent[3];
    image_extent(memory->image, extent);
    const int64_t *coordinates[3] = {batch->values, batch->y, batch->z};
    bool floats = site->form == CLTRAIL_FORM_FLOAT_COORDINATES;
    bool normalised = floats && looks_normalised(batch);
    uint64_t pitch = access_bytes(site, memory);
    uint32_t count = batch->count;

    memset(scratch, 0, count * sizeof *scratch);
    for (int axis = 0; axis < 3 && coordinates[axis]; axis++) {
        int64_t last = extent[axis] - 1;
        float scale = normalised ? (float)extent[axis] : 1;
        for (uint32_t i = 0; i < count; i++) {
            int64_t pixel = coordinates[axis][i];
            if (floats) {
                float position = float_of(pixel) * scale;
                pixel = position > 0 ? (int64_t)MIN(position, (float)last) : 0;
            }
            scratch[i] = (int64_t)((uint64_t)scratch[i] + (uint64_t)CLAMP(pixel, 0, last) * pitch);
        }
        pitch *= (uint64_t)extent[axis];
    }
    return scratch;
}
