__kernel void move(__global float2 *positions, __global const float2 *velocities, float time)
{
    int i = get_global_id(0);
    float2 moved = positions[i] + time * velocities[i];
    positions[i] = moved - floor(moved);
}

__kernel void bin(__global uint *counts, __global const float2 *positions, int cells)
{
    float2 position = positions[get_global_id(0)];
    int x = min((int)(position.x * cells), cells - 1);
    int y = min((int)(position.y * cells), cells - 1);
    atomic_inc(&counts[y * cells + x]);
}
