// Each kernel has one error, on the lines marked with the finding's kind.
//! buffer a int 128 iota
//! buffer b int 128
//! buffer keys int 128 random 0 7
//! launch no_barrier global=64 local=32 b a
//! launch reduction_without_barrier global=64 local=32 b a
//! launch tile_reused_too_soon global=64 local=32 b a
//! launch local_counter global=64 local=32 b
//! launch wrong_fence global=32 local=32 b a
//! launch in_place_shift global=32 local=32 b
//! launch barrier_between_groups global=64 local=32 b a
//! launch one_result_for_all_groups global=64 local=32 b
//! launch plain_histogram global=64 local=32 b keys
//! launch atomic_and_plain global=64 local=32 b a
//! launch aliased_arguments global=64 local=32 a a
//! launch byte_within_word global=32 local=32 b
//! launch flag_cleared_too_late global=32 local=32 b a
//! launch barrier_under_if global=64 local=32 b
//! launch barrier_after_return global=64 local=32 b int:50
//! launch barrier_in_uneven_loop global=32 local=32 b keys
__kernel void no_barrier(__global int *out, __global const int *in)
{
    __local int tile[32];
    int i = get_local_id(0);
    tile[i] = in[get_global_id(0)];       // race
    out[get_global_id(0)] = tile[31 - i]; // race
}

__kernel void reduction_without_barrier(__global int *out, __global const int *in)
{
    __local int sums[32];
    int i = get_local_id(0);
    sums[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 16; step > 0; step /= 2)
        if (i < step)
            sums[i] += sums[i + step]; // race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = sums[0];
}

__kernel void tile_reused_too_soon(__global int *out, __global const int *in)
{
    __local int tile[32];
    int i = get_local_id(0), sum = 0;
    for (int part = 0; part < 4; part++) {
        tile[i] = in[part * 32 + i]; // race
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[(i + 1) % 32]; // race
    }
    out[get_global_id(0)] = sum;
}

__kernel void local_counter(__global int *out)
{
    __local int count;
    if (get_local_id(0) == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    count++; // race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = count;
}

__kernel void wrong_fence(__global int *out, __global int *shared)
{
    int i = get_global_id(0);
    shared[i] = 2 * i; // race
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[i ^ 1]; // race
}

__kernel void in_place_shift(__global int *values)
{
    int i = get_global_id(0);
    values[i] = values[i + 1] + i; // race
}

__kernel void barrier_between_groups(__global int *out, __global int *shared)
{
    int i = get_global_id(0);
    shared[i] = 3 * i; // race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = shared[63 - i]; // race
}

__kernel void one_result_for_all_groups(__global int *out)
{
    if (get_local_id(0) == 0)
        out[0] = get_group_id(0); // race
}

__kernel void plain_histogram(__global int *counts, __global const int *keys)
{
    counts[keys[get_global_id(0)]] += 1; // race
}

__kernel void atomic_and_plain(__global int *out, __global int *total)
{
    atomic_inc(total);                // race
    out[get_global_id(0)] = total[0]; // race
}

__kernel void aliased_arguments(__global int *out, __global const int *in)
{
    int i = get_global_id(0);
    out[i] = in[63 - i] + i; // race
}

__kernel void byte_within_word(__global int *words)
{
    int i = get_global_id(0);
    words[i] = 0;                                  // race
    ((__global char *)words)[4 * (i ^ 1) + 1] = 7; // race
}

__kernel void flag_cleared_too_late(__global int *flag, __global const int *in)
{
    if (get_global_id(0) == 0)
        *flag = in[0]; // race
    *flag = 1;         // race
}

__kernel void barrier_under_if(__global int *out)
{
    if (get_local_id(0) < 16)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence
    out[get_global_id(0)] = 1;
}

__kernel void barrier_after_return(__global int *out, int n)
{
    if (get_global_id(0) >= n)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence
    out[get_global_id(0)] = 1;
}

__kernel void barrier_in_uneven_loop(__global int *out, __global const int *trips)
{
    for (int trip = 0; trip < trips[get_global_id(0)]; trip++)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence
    out[get_global_id(0)] = 1;
}
