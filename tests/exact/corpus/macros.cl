// Kernels and accesses made by macros, built-in macros, and tests of the device's macros.
//! options -D WIDTH=8 -DTYPE=int -cl-mad-enable
//! buffer data int 128 random 0 50
//! buffer out int 64
//! launch sum_int global=64 local=16 out data
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define KERNEL(name) __kernel void JOIN(name, TYPE)
#define AT(row, column) data[(row)*WIDTH + (column)]
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define EACH(k, n) for (int k = 0; k < (n); ++k)
#ifndef M_PI_F
#define M_PI_F 100.0f
#endif
#if defined(__ENDIAN_LITTLE__) && __OPENCL_VERSION__ >= 110 && INT_MAX > 65535
#define FIRST 1
#else
#define FIRST 2
#endif
#ifdef cl_khr_fp64
#define SECOND 3
#else
#define SECOND 4
#endif

KERNEL(sum_)(__global TYPE *out, __global const TYPE *data)
{
    int i = get_global_id(0);
    TYPE sum = data[FIRST] + data[SECOND] + data[(int)M_PI_F] + data[CHAR_BIT] + data[__LINE__];
    EACH(k, 3)
        sum += LARGER(AT(i / WIDTH, k), AT(k, i % WIDTH));
    out[i] = sum;
}
