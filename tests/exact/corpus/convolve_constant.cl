// Constant memory as a parameter, a table and a two-dimensional table.
//! buffer in float 300 random 0 1
//! buffer weights float 5 random 0 1
//! buffer out float 128
//! launch convolve global=128 local=32 out in weights
__constant int taps[5] = {0, 3, 9, 27, 81};
__constant uchar twist[2][3] = {{1, 2, 3}, {30, 20, 10}};
__constant int tap_count = 5;

__kernel void convolve(__global float *out, __global const float *in, __constant float *weights)
{
    int i = get_global_id(0);
    float sum = in[i + twist[i & 1][i % 3]];
    for (int k = 0; k < tap_count; k++)
        sum = fma(weights[k], in[i + taps[k]], sum);
    out[i] = sum;
}
