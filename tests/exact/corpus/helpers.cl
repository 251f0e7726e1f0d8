// Helpers that share sites between objects, return early, and write through pointers.
//! buffer a int 128 random 0 63
//! buffer b int 128 random 0 63
//! buffer out int 64
//! launch helpers global=64 local=16 out a b
int fetch(__global const int *from, int index);

static int own_index(void)
{
    return get_global_id(0);
}

static inline void split(int value, int *low, int *high)
{
    *low = value & 7;
    if (value < 8) {
        *high = 0;
        return;
    }
    *high = value >> 3;
}

int first_above(__global const int *from, int start, int limit)
{
    for (int k = start; k < start + 6; k++)
        if (fetch(from, k) > limit)
            return k;
    return start;
}

__global int *cell(__global int *base)
{
    return base + own_index();
}

int fetch(__global const int *from, int index)
{
    return from[index];
}

__kernel void helpers(__global int *out, __global const int *a, __global const int *b)
{
    int low, high;
    split(fetch(a, own_index()), &low, &high);
    int sum = fetch(b, low) + fetch(a, fetch(b, high));
    while (first_above(b, low, 40) > low && low < 12)
        low++;
    *cell(out) = sum + a[first_above(a, high, 50)];
}
