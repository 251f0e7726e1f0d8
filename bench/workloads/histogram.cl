__kernel void histogram(__global uint *bins, __global const uchar *pixels, int n)
{
    __local uint counts[256];
    int lane = get_local_id(0);
    counts[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[pixels[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[lane], counts[lane]);
}
