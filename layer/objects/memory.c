#include "layer/objects/memory.h"

#include "layer/hooks.h"

static const struct object_type memory_type;

static void abandon_memory(void *object)
{
    struct memory *memory = object;
    if (memory->parent)
        object_drop(&memory_type, memory->parent->object.handle);
    write_history_clear(&memory->history);
}

static void destroy_memory(void *object)
{
    struct memory *memory = object;
    write_history_clear(&memory->history);
    object_unref(memory->parent);
}

static const struct object_type memory_type = {sizeof(struct memory), abandon_memory,
                                               destroy_memory};

struct memory *memory_find(cl_mem handle)
{
    return object_find(&memory_type, handle);
}

static uint64_t image_size(cl_mem image, cl_image_info name)
{
    size_t value = 0;
    driver.clGetImageInfo(image, name, sizeof value, &value, nullptr);
    return value;
}

static void describe_image(cl_mem image, struct cltrail_argument *description)
{
    description->kind = CLTRAIL_ARGUMENT_IMAGE;
    description->extent[0] = image_size(image, CL_IMAGE_WIDTH);
    description->extent[1] = image_size(image, CL_IMAGE_HEIGHT);
    description->extent[2] = image_size(image, CL_IMAGE_DEPTH);
    description->extent[3] = image_size(image, CL_IMAGE_ARRAY_SIZE);
    description->pixel_bytes = (uint32_t)image_size(image, CL_IMAGE_ELEMENT_SIZE);
}

#define QUERY(handle, name, value)                                                                 \
    driver.clGetMemObjectInfo(handle, name, sizeof(value), &(value), nullptr)

static cl_mem add_view(cl_mem handle, cl_mem parent, bool foreign)
{
    static _Atomic uint64_t allocations;
    struct memory *memory = handle ? object_new(&memory_type) : nullptr;
    if (!memory)
        return handle;
    cl_mem_object_type type = 0;
    cl_mem_flags flags = 0;
    size_t size = 0, offset = 0;
    QUERY(handle, CL_MEM_TYPE, type);
    QUERY(handle, CL_MEM_FLAGS, flags);
    QUERY(handle, CL_MEM_SIZE, size);
    memory->description.size = size;
    if (type == CL_MEM_OBJECT_BUFFER)
        memory->description.kind = CLTRAIL_ARGUMENT_BUFFER;
    else if (type != CL_MEM_OBJECT_PIPE)
        describe_image(handle, &memory->description);

    memory->parent = parent ? memory_find(parent) : nullptr;
    if (memory->parent) {
        object_hold(&memory_type, parent);
        if (type == CL_MEM_OBJECT_BUFFER)
            QUERY(handle, CL_MEM_OFFSET, offset);
        memory->root = memory->parent->root;
        memory->description.memory = memory->parent->description.memory;
        memory->description.offset = memory->parent->description.offset + offset;
    } else {
        memory->root = memory;
        memory->description.memory = ++allocations;
        if (flags & CL_MEM_USE_HOST_PTR)
            QUERY(handle, CL_MEM_HOST_PTR, memory->host_address);
    }
    /* Commands that write images are not watched, so a buffer under one counts as foreign too. */
    if (foreign || (parent && !memory->parent) || flags & CL_MEM_USE_HOST_PTR ||
        type != CL_MEM_OBJECT_BUFFER)
        memory->root->history.foreign = true;
    object_register(memory, handle);
    return handle;
}

cl_mem memory_add(cl_mem handle, bool foreign)
{
    return add_view(handle, nullptr, foreign);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    return memory_add(driver.clCreateBuffer(context, flags, size, host, status), false);
}

/* Properties are how memory is imported from another API. */
static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *host,
                                            cl_int *status)
{
    cl_mem handle =
        driver.clCreateBufferWithProperties(context, properties, flags, size, host, status);
    return memory_add(handle, handle && properties && properties[0]);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *region, cl_int *status)
{
    return add_view(driver.clCreateSubBuffer(parent, flags, type, region, status), parent, false);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *status)
{
    cl_mem handle = driver.clCreateImage(context, flags, format, shape, host, status);
    return add_view(handle, handle ? shape->buffer : nullptr, true);
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *shape, void *host, cl_int *status)
{
    cl_mem handle =
        driver.clCreateImageWithProperties(context, properties, flags, format, shape, host, status);
    return add_view(handle, handle ? shape->buffer : nullptr, true);
}

/* The other ways to a memory object: name, parameters between the flags and the status, and the
 * same as arguments. */
#define OTHER_CREATORS(X)                                                                          \
    X(clCreateImage2D,                                                                             \
      (const cl_image_format *format, size_t width, size_t height, size_t pitch, void *host),      \
      (format, width, height, pitch, host))                                                        \
    X(clCreateImage3D,                                                                             \
      (const cl_image_format *format, size_t width, size_t height, size_t depth, size_t pitch,     \
       size_t slice_pitch, void *host),                                                            \
      (format, width, height, depth, pitch, slice_pitch, host))                                    \
    X(clCreatePipe, (cl_uint size, cl_uint packets, const cl_pipe_properties *properties),         \
      (size, packets, properties))                                                                 \
    X(clCreateFromGLBuffer, (cl_GLuint buffer), (buffer))                                          \
    X(clCreateFromGLRenderbuffer, (cl_GLuint buffer), (buffer))                                    \
    X(clCreateFromGLTexture, (cl_GLenum target, cl_GLint level, cl_GLuint texture),                \
      (target, level, texture))                                                                    \
    X(clCreateFromGLTexture2D, (cl_GLenum target, cl_GLint level, cl_GLuint texture),              \
      (target, level, texture))                                                                    \
    X(clCreateFromGLTexture3D, (cl_GLenum target, cl_GLint level, cl_GLuint texture),              \
      (target, level, texture))

#define UNPACK(...) __VA_ARGS__
#define DEFINE_CREATOR(name, parameters, arguments)                                                \
    static cl_mem wrap_##name(cl_context context, cl_mem_flags flags, UNPACK parameters,           \
                              cl_int *status)                                                      \
    {                                                                                              \
        return memory_add(driver.name(context, flags, UNPACK arguments, status), true);            \
    }
OTHER_CREATORS(DEFINE_CREATOR)

DEFINE_COUNTING_HOOKS(MemObject, cl_mem, memory_type)

void memory_hooks(cl_icd_dispatch *table)
{
    table->clCreateBuffer = create_buffer;
    table->clCreateBufferWithProperties = create_buffer_with_properties;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clCreateImage = create_image;
    table->clCreateImageWithProperties = create_image_with_properties;
#define HOOK_CREATOR(name, parameters, arguments) table->name = wrap_##name;
    OTHER_CREATORS(HOOK_CREATOR)
    table->clRetainMemObject = retain_MemObject;
    table->clReleaseMemObject = release_MemObject;
}
