// Wrapping 32-bit and 64-bit arithmetic on a loaded key, and an early exit.
//! buffer table uint 256 random 0 3
//! buffer keys ulong 96 bits
//! buffer out int 96
//! launch probe global=96 local=32 out table keys
uint scramble(ulong key)
{
    key = (key ^ key >> 31) * 0xd6e8feb86659fd93UL;
    return rotate((uint)(key >> 32), 7u) * 2654435761u;
}

__kernel void probe(__global int *out, __global const uint *table, __global const ulong *keys)
{
    uint slot = scramble(keys[get_global_id(0)]) >> 24;
    for (int tries = 1; tries <= 20; tries++) {
        if (table[slot] == 0) {
            out[get_global_id(0)] = tries;
            return;
        }
        slot = (slot + tries * tries) % 256;
    }
    out[get_global_id(0)] = -1;
}
