// Async copies in both directions, plain and strided, and a prefetch.
//! buffer in float 512 random 0 1
//! buffer out float 512
//! launch stage global=64 local=16 out in
__kernel void stage(__global float *out, __global const float *in)
{
    __local float tile[40], column[16];
    size_t group = get_group_id(0), lane = get_local_id(0);
    prefetch(in, 16);
    event_t copied = async_work_group_copy(tile, in + 40 * group, 40, 0);
    copied = async_work_group_strided_copy(column, in + group, 16, 7, copied);
    wait_group_events(1, &copied);
    column[lane] += tile[2 * lane + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t written = async_work_group_strided_copy(out + group, column, 16, 4, 0);
    wait_group_events(1, &written);
}
