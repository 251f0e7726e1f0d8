// Floats that become addresses: by cast, by convert_, by assignment and by their bits.
//! buffer position float 128 random 0 30
//! buffer grid int 256 iota
//! buffer out int 128
//! launch sample global=128 local=32 out grid position float:1.5
__kernel void sample(__global int *out, __global const int *grid, __global const float *position,
                     float scale)
{
    int i = get_global_id(0);
    float p = position[i];
    int cell = p * scale;
    int sum = grid[cell] + grid[(int)floor(p)] + grid[convert_int_rtp(p)];
    sum += grid[as_uint(p) >> 16 & 255] + grid[convert_uchar_sat(p * 20 - 100)];
    cell *= 0.5f;
    cell += scale;
    sum += grid[cell] + grid[(int)(i * scale)] + grid[p > 15] + grid[isless(p, 3.0f)];
    if (p)
        sum += grid[!(p - floor(p))];
    out[i] = sum;
}
