// A kernel with no parameters and no events, and a single work-item.
//! buffer data int 16 random 0 15
//! launch nothing global=8 local=4
//! launch alone global=1 local=1 data
__kernel void nothing(void)
{
}

__kernel void alone(__global int *data)
{
    for (int k = 0; k < 16; k++)
        data[k] = data[data[k]];
}
