__kernel void spmv(__global float *y, __global const float *x, __global const int *starts,
                   __global const int *columns, __global const float *values)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[row] = 0.1f + 0.2f * sum;
}
