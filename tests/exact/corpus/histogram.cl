// Local and global atomics at addresses taken from bytes.
//! buffer pixels uchar 1024 bits
//! buffer bins uint 32
//! launch histogram global=128 local=32 bins pixels int:8
__kernel void histogram(__global uint *bins, __global const uchar *pixels, int each)
{
    __local uint counts[32];
    counts[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < each; k++)
        atomic_inc(&counts[pixels[get_global_id(0) * each + k] >> 3]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(bins + get_local_id(0), counts[get_local_id(0)]);
}
