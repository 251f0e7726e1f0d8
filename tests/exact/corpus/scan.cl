// Two local buffers, swapped through pointers at each step.
//! buffer data uint 128 random 0 9
//! launch scan global=128 local=32 data
__kernel void scan(__global uint *data)
{
    __local uint ping[32], pong[32];
    __local uint *from = ping, *to = pong;
    uint lane = get_local_id(0);
    from[lane] = data[get_global_id(0)];
    for (uint distance = 1; distance < 32; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[lane] = from[lane] + (lane >= distance ? from[lane - distance] : 0);
        __local uint *swap = from;
        from = to;
        to = swap;
    }
    data[get_global_id(0)] = from[lane];
}
