// Overloaded helpers, one of them with the name of a built-in.
//! buffer table int 128 iota
//! buffer out int 32
//! launch overloads global=32 local=16 out table
typedef struct {
    int low, high;
} range;

__attribute__((overloadable)) int pick(__global const int *table, int index)
{
    return table[index];
}

__attribute__((overloadable)) int pick(__global const int *table, float fraction)
{
    return table[(int)(fraction * 64)];
}

__attribute__((overloadable)) int clamp(int value, range bounds)
{
    return bounds.high - value % (bounds.high - bounds.low);
}

__kernel void overloads(__global int *out, __global const int *table)
{
    int i = get_global_id(0);
    range bounds = {3, 20};
    out[i] = pick(table, clamp(i, bounds)) + pick(table, i / 32.0f) + table[min(i, 20)];
}
