// The atom_ functions on 64-bit integers.
//! needs cl_khr_int64_base_atomics
//! buffer totals ulong 8
//! buffer amounts ulong 64 random 0 1000000000000
//! launch totals_by_key global=64 local=16 totals amounts
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
__kernel void totals_by_key(__global ulong *totals, __global const ulong *amounts)
{
    ulong amount = amounts[get_global_id(0)];
    atom_add(&totals[(amount >> 33) % 8], amount);
}
