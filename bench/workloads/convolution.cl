__kernel void convolve(__global float *out, __global const float *in, __constant float *filter,
                       int side, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += *filter++ * in[clamp(y + dy, 0, side - 1) * side + clamp(x + dx, 0, side - 1)];
    out[y * side + x] = sum;
}
