// Integer built-ins in addresses.
//! buffer table int 256 iota
//! buffer out int 64
//! launch builtins global=64 local=16 out table uint:0x9e3779b9
#define AT(index) table[(index)&255]
__kernel void builtins(__global int *out, __global const int *table, uint seed)
{
    int i = get_global_id(0) - 20;
    uint u = get_global_id(0) * seed;
    int sum = AT(abs(i)) + AT(abs_diff(i, 7)) + AT(hadd(u, seed)) + AT(rhadd(i, -9));
    sum += AT(add_sat(u, seed)) + AT(sub_sat(u, seed)) + AT(add_sat((char)(i * 3), (char)100));
    sum += AT(clz(u)) + AT(popcount(u)) + AT(clz((uchar)i)) + AT(rotate(u, (uint)i));
    sum += AT(mul_hi(u, seed)) + AT(mad_hi(i, 1 << 30, 3)) + AT(mad_sat(i, 1 << 26, 5));
    sum += AT(mul24(i, 3)) + AT(mad24(i, i, 2)) + AT(upsample((uchar)i, (uchar)u) >> 4);
    sum += AT(bitselect(u, seed, 0x5au)) + AT(convert_uchar_sat(i * 9)) + AT(as_int(u) >> 28);
    sum += AT(mul_hi((ulong)u << 32, (ulong)seed << 9)) + AT(min(u, seed)) + AT(max(i, -3));
    out[i + 20] = sum;
}
