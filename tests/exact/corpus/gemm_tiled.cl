// Two-dimensional local arrays, barriers in a loop, and a size from the build options.
//! options -DTILE=4
//! buffer a float 256 random -1 1
//! buffer b float 256 random -1 1
//! buffer c float 256
//! launch gemm global=16,16 local=4,4 c a b int:16
__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void
gemm(__global float *restrict c, __global const float *a, __global const float *b, const int n)
{
    __local float left[TILE][TILE], right[TILE][TILE + 1];
    const int x = get_local_id(0), y = get_local_id(1);
    const int column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;
    float sum = 0;
    for (int tile = 0; tile < n; tile += TILE) {
        left[y][x] = a[row * n + tile + x];
        right[y][x] = b[(tile + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < TILE; k++)
            sum = fma(left[y][k], right[k][x], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}
