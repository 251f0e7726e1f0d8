// Nested and repeated includes, and #line.
//! options -I include
//! buffer table int 64 bits
//! buffer out int 64
//! launch included global=64 local=16 out table
#include "lookup.h"
#include <lookup.h>

__kernel void included(__global int *out, __global const int *table)
{
    int i = get_global_id(0);
    int value = lookup(table, table[i]);
#line 500 "generated.tmpl"
    if (value < 0)
        value = table[WRAP(value)];
#line 40
    out[i] = value;
}
