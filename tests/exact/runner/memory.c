#include "tests/exact/runner/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CHANNELS = 4 };

static const size_t image_origin[3];

struct memory *memories_find(struct memories *memories, const char *name)
{
    for (unsigned i = 0; i < memories->count; i++)
        if (!strcmp(memories->items[i].name, name))
            return &memories->items[i];
    return nullptr;
}

static void create_image(const struct app *app, struct memory *memory, const char *sizes)
{
    static const cl_mem_object_type shapes[] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                CL_MEM_OBJECT_IMAGE3D};
    static const cl_channel_type channel_types[] = {
        [SIGNED] = CL_SIGNED_INT32, [UNSIGNED] = CL_UNSIGNED_INT32, [FLOATING] = CL_FLOAT};
    size_t *region = memory->region;
    region[1] = region[2] = 1;
    unsigned dimensions = parse_sizes(sizes, region);
    memory->count = region[0] * region[1] * region[2] * CHANNELS;

    cl_image_format format = {CL_RGBA, channel_types[memory->type->kind]};
    cl_image_desc description = {.image_type = shapes[dimensions - 1],
                                 .image_width = region[0],
                                 .image_height = region[1],
                                 .image_depth = region[2]};
    cl_int status;
    memory->handle =
        clCreateImage(app->context, CL_MEM_READ_WRITE, &format, &description, nullptr, &status);
    app_check(status, "clCreateImage");
}

void memories_define(struct memories *memories, char *line, bool image, uint64_t seed)
{
    const struct app *app = memories->app;
    const char *name = required_word(&line, "name");
    const struct type *type = type_named(required_word(&line, "type"));
    const char *size = required_word(&line, "size");

    struct memory *memory = memories_find(memories, name);
    if (!memory) {
        if (memories->count == MAX_MEMORIES)
            app_fail("more than %d buffers and images", MAX_MEMORIES);
        memory = &memories->items[memories->count++];
        *memory = (struct memory){.name = strdup(name), .type = type};
        if (image) {
            create_image(app, memory, size);
        } else {
            memory->count = strtoull(size, nullptr, 0);
            memory->handle = app_buffer(app, memory->count * type->size, nullptr);
        }
    }

    size_t bytes = memory->count * memory->type->size;
    void *values = app_allocate(bytes);
    values_fill(memory->type, line, XXH64(name, strlen(name), seed), values, memory->count);
    if (image)
        CHECK(clEnqueueWriteImage(app->queue, memory->handle, CL_TRUE, image_origin, memory->region,
                                  0, 0, values, 0, nullptr, nullptr));
    else
        app_write(app, memory->handle, bytes, values);
    free(values);
}

void memories_print(const struct memories *memories, bool values)
{
    for (unsigned i = 0; i < memories->count; i++) {
        const struct memory *memory = &memories->items[i];
        size_t bytes = memory->count * memory->type->size;
        void *contents = app_allocate(bytes);
        if (memory->region[0])
            CHECK(clEnqueueReadImage(memories->app->queue, memory->handle, CL_TRUE, image_origin,
                                     memory->region, 0, 0, contents, 0, nullptr, nullptr));
        else
            app_read(memories->app, memory->handle, bytes, contents);

        fputs(memory->name, stdout);
        if (values)
            values_print(memory->type, contents, memory->count);
        else
            printf(" %016" PRIx64, XXH64(contents, bytes, 0));
        putchar('\n');
        free(contents);
    }
}

void memories_release(struct memories *memories)
{
    for (unsigned i = 0; i < memories->count; i++) {
        CHECK(clReleaseMemObject(memories->items[i].handle));
        free(memories->items[i].name);
    }
}
