// Every work-item function in an address, in three dimensions and with an offset.
//! buffer table int 4096 iota
//! buffer out int 288
//! launch ids global=12,6,4 local=3,2,2 offset=5,100,7 out table
//! launch ids global=12,6 local=6,1 out table
__kernel void ids(__global int *out, __global const int *table)
{
    size_t linear = 0;
    int sum = table[get_work_dim()];
    for (int d = 2; d >= 0; d--) {
        linear = linear * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        sum += table[get_global_id(d)] + table[get_local_id(d) + 8 * get_group_id(d)];
        sum += table[get_num_groups(d) * 16 + get_local_size(d)];
    }
    out[linear] = sum;
}
