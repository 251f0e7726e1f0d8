
/* Shows the local size that the driver picks for a launch that gives none. */
__kernel void ct_local_size(__global uint *size)
{
    if (get_global_id(0) == 0 && get_global_id(1) == 0 && get_global_id(2) == 0) {
        size[0] = (uint)get_local_size(0);
        size[1] = (uint)get_local_size(1);
        size[2] = (uint)get_local_size(2);
    }
}

/* Serves as a marker, and shows whether such a launch is allowed if a kernel requires a size. */
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void ct_empty(void)
{
}
