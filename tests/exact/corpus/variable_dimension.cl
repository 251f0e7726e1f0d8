//! buffer next float 64 random 0 63
//! buffer ends uint 96
//! launch walk global=12,8 local=6,2 next ends
__kernel void walk(__global const float *next, __global uint *ends)
{
    uint id = 0, group = 0;
    for (int d = 2; d >= 0; d--) {
        id = id * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        group = group * get_num_groups(d) + get_group_id(d);
    }
    uint at = id % 64;
    for (int step = group; step > 0; step--)
        at = ((int)next[at] + step) % 64;
    ends[id] += at;
}
