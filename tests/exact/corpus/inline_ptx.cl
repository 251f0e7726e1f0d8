// Inline PTX whose outputs reach an address and a branch.
//! needs cl_nv_device_attribute_query
//! buffer table int 128 iota
//! buffer out int 64
//! launch assembly global=64 local=64 out table
__kernel void assembly(__global int *out, __global const int *table)
{
    uint i = get_global_id(0), lane, reversed = 0;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("brev.b32 %0, %1;" : "=r"(reversed) : "r"(i));
    if (lane & 1)
        out[i] = table[reversed >> 26] + table[lane];
}
