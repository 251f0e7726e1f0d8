// ?: nested, over pointers, as a condition, and over vectors, where it is no branch.
//! buffer a int 64 random 0 63
//! buffer b int 64 random 0 63
//! buffer out int 128
//! launch choose global=64 local=32 out a b
__kernel void choose(__global int2 *out, __global const int *a, __global const int *b)
{
    int i = get_global_id(0);
    int nested = a[i] < 20 ? b[i] : a[i] < 40 ? b[63 - i] : i;
    __global const int *either = b[i] & 1 ? a + 1 : b;
    int sum = either[nested / 2] + (i % 3 ? a : b)[i];
    if (i & 4 ? a[i] > 30 : b[i] > 30)
        sum += a[i < 10 ? 5 : 6];
    int2 pair = (int2)(i, nested);
    pair = pair > 31 ? pair - 32 : pair + 1;
    out[i] = (int2)(sum, a[pair.x] + b[pair.y] + a[select(3, i, sum & 1)]);
}
