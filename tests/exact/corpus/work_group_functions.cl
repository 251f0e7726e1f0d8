// Collective results in addresses.
//! needs -cl-std=CL3.0 __opencl_c_work_group_collective_functions
//! options -cl-std=CL3.0
//! buffer keep int 64 random 0 1
//! buffer out int 64
//! launch compact global=64 local=16 out keep
__kernel void compact(__global int *out, __global const int *keep)
{
    int i = get_global_id(0), wanted = keep[i];
    int place = work_group_scan_exclusive_add(wanted), base = work_group_broadcast(i, 0);
    if (work_group_any(wanted) && wanted)
        out[base + place] = i;
}
