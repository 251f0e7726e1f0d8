#define UNREACHED -1

__kernel void start(__global int *levels, __global int *deepest, int source)
{
    int node = get_global_id(0);
    levels[node] = node == source ? 0 : UNREACHED;
    if (node == source)
        *deepest = 0;
}

/* Work-items that reach the same node write the same values, so the result is fixed. */
__kernel void expand(__global int *levels, __global int *deepest, __global const int *starts,
                     __global const int *edges, int level)
{
    int node = get_global_id(0);
    if (levels[node] != level)
        return;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
        int neighbour = edges[edge];
        if (levels[neighbour] == UNREACHED) {
            levels[neighbour] = level + 1;
            *deepest = level + 1;
        }
    }
}
