// Case labels inside a loop's body.
//! buffer counts int 32 random 1 14
//! buffer in int 16 iota
//! buffer out int 32
//! launch unrolled global=32 local=16 out in counts
__kernel void unrolled(__global int *out, __global const int *in, __global const int *counts)
{
    int count = counts[get_global_id(0)], rounds = (count + 2) / 3, sum = 0;
    switch (count % 3) {
    case 0:
        do {
            sum += *in++;
        case 2:
            sum += *in++;
        case 1:
            sum += *in++;
        } while (--rounds > 0);
    }
    out[get_global_id(0)] = sum;
}
