// A kernel that is both launched and called.
//! buffer data int 64 random 0 9
//! buffer other int 64 random 0 9
//! launch clip global=64 local=16 data int:7
//! launch clip_both global=64 local=16 data other
__kernel void clip(__global int *data, int limit)
{
    if (data[get_global_id(0)] > limit)
        data[get_global_id(0)] = limit;
}

__kernel void clip_both(__global int *first, __global int *second)
{
    clip(first, 5);
    clip(second, first[get_global_id(0)]);
}
