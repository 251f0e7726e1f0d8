/* Stored buffers. Where a buffer that a launch only reads feeds its addresses or branches, the
 * trace can hold a copy instead of the recorded values. A copy taken at the launch's place in its
 * queue is always right; a later launch reuses it only while the buffer is provably unchanged. */
#ifndef CLTRAIL_LAYER_STORED_H
#define CLTRAIL_LAYER_STORED_H

#include <stdatomic.h>
#include <stdint.h>

struct launch;
struct memory;
struct queue;

enum { MAX_WRITERS = 4 };

/* What has been done to an allocation. This module's lock guards it, and stored_copy. */
struct write_history {
    atomic_bool foreign;  /* it can change with no command that the layer sees */
    uint64_t version;     /* raised by each command that may write it */
    unsigned open_writes; /* calls in progress, and mappings */
    /* Queues with writes that may still be pending, each with a reference. */
    struct {
        struct queue *queue;
        uint64_t writes;
    } writers[MAX_WRITERS];
};

/* What is known of one buffer's contents since they last changed. */
struct stored_copy {
    uint64_t version, epoch;
    uint64_t stored;           /* the trace's copy, if it can be reused; otherwise 0 */
    const struct queue *taker; /* until that has been taken: the queue that it waits in */
    bool was_copied;           /* even if it cannot */
    uint64_t recorded_bytes;   /* what launches have paid for the lack of a copy */
    uint64_t hash;             /* of the last copy that could not be reused */
    bool changes_unseen;       /* that differed from the one before it */
};

/* A copy to be taken. It holds a reference to the memory, and has retained its handle. */
struct copy_order {
    struct copy_order *next;
    struct memory *memory;
    uint64_t stored;
    bool wants_hash, follows_copy;
    /* Set by whoever takes it. */
    uint64_t hash;
    bool failed;
};

/* The parameters, by bit, whose buffers are worth storing for this launch. */
uint64_t stored_offer(struct launch *launch);

/* Names the copies of some offered parameters in launch->arguments, and orders those that are new.
 * On failure it has done neither. */
bool stored_assign(struct launch *launch, uint64_t parameters);

/* Frees an order whose handle has been released. */
void copy_order_finish(struct copy_order *order);
void copy_orders_cancel(struct copy_order *orders);

/* The launch has been enqueued, and will write what it may. */
void stored_note_launch(const struct launch *launch);

/* Brackets a call that may write `memory`, or a mapping of it. `queue` is where the write is still
 * pending afterwards, or null. */
void stored_begin_write(struct memory *memory);
void stored_end_write(struct memory *memory, struct queue *queue);

/* Changes with each command that may write it. */
uint64_t stored_version(const struct memory *memory);

/* Something may have written any buffer. */
void stored_forget_all(void);
/* From now on, something may write any buffer at any time. */
void stored_stop_reusing(void);

void write_history_clear(struct write_history *history);

#endif
