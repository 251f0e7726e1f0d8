/* Compresses each work-group's frame into one record, so that only compressed words leave the
 * device. One work-item packs one group: it measures the record, claims room, and writes it. */

typedef struct {
    uint head, base, words;
} ct_column_plan;

CT_FUNCTION ct_column_plan ct_better_plan(ct_column_plan best, uint flags, uint low, uint range,
                                          uint fields, uint extra_words)
{
    uint width = 32 - clz(range);
    ct_column_plan plan = {flags | width, low, 2 + extra_words + (fields * width + 31) / 32};
    return plan.words < best.words ? plan : best;
}

/* Equal values and evenly stepped ones get a width of 0. */
CT_FUNCTION ct_column_plan ct_plan_column(__global const uint *values, uint count)
{
    uint low = values[0], high = low, below_nonzero = low - 1, nonzero = low != 0;
    int low_step = INT_MAX, high_step = INT_MIN;
    for (size_t i = 1; i < count; i++) {
        uint value = values[i];
        int step = (int)(value - values[i - 1]);
        low = value < low ? value : low;
        high = value > high ? value : high;
        below_nonzero = value - 1 < below_nonzero ? value - 1 : below_nonzero;
        nonzero += value != 0;
        low_step = step < low_step ? step : low_step;
        high_step = step > high_step ? step : high_step;
    }
    ct_column_plan plan = {0, 0, UINT_MAX};
    plan = ct_better_plan(plan, 0, low, high - low, count, 0);
    plan = ct_better_plan(plan, CT_COLUMN_DELTA, (uint)low_step, (uint)high_step - (uint)low_step,
                          count - 1, 1);
    return ct_better_plan(plan, CT_COLUMN_SPARSE, below_nonzero + 1, high - below_nonzero - 1,
                          nonzero, (count + 31) / 32);
}

CT_FUNCTION __global uint *ct_write_column(__global uint *out, __global const uint *values,
                                           uint count)
{
    ct_column_plan plan = ct_plan_column(values, count);
    __global uint *end = out + plan.words;
    uint width = plan.head & CT_COLUMN_WIDTH_MASK;
    bool delta = plan.head & CT_COLUMN_DELTA, sparse = plan.head & CT_COLUMN_SPARSE;
    *out++ = plan.head;
    *out++ = plan.base;
    if (delta)
        *out++ = values[0];
    for (uint first = 0; sparse && first < count; first += 32) {
        uint map = 0;
        for (uint i = 0; i < 32 && first + i < count; i++)
            map |= (uint)(values[first + i] != 0) << i;
        *out++ = map;
    }
    ulong bits = 0;
    uint fill = 0;
    for (size_t i = delta; width && i < count; i++) {
        if (sparse && values[i] == 0)
            continue;
        bits |= (ulong)(values[i] - (delta ? values[i - 1] : 0) - plan.base) << fill;
        fill += width;
        if (fill >= 32) {
            *out++ = (uint)bits;
            bits >>= 32;
            fill -= 32;
        }
    }
    if (fill)
        *out = (uint)bits;
    return end;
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

CT_FUNCTION void ct_copy_stream(__global uint *out, __global const uint *work, uint at, uint room,
                                uint words)
{
    for (uint done = 0;;) {
        uint count = min(room, words - done), i = 0;
        for (; i + 8 <= count; i += 8)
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
        bool repeats = words && words == previous &&
                       ct_streams_equal(work, slot - slot_words, slot, slot_words - 1, words);
        lengths[i] = 2 * words + repeats;
        total += repeats ? 0 : words;
        previous = words;
    }
    return total;
}

CT_FUNCTION ct_entry ct_pack_frame(__global uint *work, uint frame, ct_piece piece, ct_pack_job job,
                                   __global uint *packed)
{
    ct_entry entry = {CT_ENTRY_LOST, 0};
    uint items = min(work[frame + CT_FRAME_ITEMS], piece.items);
    uint header = ct_header_words(job.shape), coded = ct_columns(job.shape) - job.shape.checked;
    uint slots = frame + piece.frame_words - piece.items * piece.slot_words;
    __global uint *columns = work + frame + header;
    __global uint *lengths = columns + (job.shape.probe_columns + CT_STREAM_WORDS) * piece.items;

    uint words = 0;
    if (job.shape.has_stream)
        words = ct_measure_streams(work, lengths, items, slots, piece.slot_words);
    if (words == CT_STREAM_LOST)
        return entry;
    words += 2 * job.shape.bases + job.shape.checked;
    for (uint column = 0; column < coded; column++)
        words += ct_plan_column(columns + column * piece.items, items).words;
    uint start = atomic_add(packed + CT_PACKED_USED, words);
    if (start > job.record_words || words > job.record_words - start)
        return entry;

    __global uint *out = packed + job.records + start;
    if (job.shape.checked) {
        uint checksum = 0;
        for (size_t i = 0; i < items; i++)
            checksum += columns[coded * piece.items + i];
        *out++ = checksum;
    }
    for (uint i = CT_FRAME_BASES; i < header; i++)
        *out++ = work[frame + i];
    for (uint column = 0; column < coded; column++)
        out = ct_write_column(out, columns + column * piece.items, items);
    for (uint i = 0; job.shape.has_stream && i < items; i++) {
        if (lengths[i] == 0 || lengths[i] % 2)
            continue;
        ct_copy_stream(out, work, slots + i * piece.slot_words, piece.slot_words - 1,
                       lengths[i] / 2);
        out += lengths[i] / 2;
    }
    entry.start = start;
    entry.words = words;
    return entry;
}

__kernel void ct_pack(__global uint *work, ct_piece piece, ct_pack_job job, __global uint *packed)
{
    uint group = (uint)get_global_id(0);
    if (group >= job.groups)
        return;
    if (group == 0)
        work[CT_POOL_USED] = 0;
    uint frame = CT_CONTROL_WORDS + group * piece.frame_words;
    uint state = work[frame + CT_FRAME_STATE];
    ct_entry entry = {CT_ENTRY_DONE, 0};
    if (state % 2 || state / 2 < piece.first_pass || state / 2 > piece.pass)
        entry.start = CT_ENTRY_NOT_RUN;
    else if (state / 2 == piece.pass && (group % job.keep_every == 0 || group == job.groups - 1))
        entry = ct_pack_frame(work, frame, piece, job, packed);
    packed[job.directory + 2 * group] = entry.start;
    packed[job.directory + 2 * group + 1] = entry.words;
}

__kernel void ct_reset(__global uint *work, ct_piece piece, ct_pack_job job)
{
    uint group = (uint)get_global_id(0);
    if (group < job.groups)
        work[CT_CONTROL_WORDS + group * piece.frame_words + CT_FRAME_STATE] = 0;
}
