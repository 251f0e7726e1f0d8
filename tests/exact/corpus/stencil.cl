// Two dimensions, with borders clamped by min and max.
//! buffer in float 960 random 0 1
//! buffer out float 960
//! launch stencil global=40,24 local=8,4 out in int:40 int:24
__kernel void stencil(__global float *out, __global const float *in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = in[y * width + max(x - 1, 0)] + in[y * width + min(x + 1, width - 1)];
    sum += in[clamp(y - 1, 0, height - 1) * width + x];
    sum += in[clamp(y + 1, 0, height - 1) * width + x];
    out[mad24(y, width, x)] = sum * 0.25f;
}
