// Sub-group ids and collectives in addresses, none of which reach the output.
//! needs -cl-std=CL3.0 __opencl_c_subgroups
//! options -cl-std=CL3.0
//! buffer ones int 256 1
//! buffer data int 64 random 0 1
//! buffer out int 64
//! launch lanes global=64 local=32 out ones data
__kernel __attribute__((intel_reqd_sub_group_size(8))) void
lanes(__global int *out, __global const int *ones, __global const int *data)
{
    int i = get_global_id(0);
    int sum = ones[get_sub_group_local_id()] + ones[get_sub_group_id() * get_sub_group_size()];
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    sum += ones[sub_group_reduce_add(data[i])] + ones[sub_group_broadcast(i, 0)];
    out[i] = sum;
}
