__kernel void relax(__global float *out, __global const float *in, int side)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
    if (x > 0 && x < side - 1 && y > 0 && y < side - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
}
