// The runtime picks the work-group size, for a prime and for a round count.
//! buffer index int 1024 permutation
//! buffer out int 1024
//! launch scatter global=211 out index
//! launch scatter global=1024 out index
//! launch fill global=30,20 out
__kernel void scatter(__global int *out, __global const int *index)
{
    out[index[get_global_id(0)]] += get_global_id(0);
}

__kernel void fill(__global int *out)
{
    out[get_global_id(1) * 32 + get_global_id(0)] ^= 5;
}
