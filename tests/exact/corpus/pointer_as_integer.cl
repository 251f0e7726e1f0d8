// A pointer that goes through an integer and back, and a test of its alignment.
//! buffer data int 256 iota
//! buffer out int 64
//! launch round_trip global=64 local=16 out data
__kernel void round_trip(__global int *out, __global const int *data)
{
    int i = get_global_id(0);
    uintptr_t address = (uintptr_t)(data + i);
    int sum = *(__global const int *)(address + 8);
    if (address % 16 == 0)
        sum += *(__global const int *)((address + 20) & ~(uintptr_t)15);
    out[i] = sum;
}
