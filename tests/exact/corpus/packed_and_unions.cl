// Packed members, and unions in memory and in variables.
//! buffer records uchar 448 random 0 3
//! buffer words uint 64 bits
//! buffer out int 256 iota
//! launch layouts global=64 local=32 records words out
struct __attribute__((packed)) record {
    uchar kind;
    uint value;
    ushort count;
};

union word {
    uint whole;
    uchar bytes[4];
    float real;
};

__kernel void layouts(__global struct record *records, __global union word *words,
                      __global const int *table)
{
    int i = get_global_id(0);
    union word own;
    own.whole = i * 0x01030507u;
    records[i].value += table[words[i].bytes[records[i].kind]];
    records[i].count = table[own.bytes[2]];
    words[i].whole = records[i].value;
}
