#include "host/reader/images.h"

#include <sys/mman.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { CHUNK_LOCKS = 8, IMAGE_OVERHEAD_BYTES = 64 << 10 };

struct image {
    struct stored stored;
    struct process *process;
    uint8_t *data;
    _Atomic uint8_t *present;
    _Atomic uint64_t bytes; /* in memory */
    _Atomic unsigned users; /* the trace's table is one, until the image is retired */
    _Atomic bool retired;
    pthread_mutex_t locks[CHUNK_LOCKS];
    UT_hash_handle hh;
};

static uint64_t chunk_count(uint64_t size)
{
    return (size + TRACE_CHUNK_BYTES - 1) / TRACE_CHUNK_BYTES;
}

bool stored_find(struct process *process, const struct cltrail_argument *argument,
                 struct stored *stored)
{
    const struct block_list *list = &process->lists[BLOCK_STORED];
    size_t at;
    FIRST_WHERE(at, list->count, list->blocks[at]->first >= argument->stored);
    *stored = (struct stored){list->blocks + at, argument->size, argument->size};
    uint64_t count = chunk_count(argument->size);
    if (!count || count > list->count - at)
        return false;
    for (uint64_t i = 0; i < count; i++) {
        const struct block *chunk = stored->chunks[i];
        if (chunk->first != argument->stored || chunk->count != i)
            return false;
        stored->key = XXH3_64bits_withSeed(&chunk->key, sizeof chunk->key, stored->key);
    }
    return true;
}

void image_release(struct image *image)
{
    if (!image || --image->users)
        return;
    if (image->data != MAP_FAILED)
        munmap(image->data, image->stored.size);
    for (size_t i = 0; i < CHUNK_LOCKS; i++)
        pthread_mutex_destroy(&image->locks[i]);
    free((void *)image->present);
    free(image);
}

static struct image *image_new(struct process *process, const struct stored *stored)
{
    struct image *image = calloc(1, sizeof *image);
    if (!image)
        return nullptr;
    image->stored = *stored;
    image->process = process;
    image->users = 1;
    for (size_t i = 0; i < CHUNK_LOCKS; i++)
        pthread_mutex_init(&image->locks[i], nullptr);
    image->present = calloc(chunk_count(stored->size), sizeof *image->present);
    image->data = mmap(nullptr, stored->size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (image->present && image->data != MAP_FAILED) {
        HASH_ADD(hh, process->trace->images, stored.key, sizeof stored->key, image);
        process->trace->image_bytes += IMAGE_OVERHEAD_BYTES;
    }
    if (image->hh.tbl)
        return image;
    image_release(image);
    return nullptr;
}

struct image_view image_acquire(struct process *process, const struct stored *stored)
{
    struct cltrail_trace *trace = process->trace;
    pthread_mutex_lock(&trace->image_lock);
    struct image *image;
    HASH_FIND(hh, trace->images, &stored->key, sizeof stored->key, image);
    if (!image)
        image = image_new(process, stored);
    else if (image->stored.size != stored->size)
        image = nullptr; /* keys can be made to collide */
    struct image_view view = {};
    if (image) {
        image->users++;
        view = (struct image_view){image, image->data, image->present};
    }
    pthread_mutex_unlock(&trace->image_lock);
    return view;
}

static bool unpack_chunk(struct image *image, uint64_t chunk, struct codec *codec)
{
    struct process *process = image->process;
    uint64_t start = chunk * TRACE_CHUNK_BYTES, left = image->stored.size - start;
    const struct block *block = process_find_data(process, image->stored.chunks[chunk]->key);
    if (!block)
        return false;
    if (image->bytes > IMAGE_LAST_BUDGET || process->trace->image_bytes > 2 * IMAGE_LAST_BUDGET) {
        trace_warn(process->trace, WARN_REPLAY,
                   "a work-group reads stored buffers past the limit of %d GiB",
                   (int)(IMAGE_LAST_BUDGET >> 30));
        return false;
    }
    if (block->size != (left < TRACE_CHUNK_BYTES ? left : TRACE_CHUNK_BYTES) ||
        !block_file_read(&process->file, block, codec, image->data + start)) {
        process_report_block(process, block);
        return false;
    }
    image->bytes += block->size;
    process->trace->image_bytes += block->size;
    return true;
}

bool image_fetch(struct image *image, uint64_t chunk, struct codec *codec)
{
    if (chunk >= chunk_count(image->stored.size))
        return false;
    pthread_mutex_t *lock = &image->locks[chunk % CHUNK_LOCKS];
    pthread_mutex_lock(lock);
    bool present = image->present[chunk] || unpack_chunk(image, chunk, codec);
    image->present[chunk] = present;
    pthread_mutex_unlock(lock);
    return present;
}

void images_retire(struct cltrail_trace *trace)
{
    pthread_mutex_lock(&trace->image_lock);
    struct image *image = trace->images;
    HASH_CLEAR(hh, trace->images);
    for (struct image *next; image; image = next) {
        next = image->hh.next;
        image->retired = true;
        image_release(image);
    }
    trace->image_bytes = 0;
    pthread_mutex_unlock(&trace->image_lock);
}

bool image_is_retired(const struct image *image)
{
    return atomic_load_explicit(&image->retired, memory_order_relaxed);
}
