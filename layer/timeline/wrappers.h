/* What the generated wrappers (generate_wrappers.py) offer and use. Each times a call of `watched`,
 * logs it with its arguments, and hands the command of an enqueue to commands.c. */
#ifndef CLTRAIL_TIMELINE_WRAPPERS_H
#define CLTRAIL_TIMELINE_WRAPPERS_H

#include "layer/timeline/commands.h"
#include "layer/timeline/control.h"
#include "layer/timeline/log.h"
#include "layer/timeline/profiling.h"

#include <string.h>

enum { EXTENSION_PLATFORMS = 4 };

/* A function that apps reach by its address. wrappers[i] calls targets[i]. */
struct extension {
    const char *name;
    _Atomic(void *) *targets;
    void *wrappers[EXTENSION_PLATFORMS];
};
extern const struct extension extensions[]; /* ends with a null name */

/* The stage below, with the few calls that the timeline must act on replaced. */
extern cl_icd_dispatch watched;

void wrappers_install(cl_icd_dispatch *table);

/* A call may have failed because its pointers or lengths are wrong, so what they point to is logged
 * only if the status shows that the driver has read it. */
static inline bool status_allows_reading(cl_int status)
{
    switch (status) {
    case CL_SUCCESS:
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
    case CL_LINK_PROGRAM_FAILURE:
    case CL_INVALID_BUILD_OPTIONS:
    case CL_INVALID_KERNEL_NAME:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_GLOBAL_WORK_SIZE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return true;
    default:
        return false;
    }
}

static inline size_t text_length(const char *text, cl_int status)
{
    return text && status_allows_reading(status) ? strlen(text) : 0;
}

/* The words of a list of names and values, before the name 0 that ends it. */
static inline size_t property_words(const void *list, size_t word_size)
{
    static const uint64_t zero;
    size_t count = 0;
    while (list && memcmp((const char *)list + count * word_size, &zero, word_size) != 0)
        count += 2;
    return count;
}

static inline void encode_image_extent(struct encoder *log, const cl_image_desc *image)
{
    size_t extent[4] = {};
    if (image) {
        extent[0] = image->image_width;
        extent[1] = image->image_height;
        extent[2] = image->image_depth;
        extent[3] = image->image_array_size;
    }
    encode_list(log, image ? extent : nullptr, sizeof *extent, 4, 4);
}

static inline size_t memory_size(cl_mem memory)
{
    size_t size = 0;
    if (memory)
        below->clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, nullptr);
    return size;
}

#endif
