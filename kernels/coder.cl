/* The per-work-item coder, which opens every shadow source. The instrumenter defines CT_BASES,
 * CT_PROBE_COLUMNS, CT_HELD_COLUMNS, CT_COUNTERS and CT_HAS_STREAM before it.
 *
 * A value that a work-item records at most once has a column to itself. Flags and trip counts are
 * held in registers, and fill the first columns at the end. All else goes to the stream. */

#define CT_FLAG_COLUMNS (CT_HELD_COLUMNS - CT_COUNTERS)

/* PoCL's CPU compiler copies the code after a barrier that may be skipped, once for each edge into
 * it. If work-items part ways over two such edges, they hang or compute nonsense. The optimiser can
 * neither drop nor copy this statement, so their ways meet in it first. Elsewhere each return
 * finishes for itself, which is faster where little has been recorded. */
#if defined(CT_MAY_SKIP_BARRIERS) && defined(POCL_DEVICE_ADDRESS_BITS) &&                          \
    !defined(__SPIR__) && !defined(__SPIRV__)
#define CT_JOIN __asm__ volatile("");
#define CT_RETURN(s, label) goto label
#else
#define CT_JOIN
#define CT_RETURN(s, label)                                                                        \
    ct_finish(s);                                                                                  \
    return
#endif

/* This must end up in registers. So it is never indexed by a loop, which PoCL does not unroll. */
typedef struct {
    ct_piece piece;
    __global uint *work;
    __global uint *own; /* the work-item's word in the first column */
    uint frame, lane;
    uint flags[4];
    ulong counters[4];
    uint checksum;
    uint at, end;  /* the stream's next word, and the link that ends its chunk */
    uint capacity; /* stream words in all chunks so far, or CT_STREAM_LOST */
    ulong bits;    /* not yet written */
    uint fill;     /* how many those are */
    uint history[CT_HISTORY];
} ct_state;

#define CT_FOUR(step, first) step(first), step((first) + 1), step((first) + 2), step((first) + 3)
#define CT_SIXTEEN(step, first)                                                                    \
    CT_FOUR(step, first), CT_FOUR(step, (first) + 4), CT_FOUR(step, (first) + 8),                  \
        CT_FOUR(step, (first) + 12)

CT_FUNCTION ulong ct_pick(uint d, ulong x, ulong y, ulong z, ulong otherwise)
{
    return d == 0 ? x : d == 1 ? y : d == 2 ? z : otherwise;
}

#define CT_PICK(array, d, otherwise) ct_pick(d, (array)[0], (array)[1], (array)[2], otherwise)

/* PoCL 3 may fail to link these built-ins if their dimension is not a constant. */
#define CT_ASK(builtin, d) ct_pick(d, builtin(0), builtin(1), builtin(2), 0)

CT_FUNCTION size_t ct_get_global_id(uint d, ct_state *s)
{
    return (size_t)(CT_ASK(get_global_id, d) + CT_PICK(s->piece.origin, d, 0));
}

CT_FUNCTION size_t ct_get_global_size(uint d, ct_state *s)
{
    return (size_t)CT_PICK(s->piece.global_size, d, 1);
}

CT_FUNCTION size_t ct_get_global_offset(uint d, ct_state *s)
{
    return (size_t)CT_PICK(s->piece.global_offset, d, 0);
}

CT_FUNCTION size_t ct_get_group_id(uint d, ct_state *s)
{
    return (size_t)(CT_ASK(get_group_id, d) + CT_PICK(s->piece.first_group, d, 0));
}

CT_FUNCTION size_t ct_get_num_groups(uint d, ct_state *s)
{
    return CT_PICK(s->piece.group_count, d, 1);
}

CT_FUNCTION size_t ct_get_global_linear_id(ct_state *s)
{
    size_t x = ct_get_global_id(0, s) - ct_get_global_offset(0, s);
    size_t y = ct_get_global_id(1, s) - ct_get_global_offset(1, s);
    size_t z = ct_get_global_id(2, s) - ct_get_global_offset(2, s);
    return x + ct_get_global_size(0, s) * (y + ct_get_global_size(1, s) * z);
}

CT_FUNCTION void ct_column(ct_state *s, uint column, uint value)
{
    s->own[(size_t)column * ct_whole_rows(s->piece.items)] = value;
}

/* The first work-item to arrive decides for its group, so that no barrier is needed. */
CT_FUNCTION bool ct_admitted(volatile __global uint *work, uint frame, uint pass, uint admit_words)
{
    uint state = work[frame + CT_FRAME_STATE];
    if (state == 0 || (state % 2 == 1 && state / 2 != pass)) {
        uint decision = 2 * pass + (work[CT_POOL_USED] > admit_words);
        uint found = atomic_cmpxchg(work + frame + CT_FRAME_STATE, state, decision);
        state = found == state ? decision : found;
    }
    return state == 2 * pass;
}

/* Returns false if the group must not run in this pass. */
CT_FUNCTION bool ct_begin(ct_state *s, __global uint *work, ct_piece piece)
{
    uint width = (uint)get_local_size(0), height = (uint)get_local_size(1);
    size_t group = get_group_id(0) +
                   get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
    size_t lane = get_local_id(0) + width * (get_local_id(1) + height * get_local_id(2));
    s->piece = piece;
    s->work = work;
    s->frame = ct_frame_start(piece, (uint)group);
    s->lane = (uint)lane;
    s->own = work + s->frame + ct_header_words(CT_BASES) + lane;
#define CT_CLEAR(i) (s->flags[i] = s->history[i] = 0, s->counters[i] = 0)
    CT_FOUR(CT_CLEAR, 0);
    s->bits = s->checksum = s->fill = 0;
#if CT_HAS_STREAM
    if ((piece.admit_words != CT_ADMIT_ALL || piece.pass != piece.first_pass) &&
        !ct_admitted(work, s->frame, piece.pass, piece.admit_words))
        return false;
    s->at = s->frame + piece.frame_words - (piece.items - s->lane) * piece.slot_words;
    s->capacity = piece.slot_words - 1;
    s->end = s->at + s->capacity;
#endif
    /* Leaving this to one work-item would keep a CPU from running them as vectors. */
    work[s->frame + CT_FRAME_STATE] = 2 * piece.pass;
    work[s->frame + CT_FRAME_ITEMS] = width * height * (uint)get_local_size(2);
#define CT_BLANK(i)                                                                                \
    ((i) >= CT_HELD_COLUMNS && (i) < CT_PROBE_COLUMNS ? ct_column(s, i, 0) : (void)0)
    CT_SIXTEEN(CT_BLANK, 0), CT_SIXTEEN(CT_BLANK, 16);
    return true;
}

/* Every work-item writes the same words, since any of them may have returned by now. */
CT_FUNCTION void ct_base(ct_state *s, uint base, ulong address)
{
    if (base < CT_BASES) {
        s->work[s->frame + CT_FRAME_BASES + 2 * base] = (uint)address;
        s->work[s->frame + CT_FRAME_BASES + 2 * base + 1] = (uint)(address >> 32);
    }
}

#define ct_address(pointer) ((ulong)(size_t)(pointer))
#define ct_generic_address(pointer)                                                                \
    (to_global(pointer)  ? ct_address(to_global(pointer))                                          \
     : to_local(pointer) ? ct_address(to_local(pointer)) | CT_LOCAL_TAG                            \
                         : (ulong)((pointer) != 0))

CT_FUNCTION void ct_check(ct_state *s, uint salt, uint value)
{
#ifdef CT_CHECKED
    uint scrambled = ct_scramble(value, salt);
    s->checksum += ct_checksum_term(scrambled);
#endif
}

CT_FUNCTION void ct_flag(ct_state *s, uint column, uint shift, uint value)
{
    s->flags[column] |= value << shift;
}

CT_FUNCTION void ct_count(ct_state *s, uint counter, uint goes_on)
{
    s->counters[counter] += goes_on;
}

/* Returns a chunk's position, or 0 if the pool is full. Looking first keeps the count from
 * wrapping around. */
CT_FUNCTION uint ct_claim(volatile __global uint *work, uint pool, uint pool_words, uint words)
{
    uint room = pool_words - CT_CHUNK_MAX_WORDS - CT_ROW; /* ct_pack reads whole rows */
    if (work[CT_POOL_USED] > room)
        return 0;
    uint used = atomic_add(work + CT_POOL_USED, words);
    return used + words > room ? 0 : pool + CT_CHUNK_MAX_WORDS + used;
}

CT_FUNCTION void ct_write_full_word(ct_state *s)
{
    if (s->fill < 32)
        return;
    if (s->at == s->end) {
        uint words = ct_chunk_words(s->capacity);
        uint chunk = ct_claim(s->work, s->piece.pool_start, s->piece.pool_words, words);
        s->work[s->end] = chunk;
        s->capacity =
            chunk && s->capacity != CT_STREAM_LOST ? s->capacity + words - 1 : CT_STREAM_LOST;
        s->at = chunk ? chunk : s->piece.pool_start;
        s->end = s->at + words - 1;
    }
    s->work[s->at++] = (uint)s->bits;
    s->bits >>= 32;
    s->fill -= 32;
}

CT_FUNCTION void ct_make_room(ct_state *s)
{
    ct_write_full_word(s);
    CT_JOIN
}

/* Appends the low `count` bits of value, from 1 to 32, whose other bits are zero. It follows
 * ct_make_room. */
CT_FUNCTION void ct_put(ct_state *s, uint count, uint value)
{
    s->bits |= (ulong)value << s->fill;
    s->fill += count;
}

CT_FUNCTION void ct_bits(ct_state *s, uint count, uint value)
{
    ct_make_room(s);
    ct_put(s, count, value);
}

CT_FUNCTION void ct_delta(ct_state *s, uint slot, uint value)
{
    uint difference = value - s->history[slot];
    uint zigzag = difference << 1 ^ (0u - (difference >> 31));
    uint length = 32 - clz(zigzag);
    uint count = max(length, 1u) - 1;
    uint rest = zigzag & ((1u << count) - 1);
    s->history[slot] = value;
    if (count > 32 - CT_LENGTH_BITS) {
        ct_bits(s, CT_LENGTH_BITS, min(length, CT_LENGTH_FULL));
        rest = length >= CT_LENGTH_FULL ? zigzag : rest;
        count = length >= CT_LENGTH_FULL ? 32 : count;
    } else {
        rest = rest << CT_LENGTH_BITS | length;
        count += CT_LENGTH_BITS;
    }
    ct_bits(s, count, rest);
}

CT_FUNCTION void ct_release(ct_state *s, int i)
{
    if (i < CT_FLAG_COLUMNS)
        ct_column(s, i, s->flags[i]);
    if (i < CT_COUNTERS)
        ct_column(s, CT_FLAG_COLUMNS + i,
                  s->counters[i] < CT_COUNT_LOST ? (uint)s->counters[i] : CT_COUNT_LOST);
}

CT_FUNCTION void ct_end(ct_state *s)
{
#define CT_RELEASE(i) ct_release(s, i)
    CT_FOUR(CT_RELEASE, 0);
#if CT_HAS_STREAM
    ct_make_room(s);
    ct_column(s, CT_PROBE_COLUMNS + CT_STREAM_WORDS,
              s->capacity == CT_STREAM_LOST ? CT_STREAM_LOST : s->capacity - (s->end - s->at));
    ct_column(s, CT_PROBE_COLUMNS + CT_STREAM_REST, ((uint)s->bits | 1u << s->fill) - 1);
#endif
#ifdef CT_CHECKED
    ct_column(s, CT_PROBE_COLUMNS + CT_HAS_STREAM * CT_STREAM_COLUMNS,
              s->checksum * ct_lane_weight(s->lane));
#endif
}

#ifdef CT_NVIDIA
CT_FUNCTION ulong ct_nvidia_clock(void)
{
    ulong nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

CT_FUNCTION uint ct_nvidia_unit(void)
{
    uint unit;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
    return unit;
}
#endif
