#define TILE 16

__kernel void transpose(__global float *out, __global const float *in, int side)
{
    __local float tile[TILE][TILE + 1];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[y][x] = in[(top + y) * side + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * side + top + x] = tile[x][y];
}
