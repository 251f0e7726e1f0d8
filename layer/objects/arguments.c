#include "layer/objects/arguments.h"

#include "layer/hooks.h"
#include "layer/objects/kernel.h"
#include "layer/objects/shared_memory.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* One setting of clSetKernelExecInfo. */
struct exec_info {
    struct exec_info *next;
    cl_kernel_exec_info name;
    size_t size;
    alignas(void *) unsigned char value[];
};

static const struct object_type sampler_type = {sizeof(struct object), nullptr, nullptr};

static bool is_large(const struct argument *argument)
{
    return argument->kind == ARGUMENT_BYTES && argument->size > sizeof argument->bytes.small;
}

const void *argument_bytes(const struct argument *argument)
{
    if (argument->kind == ARGUMENT_NO_BYTES)
        return nullptr;
    return is_large(argument) ? argument->bytes.large : argument->bytes.small;
}

static void *argument_handle(const struct argument *argument)
{
    void *handle;
    memcpy(&handle, argument->bytes.small, sizeof handle);
    return handle;
}

/* Nothing here knows the parameter's type. A null buffer looks like 8 zero bytes or like 8 bytes of
 * local memory, and the replay program, which does know, tells them apart. */
struct cltrail_argument argument_describe(const struct argument *argument)
{
    switch (argument->kind) {
    case ARGUMENT_BYTES:
        return (struct cltrail_argument){.kind = CLTRAIL_ARGUMENT_VALUE,
                                         .size = argument->size,
                                         .value = argument_bytes(argument)};
    case ARGUMENT_NO_BYTES:
        return (struct cltrail_argument){.kind = CLTRAIL_ARGUMENT_LOCAL, .size = argument->size};
    case ARGUMENT_MEMORY:
        return argument->memory->description;
    case ARGUMENT_POINTER:
        return argument_handle(argument) ? shared_memory_describe(argument_handle(argument))
                                         : (struct cltrail_argument){.kind = CLTRAIL_ARGUMENT_NULL};
    default:
        return (struct cltrail_argument){.kind = CLTRAIL_ARGUMENT_UNKNOWN};
    }
}

static void clear(struct argument *argument)
{
    if (is_large(argument))
        free(argument->bytes.large);
    object_unref(argument->memory);
    *argument = (struct argument){};
}

/* Takes over value.memory. */
static void assign(struct arguments *arguments, cl_uint index, struct argument value,
                   const void *bytes)
{
    if (index >= arguments->count) {
        object_unref(value.memory);
        return;
    }
    void *room = value.bytes.small;
    if (is_large(&value) && !(room = value.bytes.large = malloc(value.size))) {
        arguments->incomplete = true;
        return;
    }
    if (bytes)
        memcpy(room, bytes, value.size);
    clear(&arguments->list[index]);
    arguments->list[index] = value;
}

static void set_exec_info(struct arguments *arguments, cl_kernel_exec_info name, size_t size,
                          const void *value)
{
    struct exec_info *info;
    LL_SEARCH_SCALAR(arguments->exec_infos, info, name, name);
    if (info) {
        LL_DELETE(arguments->exec_infos, info);
        free(info);
    }
    if (!(info = malloc(sizeof *info + size))) {
        arguments->incomplete = true;
        return;
    }
    info->name = name;
    info->size = size;
    if (size)
        memcpy(info->value, value, size);
    LL_PREPEND(arguments->exec_infos, info);
}

bool arguments_init(struct arguments *arguments, cl_uint count)
{
    *arguments = (struct arguments){.list = calloc(count + 1, sizeof *arguments->list)};
    arguments->count = arguments->list ? count : 0;
    arguments->incomplete = !arguments->list;
    return arguments->list;
}

bool arguments_copy(struct arguments *to, const struct arguments *from)
{
    if (!arguments_init(to, from->count))
        return false;
    to->incomplete = from->incomplete;
    for (cl_uint i = 0; i < from->count; i++) {
        object_ref(from->list[i].memory);
        assign(to, i, from->list[i], argument_bytes(&from->list[i]));
    }
    for (const struct exec_info *info = from->exec_infos; info; info = info->next)
        set_exec_info(to, info->name, info->size, info->value);
    return !to->incomplete;
}

void arguments_free(struct arguments *arguments)
{
    for (cl_uint i = 0; i < arguments->count; i++)
        clear(&arguments->list[i]);
    free(arguments->list);
    for (struct exec_info *info = arguments->exec_infos, *next; info; info = next) {
        next = info->next;
        free(info);
    }
    *arguments = (struct arguments){};
}

static bool is_sampler(const void *handle)
{
    struct object *sampler = object_find(&sampler_type, handle);
    object_unref(sampler);
    return sampler;
}

bool arguments_are_usable(const struct arguments *arguments)
{
    for (cl_uint i = 0; i < arguments->count; i++) {
        const struct argument *argument = &arguments->list[i];
        if (argument->kind == ARGUMENT_UNSET ||
            (argument->memory && !argument->memory->object.holders) ||
            (argument->kind == ARGUMENT_SAMPLER && !is_sampler(argument_handle(argument))))
            return false;
    }
    return !arguments->incomplete;
}

cl_int arguments_apply(const struct arguments *arguments, cl_kernel kernel)
{
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < arguments->count && status == CL_SUCCESS; i++) {
        const struct argument *argument = &arguments->list[i];
        status = argument->kind == ARGUMENT_POINTER
                     ? argument->set_pointer(kernel, i, argument_handle(argument))
                     : driver.clSetKernelArg(kernel, i, argument->size, argument_bytes(argument));
    }
    for (const struct exec_info *info = arguments->exec_infos; info && status == CL_SUCCESS;
         info = info->next)
        status = driver.clSetKernelExecInfo(kernel, info->name, info->size, info->value);
    return status;
}

void arguments_withdraw(const struct arguments *arguments, cl_kernel kernel)
{
    cl_mem none = nullptr;
    for (cl_uint i = 0; i < arguments->count; i++) {
        const struct memory *memory = arguments->list[i].memory;
        if (memory && memory->description.kind == CLTRAIL_ARGUMENT_BUFFER)
            driver.clSetKernelArg(kernel, i, sizeof none, &none);
    }
}

static void count_handles(const struct arguments *arguments, cl_int (*count_memory)(cl_mem),
                          cl_int (*count_sampler)(cl_sampler))
{
    for (cl_uint i = 0; i < arguments->count; i++) {
        const struct argument *argument = &arguments->list[i];
        if (argument->kind == ARGUMENT_MEMORY)
            count_memory(argument_handle(argument));
        else if (argument->kind == ARGUMENT_SAMPLER)
            count_sampler(argument_handle(argument));
    }
}

void arguments_retain(const struct arguments *arguments)
{
    count_handles(arguments, driver.clRetainMemObject, driver.clRetainSampler);
}

void arguments_release(const struct arguments *arguments)
{
    count_handles(arguments, driver.clReleaseMemObject, driver.clReleaseSampler);
}

static void mirror(cl_kernel handle, cl_uint index, struct argument value, const void *bytes)
{
    struct kernel *kernel = kernel_find(handle);
    if (kernel)
        assign(&kernel->arguments, index, value, bytes);
    else
        object_unref(value.memory);
    object_unref(kernel);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *bytes)
{
    cl_int status = driver.clSetKernelArg(kernel, index, size, bytes);
    if (status != CL_SUCCESS)
        return status;
    struct argument value = {.kind = bytes ? ARGUMENT_BYTES : ARGUMENT_NO_BYTES, .size = size};
    if (bytes && size == sizeof(void *)) {
        void *handle;
        memcpy(&handle, bytes, size);
        if ((value.memory = memory_find(handle)))
            value.kind = ARGUMENT_MEMORY;
        else if (is_sampler(handle))
            value.kind = ARGUMENT_SAMPLER;
    }
    mirror(kernel, index, value, bytes);
    return status;
}

cl_int arguments_set_pointer(cl_kernel kernel, cl_uint index, const void *pointer,
                             pointer_setter setter)
{
    struct argument value = {
        .kind = ARGUMENT_POINTER, .size = sizeof pointer, .set_pointer = setter};
    cl_int status = setter(kernel, index, pointer);
    if (status == CL_SUCCESS)
        mirror(kernel, index, value, &pointer);
    return status;
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return arguments_set_pointer(kernel, index, pointer, driver.clSetKernelArgSVMPointer);
}

static cl_int set_kernel_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                   const void *value)
{
    cl_int status = driver.clSetKernelExecInfo(handle, name, size, value);
    struct kernel *kernel = status == CL_SUCCESS ? kernel_find(handle) : nullptr;
    if (kernel)
        set_exec_info(&kernel->arguments, name, value ? size : 0, value);
    object_unref(kernel);
    return status;
}

static cl_sampler add_sampler(cl_sampler handle)
{
    struct object *sampler = handle ? object_new(&sampler_type) : nullptr;
    if (sampler)
        object_register(sampler, handle);
    return handle;
}

static cl_sampler create_sampler(cl_context context, cl_bool normalized,
                                 cl_addressing_mode addressing, cl_filter_mode filter,
                                 cl_int *status)
{
    return add_sampler(driver.clCreateSampler(context, normalized, addressing, filter, status));
}

static cl_sampler create_sampler_with_properties(cl_context context,
                                                 const cl_sampler_properties *properties,
                                                 cl_int *status)
{
    return add_sampler(driver.clCreateSamplerWithProperties(context, properties, status));
}

DEFINE_COUNTING_HOOKS(Sampler, cl_sampler, sampler_type)

void argument_hooks(cl_icd_dispatch *table)
{
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = set_svm_argument;
    table->clSetKernelExecInfo = set_kernel_exec_info;
    table->clCreateSampler = create_sampler;
    table->clCreateSamplerWithProperties = create_sampler_with_properties;
    table->clRetainSampler = retain_Sampler;
    table->clReleaseSampler = release_Sampler;
}
