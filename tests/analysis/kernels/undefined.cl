// Each kernel has one error, on the line marked with the finding's kind. Oclgrind reports none.
//! buffer out int 64
//! launch overflow global=64 local=32 out int:2147483640
//! launch division global=64 local=32 out int:8
//! launch wide_mul24 global=64 local=32 out int:16777216
//! launch unset global=64 local=32 out
__kernel void overflow(__global int *out, int large)
{
    int i = get_global_id(0);
    out[(large + i) & 63] = i; // undefined
}

__kernel void division(__global int *out, int n)
{
    int i = get_global_id(0);
    if (n / (i - 5) > 1) // undefined
        out[i] = i;
}

__kernel void wide_mul24(__global int *out, int wide)
{
    int i = get_global_id(0);
    out[(mul24(wide, 1) & 0) + i] = i; // undefined
}

__kernel void unset(__global int *out)
{
    int i = get_global_id(0), limit;
    if (i > 0)
        limit = 10;
    if (i < limit) // undefined
        out[i] = i;
}
