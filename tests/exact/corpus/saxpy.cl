// A guarded element-wise update: nothing depends on data.
//! buffer x float 200 random -1 1
//! buffer y float 200 random -1 1
//! launch saxpy global=256 local=64 y x float:2.5 int:200
__kernel void saxpy(__global float *y, __global const float *x, float a, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}
