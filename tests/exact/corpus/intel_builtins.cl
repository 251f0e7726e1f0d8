// A vendor's built-in.
//! needs cl_intel_subgroups
//! buffer data int 64 random 0 63
//! buffer out int 64
//! launch shuffled global=64 local=32 out data
__kernel __attribute__((intel_reqd_sub_group_size(8))) void shuffled(__global int *out,
                                                                     __global const int *data)
{
    int i = get_global_id(0);
    out[i] = data[intel_sub_group_shuffle_xor(data[i], 1u)];
}
