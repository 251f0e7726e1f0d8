/* The per-work-item coder, which opens every shadow source. The instrumenter defines CT_BASES,
 * CT_PROBE_COLUMNS, CT_HELD_COLUMNS, CT_COUNTERS and CT_HAS_STREAM before it.
 *
 * A value that a work-item records at most once has a column to itself. Flags and trip counts are
 * held in registers, and fill the first columns at the end. All else goes to the stream. */

typedef struct {
    ct_piece piece;
    __global uint *work;
    uint frame, lane;
    uint flags[CT_HELD_COLUMNS - CT_COUNTERS + 1];
    ulong counters[CT_COUNTERS + 1];
    uint checksum;
    uint at, end;    /* the stream's next word, and the link that ends its chunk */
    uint capacity;   /* stream words in all chunks so far, or CT_STREAM_LOST */
    uint bits, fill; /* the word being filled, and how many bits it has */
    uint history[CT_HISTORY];
} ct_state;

#define CT_PICK(array, d, otherwise)                                                               \
    ((d) == 0 ? (array)[0] : (d) == 1 ? (array)[1] : (d) == 2 ? (array)[2] : (otherwise))

CT_FUNCTION size_t ct_get_global_id(uint d, ct_state *s)
{
    return get_global_id(d) + (size_t)CT_PICK(s->piece.origin, d, 0);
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
    return get_group_id(d) + CT_PICK(s->piece.first_group, d, 0);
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
    size_t start = s->frame + CT_FRAME_BASES + 2 * CT_BASES + column * s->piece.items;
    s->work[start + s->lane] = value;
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
    s->piece = piece;
    s->work = work;
    s->frame = CT_CONTROL_WORDS + (uint)group * piece.frame_words;
    s->lane = (uint)(get_local_id(0) + width * (get_local_id(1) + height * get_local_id(2)));
    for (uint i = 0; i < CT_HELD_COLUMNS - CT_COUNTERS + 1; i++)
        s->flags[i] = 0;
    for (uint i = 0; i < CT_COUNTERS + 1; i++)
        s->counters[i] = 0;
    for (uint i = 0; i < CT_HISTORY; i++)
        s->history[i] = 0;
    s->checksum = s->bits = s->fill = 0;
#if CT_HAS_STREAM
    if ((piece.admit_words != CT_ADMIT_ALL || piece.pass != piece.first_pass) &&
        !ct_admitted(work, s->frame, piece.pass, piece.admit_words))
        return false;
    s->at = s->frame + piece.frame_words - (piece.items - s->lane) * piece.slot_words;
    s->capacity = piece.slot_words - 1;
    s->end = s->at + s->capacity;
#endif
    if (s->lane == 0) {
        work[s->frame + CT_FRAME_STATE] = 2 * piece.pass;
        work[s->frame + CT_FRAME_ITEMS] = width * height * (uint)get_local_size(2);
    }
    for (uint column = CT_HELD_COLUMNS; column < CT_PROBE_COLUMNS; column++)
        ct_column(s, column, 0);
    return true;
}

CT_FUNCTION void ct_end(ct_state *s)
{
    for (uint i = 0; i < CT_HELD_COLUMNS - CT_COUNTERS; i++)
        ct_column(s, i, s->flags[i]);
    for (uint i = 0; i < CT_COUNTERS; i++)
        ct_column(s, CT_HELD_COLUMNS - CT_COUNTERS + i,
                  (uint)min(s->counters[i], (ulong)CT_COUNT_LOST));
#if CT_HAS_STREAM
    ct_column(s, CT_PROBE_COLUMNS + CT_STREAM_WORDS,
              s->capacity == CT_STREAM_LOST ? CT_STREAM_LOST : s->capacity - (s->end - s->at));
    ct_column(s, CT_PROBE_COLUMNS + CT_STREAM_REST, s->bits | 1u << s->fill);
#endif
#ifdef CT_CHECKED
    ct_column(s, CT_PROBE_COLUMNS + CT_HAS_STREAM * CT_STREAM_COLUMNS,
              s->checksum * ct_lane_weight(s->lane));
#endif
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
    uint room = pool_words - CT_CHUNK_MAX_WORDS;
    if (work[CT_POOL_USED] > room)
        return 0;
    uint used = atomic_add(work + CT_POOL_USED, words);
    return used + words > room ? 0 : pool + CT_CHUNK_MAX_WORDS + used;
}

/* Appends the low `count` bits of value, from 1 to 32, whose other bits are zero. */
CT_FUNCTION void ct_bits(ct_state *s, uint count, uint value)
{
    s->bits |= value << s->fill;
    s->fill += count;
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
    s->work[s->at++] = s->bits;
    s->fill -= 32;
    s->bits = value >> 1 >> (count - s->fill - 1);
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
