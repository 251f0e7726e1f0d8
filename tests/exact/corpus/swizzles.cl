// Components of vectors in memory.
//! buffer in float 512 random 0 1
//! buffer out float 256
//! buffer wide int 512 random 0 31
//! launch swizzles global=32 local=16 out in wide
__kernel void swizzles(__global float4 *out, __global const float4 *in, __global int16 *wide)
{
    int i = get_global_id(0);
    float4 whole = in[i];
    float one = in[i + 32].y; // oracle: whole vectors
    float2 apart = in[i + 64].xw; // oracle: whole vectors
    out[i].z = one; // oracle: whole vectors
    out[i].xy = apart.yx; // oracle: whole vectors
    out[i + 32].wx = whole.lo; // oracle: whole vectors
    out[i + 32].y += in[wide[i].sb].hi.x; // oracle: whole vectors
    wide[i].even = wide[i].hi; // oracle: whole vectors
}
