// An index buffer that is reused, changed by another kernel, and changed through an alias.
//! buffer index int 256 permutation
//! buffer in int 256 random 0 255
//! buffer out int 256
//! launch gather global=256 local=64 repeat=3 out in index
//! launch rotate_indices global=256 local=64 index
//! launch gather global=256 local=64 repeat=3 out in index
//! launch gather global=256 local=64 repeat=2 index in index
//! buffer index int 256 random 0 99
//! launch gather global=256 local=64 repeat=2 out in index
__kernel void gather(__global int *out, __global const int *in, __global const int *index)
{
    size_t i = get_global_id(0);
    out[i] = in[index[i]];
}

__kernel void rotate_indices(__global int *index)
{
    index[get_global_id(0)] = (index[get_global_id(0)] + 77) & 255;
}
