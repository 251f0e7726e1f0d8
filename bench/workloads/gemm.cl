#define TILE 16

__kernel void gemm(__global float *c, __global const float *a, __global const float *b, int side,
                   int depth)
{
    __local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int tile = 0; tile < depth; tile += TILE) {
        left[y][x] = a[row * depth + tile + x];
        right[y][x] = b[(tile + y) * side + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * side + column] = sum;
}
