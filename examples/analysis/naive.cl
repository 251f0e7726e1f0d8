#line 2 "naive.cl"
__kernel void transpose(__global float *out, __global const float *in, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
}
