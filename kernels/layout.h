/* The memory that the layer, a shadow kernel and the pack kernel share. This file is both C and
 * OpenCL C. Positions and sizes are in 32-bit words.
 *
 * A launch runs as one or more pieces. A piece is a box of work-groups, enqueued with no global
 * offset; the shadow kernel adds the piece's origin to its ids. Groups are numbered within the
 * piece, x fastest. The work buffer of a piece is
 *
 *     control | one frame per group | pool
 *     frame:  header | columns | `items` slots of `slot_words` words
 *
 * A column holds one word per work-item, in whole rows. A work-item's stream starts in its slot and
 * goes on in chunks claimed from the pool; the last word of a slot or chunk links to the next
 * chunk. */
#ifndef CT_LAYOUT_H
#define CT_LAYOUT_H

#ifdef CT_DEVICE
typedef uint ct_u32;
typedef ulong ct_u64;
#else
#include <stdint.h>
typedef uint32_t ct_u32;
typedef uint64_t ct_u64;
#endif

/* A shadow kernel's parameters are the app's, then `__global uint *work`, then this by value. */
typedef struct {
    ct_u64 origin[3];        /* global id of the piece's first work-item, the offset included */
    ct_u64 global_size[3];   /* these three describe the whole launch; unused dimensions are 1, */
    ct_u64 global_offset[3]; /* or 0 for offsets */
    ct_u32 group_count[3];
    ct_u32 first_group[3]; /* group id of the piece's first group */
    ct_u32 items;          /* work-items in a full group */
    ct_u32 frame_words;    /* see ct_frame_words */
    ct_u32 slot_words;     /* at least 2 for a kernel with a stream, otherwise 0 */
    ct_u32 pool_start;     /* the end of the last frame */
    ct_u32 pool_words;     /* at least 2 * CT_CHUNK_MAX_WORDS for a kernel with a stream */
    ct_u32 admit_words;    /* a group defers itself if more of the pool is used; or CT_ADMIT_ALL */
    ct_u32 pass;           /* from 1 to CT_PASS_MAX, and different from all earlier passes */
    ct_u32 first_pass;     /* of this piece: a group that ran in a pass since then is done */
} ct_piece;

#define CT_ADMIT_ALL 0xffffffffu
#define CT_PASS_MAX 0x7fffffffu

/* Control words. The host zeroes them when it makes the buffer; pack resets CT_POOL_USED. */
#define CT_POOL_USED 0
#define CT_CONTROL_WORDS 16

/* A frame's header. CT_FRAME_STATE is 2 * pass if the group ran in that pass, which also proves
 * that it ran, and one more if it deferred itself: it then ran none of the app's code, and the host
 * enqueues the piece again with the next pass. Only kernels with a stream defer, and unless
 * admit_words is CT_ADMIT_ALL their frames' states must be zero before the piece's first pass:
 * ct_reset does that. */
#define ct_frame_start(piece, group) (CT_CONTROL_WORDS + (group) * (piece).frame_words)
#define CT_FRAME_STATE 0
#define CT_FRAME_ITEMS 1 /* fewer than `items` at the edge of an uneven launch */
#define CT_FRAME_BASES 2 /* two words for the address of each object that has a base */

/* ct_pack works on a row of words at once. */
#define CT_ROW 8u
#define ct_whole_rows(words) (((words) + CT_ROW - 1) / CT_ROW * CT_ROW)

#define CT_MAX_PROBE_COLUMNS 32
#define CT_CHUNK_MIN_WORDS 32u
#define CT_CHUNK_MAX_WORDS 1024u /* the pool's first chunk takes the writes that found no room */

/* What the instrumenter says of one build of a shadow kernel. Columns come in this order: probes,
 * then CT_STREAM_COLUMNS if there is a stream, then the checksum if checked. */
typedef struct {
    ct_u32 bases;
    ct_u32 probe_columns;
    ct_u32 has_stream; /* 0 or 1; without one, a group's size has a static bound */
    ct_u32 checked;    /* 0 or 1 */
} ct_shape;

#define CT_STREAM_WORDS 0 /* whole words in the stream, or CT_STREAM_LOST */
#define CT_STREAM_REST 1  /* the bits after them, below a leading 1; and that less 1 */
#define CT_STREAM_COLUMNS 2
#define CT_STREAM_LOST 0xffffffffu

#define ct_header_words(bases) ct_whole_rows(CT_FRAME_BASES + 2 * (bases))
#define ct_columns(shape)                                                                          \
    ((shape).probe_columns + (shape).has_stream * CT_STREAM_COLUMNS + (shape).checked)
#define ct_frame_words(shape, items, slot_words)                                                   \
    (ct_header_words((shape).bases) + (ct_u64)ct_columns(shape) * ct_whole_rows(items) +           \
     ct_whole_rows((ct_u64)(slot_words) * (items)))

/* kernels/pack.cl has two kernels, each enqueued in one dimension with at least one work-item per
 * group of the piece, and any local size:
 *
 *     ct_reset(__global uint *work, ct_piece piece, ct_pack_job job)
 *     ct_pack(__global uint *work, ct_piece piece, ct_pack_job job, __global uint *packed)
 *
 * `packed` collects records from any number of passes. packed[CT_PACKED_USED] counts the words
 * claimed from job.records on; the host zeroes it to start again. */
typedef struct {
    ct_shape shape;
    ct_u32 groups;       /* in the piece */
    ct_u32 keep_every;   /* 1; or n, to keep only every nth group, */
    ct_u32 keep_first;   /* from this one */
    ct_u32 directory;    /* where in `packed` to write a ct_entry for each group of the piece */
    ct_u32 records;      /* where in `packed` the records start */
    ct_u32 record_words; /* room for them; ct_record_bound per group plus the pool is enough */
} ct_pack_job;

#define CT_PACKED_USED 0
#define CT_PACKED_POOL_USED 1 /* what CT_POOL_USED was before it was reset */

typedef struct {
    ct_u32 start; /* from job.records; or, if `words` is 0, one of CT_ENTRY_* */
    ct_u32 words;
} ct_entry;

#define CT_ENTRY_NOT_RUN 0 /* deferred, or the kernel did not run */
#define CT_ENTRY_DONE 1    /* it ran in an earlier pass, or keep_every left it out */
#define CT_ENTRY_LOST 2    /* it ran, but the pool or `packed` was full */

#define CT_COLUMN_HEAD_WORDS 2
#define ct_record_bound(shape, items, slot_words)                                                  \
    (ct_frame_words(shape, items, slot_words) + CT_COLUMN_HEAD_WORDS * ct_columns(shape))

#endif
