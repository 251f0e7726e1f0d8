// Correct kernels that are one step from an error.
//! buffer a int 64 iota
//! buffer b int 64
//! buffer bytes char 64
//! launch in_place global=64 local=32 a a
//! launch neighbouring_bytes global=64 local=32 bytes
//! launch global_fence global=64 local=32 b a
//! launch flag global=64 local=32 b
//! launch address_past_the_end global=64 local=32 b
//! launch copy_and_wait global=64 local=32 b a
__kernel void in_place(__global int *out, __global const int *in)
{
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

__kernel void neighbouring_bytes(__global char *bytes)
{
    bytes[get_global_id(0)] += 1;
}

__kernel void global_fence(__global int *out, __global int *shared)
{
    int i = get_global_id(0);
    shared[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = shared[i ^ 1];
}

__kernel void flag(__global int *changed)
{
    if (get_global_id(0) % 3)
        *changed = 1;
}

__kernel void address_past_the_end(__global int *out)
{
    __global int *end = &out[64];
    end[-1 - (int)get_global_id(0)] = 1;
}

__kernel void copy_and_wait(__global int *out, __global const int *in)
{
    __local int tile[32];
    event_t copied = async_work_group_copy(tile, in + get_group_id(0) * 32, 32, 0);
    wait_group_events(1, &copied);
    out[get_global_id(0)] = tile[31 - get_local_id(0)];
}
