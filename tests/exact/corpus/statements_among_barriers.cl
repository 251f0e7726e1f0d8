// Each kind of statement next to a barrier that may be skipped.
//! buffer data int 64 random 0 99
//! buffer out int 64
//! launch mixed global=64 local=16 out data int:2
__kernel void mixed(__global int *out, __global const int *data, int rounds)
{
    typedef struct { int a, b; } pair;
    __local int shared[16];
    int lane = get_local_id(0), i = get_global_id(0), round = 0;
    pair p = {data[i], 1};
    ;
#pragma unroll 2
    for (int k = 0; k < rounds; k++) {
        shared[lane] = p.a;
        barrier(CLK_LOCAL_MEM_FENCE);
        p = (pair){shared[15 - lane], p.b + 1};
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    do barrier(CLK_LOCAL_MEM_FENCE); while (++round < rounds);
    switch (rounds) {
    case 2:
        shared[lane] = p.b;
        barrier(CLK_LOCAL_MEM_FENCE);
        break;
    default:;
    }
    p.b += ({
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[p.a % 16];
    });
    out[i] = p.a + p.b;
}
