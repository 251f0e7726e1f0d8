// Kernels that between them use each part of the format.
//! buffer rows int 33 ascending 0 3
//! buffer columns int 100 random 0 31
//! buffer table int 2048 random 0 31
//! buffer next uint 32 permutation
//! buffer x float 32 random -1 1
//! buffer y float 64
//! buffer counts int 4
//! image picture float 4,2 random 0 1
//! launch derived global=8,4 local=4,2 offset=0,1 repeat=2 y x int:3
//! launch sparse global=32 local=16 y x rows columns
//! launch look_up global=16 local=8 repeat=2 y table
//! launch recorded global=16 local=8 repeat=2 next x counts
//! launch sample global=4,2 local=2,2 y picture
__constant int order[4] = {2, 0, 3, 1};

int mirror(int lane)
{
    return 7 - lane;
}

__kernel void derived(__global float *y, __global const float *x, int shift)
{
    __local float tile[8];
    int lane = get_local_id(1) * 4 + get_local_id(0);
    tile[lane] = x[order[lane % 4] + shift];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[get_global_id(1) * 8 + get_global_id(0)] = tile[mirror(lane)];
}

__kernel void sparse(__global float *y, __global const float *x, __global const int *rows,
                     __global const int *columns)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int k = rows[row]; k < rows[row + 1]; k++)
        sum += x[columns[k]];
    y[row] = sum;
}

__kernel void look_up(__global float *y, __global const int *table)
{
    int i = get_global_id(0);
    if (table[table[i * 100]] > 9)
        y[i] = 1;
}

__kernel void recorded(__global uint *next, __global const float *x, __global int *counts)
{
    uint i = get_global_id(0), at = i;
    float value = x[i];
    while (value * value < 0.5f && value != 0)
        value *= 3;
    for (int step = 0; step < 3; step++) {
        at = next[at] % 16;
        if (x[at] > 0)
            atomic_inc(&counts[at % 4]);
    }
    switch ((int)(value * 2)) {
    case 1:
        next[16 + i] = at;
        break;
    default:
        next[16 + i] = x[(long)(value * value)] > 0;
    }
}

__kernel void sample(__global float *y, __read_only image2d_t picture)
{
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 texel = read_imagef(picture, nearest, at);
    y[at.y * 4 + at.x] = read_imagef(picture, nearest, texel.xy).x;
}
