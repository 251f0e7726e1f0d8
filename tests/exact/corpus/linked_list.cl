// Chasing indices for very different lengths, so that streams outgrow their first space.
//! buffer next uint 4096 permutation
//! buffer steps int 32 1,0,3,2500,2,0,0,40,1,1,700
//! buffer out uint 32
//! launch chase global=32 local=8 out next steps
__kernel void chase(__global uint *out, __global uint *next, __global const int *steps)
{
    uint at = get_global_id(0);
    int left = steps[at];
    while (left--)
        at = next[at];
    out[get_global_id(0)] = at;
}
