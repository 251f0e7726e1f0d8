#line 2 "tiled.cl"
__kernel void transpose(__global float *out, __global const float *in, int n)
{
    __local float tile[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = in[(top + y) * n + left + x];
    out[(left + y) * n + top + x] = tile[x][y];
}
