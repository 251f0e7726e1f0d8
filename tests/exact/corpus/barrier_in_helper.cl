// Local scalars, fences, and barriers inside a helper and under a condition loaded by one item.
//! buffer data int 128 random 0 99
//! buffer out int 128
//! launch broadcast global=128 local=32 out data
int from_lane(__local int *shared, int value, uint lane)
{
    if (get_local_id(0) == lane)
        *shared = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = *shared;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return value;
}

__kernel void broadcast(__global int *out, __global const int *data)
{
    __local int shared, rounds;
    int i = get_global_id(0), sum = 0;
    if (get_local_id(0) == 0)
        rounds = data[i] % 3 + 1;
    mem_fence(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    int count = rounds;
    for (int round = 0; round < count; round++)
        sum += data[from_lane(&shared, data[i], round)];
    out[i] = sum;
}
