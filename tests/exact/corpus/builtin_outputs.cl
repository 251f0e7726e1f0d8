// Built-ins that return a second result through a pointer.
//! buffer in float 64 random 1 30
//! buffer wholes float 64
//! buffer exponents int 64
//! buffer out float 64
//! launch outputs global=64 local=16 out in wholes exponents
__kernel void outputs(__global float *out, __global const float *in, __global float *wholes,
                      __global int *exponents)
{
    int i = get_global_id(0), exponent = 0;
    float sum = fract(in[i], wholes + i);
    sum += frexp(in[i], &exponents[i]);
    sum += frexp(in[i], &exponent);
    out[i] = sum + in[exponent];
}
