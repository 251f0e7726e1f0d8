#include "host/format/backlog.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <utlist.h>

enum {
    PARCELS = 32,
    MOST_THREADS = 4,
    KEPT_BYTES = 1 << 20, /* a larger parcel gives its memory back */
    SMALL_BYTES = 4096,   /* packing this costs no more than waking a thread */
};

struct backlog {
    struct block_writer *blocks;
    struct parcel parcels[PARCELS];
    pthread_t threads[MOST_THREADS];
    unsigned thread_count, most_threads;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_spare;
    struct parcel *waiting, *spare; /* the latest spare is the likeliest to be in the cache */
    atomic_uint unwritten;
    unsigned flushers;
    bool closing;
};

static void write_and_free(struct backlog *backlog, struct parcel *parcel, bool was_waiting)
{
    if (parcel->block.key)
        block_writer_add_keyed(backlog->blocks, parcel->block, parcel->bytes.data, parcel->packing);
    if (parcel->bytes.capacity > KEPT_BYTES) {
        free(parcel->bytes.data);
        parcel->bytes = (struct bytes){};
    }
    pthread_mutex_lock(&backlog->lock);
    LL_PREPEND(backlog->spare, parcel);
    backlog->unwritten -= was_waiting;
    pthread_cond_broadcast(&backlog->has_spare);
    pthread_mutex_unlock(&backlog->lock);
}

static void *write_until_closed(void *argument)
{
    struct backlog *backlog = argument;
    for (;;) {
        pthread_mutex_lock(&backlog->lock);
        while (!backlog->waiting && !backlog->closing)
            pthread_cond_wait(&backlog->has_work, &backlog->lock);
        struct parcel *parcel = backlog->waiting;
        if (parcel)
            backlog->waiting = parcel->next;
        pthread_mutex_unlock(&backlog->lock);
        if (!parcel)
            return nullptr;
        write_and_free(backlog, parcel, true);
    }
}

static void add_thread(struct backlog *backlog)
{
    pthread_t *thread = &backlog->threads[backlog->thread_count];
    sigset_t all, before; /* the app's signals are for its own threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(thread, nullptr, write_until_closed, backlog) == 0) {
        pthread_setname_np(*thread, "cltrail-write");
        backlog->thread_count++;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

struct backlog *backlog_new(struct block_writer *blocks)
{
    struct backlog *backlog = malloc(sizeof *backlog);
    if (!backlog)
        return nullptr;
    cpu_set_t cores;
    int half = sched_getaffinity(0, sizeof cores, &cores) ? MOST_THREADS : CPU_COUNT(&cores) / 2;
    *backlog = (struct backlog){.blocks = blocks,
                                .most_threads = half < 1              ? 1
                                                : half > MOST_THREADS ? MOST_THREADS
                                                                      : half,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_work = PTHREAD_COND_INITIALIZER,
                                .has_spare = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < PARCELS; i++)
        LL_PREPEND(backlog->spare, &backlog->parcels[i]);
    return backlog;
}

void backlog_free(struct backlog *backlog)
{
    if (!backlog)
        return;
    pthread_mutex_lock(&backlog->lock);
    backlog->closing = true;
    pthread_cond_broadcast(&backlog->has_work);
    pthread_mutex_unlock(&backlog->lock);
    for (unsigned i = 0; i < backlog->thread_count; i++)
        pthread_join(backlog->threads[i], nullptr);
    for (int i = 0; i < PARCELS; i++)
        free(backlog->parcels[i].bytes.data);
    free(backlog);
}

struct parcel *backlog_take(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    while (!backlog->spare || backlog->flushers)
        pthread_cond_wait(&backlog->has_spare, &backlog->lock);
    struct parcel *parcel = backlog->spare;
    backlog->spare = parcel->next;
    pthread_mutex_unlock(&backlog->lock);
    parcel->bytes.size = 0;
    return parcel;
}

/* Returns false if there is no thread to write it. */
static bool hand_over(struct backlog *backlog, struct parcel *parcel)
{
    pthread_mutex_lock(&backlog->lock);
    if (backlog->thread_count <= backlog->unwritten &&
        backlog->thread_count < backlog->most_threads)
        add_thread(backlog);
    bool served = backlog->thread_count > 0;
    if (served) {
        LL_APPEND(backlog->waiting, parcel);
        backlog->unwritten++;
    }
    pthread_mutex_unlock(&backlog->lock);
    pthread_cond_signal(&backlog->has_work);
    return served;
}

uint64_t backlog_put(struct backlog *backlog, struct parcel *parcel, enum packing packing)
{
    const struct bytes *bytes = &parcel->bytes;
    if (bytes->failed || bytes->size > UINT32_MAX)
        block_writer_fail(backlog->blocks, bytes->failed ? ENOMEM : EOVERFLOW);
    uint64_t key = block_writer_error(backlog->blocks) ? 0 : content_key(bytes->data, bytes->size);
    bool is_new = key && !block_writer_holds(backlog->blocks, key);
    parcel->block =
        (struct block){.type = BLOCK_DATA, .size = (uint32_t)bytes->size, .key = is_new ? key : 0};
    parcel->packing = packing;
    bool is_quick = !is_new || (bytes->size <= SMALL_BYTES && backlog_is_empty(backlog));
    if (is_quick || !hand_over(backlog, parcel))
        write_and_free(backlog, parcel, false);
    return key;
}

bool backlog_is_empty(const struct backlog *backlog)
{
    return !backlog->unwritten;
}

void backlog_wait(struct backlog *backlog)
{
    if (backlog_is_empty(backlog))
        return;
    pthread_mutex_lock(&backlog->lock);
    backlog->flushers++;
    while (backlog->unwritten)
        pthread_cond_wait(&backlog->has_spare, &backlog->lock);
    backlog->flushers--;
    pthread_cond_broadcast(&backlog->has_spare);
    pthread_mutex_unlock(&backlog->lock);
}
