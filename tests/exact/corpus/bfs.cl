// One level of a breadth-first search per launch, pulling from the last frontier.
//! buffer starts int 129 ascending 0 6
//! buffer edges ushort 800 random 0 127
//! buffer even char 128 1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0
//! buffer odd char 128
//! launch expand global=128 local=32 odd even starts edges
//! launch expand global=128 local=32 even odd starts edges
//! launch expand global=128 local=32 odd even starts edges
__kernel void expand(__global char *next, __global const char *reached, __global const int *starts,
                     __global const ushort *edges)
{
    int node = get_global_id(0);
    char found = reached[node];
    for (int edge = starts[node], end = starts[node + 1]; !found && edge < end; ++edge)
        found = reached[edges[edge]];
    next[node] = found;
}
