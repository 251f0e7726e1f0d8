// A three-component vector takes the room of four, except in vload3 and vstore3.
//! buffer padded float 256 random 0 1
//! buffer tight float 192 random 0 1
//! launch threes global=64 local=16 padded tight
//! launch clear_padding global=64 local=16 padded
__kernel void threes(__global float3 *padded, __global float *tight)
{
    size_t i = get_global_id(0);
    float3 sum = padded[i] + vload3(i, tight);
    vstore3(sum, i, tight);
    padded[i] = sum.zxy; // oracle: three components
}

// A store may leave anything in the fourth component.
__kernel void clear_padding(__global float *padded)
{
    padded[4 * get_global_id(0) + 3] = 0;
}
