/* Shadow kernels. An executable is what one build of an app's program made for one device. It has
 * a shadow for each kernel that was launched; a shadow has a variant for each set of stored
 * buffers, and a variant has builds. All are made on first use, and live as long as the executable,
 * so pointers to them stay valid while a reference to it is held. */
#ifndef CLTRAIL_LAYER_SHADOW_H
#define CLTRAIL_LAYER_SHADOW_H

#include "host/format/instrument_protocol.h"
#include "layer/instrumenter/message.h"
#include "layer/objects/device.h"
#include "layer/objects/object.h"

#include <pthread.h>

struct shadow_build {
    struct shadow_build *next;
    bool checked;
    unsigned register_limit; /* or 0 */
    char *failure;           /* why `kernel` is null */
    cl_kernel kernel;
    atomic_bool has_run;
    pthread_mutex_t lock; /* held from setting the kernel's arguments until it is enqueued */
};

/* What earlier launches showed of a variant's streams. Only the gathering thread uses it. */
struct stream_history {
    uint32_t slot_words; /* 0 before the first launch */
    double pool_words_per_item;
    uint64_t values_hash; /* of the last launch's by-value arguments */
};

struct variant {
    struct variant *next;
    uint64_t requested; /* parameters that the host offered to store */
    char *failure;      /* why it could not be instrumented; the rest is then unset */
    struct message reply;
    struct shadow_summary summary;
    uint64_t program_key; /* 0 until the trace holds the replay program */
    struct shadow_build *builds;
    _Atomic uint64_t checked_items; /* work-items launched with a checked build */
    atomic_bool was_checked;        /* the latest launch */
    _Atomic uint64_t recorded_bytes, recorded_items;
    struct stream_history history;
};

static inline bool variant_has_probes(const struct variant *variant)
{
    return ct_columns(variant->summary.shapes[0]) > 0;
}

struct shadow {
    struct shadow *next;
    struct executable *executable;
    char *name;
    size_t required_local_size[3], max_group_items; /* of the app's kernel */
    pthread_mutex_t lock;
    struct variant *variants;
    struct sampler *sampler;
    /* By parameter: copies taken since one was last reused. Under the lock of stored.c. */
    uint8_t unused_copies[SHADOW_MASK_PARAMETERS];
};

struct executable {
    struct object object;
    cl_context context;
    const struct device *device;
    pthread_mutex_t lock;
    pthread_cond_t prepared;
    bool is_prepared;
    /* The fields `unit` and `options` for each translation unit, and `link-options` if they were
     * linked; or `error` and perhaps `remedy`. Fixed once prepared, like the three below. */
    struct message units;
    char *failure, *remedy;
    bool allows_uneven_groups;
    struct shadow *shadows;
};

/* Null if out of memory. */
struct executable *executable_new(cl_context context, const struct device *device);

/* Takes over `units`. Call it once; until then executable_wait blocks. */
void executable_prepare(struct executable *executable, struct message units);
void executable_wait(struct executable *executable);

/* Each returns null if out of memory, or if making it would need a compiler after exit began. */
struct shadow *executable_shadow(struct executable *executable, cl_kernel kernel, const char *name);
struct variant *shadow_variant(struct shadow *shadow, uint64_t stored);
struct shadow_build *shadow_build(struct shadow *shadow, struct variant *variant, bool checked,
                                  size_t group_items);

/* For trace_launch.program. */
uint64_t shadow_program_key(struct shadow *shadow, struct variant *variant);

#endif
