// Global variables outside any function.
//! needs -cl-std=CL3.0 __opencl_c_program_scope_global_variables
//! options -cl-std=CL3.0
//! buffer in int 32 random 0 31
//! buffer out int 32
//! launch remember global=32 local=16 in
//! launch recall global=32 local=16 out in
__global int memory[32];

__kernel void remember(__global const int *in)
{
    memory[get_global_id(0)] += in[get_global_id(0)];
}

__kernel void recall(__global int *out, __global const int *in)
{
    out[get_global_id(0)] = in[memory[31 - get_global_id(0)] % 32];
}
