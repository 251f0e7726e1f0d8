// Loads and side effects that && and || may skip, as conditions and as values.
//! buffer a int 64 random 0 3
//! buffer b float 64 random -1 1
//! buffer out int 64
//! launch logic global=64 local=16 out a b int:50
__kernel void logic(__global int *out, __global const int *a, __global const float *b, int n)
{
    int i = get_global_id(0), count = 0;
    if (i < n && a[i] && b[i] > 0)
        count += 1;
    if (i >= n || (a[i] == 1 && b[i] < 0) || a[i + 1] == 2)
        count += 2;
    if (!(a[i] > 1 || ++count > 2))
        count += 4;
    int both = a[i] && b[i] < 0.5f;
    (void)(i & 1 || (count += a[count]));
    out[i] = a[both + count] + a[(i > 9 && i < 20) + 2 * (b[i] > 0 || i == 3)];
}
