// Each kernel has one error, on the line marked with the finding's kind.
//! buffer a float 64 iota
//! buffer b float 64
//! buffer indices int 64 0,5,64,9
//! buffer counts int 16
//! launch no_guard global=96 local=32 b
//! launch guard_off_by_one global=96 local=32 b a int:64
//! launch left_neighbour global=64 local=32 b a
//! launch loaded_index global=64 local=32 b a indices
//! launch local_array global=64 local=32 b
//! launch local_argument global=64 local=32 b local:64
//! launch vector_tail global=16 local=16 b a
//! launch in_helper global=64 local=32 b a
//! launch atomic_bin global=64 local=32 counts
//! launch constant_table global=64 local=32 b
//! launch null_pointer global=64 local=32 b null
//! launch swapped_sides global=16,4 local=4,4 b int:16
__kernel void no_guard(__global float *out)
{
    out[get_global_id(0)] = 1; // out-of-bounds
}

__kernel void guard_off_by_one(__global float *out, __global const float *in, int n)
{
    int i = get_global_id(0);
    if (i <= n)
        out[i] = in[i / 2]; // out-of-bounds
}

__kernel void left_neighbour(__global float *out, __global const float *in)
{
    int i = get_global_id(0);
    out[i] = in[i - 1]; // out-of-bounds
}

__kernel void loaded_index(__global float *out, __global const float *in, __global const int *index)
{
    int i = get_global_id(0);
    out[i] = in[index[i]]; // out-of-bounds
}

__kernel void local_array(__global float *out)
{
    __local float tile[32];
    int i = get_local_id(0);
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i + 1]; // out-of-bounds
}

__kernel void local_argument(__global float *out, __local float *scratch)
{
    scratch[get_local_id(0)] = 1; // out-of-bounds
}

__kernel void vector_tail(__global float *out, __global const float *in)
{
    int i = get_global_id(0);
    out[i] = dot(vload4(i, in + 2), (float4)1); // out-of-bounds
}

float sum_of(__global const float *values, int last)
{
    float sum = 0;
    for (int i = 0; i <= last; i++)
        sum += values[i]; // out-of-bounds in in_helper
    return sum;
}

__kernel void in_helper(__global float *out, __global const float *in)
{
    out[get_global_id(0)] = sum_of(in + 60, get_global_id(0) % 5);
}

__kernel void atomic_bin(__global int *counts)
{
    atomic_inc(&counts[get_global_id(0) % 17]); // out-of-bounds
}

__constant float weights[3] = {1, 2, 3};

__kernel void constant_table(__global float *out)
{
    out[get_global_id(0)] = weights[get_global_id(0) & 3]; // out-of-bounds
}

__kernel void null_pointer(__global float *out, __global const float *in)
{
    out[get_global_id(0)] = in[0]; // out-of-bounds
}

__kernel void swapped_sides(__global float *out, int width)
{
    out[get_global_id(0) * width + get_global_id(1)] = 1; // out-of-bounds
}
