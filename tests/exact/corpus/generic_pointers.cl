// One helper that reaches global, local and private memory through generic pointers.
//! needs -cl-std=CL3.0 __opencl_c_generic_address_space
//! options -cl-std=CL3.0
//! buffer data int 64 random 0 15
//! buffer out int 64
//! launch generics global=64 local=16 out data
int bump(int *cell)
{
    return ++*cell;
}

__kernel void generics(__global int *out, __global int *data)
{
    __local int shared[16];
    int i = get_global_linear_id(), lane = get_local_linear_id(), own = lane;
    shared[lane] = data[i];
    int sum = bump(data + i) + bump(shared + lane) + bump(&own);
    int *any = data[i] % 3 == 0 ? (int *)&own : data[i] % 3 == 1 ? (int *)&shared[lane] : data + i;
    sum += bump(any);
    out[i] = sum + own;
}
