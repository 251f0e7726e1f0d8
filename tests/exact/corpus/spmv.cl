// Loop bounds and indices loaded from buffers that the kernel only reads.
//! buffer rows int 129 ascending 0 12
//! buffer columns int 1600 random 0 127
//! buffer values float 1600 random -1 1
//! buffer x float 128 random -1 1
//! buffer y float 128
//! launch spmv global=128 local=32 repeat=2 y x rows columns values
//! launch spmv global=128 local=32 x y rows columns values
__kernel void spmv(__global float *y, __global const float *x, __global const int *rows,
                   __global const int *columns, __global const float *values)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int k = rows[row]; k < rows[row + 1]; k++)
        sum = fma(values[k], x[columns[k]], sum);
    y[row] = sum;
}
