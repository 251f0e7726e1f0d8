// A grid-stride loop, then a tree in a local argument.
//! buffer in int 1000 random -100 100
//! buffer sums int 4
//! launch reduce global=128 local=32 sums in local:128 uint:1000
kernel void reduce(global int *sums, global const int *in, local int *scratch, uint n)
{
    size_t lane = get_local_id(0);
    int sum = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sum += in[i];
    scratch[lane] = sum;
    for (uint stride = get_local_size(0) / 2; stride; stride >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < stride)
            scratch[lane] += scratch[lane + stride];
    }
    if (!lane)
        sums[get_group_id(0)] = *scratch;
}
