// Promotion, truncation, sign extension, and shifts by counts that OpenCL C masks.
//! buffer bytes char 64 bits
//! buffer shorts ushort 64 bits
//! buffer table int 512 iota
//! buffer out int 64
//! launch widths global=64 local=32 out table bytes shorts char:-3 ushort:65535 long:-5000000000
__kernel void widths(__global int *out, __global const int *table, __global const char *bytes,
                     __global const ushort *shorts, char small, ushort large, long huge)
{
    int i = get_global_id(0);
    __global const int *middle = table + 256;
    uchar wrapped = i * 9;
    wrapped += 200;
    short narrow = shorts[i];
    bool flag = i & 6;
    int sum = middle[bytes[i]] + table[(uchar)bytes[i]] + table[wrapped] + middle[narrow >> 8];
    sum += middle[small * i] + table[(ushort)(large + i + 1)] + table[flag] + middle[(char)(i * 5)];
    sum += middle[(huge + i) % 200] + middle[-i / 7] + middle[-i % 7] + table[(uint)-i >> 24];
    sum += table[(1 << i) % 251 & 511] + table[(ulong)huge >> i & 255] + middle[huge >> 30];
    if (i - 32 < 5u)
        sum += table[~wrapped & 255];
    out[i] = sum;
}
