/* Compresses each work-group's frame into one record, so that only compressed words leave the
 * device. One work-item packs one group: it measures the record, claims room, and writes it. */

typedef struct {
    uint head, base, words;
} ct_column_plan;

#define CT_FOLD(v, f)                                                                              \
    f(f(f((v).s0, (v).s1), f((v).s2, (v).s3)), f(f((v).s4, (v).s5), f((v).s6, (v).s7)))
#define CT_SUM(a, b) ((a) + (b))

CT_FUNCTION ct_column_plan ct_better_plan(ct_column_plan best, uint flags, uint low, uint range,
                                          uint rows, uint extra_words)
{
    uint width = 32 - clz(range);
    ct_column_plan plan = {flags | width, low,
                           CT_COLUMN_HEAD_WORDS + extra_words + ct_field_words(rows, width)};
    return plan.words < best.words ? plan : best;
}

/* Stands before the first value, so that the first difference equals the second. */
CT_FUNCTION uint ct_value_before(__global const uint *values)
{
    return 2 * values[0] - values[1];
}

CT_FUNCTION uint8 ct_differences(uint8 row, uint8 earlier)
{
    return row - (uint8)(earlier.s7, row.s012, row.s3456);
}

CT_FUNCTION bool ct_is_zero(uint8 row)
{
    ulong2 folded = as_ulong2(row.lo | row.hi);
    return (folded.x | folded.y) == 0;
}

/* Gives up as soon as the differences prove to be no narrower than the values. */
CT_FUNCTION ct_column_plan ct_try_differences(ct_column_plan plan, __global const uint *values,
                                              uint rows)
{
    uint8 earlier = ct_value_before(values);
    int8 lows = INT_MAX, highs = INT_MIN;
    for (size_t i = 0; i < rows; i++) {
        uint8 row = vload8(i, values);
        int8 steps = as_int8(ct_differences(row, earlier));
        lows = min(lows, steps);
        highs = max(highs, steps);
        earlier = row;
        if (i % 8 == 1 && !ct_is_zero((as_uint8(highs) - as_uint8(lows)) >> (plan.head - 1)))
            return plan;
    }
    uint low = (uint)CT_FOLD(lows, min), high = (uint)CT_FOLD(highs, max);
    return ct_better_plan(plan, CT_COLUMN_DELTA, low, high - low, rows, 1);
}

CT_FUNCTION ct_column_plan ct_try_sparse(ct_column_plan plan, __global const uint *values,
                                         uint rows, uint high)
{
    uint8 below = UINT_MAX;
    int8 zeros = 0;
    for (size_t i = 0; i < rows; i++) {
        uint8 row = vload8(i, values);
        below = min(below, row - 1);
        zeros -= row == 0;
    }
    uint low = CT_FOLD(below, min) + 1;
    return ct_better_plan(plan, CT_COLUMN_SPARSE, low, high - low,
                          rows - (uint)CT_FOLD(zeros, CT_SUM) / CT_ROW, ct_field_words(rows, 1));
}

/* Equal values and evenly stepped ones get a width of 0. */
CT_FUNCTION ct_column_plan ct_plan_column(__global const uint *values, uint rows)
{
    uint8 lows = UINT_MAX, highs = 0;
    for (size_t i = 0; i < rows; i++) {
        lows = min(lows, vload8(i, values));
        highs = max(highs, vload8(i, values));
    }
    uint low = CT_FOLD(lows, min), high = CT_FOLD(highs, max);
    ct_column_plan plan = {0, 0, UINT_MAX};
    plan = ct_better_plan(plan, 0, low, high - low, rows, 0);
    if (high - low > 1)
        plan = ct_try_differences(plan, values, rows);
    return low == 0 && high > 1 ? ct_try_sparse(plan, values, rows, high) : plan;
}

/* A field is a value or a difference, less the base; or, with CT_COLUMN_SPARSE, whether the value
 * is not 0. */
CT_FUNCTION __global uint *ct_write_fields(__global uint *out, __global const uint *values,
                                           uint rows, uint flags, uint width, uint base)
{
    uint8 bits = 0, earlier = ct_value_before(values);
    uint fill = 0;
    for (size_t i = 0; width && i < rows; i++) {
        uint8 row = vload8(i, values);
        uint8 fields = flags == CT_COLUMN_SPARSE  ? min(row, (uint8)1)
                       : flags == CT_COLUMN_DELTA ? ct_differences(row, earlier) - base
                                                  : row - base;
        earlier = row;
        bits |= fields << fill;
        fill += width;
        if (fill >= 32) {
            vstore8(bits, 0, out);
            out += CT_ROW;
            fill -= 32;
            bits = fields >> 1 >> (width - fill - 1);
        }
    }
    if (fill)
        vstore8(bits, 0, out);
    return fill ? out + CT_ROW : out;
}

/* Moves the values that are not 0 to the front, and returns their rows. */
CT_FUNCTION uint ct_drop_zeros(__global uint *values, uint rows, uint filler)
{
    __global uint *end = values;
    for (size_t i = 0; i < rows; i++) {
        uint8 row = vload8(i, values);
        if (ct_is_zero(row))
            continue;
#define CT_KEEP(value) (*end = (value), end += (value) != 0)
        CT_KEEP(row.s0), CT_KEEP(row.s1), CT_KEEP(row.s2), CT_KEEP(row.s3);
        CT_KEEP(row.s4), CT_KEEP(row.s5), CT_KEEP(row.s6), CT_KEEP(row.s7);
    }
    while ((end - values) % CT_ROW)
        *end++ = filler;
    return (uint)(end - values) / CT_ROW;
}

CT_FUNCTION __global uint *ct_write_column(__global uint *out, __global uint *values, uint rows,
                                           uint head, uint base)
{
    uint width = head & CT_COLUMN_WIDTH_MASK;
    *out++ = head;
    *out++ = base;
    if (head & CT_COLUMN_DELTA) {
        *out++ = ct_value_before(values);
        return ct_write_fields(out, values, rows, CT_COLUMN_DELTA, width, base);
    }
    if (head & CT_COLUMN_SPARSE) {
        out = ct_write_fields(out, values, rows, CT_COLUMN_SPARSE, 1, 0);
        rows = width ? ct_drop_zeros(values, rows, base) : 0;
    }
    return ct_write_fields(out, values, rows, 0, width, base);
}

/* Streams of one length are cut into chunks alike, so they can be walked in step. */
CT_FUNCTION bool ct_streams_equal(__global const uint *work, uint a, uint b, uint room, uint words)
{
    for (uint done = 0;;) {
        uint count = min(room, words - done);
        for (uint i = 0; i < count; i++)
            if (work[a + i] != work[b + i])
                return false;
        done += count;
        if (done == words)
            return true;
        a = work[a + room];
        b = work[b + room];
        room = ct_chunk_words(done) - 1;
    }
}

/* Copies whole rows where they stay short of `limit`; the next stream overwrites the excess. */
CT_FUNCTION void ct_copy_stream(__global uint *out, __global const uint *limit,
                                __global const uint *work, uint at, uint room, uint words)
{
    for (uint done = 0;;) {
        uint count = min(room, words - done), i = 0;
        for (; i < count && out + done + i + CT_ROW <= limit; i += CT_ROW)
            vstore8(vload8(0, work + at + i), 0, out + done + i);
        for (; i < count; i++)
            out[done + i] = work[at + i];
        done += count;
        if (done == words)
            return;
        at = work[at + room];
        room = ct_chunk_words(done) - 1;
    }
}

/* Doubles each length, adding 1 where a stream repeats the one before it and so is left out.
 * Returns the words of the others, or CT_STREAM_LOST. */
CT_FUNCTION uint ct_measure_streams(__global const uint *work, __global uint *lengths, uint count,
                                    uint slots, uint slot_words)
{
    uint total = 0, previous = 0;
    for (uint i = 0; i < count; i++) {
        uint words = lengths[i], slot = slots + i * slot_words;
        if (words == CT_STREAM_LOST)
            return CT_STREAM_LOST;
        bool repeats = words && words == previous && work[slot - slot_words] == work[slot] &&
                       ct_streams_equal(work, slot - slot_words, slot, slot_words - 1, words);
        lengths[i] = 2 * words + repeats;
        total += repeats ? 0 : words;
        previous = words;
    }
    return total;
}

CT_FUNCTION bool ct_any(__global const uint *values, uint rows)
{
    uint8 all = 0;
    for (size_t i = 0; i < rows; i++)
        all |= vload8(i, values);
    return !ct_is_zero(all);
}

/* The last row is filled with the last value. */
CT_FUNCTION void ct_pad(__global uint *values, uint count)
{
    for (uint i = count; i % CT_ROW; i++)
        values[i] = values[count - 1];
}

CT_FUNCTION ct_entry ct_pack_frame(__global uint *work, uint frame, ct_piece piece, ct_pack_job job,
                                   __global uint *packed)
{
    ct_entry entry = {CT_ENTRY_LOST, 0};
    uint items = clamp(work[frame + CT_FRAME_ITEMS], 1u, piece.items);
    uint rows = ct_whole_rows(items) / CT_ROW, stride = ct_whole_rows(piece.items);
    uint coded = ct_columns(job.shape) - job.shape.checked;
    uint slots = frame + piece.frame_words - piece.items * piece.slot_words;
    __global uint *columns = work + frame + ct_header_words(job.shape.bases);
    __global uint *lengths = columns + (job.shape.probe_columns + CT_STREAM_WORDS) * stride;

    uint stream_words = 0;
    if (job.shape.has_stream && ct_any(lengths, rows))
        stream_words = ct_measure_streams(work, lengths, items, slots, piece.slot_words);
    if (stream_words == CT_STREAM_LOST)
        return entry;
    uint words = stream_words + 2 * job.shape.bases + job.shape.checked;
    uint2 heads[CT_MAX_PROBE_COLUMNS + CT_STREAM_COLUMNS];
    for (uint column = 0; column < coded; column++) {
        ct_pad(columns + column * stride, items);
        ct_column_plan plan = ct_plan_column(columns + column * stride, rows);
        heads[column] = (uint2)(plan.head, plan.base);
        words += plan.words;
    }
    uint start = atomic_add(packed + CT_PACKED_USED, words);
    if (start > job.record_words || words > job.record_words - start)
        return entry;

    __global uint *out = packed + job.records + start, *end = out + words;
    __global uint *stream = end - stream_words;
    for (uint i = 0; stream < end; i++) {
        if (lengths[i] == 0 || lengths[i] % 2)
            continue;
        ct_copy_stream(stream, end, work, slots + i * piece.slot_words, piece.slot_words - 1,
                       lengths[i] / 2);
        stream += lengths[i] / 2;
    }
    if (job.shape.checked) {
        uint checksum = 0;
        for (size_t i = 0; i < items; i++)
            checksum += columns[coded * stride + i];
        *out++ = checksum;
    }
    for (uint i = 0; i < 2 * job.shape.bases; i++)
        *out++ = work[frame + CT_FRAME_BASES + i];
    for (uint column = 0; column < coded; column++)
        out =
            ct_write_column(out, columns + column * stride, rows, heads[column].x, heads[column].y);
    entry.start = start;
    entry.words = words;
    return entry;
}

__kernel void ct_pack(__global uint *work, ct_piece piece, ct_pack_job job, __global uint *packed)
{
    uint group = (uint)get_global_id(0);
    if (group >= job.groups)
        return;
    if (group == 0) {
        packed[CT_PACKED_POOL_USED] = work[CT_POOL_USED];
        work[CT_POOL_USED] = 0;
    }
    uint frame = ct_frame_start(piece, group);
    uint state = work[frame + CT_FRAME_STATE];
    ct_entry entry = {CT_ENTRY_DONE, 0};
    if (state % 2 || state / 2 < piece.first_pass || state / 2 > piece.pass)
        entry.start = CT_ENTRY_NOT_RUN;
    else if (state / 2 == piece.pass && group % job.keep_every == job.keep_first)
        entry = ct_pack_frame(work, frame, piece, job, packed);
    packed[job.directory + 2 * group] = entry.start;
    packed[job.directory + 2 * group + 1] = entry.words;
}

__kernel void ct_reset(__global uint *work, ct_piece piece, ct_pack_job job)
{
    uint group = (uint)get_global_id(0);
    if (group < job.groups)
        work[ct_frame_start(piece, group) + CT_FRAME_STATE] = 0;
}
