// Kernels whose figures test_report.py works out on paper.
//! buffer in float 65536 random 0 1
//! buffer out float 65536
//! buffer lengths int 1024 512,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1
//! buffer counts int 4
//! launch saxpy global=1024 local=64 repeat=3 out in float:2
//! launch transpose global=256,256 local=16,16 out in int:256
//! launch banks global=1024 local=32 out
//! launch skewed_rows global=1024 local=64 out in lengths
//! launch wide_halo global=256,256 local=16,16 out in int:256
//! launch column_walk global=64 local=64 out in
//! launch parity global=1024 local=64 out
//! launch two_formulas global=1024 local=64 out
//! launch one_counter global=1024 local=64 counts
//! launch one_warp_works global=1024 local=128 out in
//! launch one_group_works global=1024 local=32 out in
//! launch tiny_groups global=1024 local=8 out
__kernel void saxpy(__global float *y, __global const float *x, float a)
{
    int i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}

__kernel void transpose(__global float *out, __global const float *in, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
}

__kernel void banks(__global float *out)
{
    __local float square[32][32], padded[32][33];
    int i = get_local_id(0);
    square[i][0] = i;
    padded[i][0] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = square[3][0] + padded[3][0];
}

__kernel void skewed_rows(__global float *y, __global const float *values,
                          __global const int *lengths)
{
    int row = get_global_id(0), length = lengths[row];
    float sum = 0;
    for (int k = 0; k < length; k++)
        sum += values[row * 64 + k];
    y[row] = sum;
}

__kernel void wide_halo(__global float *out, __global const float *in, int n)
{
    __local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16 - 8, top = get_group_id(1) * 16 - 8;
    for (int j = y; j < 32; j += 16)
        for (int i = x; i < 32; i += 16)
            tile[j][i] = in[((top + j) & (n - 1)) * n + ((left + i) & (n - 1))];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int j = 7; j <= 9; j++)
        sum += tile[y + j][x + 7] + tile[y + j][x + 8] + tile[y + j][x + 9];
    out[get_global_id(1) * n + get_global_id(0)] = sum;
}

__kernel void column_walk(__global float *out, __global const float *in)
{
    float sum = 0;
    for (int row = 0; row < 64; row++)
        sum += in[row * 1024 + get_global_id(0)];
    out[get_global_id(0)] = sum;
}

__kernel void parity(__global float *out)
{
    int i = get_global_id(0);
    switch (i % 4) {
    case 0:
        out[i] = 1;
        break;
    case 1:
        out[i] = 2;
        break;
    }
    if (i % 2)
        out[i] = 3;
}

__kernel void two_formulas(__global float *out)
{
    int i = get_global_id(0);
    float v = out[i];
    if (i % 2)
        v = (((v * v + 1) * v + 2) * v + 3) * v + 4;
    else
        v = (((v * v + 5) * v + 6) * v + 7) * v + 8;
    out[i] = v;
}

__kernel void one_counter(__global int *counts)
{
    atomic_inc(counts);
}

__kernel void one_warp_works(__global float *out, __global const float *in)
{
    if (get_local_id(0) < 32)
        out[get_global_id(0)] = in[get_global_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
}

__kernel void one_group_works(__global float *out, __global const float *in)
{
    if (get_group_id(0) == 5)
        for (int k = 0; k < 100; k++)
            out[k * 32 + get_local_id(0)] = 0;
}

__kernel void tiny_groups(__global float *out)
{
    out[get_global_id(0)] = 0;
}
