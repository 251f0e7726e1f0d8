/* The hardest kind to trace: bound by bandwidth, with new random indices for every launch. */
__kernel void scramble(__global uint *indices, int step, int mask)
{
    uint i = get_global_id(0);
    uint mixed = (indices[i] + i + step) * 0x9e3779b1u;
    mixed = (mixed ^ mixed >> 15) * 0x85ebca6bu;
    indices[i] = (mixed ^ mixed >> 13) & mask;
}

__kernel void gather(__global float *out, __global const float *table, __global const uint *indices)
{
    int i = get_global_id(0);
    out[i] = table[indices[i]];
}
