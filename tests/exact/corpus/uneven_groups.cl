// The last work-group of each dimension is smaller.
//! needs -cl-std=CL3.0 uneven-groups
//! options -cl-std=CL3.0
//! buffer table int 256 random 0 255
//! buffer out int 133
//! launch uneven global=19,7 local=8,4 out table
__kernel void uneven(__global int *out, __global const int *table)
{
    int sum = table[get_local_size(0) + 16 * get_local_size(1)] + table[get_local_linear_id()];
    sum += table[get_enqueued_local_size(0) + get_num_groups(1)];
    out[get_global_linear_id()] = sum + table[table[get_global_linear_id()]];
}
