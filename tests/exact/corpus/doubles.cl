// Double precision in conditions and indices.
//! needs cl_khr_fp64
//! buffer in double 64 random 1 1000
//! buffer out double 128
//! launch halve global=64 local=16 out in
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void halve(__global double2 *out, __global const double *in)
{
    double value = in[get_global_id(0)];
    do {
        value /= 2;
    } while (value > 60.0);
    out[get_global_id(0)] = (double2)(value, in[(long)value]);
}
