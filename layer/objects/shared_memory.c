#include "layer/objects/shared_memory.h"

#include "layer/driver.h"
#include "layer/hooks.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static uint32_t tree_size;

/* Allocations that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const struct cltrail_allocation *a = left, *b = right;
    return a->address + a->size <= b->address ? -1 : b->address + b->size <= a->address;
}

static struct cltrail_allocation *find(const void *address, size_t size)
{
    struct cltrail_allocation key = {(uintptr_t)address, size};
    struct cltrail_allocation **node = tfind(&key, &tree, compare);
    return node ? *node : nullptr;
}

static void remove_overlapping(const void *address, size_t size)
{
    for (struct cltrail_allocation *found; (found = find(address, size)); tree_size--) {
        tdelete(found, &tree, compare);
        free(found);
    }
}

void *shared_memory_add(void *address, size_t size)
{
    struct cltrail_allocation *allocation = address && size ? malloc(sizeof *allocation) : nullptr;
    if (!allocation)
        return address;
    *allocation = (struct cltrail_allocation){(uintptr_t)address, size};
    pthread_mutex_lock(&lock);
    remove_overlapping(address, size);
    if (tsearch(allocation, &tree, compare))
        tree_size++;
    else
        free(allocation);
    pthread_mutex_unlock(&lock);
    return address;
}

void shared_memory_remove(const void *address)
{
    pthread_mutex_lock(&lock);
    remove_overlapping(address, 1);
    pthread_mutex_unlock(&lock);
}

struct cltrail_argument shared_memory_describe(const void *pointer)
{
    struct cltrail_argument description = {.kind = CLTRAIL_ARGUMENT_SHARED,
                                           .memory = (uintptr_t)pointer};
    pthread_mutex_lock(&lock);
    const struct cltrail_allocation *allocation = find(pointer, 1);
    if (allocation) {
        description.memory = allocation->address;
        description.offset = (uintptr_t)pointer - allocation->address;
        description.size = allocation->size - description.offset;
    }
    pthread_mutex_unlock(&lock);
    return description;
}

static void append_in_order(const void *node, VISIT visit, void *context)
{
    struct cltrail_allocation **end = context;
    if (visit == postorder || visit == leaf)
        *(*end)++ = **(struct cltrail_allocation *const *)node;
}

struct cltrail_allocation *shared_memory_list(uint32_t *count)
{
    pthread_mutex_lock(&lock);
    struct cltrail_allocation *list = tree_size ? malloc(tree_size * sizeof *list) : nullptr;
    struct cltrail_allocation *end = list;
    if (list)
        twalk_r(tree, append_in_order, &end);
    *count = list ? tree_size : 0;
    pthread_mutex_unlock(&lock);
    return list;
}

static void *svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t size,
                          cl_uint alignment)
{
    return shared_memory_add(driver.clSVMAlloc(context, flags, size, alignment), size);
}

static void svm_free(cl_context context, void *address)
{
    shared_memory_remove(address);
    driver.clSVMFree(context, address);
}

/* With a callback, it is the app that frees, through clSVMFree. */
static cl_int enqueue_svm_free(cl_command_queue queue, cl_uint count, void **addresses,
                               void (*callback)(cl_command_queue, cl_uint, void **, void *),
                               void *data, cl_uint wait_count, const cl_event *waits,
                               cl_event *event)
{
    for (cl_uint i = 0; addresses && !callback && i < count; i++)
        shared_memory_remove(addresses[i]);
    return driver.clEnqueueSVMFree(queue, count, addresses, callback, data, wait_count, waits,
                                   event);
}

void shared_memory_hooks(cl_icd_dispatch *table)
{
    table->clSVMAlloc = svm_allocate;
    table->clSVMFree = svm_free;
    table->clEnqueueSVMFree = enqueue_svm_free;
}
