// vload and vstore in each address space, unaligned, and as halves.
//! buffer bytes uchar 1100 bits
//! buffer floats float 600 random 0 1
//! buffer steps int 64 random 0 9
//! buffer halves ushort 512
//! buffer out uchar 1100
//! launch move global=64 local=16 out bytes floats halves steps
__kernel void move(__global uchar *out, __global const uchar *bytes, __global const float *floats,
                   __global half *halves, __constant int *steps)
{
    __local float staged[16 * 8];
    size_t i = get_global_id(0), lane = get_local_id(0);
    vstore16(vload16(i, bytes + 3), i, out + 1);
    int2 step = vload2(i / 2, steps);
    vstore8(vload8(i, floats + step.y), lane, staged);
    barrier(CLK_LOCAL_MEM_FENCE);
    float own[4];
    vstore4(vload4(31 - lane, staged), 0, own);
    vstore_half(own[1], 8 * i, halves);
    vstore_half2_rtz(vload2(1, own), 4 * i + 1, halves);
    vstorea_half4((float4)(vload_half(8 * i, halves)), 2 * i + 1, halves);
    out[16 * i + 1] = vload_half4(2 * i + 1, halves).x * 100;
}
