// Barriers that whole work-groups skip, with branches on data before and among them.
//! buffer data float 256 random 0 1
//! buffer out float 16
//! launch sum_rows global=64 local=8 out data int:7
float row_sum(__global const float *data, volatile __local float *sums)
{
    int lane = get_local_id(0), active = get_local_size(0);
    float sum = 0;
    for (int i = lane; i < 32; i += active)
        if (data[get_group_id(0) * 32 + i] > 0.5f)
            sum += i;
    sums[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (active > 1) {
        active /= 2;
        if (lane < active && sums[lane + active] > 0)
            sums[lane] += sums[lane + active];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return sums[0];
}

__kernel void sum_rows(__global float *out, __global const float *data, int rows)
{
    __local float sums[8];
    int row = get_group_id(0);
    if (row < rows) {
        float sum = row_sum(data, sums);
        if (get_local_id(0) == 0)
            out[row] = sum;
    }
}
