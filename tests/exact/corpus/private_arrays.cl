// Private memory gives no events, but carries indices and pointers.
//! buffer a int 128 random 0 63
//! buffer b int 128 random 0 63
//! buffer out int 64
//! launch privates global=64 local=32 out a b
__kernel void privates(__global int *out, __global const int *a, __global const int *b)
{
    int i = get_global_id(0), sum = 0, depth = 0;
    const int neighbours[4] = {0, 1, 8, 9};
    int stack[8];
    __global const int *sources[2] = {a, b};
    for (int k = 0; k < 4; k++) {
        int value = sources[k & 1][i + neighbours[k]];
        if (value & 1)
            stack[depth++] = value;
    }
    while (depth > 0)
        sum += b[stack[--depth]];
    int index = 1, *alias = &index;
    *alias += i;
    out[i] = sum + a[index] + sources[sum & 1][3];
}
