// Integer vectors that carry coordinates. Not -mask.z, for which Oclgrind 21.10 gives 255.
//! buffer table int 1024 iota
//! buffer offsets int 256 random 0 7
//! buffer out int 64
//! launch vectors global=8,8 local=4,4 out table offsets int:3,1,4,1
__kernel void vectors(__global int *out, __global const int *table, __global const int4 *offsets,
                      int4 shift)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int4 box = (int4)(at, at.yx + 2) * 2 + shift;
    box.zw -= at;
    box.s0++;
    int8 wide = (int8)(box, clamp(box.wzyx, (int4)(4), (int4)(9)));
    int4 loaded = offsets[at.y * 8 + at.x] + box;
    int4 mask = box > (int4)(6);
    uchar4 bytes = as_uchar4(box.x * 0x01020304 >> 1);
    int sum = table[box.x + 32 * (box.w + 2)] + table[wide.hi.s1 + wide.even.z + wide.odd.lo.y];
    sum += table[loaded.y] + table[mask.z & 6] + table[bytes.z] + table[convert_short4(box).y];
    sum += table[select(box, shift, mask).x] + table[shuffle(box, (uint4)(3, 2, 1, 0)).y];
    if (any(mask) && !all(at == 3))
        sum += table[(box << 2).y | (~box).z & 3];
    out[at.y * 8 + at.x] = sum;
}
