/* A mirror of what the app has set on a kernel, which can be applied to another kernel. */
#ifndef CLTRAIL_LAYER_ARGUMENTS_H
#define CLTRAIL_LAYER_ARGUMENTS_H

#include "layer/objects/memory.h"

/* clSetKernelArgSVMPointer, or an extension's function like it. */
typedef cl_int (*pointer_setter)(cl_kernel kernel, cl_uint index, const void *pointer);

struct argument {
    enum {
        ARGUMENT_UNSET,
        ARGUMENT_BYTES,
        ARGUMENT_NO_BYTES, /* local memory, or a null buffer */
        ARGUMENT_MEMORY,
        ARGUMENT_SAMPLER,
        ARGUMENT_POINTER,
    } kind;
    size_t size;
    union {
        unsigned char small[16];
        void *large;
    } bytes; /* see argument_bytes */
    struct memory *memory;
    pointer_setter set_pointer;
};

struct arguments {
    cl_uint count;
    struct argument *list;
    struct exec_info *exec_infos;
    bool incomplete; /* memory ran out while mirroring */
};

const void *argument_bytes(const struct argument *argument);
struct cltrail_argument argument_describe(const struct argument *argument);

/* Both leave something for arguments_free even if they fail. */
bool arguments_init(struct arguments *arguments, cl_uint count);
bool arguments_copy(struct arguments *to, const struct arguments *from);
void arguments_free(struct arguments *arguments);

/* Calls `setter`, and mirrors the argument if it succeeds. */
cl_int arguments_set_pointer(cl_kernel kernel, cl_uint index, const void *pointer,
                             pointer_setter setter);

/* Whether all are set, and to objects that the app still holds. */
bool arguments_are_usable(const struct arguments *arguments);

cl_int arguments_apply(const struct arguments *arguments, cl_kernel kernel);

/* Some drivers let a kernel keep its buffers alive; the app must not see ours do that. */
void arguments_withdraw(const struct arguments *arguments, cl_kernel kernel);

/* Keeps their memory objects and samplers alive, as an enqueued command would. */
void arguments_retain(const struct arguments *arguments);
void arguments_release(const struct arguments *arguments);

#endif
