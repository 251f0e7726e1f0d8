/* Stored buffers in memory. An image is a range of addresses as large as its buffer, whose chunks
 * are unpacked when a replay first touches them. Threads share images. */
#ifndef CLTRAIL_IMAGES_H
#define CLTRAIL_IMAGES_H

#include "host/reader/trace.h"

#define IMAGE_FIRST_BUDGET ((uint64_t)256 << 20)
#define IMAGE_LAST_BUDGET ((uint64_t)4 << 30)

/* A stored buffer in a file. */
struct stored {
    const struct block *const *chunks; /* of type STORED */
    uint64_t size;
    uint64_t key; /* equal for equal contents */
};

/* False unless the file has every chunk of the argument's. */
bool stored_find(struct process *process, const struct cltrail_argument *argument,
                 struct stored *stored);

struct image_view {
    struct image *image;
    const void *data;
    const _Atomic uint8_t *present; /* for each chunk */
};

/* The view's image is null if there is no memory for it. */
struct image_view image_acquire(struct process *process, const struct stored *stored);
void image_release(struct image *image);

bool image_fetch(struct image *image, uint64_t chunk, struct codec *codec);

/* A retired image is freed once its users have let go, which they should do between work-groups. */
void images_retire(struct cltrail_trace *trace);
bool image_is_retired(const struct image *image);

#endif
