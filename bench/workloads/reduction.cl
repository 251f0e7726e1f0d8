__kernel void reduce(__global float *sums, __global const float *in, int n)
{
    __local float partial[256];
    int lane = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += in[i];
    partial[lane] = sum;
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < stride)
            partial[lane] += partial[lane + stride];
    }
    if (lane == 0)
        sums[get_group_id(0)] = partial[0];
}
