// Several recorded values in one expression, whose order the compiler is free to choose.
//! buffer a int 128 random 0 31
//! buffer b int 128 random 0 31
//! buffer out int 64
//! launch nested global=64 local=16 out a b
int hops(__global int *links, int at, int count)
{
    for (int k = 0; k < count; k++)
        at = links[at];
    return at;
}

int mix3(int x, int y, int z)
{
    return x + 2 * y + 3 * z;
}

__kernel void nested(__global int *out, __global int *a, __global int *b)
{
    int i = get_global_id(0), sum = 0;
    for (int k = 0; k < a[i] % 4; k++) {
        sum += mix3(a[b[i]], b[a[k] + b[k]], hops(a, b[k], a[i] % 3));
        sum += a[hops(a, i, 2) + hops(b, i, k)] - (b[i] > 9 ? a[a[i]] : b[b[k]]);
    }
    out[i] = sum;
}
